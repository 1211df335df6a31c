"""Puts runs and results into the index's tables, and reads them back."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, replace
from typing import Any, TypeVar

import duckdb

from ...runtime.serialization import from_json
from ...store.runs import RUN_ORDER, find_id
from ...store.schema import definitions
from ..records import CheckResult, CompiledKernel, Environment, KernelVerdict, Settings, Timing, TrialResult, Verdict
from .records import Result, Run, now

_Part = TypeVar("_Part", TrialResult, CompiledKernel, CheckResult, KernelVerdict)
_AS_STORED = ("status", "cause", "detail", "feedback", "repaired_code", "imports_as_published")


def save(con: duckdb.DuckDBPyConnection, records: Sequence[Run | Result]) -> int:
    """Add what the index lacks, and return how many results that was. A run keeps its first verdict on any code."""
    for run in records:
        if isinstance(run, Run):
            _save_run(con, run)
    results = {(r.run_id, r.code_hash): r for r in reversed(records) if isinstance(r, Result)}
    run_ids = list({run_id for run_id, _ in results})
    known = set(con.execute("SELECT run_id, code_hash FROM results WHERE run_id IN ?", [run_ids]).fetchall())
    new = [result for key, result in reversed(results.items()) if key not in known]
    _insert(con, "results", map(_result_row, new))
    _insert(con, "trials", (_key(r) | trial._asdict() for r in new for trial in r.verdict.trials))
    _insert(con, "compiled_kernels", (_key(r) | kernel._asdict() for r in new for kernel in r.verdict.compiled))
    _insert(con, "kernel_results", (_key(r) | kernel._asdict() for r in new for kernel in r.verdict.kernels))
    checks = (_key(r) | check._asdict() | {"ordinal": n} for r in new for n, check in enumerate(r.verdict.checks))
    _insert(con, "check_results", checks)
    return len(new)


def _save_run(con: duckdb.DuckDBPyConnection, run: Run) -> None:
    known = con.execute("SELECT finished, ordered_at FROM runs WHERE run_id = ?", [run.run_id]).fetchone()
    if known and known[0]:
        return
    con.execute("DELETE FROM runs WHERE run_id = ?", [run.run_id])
    con.execute("UPDATE runs SET ordered_at = '1970-01-01' WHERE ordered_at > ?", [now()])  # our clock was wrong
    ordered_at = known[1] if known and known[1] <= now() else min(run.started_at, now())
    row = vars(run) | run.environment._asdict() | asdict(run.settings)
    row |= {"settings": json.dumps(asdict(run.settings)), "finished": run.finished_at is not None}
    _insert(con, "runs", [row | {"selection": run.where, "run_key": run.key, "ordered_at": ordered_at}])


def _key(result: Result) -> dict[str, Any]:
    return {"run_id": result.run_id, "code_hash": result.code_hash}


def _result_row(result: Result) -> dict[str, Any]:
    verdict = result.verdict
    timing = verdict.timing._asdict() if verdict.timing else {}
    return vars(result) | vars(verdict) | timing | {"repaired": verdict.repaired_code is not None}


def _insert(con: duckdb.DuckDBPyConnection, table: str, rows: Iterable[dict[str, Any]]) -> None:
    """Add `rows` to `table` by column name. Keys that are not its columns are ignored."""
    import pyarrow as pa

    schema = con.table(table).select(*definitions()[table].columns).limit(0).to_arrow_table().schema
    con.register("fresh", pa.Table.from_pylist(list(rows), schema))
    con.execute(f"INSERT INTO {table} BY NAME FROM fresh")


def load_runs(con: duckdb.DuckDBPyConnection) -> list[Run]:
    """Return the index's runs, oldest first."""
    rows = con.execute(
        f"SELECT run_id, started_at, settings, ({', '.join(Environment._fields)}), "
        "selection, validator, finished_at, judge_version "
        f"FROM runs ORDER BY {RUN_ORDER}"
    ).fetchall()
    return [
        Run(run_id, started, from_json(json.loads(settings), Settings), _environment(environment), *rest)
        for run_id, started, settings, environment, *rest in rows
    ]


def _environment(values: Sequence[object]) -> Environment:
    return from_json(dict(zip(Environment._fields, values, strict=True)), Environment)


def find_run(runs: list[Run], wanted: str) -> Run:
    """Return the one of `runs` (oldest first) that `wanted` means, or raise a KernelIndexError."""
    by_id = {run.run_id: run for run in runs}
    return by_id[find_id(list(by_id), wanted)]


def load_results(con: duckdb.DuckDBPyConnection, run_id: str, code_hash: str | None = None) -> Iterator[Result]:
    """Yield the results of the run `run_id`, or only its result for `code_hash`."""
    chosen = "WHERE run_id = $1 AND ($2::VARCHAR IS NULL OR code_hash = $2)"
    given = [run_id, code_hash]
    trials = _parts(con, TrialResult, f"trials {chosen}", given)
    compiled = _parts(con, CompiledKernel, f"compiled_kernels {chosen}", given)
    checks = _parts(con, CheckResult, f"check_results {chosen}", given)
    kernels = _parts(con, KernelVerdict, f"kernel_results {chosen}", given)
    for row in con.sql(f"FROM results {chosen} ORDER BY code_hash", params=given).to_arrow_table().to_pylist():
        code = row["code_hash"]
        verdict = replace(
            _verdict(row), trials=tuple(trials[code]), compiled=tuple(compiled[code]), checks=tuple(checks[code])
        )
        yield Result(run_id, code, row["judged_at"], row["seconds"], replace(verdict, kernels=tuple(kernels[code])))


def _verdict(row: dict[str, Any]) -> Verdict:
    """Return the part of a verdict that a row of `results` holds."""
    return Verdict(
        **{name: row[name] for name in _AS_STORED},
        rewrites=tuple(row["rewrites"]),
        timing=None if row["eager_us"] is None else Timing(*(row[name] for name in Timing._fields)),
        torch_ops=None if row["torch_ops"] is None else tuple(row["torch_ops"]),
    )


def _parts(
    con: duckdb.DuckDBPyConnection, kind: type[_Part], rows: str, given: list[str | None]
) -> defaultdict[str, list[_Part]]:
    parts = defaultdict(list)
    query = f"SELECT code_hash, {', '.join(kind._fields)} FROM {rows}"  # a scan keeps the order of insertion
    for code_hash, *values in con.execute(query, given).fetchall():
        parts[code_hash].append(kind(*values))
    return parts
