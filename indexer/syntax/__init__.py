"""Python source as a tree of statements. libcst parses each shape of line once, however often a corpus repeats it."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .blocks import Source, Statement, descend, parse

__all__ = ["Source", "Statement", "descend", "parse"]


def __getattr__(name: str) -> object:
    """libcst is slow to import, and what only reads `lines` or `limits` does not need it."""
    if name not in __all__:
        raise AttributeError(name)
    from . import blocks

    return getattr(blocks, name)
