"""Compares a built-in, pasted or uploaded op list with the corpus: what is covered, and what to support next."""

from collections import Counter
from collections.abc import Sequence

from ..analysis.coverage import BUILT_IN, Coverage, Item, OpList, Unlock, built_in, coverage, parse, support
from ..analysis.coverage.names import Names
from ..runtime.errors import KernelIndexError
from . import kit
from .kit import Figure, forms
from .view import View

_LISTS = {name: name for name in BUILT_IN} | {"own": "Your own list"}
_QUESTIONS = {"covered": "What does the corpus cover?", "support": "Which op should a back end add next?"}
_COVERED = {"name": "Name", "op": "Op", "n_rows": "Entries", "n_modules": "Distinct modules", "n_verified": "Verified"}
_COVERED |= {"triton": "As Triton", "library": "As a library call", "fallback": "As an ATen fallback"}
_GAPS = {"no_rows": "no entry uses it", "unknown": "not a known name"}


def draw(view: View) -> None:
    """Draw the controls that choose a list, and that list's coverage or support."""
    try:
        with kit.section(view, "The list"):
            ops = _chosen_list(view)
    except KernelIndexError as error:
        kit.callout("The list could not be read.", "error", error)
        return
    if ops is None:
        return
    if ops.headings:
        kit.note(f"Read as headings: {'; '.join(ops.headings[:20])}{'; ...' if ops.headings[20:] else ''}")
    (_coverage if kit.switch(view, "question", _QUESTIONS) == "covered" else _support)(view, ops.items)


def _chosen_list(view: View) -> OpList | None:
    if (choice := kit.switch(view, "list", _LISTS)) in BUILT_IN:
        return built_in(choice)
    forms.form(
        forms.area(view, "pasted", "Op names, a task list, a table or schemas", "relu\naten.mm"),
        forms.text(view, "column", "For a table, the column of ops", "optional"),
        forms.upload("pasted", "Open a file"),
        submit="Compare",
    )
    text = view.url.get("pasted")
    return parse(text, view.url.get("column").strip() or None) if text.strip() else None


def _names(view: View) -> Names:
    return view.cached("names", lambda: view.call(Names.of))


def _coverage(view: View, items: list[Item]) -> None:
    def count() -> list[Coverage]:
        view.share("verdicts")
        return view.among(coverage, items)

    records = view.cached(("coverage", view.filters, *items), count)
    n = Counter(record.status for record in records)
    verified = sum(record.n_verified > 0 for record in records) if view.has("verdicts") else None
    kit.figures(
        [
            Figure("Listed", len(records), "ops in the list"),
            Figure("Covered", n["covered"], "an entry uses the op"),
            Figure("Verified", verified, "such an entry passed or was repaired"),
            Figure("Gaps", n["no_rows"] + n["unknown"], f"unknown names among them: {n['unknown']:,}"),
        ]
    )
    if gaps := [record for record in records if not record.n_rows]:
        _gaps(view, gaps)

    def entries(row: kit.Row) -> str:
        level = _names(view).resolve(row["name"]).level or "compiler"
        return view.url.listing("covering_rows", name=row["op"], level=level)

    with kit.section(view, "Covered", "The last three columns count the entries that compiled the op that way."):
        covered = sorted((record._asdict() for record in records if record.n_rows), key=lambda row: -row["n_rows"])
        kit.table(view, kit.rows_of(covered), "covered", titles=_COVERED, links={"n_rows": entries}, page_size=15)


def _gaps(view: View, gaps: Sequence[Coverage]) -> None:
    rows = [{"name": gap.name, "why": _GAPS[gap.status], "section": gap.section, "note": gap.note} for gap in gaps]
    with kit.section(view, "Gaps"):
        titles = {name: name.capitalize() for name in rows[0] if any(row[name] for row in rows)}
        kit.table(view, kit.rows_of(rows), "gaps", titles=titles, below=["note"])


def _support(view: View, items: list[Item]) -> None:
    answer = view.cached(("support", view.filters, *items), lambda: view.among(support, items, top=15))
    left_out = f"{answer.n_unreadable:,} unreadable, {answer.n_without_ops:,} without an op"
    share = f"{answer.share:.1%} of them" * bool(answer.n_modules)
    kit.figures(
        [
            Figure("Modules", answer.n_modules, "entries with an op in `forward`"),
            Figure("Run with the listed ops", answer.n_runnable, share),
            Figure("Left out", answer.n_unreadable + answer.n_without_ops, left_out),
        ]
    )
    if answer.unknown:
        kit.callout("These are not ops of torch, and count for nothing:", "warning", ", ".join(answer.unknown))
    if not answer.next_ops:
        kit.callout("No op is missing." if answer.n_modules else "None of these entries has a module to compare.")
        return
    own = ",".join(sorted({_names(view).find(item.name)[0] or "" for item in items if item.done is not False} - {""}))
    order = [step.op for step in answer.next_ops]

    def mark(step: Unlock) -> kit.Mark:
        href = view.url.listing("unlocked_rows", supported=own, added=",".join(order[: step.rank]))
        return kit.Mark(step.op, step.unlocks, href, note=f"used by {step.needed_by:,}; then {step.share:.1%} run")

    about = "Each op counts the entries that run once it is added to those above it. In a task list, tick what runs."
    with kit.section(view, "The ops to add, in order", about):
        kit.bars(view, map(mark, answer.next_ops))
