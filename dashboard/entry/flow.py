"""The Entry page's tab of data flow: its steps, its fusion breaks, and what the wrapper and the module read."""

import streamlit as st

from .. import breaks, kit
from ..view import View
from .data import Entry
from .diagram import Step, render_svg


def draw(view: View, entry: Entry) -> None:
    """Draw the tab with the entry's steps, the wrapper's arguments, and the module's inputs and ops."""
    steps = [Step(*row) for row in entry["sequence"].rows]
    if steps and not entry.is_generated:
        entry.draw("launch_sites", "Where kernels are launched")
        kit.note("These are places in the code, not a sequence. Some may be alternatives, or never run together.")
    elif steps:
        kit.note(
            "The steps in the order they run. An arrow leads from a step to each step that reads its result. "
            "Inputs are named as the published wrapper passes them, before any repair."
        )
        names = {slot["slot"]: slot["bound_to"] for slot in entry["binding"].dicts() if slot["bound_to"]}
        st.image(render_svg(steps, names))
    elif not len(entry["launched_from"]):
        kit.callout("No launch or library call was read from this entry.")
    entry.draw("launched_from", "Launches in other files", below=["grid"])
    breaks.of_entry(view, entry["breaks"])
    entry.draw("binding", "What the published wrapper passes to `call()`")
    entry.draw("inputs", "The module's inputs")
    entry.draw("ops_in_forward", "Ops that `forward` reaches")
