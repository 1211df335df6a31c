"""Builds libcst's tree for a line of everyday Python, several times as fast as libcst's parser does.

It knows only a part of the grammar, and never judges a line invalid: whatever it does not know is left to libcst.
"""

from .statements import build

__all__ = ["build"]
