"""The Entry page's tab of code."""

import streamlit as st

from .. import kit
from ..view import View
from .data import Entry

_CODE_HEIGHT, _LINES_THAT_FIT = 720, 30
_TEXTS = {"published": "As published", "raw": "Inductor's raw output"}


def draw(view: View, entry: Entry) -> None:
    """Draw the PyTorch code beside the Triton code, or a file that holds both."""
    sides = [(title, code) for title, code in _sides(view, entry).items() if code]
    if not sides:
        kit.note("This entry has no code.")
        return
    for column, (title, code) in zip(kit.columns(len(sides)), sides, strict=True):
        with column:
            kit.show(kit.tag("h2", title))
            long = len(sides) > 1 and code.count("\n") > _LINES_THAT_FIT
            st.code(code, language="python", line_numbers=True, height=_CODE_HEIGHT if long else "content")


def _sides(view: View, entry: Entry) -> dict[str, str | None]:
    """Return the texts to show, by title. For Inductor's code, draw the switch that chooses one."""
    python, triton = entry.code["python_code"], entry.code["triton_code"]
    if python and python == triton:
        return {entry.row["path"] or "The file": python}
    if not triton or (entry.is_generated and kit.switch(view, "text", _TEXTS) == "raw"):
        if raw := entry.raw_output():
            return {"PyTorch": python, _TEXTS["raw"]: raw}
        if triton:
            kit.note("This entry has no raw output.")
    return {"PyTorch": python, "Triton": triton}
