"""The Entry page's tab of the entries that it was made from, and those that were made from it."""

import shlex
from difflib import SequenceMatcher

from ...queries.entry_details import CODE, MEASURES
from .. import kit
from ..view import View
from .data import Entry

_SIDES = {"python_code": "PyTorch", "triton_code": "Triton"}


def draw(view: View, entry: Entry) -> None:
    """Draw the entry's relatives, and the one that the URL's `beside` names next to it."""
    if not len(family := entry["family"]):
        if entry.has_reference:
            kit.callout("This entry has no parent or child. To make a child, with its module at other sizes:")
            kit.command(view, f"resize --name resized --source {shlex.quote(entry.row['source'])}")
        else:
            kit.callout("This entry has no parent. A child can be made only from a PyTorch module with example inputs.")
        return
    kit.note("`resize` and `recompile` make a child from a parent: the same module at other sizes, or compiled again.")
    kit.table(view, family, "lineage", below=["note"])
    relations = {other: relation for relation, other, _ in family.rows if other}
    titles = {other: f"Beside its {relation}, {other}" for other, relation in relations.items()}
    if titles:
        other = kit.switch(view, "beside", titles) if len(titles) > 1 else next(iter(titles))
        pair = (other, entry.id) if relations[other] in ("parent", "ancestor") else (entry.id, other)
        roles = ("Parent", "Child") if relations[other] in ("parent", "child") else ("Ancestor", "Descendant")
        _measures(view, pair, roles)
        _side_by_side(view, pair, roles)


def _measures(view: View, pair: tuple[str, str], roles: tuple[str, str]) -> None:
    """Draw the counts of kernels, breaks and bytes, if both entries have Inductor's code."""
    measures = view.all_rows(MEASURES, parent=pair[0], child=pair[1])
    if all(measures.table[side].null_count < len(measures) for side in ("parent", "child")):
        titles = {"measure": "Measure", "parent": roles[0], "child": roles[1]}
        kit.table(view, measures, "measures", titles=titles, page_size=25)


def _side_by_side(view: View, pair: tuple[str, str], roles: tuple[str, str]) -> None:
    codes = [row for name in pair for row in view.all_rows(CODE, id=name).dicts()]
    if not codes[1:]:
        kit.callout(f"The {roles[0].lower()} has since been removed from the index.")
        return
    side = kit.switch(view, "side", _SIDES)
    old, new = (kit.lines_of(code[side]) if code[side] else [] for code in codes)
    same = SequenceMatcher(None, old, new).get_matching_blocks()
    sides = [
        (old, {block.a + n for block in same for n in range(block.size)}, kit.colors.RED),
        (new, {block.b + n for block in same for n in range(block.size)}, kit.colors.GREEN),
    ]
    for column, role, name, (lines, kept, color) in zip(kit.columns(), roles, pair, sides, strict=True):
        with column, kit.section(view, f"{role}: {name}", "Lines that differ are shaded." if old and new else ""):
            differs = color if old and new else None
            if lines:
                kit.listing(kit.CodeLine(n + 1, text, None if n in kept else differs) for n, text in enumerate(lines))
            else:
                kit.note(f"It has no {_SIDES[side]} code.")
