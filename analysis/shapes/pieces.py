"""Cuts texts into the smallest pieces that can hold a match, and keeps those that may.

Parsing all of a large corpus takes a minute. But few lines have a pattern's literal words, and generated code repeats
them.
"""

import re
from collections.abc import Iterator
from functools import cache

import numpy as np
import pyarrow as pa

from .buffers import Integers, Strings
from .lines import logical_lines
from .pattern import Pattern

_TYPES: dict[str, pa.DataType] = dict.fromkeys(("owner", "line", "decorates", "header"), pa.int64())
PIECES = pa.schema(_TYPES | {"piece": pa.large_string()})
_DECORATORS = re.compile(rb"[ \t]*@.*?\n[ \t]*(?=(?:async|def|class)\s)", re.DOTALL)
_NO_CODE = re.compile(rb"[ \t\f]*[#\n]")


def pieces(pattern: Pattern, batch: pa.RecordBatch) -> pa.RecordBatch:
    """Return each `piece` that may hold a match, with its `owner`, first `line`, and the line that it `decorates`.

    `header` is the length in bytes of its first logical line.

    Args:
        pattern: What is searched for. A piece is a logical line, or for a compound pattern a whole statement.
        batch: Rows of `texts_query`, at least one.
    """
    texts = Strings.of(batch["text"])
    lines, feeds = logical_lines(texts)
    numbers = _containing(lines, pattern.anchor)
    if pattern.opening:
        starts, ends = np.array(list(_statements(pattern, texts, lines, numbers)), np.int64).reshape(-1, 2).T.copy()
        code = texts.slices(starts, ends).arrow()
    else:
        starts, code = lines.offsets[numbers], lines.arrow().take(numbers)
    text = texts.holding(starts)
    shift = batch["first_line"].to_numpy()[text] - np.searchsorted(feeds, texts.offsets)[text]
    decorates = np.zeros_like(starts)
    for number in _containing(Strings.of(code), "@").tolist():
        if decorators := _DECORATORS.match(texts.data.data, starts[number], texts.offsets[text[number] + 1]):
            decorates[number] = feeds.searchsorted(decorators.end()) + shift[number]
    line = np.searchsorted(feeds, starts) + shift
    header = lines.offsets[lines.holding(starts) + 1] - starts
    return pa.record_batch([batch["owner"].take(text), line, decorates, header, code], schema=PIECES)


def _containing(lines: Strings, literal: str) -> Integers:
    """Return the numbers of the `lines` that contain `literal`."""
    if not (wanted := literal.encode()):
        return np.arange(len(lines.offsets) - 1)
    data, size = lines.data, max(len(lines.data) + 1 - len(wanted), 0)
    starts = np.flatnonzero((data[:size] == wanted[0]) & (data[len(wanted) - 1 :] == wanted[-1]))
    for offset, byte in enumerate(wanted[1:-1], 1):
        starts = starts[data[starts + offset] == byte]
    numbers = lines.holding(starts)
    return numbers[np.diff(numbers, prepend=-1) > 0]


def _statements(pattern: Pattern, texts: Strings, lines: Strings, numbers: Integers) -> Iterator[tuple[int, int]]:
    """Yield the start and the end of each statement that opens at one of the lines `numbers` as `pattern` does.

    A statement inside another is left out, unless only headers are parsed.
    """
    code, literals, end = texts.data.tobytes(), [each.encode() for each in pattern.literals], 0
    head = re.compile(rf"^[ \t]*(async\s+)?{pattern.opening}".encode(), re.MULTILINE)  # any line of an uncut text
    is_start = np.zeros(len(code) + 1, np.uint8)
    is_start[lines.offsets] = True
    starts = lines.offsets[numbers]
    limits = texts.offsets[texts.holding(starts) + 1]
    for start, stop, limit in np.column_stack([starts, lines.offsets[numbers + 1], limits]).tolist():
        if (start >= end or pattern.any_body) and head.search(code[start:stop]):
            end = _end(code, is_start.data, start, stop, limit)
            if all(code.find(each, start, end) >= 0 for each in literals):
                yield start, end


def _end(code: bytes, is_start: memoryview, start: int, stop: int, limit: int) -> int:
    """Return the end of the last line of code in the statement whose first line is from `start` to `stop`."""
    indent = stop - start - len(code[start:stop].lstrip(b" \t"))
    ends = (each.end() for each in _next_statement(indent).finditer(code, stop - 1, limit) if is_start[each.end()])
    last, end = start, next(ends, limit)
    while code.startswith(b"@", last + indent) and end < limit:  # a decorator is part of the next statement
        last, end = end, next(ends, limit)
    while end > stop and is_start[last := code.rfind(b"\n", 0, end - 1) + 1] and _NO_CODE.match(code, last):
        end = last
    return end


@cache
def _next_statement(indent: int) -> re.Pattern[bytes]:
    """Return a regular expression for the line feed before a line that ends a statement with this `indent`."""
    clause = rf"[ \t]{{{indent}}}(?:elif|else|except|finally)\b"
    return re.compile(rf"\n(?=[ \t]{{0,{indent}}}[^\s#])(?!{clause})".encode())
