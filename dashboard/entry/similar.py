"""The Entry page's tab of similar modules and kernels."""

import streamlit as st

from ...analysis.similar import Match, ranking, subjects
from ...runtime.errors import IndexBusyError, KernelIndexError
from .. import kit
from ..view import View
from .data import Entry

_KINDS = {
    "module": ("Similar modules", "The PyTorch modules whose data flow is closest to this one's."),
    "example": ("Verified examples", "Entries with the same ops, whose Triton code matched PyTorch."),
    "kernel": ("Similar kernels", "The closest kernels to this one."),
}
_MATCH = {"entry_id": "Entry", "name": "Name", "score": "Likeness", "verdict": "Verdict", "diff": "Code"}
_MATCH |= {"differs": "Differs"}
_MOST_MATCHES = 5  # of each kind


def draw(view: View, entry: Entry) -> None:
    """Draw what is closest to the module or kernel that the URL's `of` names, and the diff of its `match`."""
    own = view.cached(("subjects", entry.id), lambda: view.call(subjects.of_entry, entry.id))
    if not (names := [each.name for each in own]):
        kit.callout("An entry is compared by its entry point and the kernels that it defines, and this has neither.")
        return
    name = view.url.choice("of", names)
    if names[1:]:
        kit.forms.form(kit.forms.menu(view, "of", "Find code like", names, default=name), clears=["match"])

    def search() -> tuple[list[Match], list[str]]:
        view.share("verdicts")
        return view.call(ranking.rank, entry.id, own, _MOST_MATCHES, name)

    try:
        found, notices = view.cached(("similar", entry.id, name), search)
    except IndexBusyError:
        raise
    except KernelIndexError as error:
        kit.callout("This entry cannot be compared with others.", detail=error)
        return
    kit.note("Likeness runs from 0 to 1, and ignores names and comments." if found else "Nothing is similar.")
    for kind, (heading, about) in _KINDS.items():
        if rows := [match._asdict() for match in found if match.kind == kind]:
            with kit.section(view, heading, about):
                _matches(view, kind, rows)
    for line in notices + ["The filters do not apply here: the whole index is searched."] * view.filtered:
        kit.note(line)


def _matches(view: View, kind: str, rows: list[kit.Row]) -> None:
    keyed = {f"{kind} {row['entry_id']} {row['name']}": row for row in rows}
    chosen = view.url.get("match")
    shown = [
        row | {"key": key, "score": round(row["score"], 2), "diff": row["diff"] and _toggle(key == chosen)}
        for key, row in keyed.items()
    ]
    links = {"diff": lambda row: view.url.here(match=None if row["key"] == chosen else row["key"])}
    kit.table(view, kit.rows_of(shown), kind, titles=_MATCH, links=links, below=["differs"])
    if chosen in keyed:
        st.code(keyed[chosen]["diff"], language="diff", wrap_lines=True)


def _toggle(is_open: bool) -> str:
    return "Hide the diff" if is_open else "Show the diff"
