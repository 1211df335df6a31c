"""Draws an entry's steps as SVG: a row for each step, and beside the rows a track for each result that is read later.

The picture grows downwards and its text keeps its size, so a hundred steps read as well as three.
"""

from collections.abc import Iterator, Mapping, Sequence
from html import escape
from typing import NamedTuple

_ROW, _BOX, _BOX_WIDTH = 58, 46, 820
_LANE, _GUTTER = 14, 260  # the widest lane, and the most room for all of them
_TRACK_COLOURS = ("#4c8fd6", "#d9822b", "#2fa37a", "#b86bc9", "#d65f6e", "#8c96a3")
_FILLS = {"launch": "#dbeafe", "extern": "#fde9c8", "aten": "#fde9c8"}
_KINDS = {"launch": "Triton kernel", "extern": "library call", "aten": "ATen fallback", "cpp": "C++ kernel"}


class Step(NamedTuple):
    step: int
    kind: str
    name: str | None
    reads: list[str]
    writes: list[str]
    depends_on: list[int]


class Track(NamedTuple):
    """The result of the step in row `source`, and the rows that read it."""

    source: int
    readers: list[int]
    lane: int


def tracks(steps: Sequence[Step]) -> list[Track]:
    """Each takes the nearest lane that is free for its whole length. The short ones choose first."""
    rows = {step.step: row for row, step in enumerate(steps)}
    readers: dict[int, list[int]] = {}
    for row, step in enumerate(steps):
        for earlier in step.depends_on:
            readers.setdefault(rows[earlier], []).append(row)
    placed: list[Track] = []
    for source, its in sorted(readers.items(), key=lambda item: item[1][-1] - item[0]):
        taken = {other.lane for other in placed if other.source < its[-1] and source < other.readers[-1]}
        placed.append(Track(source, its, min(set(range(len(taken) + 1)) - taken)))
    return placed


def picture(steps: Sequence[Step], names: Mapping[str, str]) -> str:
    """`names` gives what to call a slot, such as `self.fc.weight` for `primals_1`."""
    drawn = tracks(steps)
    lanes = 1 + max((track.lane for track in drawn), default=0)
    lane = min(_LANE, _GUTTER / lanes)
    left = round(lanes * lane) + 16
    parts = [part for track in drawn for part in _track(track, left, left - 20 - track.lane * lane)]
    parts += [_box(step, left, row * _ROW + 1, names) for row, step in enumerate(steps)]
    width, height = left + _BOX_WIDTH + 1, len(steps) * _ROW - _ROW + _BOX + 2
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" '
        f'font-family="monospace" font-size="13" fill="#1f2937">{"".join(parts)}</svg>'
    )


def _track(track: Track, left: int, x: float) -> Iterator[str]:
    """It leaves the lower half of its step, and enters the upper half of each reader."""
    colour = _TRACK_COLOURS[track.source % len(_TRACK_COLOURS)]
    start = track.source * _ROW + _BOX - 8
    for row in track.readers:
        end = row * _ROW + 9 + 7 * (track.lane % 4)
        path = f"M{left} {start}H{x + 6:.1f}q-6 0 -6 6V{end - 6}q0 6 6 6H{left - 6}"
        yield f'<path d="{path}" fill="none" stroke="{colour}" stroke-width="1.6"/>'
        yield f'<path d="M{left} {end}l-8 -4v8z" fill="{colour}"/>'


def _box(step: Step, x: int, y: int, names: Mapping[str, str]) -> str:
    reads, writes = (", ".join(names.get(name, name) for name in part) for part in (step.reads, step.writes))
    return (
        f'<rect x="{x}" y="{y}" width="{_BOX_WIDTH}" height="{_BOX}" rx="6" '
        f'fill="{_FILLS.get(step.kind, "#e5e7eb")}" stroke="#8c96a3"/>'
        f'<text x="{x + 10}" y="{y + 19}" font-weight="bold">{step.step}  {_text(step.name or "", 82)}</text>'
        f'<text x="{x + _BOX_WIDTH - 10}" y="{y + 19}" text-anchor="end">{_text(_KINDS.get(step.kind, step.kind), 14)}'
        f'</text><text x="{x + 10}" y="{y + 37}">{_text(reads, 72)} → {_text(writes, 26)}</text>'
    )


def _text(text: str, most: int) -> str:
    """XML cannot hold control characters, even escaped."""
    text = "".join(character if character.isprintable() else "\ufffd" for character in text)
    return escape(text if len(text) <= most else text[: most - 1] + "…")
