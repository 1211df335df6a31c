"""The Entry page's tabs of data flow, verdict and duplicates."""

from collections.abc import Collection

import streamlit as st

from ..queries.entry_details import MOST_COPIES
from ..queries.result import Result
from ..store.freshness import analysis_is_current
from ..validator.repair_diff import repair_diff
from . import breaks
from .entry_data import Entry
from .flow import Step, render_svg
from .kit import Figure, callout, facts, figures, needs, note, prose, show, table, tag
from .view import View

_TRIALS = (
    "Each row runs both sides on the same random values: `own` inputs are the module's examples, and the other kinds "
    "redraw them. A comparison is informative if it could have failed. Float64 marks a near miss that was put to "
    "the module in double precision."
)


def section(view: View, entry: Entry, name: str, title: str, below: Collection[str] = ()) -> None:
    """Draw the entry's section `name` as a table under `title`, unless it is empty."""
    if entry[name].rows:
        show(tag("h2", prose(title)))
        table(view, entry[name], name, below=below, page_size=25)


def flow(view: View, entry: Entry) -> None:
    """Draw the tab with the entry's steps, the wrapper's arguments, and the module's inputs and ops."""
    steps = [Step(*row) for row in entry["sequence"].rows]
    if steps and not entry.is_generated:
        section(view, entry, "launch_sites", "Where kernels are launched")
        note("These are places in the code, not a sequence. Some may be alternatives, or never run together.")
    elif steps:
        note(
            "The steps in the order they run. An arrow leads from a step to each step that reads its result. "
            "Inputs are named as the published wrapper passes them, before any repair."
        )
        names = {slot["slot"]: slot["bound_to"] for slot in entry["binding"].dicts() if slot["bound_to"]}
        st.image(render_svg(steps, names))
    else:
        callout("No launch or library call was read from this entry.")
    breaks.of_entry(view, entry)
    section(view, entry, "binding", "What the published wrapper passes to `call()`")
    section(view, entry, "inputs", "The module's inputs")
    section(view, entry, "ops_in_forward", "Ops that `forward` reaches")


def verdict(view: View, entry: Entry) -> None:
    """Draw the tab with the entry's verdict, its repair, and the comparisons with eager PyTorch."""
    if not entry.verdict:
        does = "judges it" if entry.has_reference else "can build its kernels, but has no module to compare them with"
        callout(f"This entry has not been validated: `kernelindex validate` {does}.")
        return
    judged = dict(entry.verdict)
    if repair := entry.repair():
        show(tag("h2", "The repair"), tag("p.note", "Against the code as ported to the installed torch."))
        st.code(repair_diff(entry.code["triton_code"] or "", repair), language="diff", wrap_lines=True)
    if feedback := judged.pop("feedback"):
        show(tag("h2", "Feedback"))
        st.code(feedback, language=None, wrap_lines=True)
    section(view, entry, "kernel_verdicts", "Kernels, built from inferred signatures")
    section(view, entry, "checks", "Checks", below=["detail"])
    _timing(entry)
    section(view, entry, "trials", "Comparisons with eager PyTorch")
    if len(entry["trials"]):
        note(_TRIALS)
    with st.container(border=True, gap=None):
        facts({name: value for name, value in judged.items() if name not in ("eager_us", "triton_us", "launch_bound")})


def _timing(entry: Entry) -> None:
    if not (row := next(iter(entry["timing"].dicts()), None)):
        if entry.verdict["status"] == "pass":
            note("It has not been timed: `kernelindex validate --backend gpu --time` does that.")
        return
    times = {"Triton": row["triton_us"], "Eager PyTorch": row["eager_us"], "torch.compile": row["compile_us"]}
    tiles = [Figure(name, f"{time:,.1f} µs", "for one call") for name, time in times.items() if time is not None]
    if row["speedup"] is not None:
        tiles.append(Figure("Speed-up", f"{row['speedup']:.2f}x", "over eager"))
    if row["bandwidth_share"] is not None:
        tiles.append(Figure("Bandwidth", f"{row['bandwidth_share']:.0%}", "of the GPU's measured peak"))
    show(tag("h2", "Timing"), tag("p.note", f"On {row['gpu']}, in the run {row['run_id']}."))
    figures(tiles)
    if row["launch_bound"]:
        note("The tensors are so small that these times compare launch overhead, not kernels.")
    if row["timing_method"] == 1:
        note("An earlier release took these times by the wall clock, which counts Python's time too.")


def duplicates(view: View, entry: Entry) -> None:
    """Draw the tab with the entry's duplicates, and the benchmark problems that it resembles."""
    if not needs(view, "analysis"):
        return
    groups = entry["duplicates"].table.select(["level", "n_others"])
    if groups.num_rows:
        note("Other entries in its group: " + ", ".join(f"{n:,} {level}" for level, n in Result(groups).rows))
    elif entry["groups"].rows:
        callout("No other analysed entry has this module, or one like it.")
    elif view.cached("analysed", lambda: view.call(analysis_is_current)):
        callout("This entry has no PyTorch module to compare with others.")
    else:
        callout("This entry has not been analysed, so its duplicates are unknown: `kernelindex analyze` finds them.")
    capped = len(entry["copies"].rows) == MOST_COPIES
    section(view, entry, "copies", f"The closest {MOST_COPIES}" if capped else "Its duplicates")
    section(view, entry, "contamination", "Benchmark problems that it resembles")
