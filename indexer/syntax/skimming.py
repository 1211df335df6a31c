"""Checks a generated text without building the trees of its routine statements, which a pattern shows to be valid."""

import keyword
import re

from .blocks import Source, assemble, parse
from .limits import MAX_CHAIN, MAX_TEXT
from .lines import ABOVE, CODE, COMMENT, Line, normalise

_NAME = rf"(?:[A-Za-z]*+[_\d](?<!\b\d)|(?!(?:{'|'.join(keyword.kwlist)})\b)[A-Za-z])\w*+"
_DOTTED = rf"{_NAME}(?:\.{_NAME})*+"
_NEXT = r"(?:, ?+|(?=[)\]]))"  # what follows an item in brackets
_LINE_END = rf" *+(?:{COMMENT.pattern}|)\n"


def _value(depth: int) -> str:
    """Return a pattern for a number, a constant or a name, or for up to `depth` levels of calls, tuples and lists."""
    if not depth:
        return rf"(?>[1-9]\d*+|0|{_NAME})"
    items = rf"(?:{_value(depth - 1)}{_NEXT})*+"
    return rf"(?>-?(?:[1-9]\d*+|0)(?:\.\d++|)|\({items}\)|{_DOTTED}(?:\({items}\)|)|\[{items}\]|None|True|False)"


_ARGUMENTS = rf"(?:{_value(2)}{_NEXT})*+(?:{_NAME}=(?:{_value(1)}|'[\w:]*+'){_NEXT})*+"
_IMPORT = rf"(?:import {_DOTTED}|from {_DOTTED} import {_NAME}(?:, {_NAME})*+)(?: as {_NAME}|)"
_ROUTINE = rf"del {_NAME}|{_IMPORT}|{_NAME}(?: = {_NAME}|)(?:\.{_NAME})*+(?:\({_ARGUMENTS}\)|)(?:; del {_NAME}|)"
_BETWEEN = rf"(?:\n|(?P=margin)(?<= ){COMMENT.pattern}\n)*+"  # blank lines, and comments inside a block
_RUN = rf"(?:{_BETWEEN}(?P=margin)(?=[^\n]{{,{MAX_CHAIN}}}+\n)(?>{_ROUTINE}){_LINE_END})++"
_LINES = rf"({ABOVE})(?=(?P<margin> *+))(?:{_RUN}|(?P=margin)({CODE}){_LINE_END}|(.+)|)"  # compiled at its first use


def skim(text: str) -> Source:
    """Like `parse`, but a run of routine statements may be replaced by one `pass`, with the first one's comments.

    Routine statements are imports, `del`, and plain assignments and calls that pass a string only by keyword. A comment
    at the top level ends a run. A text with an error is parsed in full.
    """
    lines = _lines(normalise(text) + "\n") if len(text) <= MAX_TEXT else None
    source = assemble(lines) if lines else None
    return source if source and not source.error else parse(text)


def _lines(text: str) -> list[Line] | None:
    """Return the lines of `text` with `pass` for each run, or None if one is unusual."""
    lines, number = [], 1
    for found in re.finditer(_LINES, text, re.ASCII | re.DOTALL):
        above, margin, code, unusual = found.groups()
        if unusual:
            return None
        if found.end() > found.end(1):
            first, comments = number + above.count("\n"), tuple(COMMENT.findall(above))
            lines.append(Line(first, len(margin), code.rstrip(" ") if code else "pass", comments, None, len(margin)))
            number += text.count("\n", *found.span())
    return lines
