"""The difference between two validation runs, over the entries that the filters keep."""

from collections import Counter

from ..validator.runs import Diff, diff_runs
from . import kit
from .kit import Figure, forms
from .kit.markup import as_text
from .view import WAIT, View

_CHANGES = {"entry_id": "Entry", "entry_point": "Module", "change": "Change", "before": "Before", "after": "After"}
_CHANGES |= {"cause_after": "Cause", "detail": "Detail"}
_OVERLAPPING = "SELECT DISTINCT run_id FROM results SEMI JOIN (FROM results WHERE run_id = $run) USING (code_hash)"
_TIMES = {"before_us": "Before, µs", "after_us": "After, µs"}


def draw(view: View, runs: list[kit.Row]) -> None:
    """Draw the comparison of two runs that the user picks from `runs`, which are sorted newest first."""
    if len(runs) < 2:
        kit.callout("There is only one run. To make another:")
        kit.command(view, "validate")
        return
    if "changes" not in view.url.all("show"):
        kit.show(kit.link(view.url.here(show="changes"), "Compare two runs", kind="button"))
        return
    labels = {run["run_id"]: f"{run['run_id']} ({run['backend']}, {kit.counted(run['n_rows'])})" for run in runs}
    after = view.url.get("after", runs[0]["run_id"])
    before = view.url.get("before") or _comparable(view, after, {run["run_id"]: run["backend"] for run in runs})
    forms.form(
        forms.menu(view, "before", "Before", labels, default=before),
        forms.menu(view, "after", "After", labels, default=after),
    )
    diff = view.cached(("diff", before, after), lambda: view.by_path(lambda db: diff_runs(db, before, after, WAIT)))
    _changes(view, diff)
    differing = ((name, *map(as_text, values)) for name, values in diff.conditions().items())
    if conditions := [{"condition": name, "was": old, "became": new} for name, old, new in differing]:
        kit.note("The runs' conditions differ:")
        kit.table(view, kit.rows_of(conditions), "conditions")


def _comparable(view: View, run_id: str, backends: dict[str, str]) -> str:
    """Return the newest other run, preferring one that judged some of the same code, and then the same back end.

    `backends` has each run's back end, newest first.
    """
    overlapping = view.all_rows(_OVERLAPPING, run=run_id).column(0)
    others = (other for other in backends if other != run_id)
    return min(others, key=lambda other: (other not in overlapping, backends[other] != backends.get(run_id)))


def _changes(view: View, diff: Diff) -> None:
    if not diff.compared:
        kit.note("These two runs judged no code in common.")
        return
    changes = diff.changes
    if view.filtered:
        kept = set(view.kept()["entry_id"].to_pylist())
        changes = [change for change in changes if change.entry_id in kept]
    n = Counter(change.change for change in changes)
    others = len(changes) - n["regression"] - n["improvement"]
    kit.figures(
        map(Figure, ("Regressions", "Improvements", "Other changes"), (n["regression"], n["improvement"], others))
    )
    kit.note(
        f"Of the distinct programs in the whole index, both runs judged {diff.compared:,}, "
        f"only the first {diff.only_before:,}, and only the second {diff.only_after:,}."
    )
    if hidden := len(diff.changes) - len(changes):
        kit.callout(f"The filters hide changes in {kit.counted(hidden)}.", "warning")
    if changes:
        titles = _CHANGES | (_TIMES if any(change.after_us for change in changes) else {})
        kit.table(
            view, kit.rows_of([change._asdict() for change in changes]), "changes", titles=titles, below=["detail"]
        )
