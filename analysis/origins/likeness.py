"""Compares a definition with its upstream text, leaving out what KernelBook's rewriting changes.

It works on tokens, so a file that today's Python cannot parse is still read.
"""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from ...indexer.syntax.lines import STRING, Line, logical_lines

_HEADER = re.compile(r"(class|def)\s+(\w+)")
_LITERAL = re.compile(rf"(?:\b[rRbBuUfF]{{1,2}})?({STRING})", re.DOTALL)
_TOKEN = re.compile(r"(?:\d[\d_]*\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|\w+|[^\s\w'\"\\,;]")
_SILENT = re.compile(r"print\b|None$|pass$|import\s|from\s")
_MOVES = {"cuda", "to"}

Shingles = Counter[tuple[str, ...]]


class Definition(NamedTuple):
    keyword: str
    name: str
    lines: list[Line]

    @property
    def line(self) -> int:
        return self.lines[0].number

    @property
    def end_line(self) -> int:
        return self.lines[-1].number + self.lines[-1].text.count("\n")

    def shingles(self) -> Shingles:
        """Its runs of three tokens."""
        tokens = [token for line in self.lines for token in _tokens(line.text)]
        return Counter(zip(tokens, tokens[1:], tokens[2:], strict=False))


def definitions(text: str) -> list[Definition]:
    """The classes and functions at any depth, without methods."""
    found: list[Definition] = []
    around: list[Definition] = []
    for line in logical_lines(text):
        while around and around[-1].lines[0].indent >= line.indent:
            around.pop()
        if header := _HEADER.match(line.text):
            is_method = header[1] == "def" and bool(around) and around[-1].keyword == "class"
            around.append(Definition(header[1], header[2], []))
            found += [] if is_method else around[-1:]
        for definition in around:
            definition.lines.append(line)
    return found


def likeness(ours: Shingles, theirs: Shingles) -> float:
    """Dice's coefficient."""
    return 2 * (ours & theirs).total() / (ours.total() + theirs.total() or 1)


def _tokens(statement: str) -> Iterator[str]:
    """Quotes are dropped and strings read as code, so a quoted annotation equals a plain one."""
    if _SILENT.match(statement) or _LITERAL.fullmatch(statement):
        return
    unquoted = _LITERAL.sub(lambda literal: re.sub(r"[()]|\\.", " ", literal[1]), statement)
    for token in _without_moves(_TOKEN.findall(unquoted)):
        if token not in "()":
            yield _plain(token)


def _without_moves(tokens: list[str]) -> list[str]:
    kept: list[str] = []
    depth = 0
    for token in tokens:
        if depth:
            depth += (token == "(") - (token == ")")
        elif token == "(" and kept[-2:-1] == ["."] and kept[-1] in _MOVES:
            del kept[-2:]
            depth = 1
        else:
            kept.append(token)
    return kept


def _plain(token: str) -> str:
    """`1e-3` is `0.001`, and an unused variable may have gained an underscore."""
    if token[0] in "0123456789.":
        with suppress(ValueError):
            return repr(float(token))
    return token.lstrip("_")
