"""Reads the comments that suppress findings, such as `# kernelindex: ignore[missing-mask]`."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ..syntax.lines import STRING, logical_lines, normalise

_STRING_OR_COMMENT = rf"(?s){STRING}|(#[^\n]*)"  # few files need it, so it is not compiled at import
_DIRECTIVE = re.compile(r"#\s*kernelindex:\s*ignore(-file)?(?![\w-])(?:\s*\[([^\]]*)\]?)?")


class Suppression(NamedTuple):
    """The lines and rules that one comment covers."""

    line: int  # of the comment
    lines: range
    rules: frozenset[str] | None  # None for all

    def covers(self, rule: str, line: int) -> bool:
        """Return whether it hides a finding of `rule` at `line`."""
        return line in self.lines and (self.rules is None or rule in self.rules)


def suppressions(text: str) -> Iterator[Suppression]:
    """Yield what each comment in `text` suppresses: its own statement, or the next if it stands between two."""
    if "kernelindex:" not in text:
        return
    text = normalise(text)
    statements = [range(line.number, line.number + line.text.count("\n") + 1) for line in logical_lines(text)]
    for piece in re.finditer(_STRING_OR_COMMENT, text):
        if directive := _DIRECTIVE.search(piece[1] or ""):
            line = text.count("\n", 0, piece.start()) + 1
            own = next((lines for lines in statements if lines.stop > line), range(0))
            rules = None if directive[2] is None else frozenset(directive[2].replace(",", " ").split())
            yield Suppression(line, range(text.count("\n") + 2) if directive[1] else own, rules)
