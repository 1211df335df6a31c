"""The Validation page: verdicts, causes of failure, pass rates by op, runs, and the changes between two runs."""

from .. import kit, run_changes, verdict_bars
from ..kit import Figure, Segment, colors
from ..view import View

_CAUSES = {"cause": "Cause", "status": "Verdict", "n_rows": "Entries", "repaired": "Repaired"}
_CAUSES["example_detail"] = "An example"
_RATES = {"op": "Op", "n_rows": "With a verdict", "decided": "Decided", "passed": "Passed", "repaired": "Repaired"}
_RATES |= {"pass_percent": "Pass rate, %", "with_repairs_percent": "With repairs, %"}
_RUNS = {"run_id": "Run", "started_at": "Started, UTC", "backend": "Back end", "n_rows": "Entries", "passed": "Passed"}
_RUNS |= {"repaired": "Repaired", "finished": "Finished", "torch": "torch", "triton": "Triton", "gpu": "GPU"}


def render(view: View) -> None:
    """Draw the open tab, or the command that produces verdicts."""
    origin = "the chosen run" if view.filters.run else "its best evidence, in which a GPU's run counts most"
    kit.title("Validation", f"What happened when the code was run. Each entry's verdict is from {origin}.")
    if not kit.needs(view, "verdicts"):
        return
    _figures(view)
    tabs = {"verdicts": "Verdicts and causes", "ops": "Pass rate by op", "runs": "Runs"}
    tab = kit.tabs(view, tabs, default="runs" if "changes" in view.url.all("show") else None)
    if tab == "verdicts":
        with kit.section(view, "Verdicts", "", "verdict_counts"):
            verdict_bars.draw(view)
        _causes(view)
    elif tab == "ops":
        _by_op(view)
    else:
        _runs(view)


def _figures(view: View) -> None:
    url, counts = view.url, view.rows("verdict_counts").dicts()
    n = {row["status"]: row["n_rows"] for row in counts}
    untested, repaired = n.pop("not validated", 0), sum(row["repaired"] for row in counts)
    kit.figures(
        [
            Figure("With a verdict", sum(n.values()), "good or bad", url.listing("trait_rows", trait="validated")),
            Figure("Pass", n.get("pass", 0), "match PyTorch", url.to("browse", status="pass")),
            Figure("Repaired", repaired, "match once their wrapper is fixed", url.to("browse", repaired="yes")),
            Figure("Not validated", untested, "no run has judged them", url.to("browse", status="not validated")),
        ]
    )


def _causes(view: View) -> None:
    def entries(row: kit.Row) -> str:
        return view.url.listing("failed_rows", status=row["status"], cause=row["cause"])

    with kit.section(view, "Failures by cause", "", "failure_causes"):
        kit.table(
            view,
            view.rows("failure_causes"),
            "causes",
            titles=_CAUSES,
            below=["example_detail"],
            links={"n_rows": entries},
        )


def _by_op(view: View) -> None:
    about = "The verdicts of the entries whose `forward` reaches the op, as shares."
    with kit.section(view, "Verdicts by op", about, "verdicts_by_op"):
        segments = [
            Segment(op, status, count, view.url.to("browse", uses=op, status=status))
            for op, status, count, _ in view.rows("verdicts_by_op").rows
            if status != "not validated"
        ]
        palette = {status: colors.of(status) for status in [*colors.STATUSES, *(part.series for part in segments)]}
        kit.stacked_bars(view, segments, palette, key="by_op", shares=True)

    def judged(row: kit.Row) -> str:
        return view.url.to("browse", uses=row["op"], rows="trait_rows", **{"rows.trait": "validated"})

    about = "The rates are of the decided entries: those that passed, or whose Triton side is at fault."
    with kit.section(view, "Pass rates", about, "pass_rate_by_op"):
        kit.table(view, view.rows("pass_rate_by_op"), "rates", titles=_RATES, links={"n_rows": judged})


def _runs(view: View) -> None:
    runs = view.rows("rows_by_run")
    about = (
        "Newest first. A run does not judge again what an earlier one judged under the same conditions. "
        "Entries with the same code share a result, so a run can count more entries than it was given."
    )
    with kit.section(view, "Runs", about, "rows_by_run"):
        links = {"n_rows": lambda row: view.url.listing("run_rows", run=row["run_id"])}
        kit.table(view, runs, "runs", titles=_RUNS, below=["gpu"], links=links)
    with kit.section(view, "Between two runs"):
        run_changes.draw(view, runs.dicts())
