"""Shortens a long line and its edited version to the parts in which they differ."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import product

_LONG = 100  # characters
_CONTEXT = 7  # tokens on each side of a difference
_LEAST_LIKENESS = 0.6
_TOKEN = re.compile(r"""\s*(?:[\w.'"]+|\S)""")


def shortened(lines: list[str]) -> list[str]:
    """Return `lines` with `...` for most of what a long `- ` line and the likest `+ ` line have in common."""
    removed, added = ([at for at, line in enumerate(lines) if line.startswith(sign)] for sign in ("- ", "+ "))
    matchers = {
        (old, new): SequenceMatcher(None, _TOKEN.findall(lines[old][2:]), _TOKEN.findall(lines[new][2:]))
        for old, new in product(removed, added)
        if max(len(lines[old]), len(lines[new])) > _LONG
    }
    short: dict[int, str] = {}
    for pair, matcher in sorted(matchers.items(), key=lambda item: -item[1].ratio()):
        if matcher.ratio() >= _LEAST_LIKENESS and short.keys().isdisjoint(pair):
            for side, at in enumerate(pair):
                short[at] = lines[at][:2] + "".join(_pieces(_TOKEN.findall(lines[at][2:]), matcher, side))
    return [short.get(at, line) for at, line in enumerate(lines)]


def _pieces(tokens: list[str], matcher: "SequenceMatcher[str]", side: int) -> Iterator[str]:
    """Yield the `tokens` of one `side` of `matcher`, without the middle of each long stretch that both have."""
    for tag, *bounds in matcher.get_opcodes():
        start, end = bounds[2 * side : 2 * side + 2]
        stretch = tokens[start:end]
        if tag == "equal" and len(stretch) > 3 * _CONTEXT:
            stretch[_CONTEXT:-_CONTEXT] = [" ... "]
            stretch[_CONTEXT + 1] = stretch[_CONTEXT + 1].lstrip()
        yield from stretch
