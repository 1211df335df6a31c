"""Draws an entry's data flow as SVG: a box for each step, and arrows to the later steps that read its result.

The image grows downwards and its text keeps its size, so it stays legible with a hundred steps.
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
    """A kernel launch or library call, with the tensors that it reads and writes and the steps that it depends on."""

    step: int
    kind: str
    name: str | None
    reads: list[str]
    writes: list[str]
    depends_on: list[int]


class Track(NamedTuple):
    """The arrows from the step in row `source` to the rows that read its result. They share the vertical `lane`."""

    source: int
    readers: list[int]
    lane: int


def tracks(steps: Sequence[Step]) -> list[Track]:
    """Lay out the arrows between `steps`. Shortest first, each track takes the nearest lane that is free along it."""
    rows = {step.step: row for row, step in enumerate(steps)}
    readers: dict[int, list[int]] = {}
    for row, step in enumerate(steps):
        for earlier in step.depends_on:
            readers.setdefault(rows[earlier], []).append(row)
    placed: list[Track] = []
    for source, its_readers in sorted(readers.items(), key=lambda item: item[1][-1] - item[0]):
        taken = {other.lane for other in placed if other.source < its_readers[-1] and source < other.readers[-1]}
        placed.append(Track(source, its_readers, min(set(range(len(taken) + 1)) - taken)))
    return placed


def render_svg(steps: Sequence[Step], names: Mapping[str, str]) -> str:
    """Return the SVG of `steps`. `names` maps slots to display names, such as `primals_1` to `self.fc.weight`."""
    drawn = tracks(steps)
    lanes = 1 + max((track.lane for track in drawn), default=0)
    lane = min(_LANE, _GUTTER / lanes)
    left = round(lanes * lane) + 16
    parts = [part for track in drawn for part in _draw_track(track, left, left - 20 - track.lane * lane)]
    parts += [_draw_box(step, left, row * _ROW + 1, names) for row, step in enumerate(steps)]
    width, height = left + _BOX_WIDTH + 1, len(steps) * _ROW - _ROW + _BOX + 2
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" '
        f'font-family="monospace" font-size="13" fill="#1f2937">{"".join(parts)}</svg>'
    )


def _draw_track(track: Track, left: int, x: float) -> Iterator[str]:
    """Yield a track's SVG paths, from the lower half of its step to the upper half of each reader."""
    colour = _TRACK_COLOURS[track.source % len(_TRACK_COLOURS)]
    start = track.source * _ROW + _BOX - 8
    for row in track.readers:
        end = row * _ROW + 9 + 7 * (track.lane % 4)
        path = f"M{left} {start}H{x + 6:.1f}q-6 0 -6 6V{end - 6}q0 6 6 6H{left - 6}"
        yield f'<path d="{path}" fill="none" stroke="{colour}" stroke-width="1.6"/>'
        yield f'<path d="M{left} {end}l-8 -4v8z" fill="{colour}"/>'


def _draw_box(step: Step, x: int, y: int, names: Mapping[str, str]) -> str:
    reads, writes = (", ".join(names.get(name, name) for name in part) for part in (step.reads, step.writes))
    kind = _svg_text(_KINDS.get(step.kind, step.kind), 14)
    return (
        f'<rect x="{x}" y="{y}" width="{_BOX_WIDTH}" height="{_BOX}" rx="6" '
        f'fill="{_FILLS.get(step.kind, "#e5e7eb")}" stroke="#8c96a3"/>'
        f'<text x="{x + 10}" y="{y + 19}" font-weight="bold">{step.step}  {_svg_text(step.name or "", 82)}</text>'
        f'<text x="{x + _BOX_WIDTH - 10}" y="{y + 19}" text-anchor="end">{kind}'
        f'</text><text x="{x + 10}" y="{y + 37}">{_svg_text(reads, 72)} → {_svg_text(writes, 26)}</text>'
    )


def _svg_text(text: str, limit: int) -> str:
    """Escape `text`, cut to `limit` characters. Control characters are replaced, as XML cannot hold them."""
    text = "".join(character if character.isprintable() else "\ufffd" for character in text)
    return escape(text if len(text) <= limit else text[: limit - 1] + "…")
