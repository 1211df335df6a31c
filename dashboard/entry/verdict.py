"""The Entry page's tab of its verdict, with its checks and timing."""

import streamlit as st

from ...validator.repair_diff import repair_diff
from .. import kit
from ..view import View
from .data import Entry

_TRIALS = (
    "Each row runs both sides on the same random values: `own` inputs are the module's examples, and the other kinds "
    "redraw them. A comparison is informative if it could have failed. Float64 marks a near miss that was checked "
    "again in double precision."
)
_SHOWN_ABOVE = ("feedback", "eager_us", "triton_us", "launch_bound")


def draw(view: View, entry: Entry) -> None:
    """Draw the tab with the entry's verdict, its repair, and the comparisons with eager PyTorch."""
    if not entry.verdict:
        if entry.has_reference:
            kit.callout("This entry has not been validated: `kernelindex validate` judges it.")
        else:
            builds = " `kernelindex validate` can build its kernels." * bool(entry.row["n_kernels"])
            kit.callout(f"This entry has not been validated, and has no module to compare its code with.{builds}")
        return
    if repair := entry.repair():
        kit.show(kit.tag("h2", "The repair"), kit.tag("p.note", "Against the code as ported to the installed torch."))
        st.code(repair_diff(entry.code["triton_code"] or "", repair), language="diff", wrap_lines=True)
    if feedback := entry.verdict["feedback"]:
        kit.show(kit.tag("h2", "Feedback"))
        st.code(feedback, language=None, wrap_lines=True)
    entry.draw("kernel_verdicts", "Kernels, built from inferred signatures")
    entry.draw("checks", "Checks", below=["detail"])
    _timing(entry)
    entry.draw("trials", "Comparisons with eager PyTorch")
    if len(entry["trials"]):
        kit.note(_TRIALS)
    if len(entry["runs"]) > 1:
        entry.draw("runs", "Its result in each run")
    with kit.section(view, "The verdict and its run"):
        kit.facts({name: value for name, value in entry.verdict.items() if name not in _SHOWN_ABOVE})


def _timing(entry: Entry) -> None:
    if not (row := next(iter(entry["timing"].dicts()), None)):
        if entry.verdict["status"] == "pass":
            kit.note("It has not been timed: `kernelindex validate --backend gpu --time` does that.")
        return
    times = {"Triton": row["triton_us"], "Eager PyTorch": row["eager_us"], "torch.compile": row["compile_us"]}
    tiles = [kit.Figure(name, f"{time:,.1f} µs", "for one call") for name, time in times.items() if time is not None]
    if row["speedup"] is not None:
        tiles.append(kit.Figure("Speed-up", f"{row['speedup']:.2f}x", "over eager"))
    if row["bandwidth_share"] is not None:
        tiles.append(kit.Figure("Bandwidth", f"{row['bandwidth_share']:.0%}", "of the GPU's measured peak"))
    kit.show(kit.tag("h2", "Timing"), kit.tag("p.note", f"On {row['gpu']}, in the run {row['run_id']}."))
    kit.figures(tiles)
    if row["launch_bound"]:
        kit.note("The tensors are so small that these times compare launch overhead, not kernels.")
    if row["timing_method"] == 1:
        kit.note("An earlier release took these times by the wall clock, which counts Python's time too.")
