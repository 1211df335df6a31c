"""Code with line numbers, in which a line can be shaded and have remarks under it."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from .markup import Html, show, tag


class CodeLine(NamedTuple):
    """One line of code. It is shaded if it has a `color`."""

    number: int
    text: str
    color: str | None = None
    remarks: Sequence[Html] = ()


def lines_of(code: str) -> list[str]:
    """Split `code` where Python starts a new line. `str.splitlines` also splits at form feeds."""
    return re.split(r"\r\n?|\n", code.removesuffix("\n"))


def listing(lines: Iterable[CodeLine], sought: int | None = None) -> None:
    """Draw `lines`, with a gap wherever their numbers skip. The page opens at the line `sought`."""
    parts, last = [], None
    for number, text, color, remarks in lines:
        if last is not None and number > last + 1:
            parts.append(tag("div.gap", "⋯"))
        line = tag("div.line", tag("span", number), tag("span", text), data_sought=number == sought)
        row = line, [tag("p.remark", each) for each in remarks]
        parts.append(tag("div.shaded", row, style=f"--tone:{color}") if color else tag("div", row))
        last = number
    show(tag("div.listing", parts))
