"""Python source as a tree of statements, each parsed by libcst once however often a corpus repeats it."""

from .blocks import Source, Statement, descend, parse

__all__ = ["Source", "Statement", "descend", "parse"]
