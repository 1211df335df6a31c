"""Makes sure that the index can answer an export's plan, before any row is ported."""

import os
from dataclasses import replace
from pathlib import Path

import duckdb

from ...runtime.progress import Notice
from ...store import reading
from ...store.freshness import FILLED_BY_ANALYZE, analysis_is_current, kernels_are_grouped, notices, unmerged_verdicts
from ...store.runs import find_id, stored_ids
from ...store.schema import names_in
from ..prerequisites import check, needs_analysis
from .records import Plan
from .requirements import check_layout


def with_run_id(db: Path, plan: Plan, wait: float) -> Plan:
    """Name the chosen run by its whole id, since `latest` will mean another run when the manifest is read."""
    if not plan.filters.run:
        return plan
    with reading(db, wait) as con:
        return replace(plan, filters=replace(plan.filters, run=find_id(stored_ids(con), plan.filters.run)))


def analyze_if_needed(db: Path, plan: Plan, wait: float, notice: Notice) -> None:
    """Run `analyze` if the plan's filters, order or splits read an analysis that is out of date."""
    names = names_in("\n".join(filter(None, (plan.filters.where, plan.order_by))))
    in_condition = names & {*FILLED_BY_ANALYZE, "license_ids"}
    with reading(db, wait) as con:
        if not (needs_analysis(plan.filters) or len(plan.splits) > 1 or in_condition):
            return
        needs_kernels = len(plan.splits) > 1 and not plan.filters.modules_only and not kernels_are_grouped(con)
        if analysis_is_current(con) and not needs_kernels:
            return
        if analysis_is_current(con) and not os.access(db, os.W_OK):
            return notice("Splits may share kernels: an earlier release analysed this index, and it is read-only.")
    from ..analyze import analyze

    notice("Running `analyze` first: this export needs it, and it has not seen the present rows.")
    analyze(db, wait=wait)


def check_plan(con: duckdb.DuckDBPyConnection, db: Path, plan: Plan, notice: Notice) -> None:
    """Refuse a plan that the index cannot answer, and give notice of outdated data that it reads."""
    check(con, plan.filters)
    check_layout(con, plan)
    sql = f"{plan.filters.sql()}\n{plan.order_by or ''}"
    for line in (*notices(con, sql), *unmerged_verdicts(db, "FROM verdicts")):
        notice(line)
