"""Parses Python source into a tree of statements. Each holds libcst's tree of one logical line."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .blocks import Source, Statement, check, descend, parse

__all__ = ["Source", "Statement", "check", "descend", "parse"]


def __getattr__(name: str) -> object:
    """Import `blocks` lazily: libcst is slow to import, and users of only `lines` or `limits` do not need it."""
    if name not in __all__:
        raise AttributeError(name)
    from . import blocks

    return getattr(blocks, name)
