"""The tokens of one logical line, with libcst's nodes for the whitespace between them."""

import keyword
import re
from itertools import accumulate, compress, repeat
from operator import contains
from typing import Any

import libcst as cst

from ..caches import Cache
from ..limits import CACHED_WORDS
from ..lines import STRING

Leaf = type[cst.Name | cst.Integer | cst.Float | cst.SimpleString]
NO_SPACE = cst.SimpleWhitespace("")
ABSENT = cst.MaybeSentinel.DEFAULT  # in place of optional punctuation
CONSTANTS = frozenset({"None", "True", "False"})

# A number takes all letters and dots after it, and a string those before it, so that unusual spellings stay whole.
_TOKEN = re.compile(
    rf"""(?! )([,()\[\]]|[A-Za-z_]\w*+(?!['"])|\.(?![.\d])|=(?!=)"""  # the commonest come first
    rf"""|\.?\d[\w.]*+(?:(?<=[eE])[-+][\w.]++)?|\w*+(?:{STRING})"""
    r"|[-+*/%@&|^<>=!:]=|\*\*=?|//=?|<<=?|>>=?|->|\.\.\.|[^ \n])",
    re.DOTALL | re.ASCII,
)
_SPELLINGS: dict[Leaf, re.Pattern[str]] = {
    cst.Name: re.compile(r"[A-Za-z_]\w*", re.ASCII),
    cst.Integer: re.compile(r"0|[1-9]\d*", re.ASCII),
    cst.Float: re.compile(r"(?:\d+\.\d*|\.\d+|\d+(?=[eE]))(?:[eE][-+]?\d+)?", re.ASCII),
}
_PLAIN_STRING = re.compile(r"[rRuU]?['\"].", re.DOTALL)
_SURROGATE = re.compile("[\ud800-\udfff]")
_DEPTHS = dict.fromkeys("([{", 1) | dict.fromkeys(")]}", -1)


class UnusualError(Exception):
    """The line has syntax that is left to libcst. It may or may not be valid."""


class Tokens:
    """The tokens of `text`, and a position among them. An empty token stands after the last."""

    __slots__ = ("at", "spaces", "words")

    def __init__(self, text: str) -> None:
        parts = _TOKEN.split(text)
        if parts[0] or parts[-1] or "\0" in text or "\r" in text or (not text.isascii() and _SURROGATE.search(text)):
            raise UnusualError
        self.words, gaps = [*parts[1::2], ""], parts[::2]
        if "\n" in text:
            depths = accumulate(map(_DEPTHS.get, self.words, repeat(0)), initial=0)
            if min(compress(depths, map(contains, gaps, repeat("\n"))), default=1) <= 0:  # a break outside brackets
                raise UnusualError
        self.spaces: list[Any] = list(map(spaces.__getitem__, gaps))  # each stands before its word
        self.at = 0

    def take(self, word: str) -> tuple[Any, Any]:
        """Move past the present token, which must be `word`. Return the whitespace before and after it."""
        if self.words[at := self.at] != word:
            raise UnusualError
        self.at = at + 1
        return self.spaces[at], self.spaces[at + 1]

    def claim(self, word: str) -> tuple[Any, Any]:
        """Like `take`, for a token that other punctuation may follow. That finds the whitespace between them gone."""
        around = self.take(word)
        self.spaces[self.at] = NO_SPACE
        return around

    def comma(self) -> cst.Comma | cst.MaybeSentinel:
        """Move past a comma and return it, if there is one."""
        if self.words[at := self.at] != ",":
            return ABSENT
        self.at = at + 1
        return cst.Comma(self.spaces[at], self.spaces[at + 1])

    def name(self) -> cst.Name:
        """Move past a name that is no keyword, and return it."""
        kind, word = leaves[self.words[self.at]]
        if kind is not cst.Name or word in CONSTANTS:
            raise UnusualError
        self.at += 1
        return cst.Name(word)


def amend(node: cst.CSTNode, field: str, value: object) -> None:
    """Set a field of a `node` that was just built. libcst's `with_changes` is slow."""
    object.__setattr__(node, field, value)


def _leaf(word: str) -> tuple[Leaf | None, str]:
    if _PLAIN_STRING.match(word):
        return cst.SimpleString, word
    if keyword.iskeyword(word) and word not in CONSTANTS:
        return None, word
    return next((kind for kind, spelling in _SPELLINGS.items() if spelling.fullmatch(word)), None), word


def _space(text: str) -> cst.BaseParenthesizableWhitespace:
    line: Any = cst.parse_statement(f"({text}_)\n")
    space: cst.BaseParenthesizableWhitespace = line.body[0].value.lpar[0].whitespace_after
    return space


leaves = Cache(_leaf, CACHED_WORDS)  # by word: the class of its node if it is a whole expression, and one copy of it
spaces = Cache(_space, 1_000)
