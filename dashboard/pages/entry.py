"""The Entry page: one entry's code, findings, data flow, kernels, verdict, relatives and origin."""

import re
from functools import partial

import streamlit as st

from ...validator.checking.pairs import lacking
from ...validator.reproducer import reproducer
from .. import kit
from ..entry import code, duplicates, findings, flow, kernels, lineage, origin, similar, verdict
from ..entry.data import Entry
from ..view import View

_COUNTS = {"n_kernels": "Kernels", "n_launches": "Launches", "n_library_calls": "Library calls"}


def render(view: View) -> None:
    """Draw the entry that the URL's `id` names, or a field that asks for one."""
    wanted = view.url.get("id").strip()
    if not (wanted and view.has("entries")):
        kit.title("One entry", "Name one here, or follow a row of Browse.")
        if kit.needs(view, "entries"):
            kit.forms.form(kit.forms.text(view, "id", "An entry's id, uuid or entry point"), submit="Open")
        return
    entry = Entry(view, wanted)
    _heading(entry)
    entry.draw("problems", "What could not be read")
    _downloads(entry)
    count = len(entry["findings"])
    tabs = {
        "code": ("Code", code.draw),
        "findings": (f"Findings ({count:,})" if count else "Findings", findings.draw),
        "flow": ("Data flow", flow.draw),
        "kernels": ("Kernels", kernels.draw),
        "verdict": ("Verdict", verdict.draw),
        "duplicates": ("Duplicates", duplicates.draw),
        "similar": ("Similar", similar.draw),
        "lineage": ("Lineage", lineage.draw),
        "origin": ("Origin", origin.draw),
    }
    _, draw = tabs[kit.tabs(view, {key: title for key, (title, _) in tabs.items()})]
    draw(view, entry)


def _heading(entry: Entry) -> None:
    row, judged = entry.row, entry.verdict
    tags = ", ".join(tag for (tag,) in entry["patterns"].rows)
    about = "  ·  ".join(
        filter(None, [row["entry_point"] and entry.id, row["repo_name"], ", ".join(row["licenses"] or []), tags])
    )
    kit.title(row["entry_point"] or entry.id, kit.tag("span", about))
    repair = "a repair was verified" if judged.get("repaired") else ""
    scope = "in this file" if row["path"] else ""
    counts = [kit.Figure(label, row[name], scope) for name, label in _COUNTS.items() if row[name] is not None]
    kit.figures([kit.Figure("Verdict", judged.get("status", "not validated"), repair), *counts])
    if judged.get("detail"):
        kit.note(kit.tag("span", judged["detail"]))


def _downloads(entry: Entry) -> None:
    name, python, triton = entry.row["entry_point"], entry.code["python_code"], entry.code["triton_code"]
    lack = lacking(python or "", triton or "", name or "")
    if lack or not name:
        reason = lack[1] if lack else "the row has no entry point"
        reason = reason.replace("python_code", "PyTorch code").replace("triton_code", "Triton code")
        kit.note(kit.tag("span", f"There is no reproducer: {reason}."))
        return
    scripts = {"Reproducer": None} | ({"Reproducer with the repair": r} if (r := entry.repair()) else {})
    stem, settings = re.sub(r"\W+", "_", name, flags=re.ASCII)[:80], entry.verdict.get("settings")
    with st.container(horizontal=True):
        for label, repair in scripts.items():
            script = partial(reproducer, name, python, triton, repair, label=f"{name} ({entry.id})", settings=settings)
            file = f"check_{stem}{'_repaired' if repair else ''}.py"
            st.download_button(label, script, file, "text/x-python", on_click="ignore", icon=":material/download:")
