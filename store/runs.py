"""Finds a validation run by its name, and selects that run's verdicts in place of the best of all runs."""

from collections.abc import Sequence

import duckdb

from ..runtime.errors import KernelIndexError
from .schema import definitions
from .sql import quoted

RUN_ORDER = "ordered_at, started_at, run_id"  # oldest first
_PLACES = {"latest": 1, "previous": 2}
_BEST = "(FROM evidence WHERE rank = 1)"  # as in the view `verdicts`


def candidates(run_ids: Sequence[str], wanted: str) -> list[str]:
    """Return those of `run_ids` (oldest first) that `wanted` can mean: an id, its start, `latest` or `previous`."""
    if wanted in _PLACES:
        return list(run_ids[::-1][_PLACES[wanted] - 1 : _PLACES[wanted]])
    return [wanted] if wanted in run_ids else [name for name in run_ids if wanted and name.startswith(wanted)]


def stored_ids(con: duckdb.DuckDBPyConnection) -> list[str]:
    """Return the ids of the index's runs, oldest first."""
    return [run_id for (run_id,) in con.execute(f"SELECT run_id FROM runs ORDER BY {RUN_ORDER}").fetchall()]


def find_id(run_ids: Sequence[str], wanted: str) -> str:
    """Return the one of `run_ids` that `wanted` means, or raise a KernelIndexError."""
    found = candidates(run_ids, wanted)
    if len(found) > 1:
        raise KernelIndexError(f"'{wanted}' fits {len(found)} runs, such as {found[-2]} and {found[-1]}")
    if not found:
        raise KernelIndexError(
            f"there is no run '{wanted}': the index has {len(run_ids)}, which `kernelindex runs` lists"
        )
    return found[0]


def latest_results(runs: str) -> str:
    """Return SQL for the `evidence` on each code from the latest of `runs`, a condition on the table `runs`."""
    return f"""SELECT evidence.* FROM evidence JOIN (FROM runs WHERE {runs}) USING (run_id)
        QUALIFY row_number() OVER (PARTITION BY code_hash ORDER BY ({RUN_ORDER}) DESC) = 1"""


def results_of(run: str) -> str:
    """Return SQL for the `evidence` of one run, named as for `candidates`.

    A run skips code that an earlier one judged under the same conditions, so those results count as its own.
    """
    named = "true" if run in _PLACES else f"starts_with(run_id, {quoted(run)})"
    chosen = f"""(FROM runs WHERE {named} ORDER BY run_id = {quoted(run)} DESC, ({RUN_ORDER}) DESC
        LIMIT 1 OFFSET {_PLACES.get(run, 1) - 1})"""
    return latest_results(
        f"run_key = (SELECT run_key FROM {chosen}) AND ({RUN_ORDER}) <= (SELECT ({RUN_ORDER}) FROM {chosen})"
    )


def verdicts_of(run: str) -> str:
    """Return SQL with the columns of `verdicts`, but with what `run` found in place of the best evidence."""
    return definitions()["verdicts"].statement.partition(" AS ")[2].replace(_BEST, f"({results_of(run)})")


def use_run(con: duckdb.DuckDBPyConnection, run: str | None) -> None:
    """Make `verdicts` show what `run` found, on this connection only. None leaves it as it is."""
    if not run:
        return
    con.execute(f"CREATE OR REPLACE TEMP VIEW verdicts AS {verdicts_of(find_id(stored_ids(con), run))}")
    for name in ("checks", "kernel_verdicts", "pure_entries"):  # a stored view would go on reading the stored one
        con.execute(definitions()[name].statement.replace("CREATE", "CREATE OR REPLACE TEMP", 1))
