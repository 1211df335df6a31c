"""Checks that the index has the data that filters need. Without it, a filter would keep every row or none."""

import difflib
from collections.abc import Iterable
from dataclasses import replace

import duckdb

from ..runtime.errors import KernelIndexError, first_line
from ..store.freshness import analysis_is_current, lintable_entries
from ..store.runs import find_id, stored_ids
from .filters import Filters
from .vocabulary import CATEGORIES, SEVERITIES, STATUSES

_OPS = "SELECT op FROM ops UNION SELECT op FROM kernel_ops UNION SELECT op FROM library_calls"
_SPDX = "SELECT DISTINCT unnest(spdx) FROM entry_license_categories"
_ANY_TIMING = "SELECT run_id FROM results WHERE timing_method > 1 LIMIT 1"
_ANY_VERDICT = "SELECT entry_id FROM verdicts LIMIT 1"
_ON_REQUEST = ("non_contiguous", "other_shapes")  # the checks that need `validate --other-shapes`


def needs_analysis(filters: Filters) -> bool:
    """Return whether `filters` use a table that `analyze` fills."""
    return bool(filters.licenses or filters.patterns or filters.distinct or filters.decontaminate)


def selected(con: duckdb.DuckDBPyConnection, filters: Filters) -> str:
    """Return SQL for the `entry_id`s that `filters` keep. Raises what `check` does."""
    check(con, filters)
    return (replace(filters, run=find_id(stored_ids(con), filters.run)) if filters.run else filters).sql()


def check(con: duckdb.DuckDBPyConnection, filters: Filters) -> None:
    """Check that the open index `con` can answer `filters`.

    Raises:
        KernelIndexError: A value is unknown, `where` is invalid, or data is missing. The message names the mistake, or
            the command that supplies the data.
    """
    _check_known("source", filters.sources, _column(con, "SELECT source FROM sources"))
    _check_known("verdict", filters.verdicts, list(STATUSES))
    if filters.ops:
        _check_known("op", filters.ops, _column(con, _OPS))
    if filters.min_speedup is not None and not _column(con, _ANY_TIMING):
        raise KernelIndexError("no row has a device time: run `kernelindex validate --time` on a GPU")
    if (filters.verified or filters.vetted or filters.verdicts) and not _column(con, _ANY_VERDICT):
        raise KernelIndexError("no row has a verdict: run `kernelindex validate` or `kernelindex runs import FILE`")
    if filters.checks:
        _check_made(filters.checks, _column(con, "SELECT DISTINCT name FROM check_results"))
    if needs_analysis(filters):
        _check_analysis(con, filters)
    if filters.without_findings:
        _check_linted(con, filters.without_findings)
    if filters.where:
        _check_condition(con, filters.where)


def _check_made(names: Iterable[str], made: list[str]) -> None:
    for name in names:
        if name not in made and (name in _ON_REQUEST or not made):
            option = " --other-shapes" if name in _ON_REQUEST else ""
            raise KernelIndexError(f"no row has the check {name}: run `kernelindex validate{option}`")
    _check_known("check", names, list(dict.fromkeys([*made, *_ON_REQUEST])))


def _check_analysis(con: duckdb.DuckDBPyConnection, filters: Filters) -> None:
    if not analysis_is_current(con):
        raise KernelIndexError("these filters need an analysis of the present rows: run `kernelindex analyze`")
    _check_known("pattern", filters.patterns, _column(con, "SELECT DISTINCT pattern FROM patterns"))
    if ids := [name for name in filters.licenses if name.lower() not in CATEGORIES]:
        _check_spdx(ids, _column(con, _SPDX))
    if filters.decontaminate and not _column(con, "SELECT benchmark FROM benchmark_problems LIMIT 1"):
        raise KernelIndexError("no benchmark has been compared: run `kernelindex analyze --against BENCHMARK`")


def _check_linted(con: duckdb.DuckDBPyConnection, names: Iterable[str]) -> None:
    from ..indexer.lint.rules import all_rules

    _check_known("without-findings", names, [*SEVERITIES, *all_rules()])
    ran = _column(con, f"SELECT DISTINCT unnest(rules) FROM ({lintable_entries()}) JOIN linted USING (entry_id, stamp)")
    for name in names:
        if not (ran if name in SEVERITIES else name in ran):
            option = "" if name in SEVERITIES else f" --extend-select {name}"
            raise KernelIndexError(f"no row has up-to-date findings for {name}: run `kernelindex lint{option}`")


def _check_spdx(ids: list[str], present: list[str]) -> None:
    """Refuse ids that are not SPDX ids. An allow-list may name a valid id that no row has."""
    if absent := [name for name in ids if name.lower() not in map(str.lower, present)]:
        from license_expression import get_spdx_licensing

        real = {key.lower(): key for key in get_spdx_licensing().known_symbols}
        _check_known("license", [real.get(name.lower(), name) for name in absent], [*CATEGORIES, *real.values()])


def _check_condition(con: duckdb.DuckDBPyConnection, where: str) -> None:
    query = f"SELECT count(*) FROM entries LEFT JOIN verdicts USING (entry_id, code_hash) WHERE (\n{where}\n)"
    try:
        if len(con.extract_statements(query)) != 1:
            raise KernelIndexError("--where takes one condition, not statements")
        con.execute(query).fetchall()
    except duckdb.Error as error:
        raise KernelIndexError(f"--where is not a condition on entries: {first_line(error)}") from error


def _column(con: duckdb.DuckDBPyConnection, query: str) -> list[str]:
    return [value for (value,) in con.execute(query).fetchall() if value is not None]


def _check_known(option: str, given: Iterable[str], known: list[str]) -> None:
    for name in given:
        if name not in known:
            close = [k for k in known if name.startswith(k)][-1:] or difflib.get_close_matches(name, known, n=1)
            listed = f"; there are {', '.join(sorted(known))}" if 0 < len(known) <= 20 else ""
            raise KernelIndexError(f"--{option} {name}: not found{f'; did you mean {close[0]}?' if close else listed}")
