"""Assembles parsed lines into blocks by their indentation, and continues after a syntax error."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import libcst as cst

from .clauses import lone_keyword, parse_clause
from .limits import MAX_NESTING, MAX_TEXT
from .lines import Line, logical_lines

_FOLLOWS = {
    "elif": ("if", "elif"),
    "else": ("if", "elif", "for", "while", "except"),
    "except": ("try", "except"),
    "finally": ("try", "except", "else"),
}
_NEEDS_NEXT = {"try": ("except", "finally"), "@": ("@", "def", "class")}
_NAME = re.compile(r"(?:async[\s\\]+)?(?:def|class)[\s\\]+([^\s\\(\[:]+)")
_NO_BODY: list["Statement"] = []  # shared by simple statements
_MIXED_TABS = "its indentation depends on the width of a tab"


@dataclass(slots=True, eq=False)
class Statement:
    """A simple statement, or one clause of a compound one: `if` and its `else` are siblings.

    `node` is shared with every other text that has the same line. For a clause it holds the header alone.
    """

    keyword: str
    node: cst.CSTNode
    line: Line
    body: list["Statement"]
    decorators: tuple["Statement", ...] = ()

    @property
    def name(self) -> str:
        """The name after `def` or `class`, or else an empty string. Reading it parses nothing."""
        return found[1] if (found := _NAME.match(self.line.text)) else ""

    @property
    def last_line(self) -> int:
        """The line on which it ends, with its body."""
        return self.body[-1].last_line if self.body else self.line.number + self.line.text.count("\n")


class _Deferred(Statement):
    """A statement that is parsed when its `node` is first used. If it is invalid, it stands for one without effect."""

    __slots__ = ()

    def __init__(self, keyword: str, line: Line, body: list[Statement], decorators: tuple[Statement, ...]) -> None:
        self.keyword, self.line, self.body, self.decorators = keyword, line, body, decorators

    def __getattr__(self, name: str) -> cst.CSTNode:
        if name != "node":
            raise AttributeError(name)
        clause = parse_clause(self.line.text)
        if clause.error:
            clause = parse_clause("def _():" if self.keyword == "def" else "pass")
        self.node = clause.header or clause.simple[0]
        return self.node


class Source(NamedTuple):
    """A parsed text: the statements that could be parsed, and the first error, if any."""

    body: list[Statement]
    error: str | None


def parse(text: str, lazily: bool = False) -> Source:
    """Parse the Python source `text`. A syntax error is reported in the result's `error`, not raised.

    With `lazily`, a statement is parsed only if its `node` is used, so an error in it is not reported.
    """
    if len(text) > MAX_TEXT:
        return Source([], f"{len(text):,} characters are past the limit of {MAX_TEXT:,}")
    return assemble(list(logical_lines(text)), lazily)


def assemble(lines: list[Line], lazily: bool = False) -> Source:
    """Parse the logical `lines` of a text, and arrange them in blocks."""
    builder = _Builder(lines, lazily)
    body = builder.block(0, 0, -1, "", 0)
    return Source(body, "line {}: {}".format(*min(builder.errors, key=lambda e: e[0])) if builder.errors else None)


check = parse  # another name that the package exports


def descend(body: Iterable[Statement]) -> Iterator[Statement]:
    """Yield every statement in `body`, at any depth, in source order."""
    return iter(_flattened(body, []))


def _flattened(body: Iterable[Statement], found: list[Statement]) -> list[Statement]:
    for statement in body:
        found.append(statement)
        if statement.body:
            _flattened(statement.body, found)
    return found


class _Builder:
    def __init__(self, lines: list[Line], lazily: bool) -> None:
        self.lines, self.lazily = lines[::-1], lazily
        self.errors: list[tuple[int, str]] = []

    def block(self, indent: int, margin: int, outer_indent: int, parent: str, depth: int) -> list[Statement]:
        body: list[Statement] = []
        decorators: list[Statement] = []
        lines, in_match, previous, line = self.lines, parent == "match", "", None
        lazily = self.lazily and not in_match
        while lines and lines[-1].indent > outer_indent:
            line = lines.pop()
            text, error = line.text, line.error
            lone = lone_keyword(text) if lazily and not error else None
            if lone is None and not error:
                keyword, header, simple, error = parse_clause(text, in_match)
            else:
                keyword, header, simple = lone or "", None, ()
            if not error and (previous or keyword or line.indent != indent):
                error = _misplaced(keyword, previous, line.indent == indent)
            if error or line.margin != margin:
                self.errors.append((line.number, error or _MIXED_TABS))
            previous = keyword
            if not keyword:
                for node in simple:
                    body.append(Statement("", node, line, _NO_BODY))
                if lone is not None:
                    body.append(_Deferred("", line, [], ()))
            elif keyword == "@":
                decorators.append(_header("@", header, line, [], ()))
            else:
                inner = [Statement("", node, line, []) for node in simple] or self._suite(line, keyword, depth)
                body.append(_header(keyword, header, line, inner, tuple(decorators)))
                decorators = []
        if line and previous in _NEEDS_NEXT:
            self.errors.append((line.number, f"'{previous}' is not completed"))
        return body

    def _suite(self, header: Line, keyword: str, depth: int) -> list[Statement]:
        if depth >= MAX_NESTING:
            self.errors.append((header.number, f"blocks are nested past the limit of {MAX_NESTING}"))
        elif not self.lines or self.lines[-1].indent <= header.indent:
            self.errors.append((header.number, f"expected an indented block after '{keyword}'"))
        else:
            first = self.lines[-1]
            if first.margin <= header.margin:
                self.errors.append((first.number, _MIXED_TABS))
            return self.block(first.indent, first.margin, header.indent, keyword, depth + 1)
        return []


def _header(
    keyword: str, node: cst.CSTNode | None, line: Line, body: list[Statement], decorators: tuple[Statement, ...]
) -> Statement:
    return Statement(keyword, node, line, body, decorators) if node else _Deferred(keyword, line, body, decorators)


def _misplaced(keyword: str, previous: str, aligned: bool) -> str | None:
    if not aligned:
        return "unexpected indentation"
    if previous in _NEEDS_NEXT and keyword not in _NEEDS_NEXT[previous]:
        return f"'{previous}' is not completed"
    if keyword in _FOLLOWS and previous not in _FOLLOWS[keyword]:
        return f"'{keyword}' is out of place"
    return None
