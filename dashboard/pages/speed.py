"""The Speed page: timed entries on a roofline, and against eager PyTorch."""

import pyarrow.compute as pc

from ...queries import Result
from .. import kit
from ..kit import Line, Point, colors
from ..view import View

_MOST_POINTS = 600
_SMALL = "too small to time: launch overhead dominates"
_KINDS = {"faster than eager": colors.GREEN, "no faster": colors.AMBER, _SMALL: colors.GREY}
_ENTRY = {"entry_id": "Entry", "entry_point": "Module"}
_TIMES = _ENTRY | {"triton_us": "Triton, µs", "eager_us": "Eager, µs", "speedup": "Speed-up"}
_TIMES |= {"launch_bound": "Too small to time"}
_ROOFLINE = _ENTRY | {"intensity": "Operations a byte", "gflops": "GFLOP/s", "bandwidth_share": "Share of the roof"}


def render(view: View) -> None:
    """Draw the open tab's plot, for the GPU that the URL's `gpu` names."""
    kit.title("Speed", "How fast the Triton code ran on a GPU. Each point is an entry, and opens it.")
    timed = view.rows("timed_rows").table
    counts = timed.group_by("gpu", use_threads=False).aggregate([("gpu", "count")])
    if not (gpus := Result(counts.sort_by([("gpu_count", "descending")]).select(["gpu"])).column(0)):
        kit.callout("None of these entries has been timed. To time those that pass, on a machine with a GPU:")
        kit.command(view, "validate --backend gpu --time")
        return
    tab = kit.tabs(view, {"eager": "Against eager PyTorch", "roofline": "Roofline"})
    gpu = view.url.get("gpu") if view.url.get("gpu") in gpus else gpus[0]  # a filter may have left out the chosen one
    if gpus[1:]:
        kit.show(kit.tag("nav.switch", [_choice(view, name, gpu) for name in gpus]))
    draw = _roofline if tab == "roofline" else _against_eager
    draw(view, Result(timed.filter(pc.field("gpu") == gpu)), gpu)


def _choice(view: View, name: str, chosen: str) -> kit.Html:
    return kit.link(view.url.refined(gpu=name), name, aria_current=name == chosen and "true")


def _against_eager(view: View, found: Result, gpu: str) -> None:
    about = "Below the line, the Triton code is faster than the PyTorch module."
    with kit.section(view, f"Time of one call, on {gpu}", about, "timed_rows"):
        points = _points(view, found, "eager_us", "triton_us")
        ends = [end(value for point in points for value in (point.x, point.y)) for end in (min, max)] if points else []
        lines = [Line([(end, end) for end in ends])]
        kit.scatter(points, "Eager PyTorch, µs", "Triton, µs", lines=lines, log=True, palette=_palette(points))
        if earlier := len(found.table.filter(pc.field("timing_method") == 1)):
            kit.note(
                f"Timed by an earlier release's wall clock, which counts Python's time too: {kit.counted(earlier)}."
            )
    kit.table(view, found, "times", titles=_TIMES, links=_links(view))


def _roofline(view: View, timed: Result, gpu: str) -> None:
    found = Result(timed.table.filter(timed.table["gflops"].is_valid()))
    about = (
        "The line is the roof: the most that the GPU's measured memory bandwidth allows. An entry near it can only "
        "get faster by moving fewer bytes. The GPU's limit on arithmetic is not measured, so it is not drawn."
    )
    with kit.section(view, f"Roofline, on {gpu}", about, "timed_rows"):
        if points := _points(view, found, "intensity", "gflops"):
            peak = pc.max(found.table["peak_gb_per_s"]).as_py()
            roof = Line([(x, x * peak) for x in (min(p.x for p in points) / 1.5, max(p.x for p in points) * 1.5)])
            x_title = f"Operations for each byte of inputs, weights and results. The roof is at {peak:,.0f} GB/s."
            y_title = "Billions of operations a second (GFLOP/s)"
            kit.scatter(points, x_title, y_title, lines=[roof], log=True, palette=_palette(points))
        else:
            kit.callout("No entry can be placed. To time entries with the bytes that they move:")
            kit.command(view, "validate --backend gpu --time --again")
        if others := len(timed) - len(found):
            kit.note(
                f"Timed but not placed: {kit.counted(others)}. An entry is left out if it calls a library, does no "
                "arithmetic, has launches whose operations are unknown, or was timed by an earlier release."
            )
    if len(found):
        kit.table(view, found, "roofline", titles=_ROOFLINE, links=_links(view), extend=_rounded)


def _points(view: View, found: Result, x: str, y: str) -> list[Point]:
    """Return a point for each row, or for evenly spaced ones if there are too many."""
    if (step := -(-len(found) // _MOST_POINTS)) > 1:
        kit.note(f"The plot has one in {step:,} of {len(found):,} entries, in order of time. The table has all.")
        found = Result(found.table.take(list(range(0, len(found), step))))

    def point(row: kit.Row) -> Point:
        kind = _SMALL if row["launch_bound"] else "faster than eager" if row["speedup"] > 1 else "no faster"
        label = f"{row['entry_point']} ({row['entry_id']}): {row['triton_us']:,} µs, {row['speedup']}x eager's speed"
        return Point(row[x], row[y], label, _href(view, row), _KINDS[kind])

    return [point(row) for row in found.dicts()]


def _palette(points: list[Point]) -> dict[str, str]:
    return {name: color for name, color in _KINDS.items() if any(point.color == color for point in points)}


def _rounded(page: Result) -> Result:
    return kit.rows_of([row | {"intensity": float(f"{row['intensity']:.3g}")} for row in page.dicts()])


def _links(view: View) -> kit.Links:
    return {"entry_id": lambda row: _href(view, row)}


def _href(view: View, row: kit.Row) -> str:
    return view.url.to("entry", id=row["entry_id"], tab="verdict")
