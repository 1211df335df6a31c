"""The Entry page's tabs that compare it with other entries: similar ones, and its parent and children."""

import shlex
from difflib import SequenceMatcher

import streamlit as st

from ..analysis.similar import Match, find_similar, subjects
from ..queries.entry_details import CODE, MEASURES
from ..runtime.errors import KernelIndexError
from ..store.connection import IndexBusyError
from . import kit
from .entry_data import Entry
from .view import View

_KINDS = {
    "module": ("Similar modules", "The PyTorch modules whose data flow is closest to this one's."),
    "example": ("Verified examples", "Entries with the same ops, whose Triton code matched PyTorch."),
    "kernel": ("Similar kernels", "The closest kernels to this one."),
}
_MATCH = {"entry_id": "Entry", "name": "Name", "score": "Likeness", "verdict": "Verdict", "diff": "Code"}
_MATCH |= {"differs": "Differs"}
_MOST_MATCHES = 5  # of each kind
_SIDES = {"python_code": "PyTorch", "triton_code": "Triton"}


def similar(view: View, entry: Entry) -> None:
    """Draw what is closest to the module or kernel that the URL's `of` names, and the diff of its `match`."""
    names = view.cached(("subjects", entry.id), lambda: [each.name for each in view.call(subjects.of_entry, entry.id)])
    if not names:
        kit.callout("An entry is compared by its entry point and the kernels that it defines, and this has neither.")
        return
    name = view.url.choice("of", names)
    if names[1:]:
        kit.forms.form(kit.forms.menu(view, "of", "Find code like", names, default=name), clears=["match"])

    def search() -> tuple[list[Match], list[str]]:
        view.share("verdicts")
        return view.call(find_similar, entry.id, _MOST_MATCHES, name)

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
    for line in notices:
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


def lineage(view: View, entry: Entry) -> None:
    """Draw the entry's parent and children, and the one that the URL's `beside` names next to it."""
    if not len(family := entry["lineage"]):
        if entry.has_reference:
            kit.callout("This entry has no parent or child. To make a child, with its module at other sizes:")
            kit.command(view, f"resize --name resized --source {shlex.quote(entry.row['source'])}")
        else:
            kit.callout("This entry has no parent, and no PyTorch module of its own from which to make a child.")
        return
    kit.note("`resize` and `recompile` make a child from a parent: the same module at other sizes, or compiled again.")
    kit.table(view, family, "lineage", below=["note"])
    relations = {other: relation for relation, other, _ in family.rows if other}
    titles = {other: f"Beside its {relation}, {other}" for other, relation in relations.items()}
    if titles:
        other = kit.switch(view, "beside", titles) if len(titles) > 1 else next(iter(titles))
        _side_by_side(view, *((other, entry.id) if relations[other] == "parent" else (entry.id, other)))


def _side_by_side(view: View, parent: str, child: str) -> None:
    codes = [row for name in (parent, child) for row in view.all_rows(CODE, id=name).dicts()]
    if not codes[1:]:
        kit.callout("The parent has since been removed from the index.")
        return
    titles = {"measure": "Measure", "parent": "Parent", "child": "Child"}
    measures = view.all_rows(MEASURES, parent=parent, child=child)
    if all(measures.table[side].null_count < len(measures) for side in ("parent", "child")):
        kit.table(view, measures, "measures", titles=titles, page_size=25)
    side = kit.switch(view, "side", _SIDES)
    old, new = (kit.lines_of(code[side]) if code[side] else [] for code in codes)
    same = SequenceMatcher(None, old, new).get_matching_blocks()
    sides = [
        (f"Parent: {parent}", old, {block.a + n for block in same for n in range(block.size)}, kit.colors.RED),
        (f"Child: {child}", new, {block.b + n for block in same for n in range(block.size)}, kit.colors.GREEN),
    ]
    for column, (title, lines, kept, color) in zip(kit.columns(), sides, strict=True):
        with column, kit.section(view, title, "Lines that differ are shaded." if old and new else ""):
            differs = color if old and new else None
            if lines:
                kit.listing(kit.CodeLine(n + 1, text, None if n in kept else differs) for n, text in enumerate(lines))
            else:
                kit.note(f"It has no {_SIDES[side]} code.")
