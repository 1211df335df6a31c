"""Finds the logical lines of many texts at once. Python's tokenizer would take minutes for a large corpus."""

from functools import reduce

import numpy as np
from numpy.typing import NDArray

from .buffers import Integers, Strings

_LINE_FEED, _BACKSLASH, _HASH = b"\n\\#"


def logical_lines(texts: Strings) -> tuple[Strings, Integers]:
    """Return the logical lines of `texts`, and the position of every line feed. Each text must end in one.

    A text whose brackets do not pair is not cut.
    """
    data = texts.data
    characters = data.take(marks := _marks(texts))
    feeds = marks.take(at_feed := np.flatnonzero(characters == _LINE_FEED))
    openers = marks[_is_any(characters, b"'\"#\\")]
    bounds = np.searchsorted(marks, np.concatenate([[0], _opaque_bounds(texts, openers, feeds), [len(data)]]))
    is_code = np.repeat(np.arange(len(bounds) - 1) % 2 == 0, np.diff(bounds))
    steps = (_is_any(characters, b"([{").view(np.int8) - _is_any(characters, b")]}")) * is_code

    at_feed = at_feed[is_code[at_feed]]
    depths, ends = np.cumsum(steps, dtype=np.int32).take(at_feed), marks.take(at_feed) + 1
    last = np.searchsorted(ends, texts.offsets[1:])  # each text's last line
    counts = np.diff(last, prepend=-1)
    depths -= np.repeat(np.append(0, depths[last[:-1]]), counts)
    is_broken = (depths[last] != 0) | (np.minimum.reduceat(depths, last - counts + 1) < 0)
    is_end = (depths == 0) & ~np.repeat(is_broken, counts)
    is_end[last] = True
    return Strings(data, np.append(0, ends[is_end])), feeds


def _marks(texts: Strings) -> Integers:
    """Return where the line feeds, brackets, quotes, `#` and backslashes are, with a few other signs.

    Each pass over the bytes is costly, so it tests whole ranges of ASCII: `"#$%&'()`, and `[\\]` folded onto `{|}`.
    """
    shifted = texts.data - ord('"')
    is_mark = shifted < 8
    np.bitwise_or(texts.data, 0x20, out=shifted)
    shifted -= ord("{")
    is_mark |= shifted < 3
    is_mark |= texts.data == _LINE_FEED
    return np.flatnonzero(is_mark)


def _is_any(characters: NDArray[np.uint8], wanted: bytes) -> NDArray[np.bool_]:
    tests: list[NDArray[np.bool_]] = [characters == each for each in wanted]
    return reduce(np.logical_or, tests)


def _opaque_bounds(texts: Strings, openers: Integers, feeds: Integers) -> Integers:
    """Return the start and the end of each string, comment and escape: in those, no bracket or line feed counts."""
    starts, ends = _possible_spans(texts, openers, feeds)
    following, taken, at = np.searchsorted(starts, ends).tolist(), [], 0
    while at < len(following):  # what starts inside a span is part of it
        taken.append(at)
        at = following[at]
    return np.column_stack([starts, ends])[taken].ravel()


def _possible_spans(texts: Strings, openers: Integers, feeds: Integers) -> tuple[Integers, Integers]:
    """Return the `openers` (quotes, `#` and backslashes) that are not escaped, and where the span of each would end.

    An unclosed string lasts as long as its text.
    """
    data, size = texts.data, len(texts.data)
    escaped = _escaped(openers[data[openers] == _BACKSLASH])
    starts = openers[_next(escaped, openers, size) != openers]
    characters = data[starts]
    ends = np.where(characters == _HASH, _next(feeds, starts, size), starts + 2)
    line_ends = np.delete(feeds, np.searchsorted(feeds, escaped[data[escaped] == _LINE_FEED]))
    for quote in b"'\"":
        quotes = starts[is_quote := characters == quote]
        is_triple = (data[quotes + 1] == quote) & (data.take(quotes + 2, mode="clip") == quote)
        closing = _next(quotes, quotes + 1, size)
        single = np.where(closing < _next(line_ends, quotes, size), closing + 1, size)
        ends[is_quote] = np.where(is_triple, _next(quotes[is_triple], quotes + 3, size) + 3, single)
    return starts, np.minimum(ends, texts.offsets[texts.holding(starts) + 1] - 1)


def _escaped(backslashes: Integers) -> Integers:
    """Return the positions that `backslashes` escape. In a run of them, every second one is itself escaped."""
    run_starts = np.maximum.accumulate(np.where(np.diff(backslashes, prepend=-2) > 1, backslashes, 0))
    escaping: Integers = backslashes[(backslashes - run_starts) % 2 == 0]
    return escaping + 1


def _next(among: Integers, positions: Integers, default: int) -> Integers:
    """Return the first of the sorted `among` at or after each of `positions`, or else `default`."""
    return np.append(among, default)[np.searchsorted(among, positions)]
