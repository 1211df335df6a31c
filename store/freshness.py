"""Tells whether stored facts and analysis are up to date, so that an answer from outdated ones can say so."""

import hashlib
import json
from collections.abc import Iterator
from pathlib import Path

import duckdb

from ..runtime.digest import code_digest
from . import meta
from .identity import journals
from .schema import names_in, relations
from .versions import MIGRATIONS

FILLED_BY_ANALYZE = ("duplicates", "kernel_copies", "contamination", "patterns")
_FILLED_BY_VALIDATE = {"runs", "results"}
_UNGROUPED = "SELECT 1 FROM kernels HAVING count(*) > (SELECT count(*) FROM kernel_copies WHERE level = 'exact')"
_NEW_LICENSES = "FROM entry_licenses ANTI JOIN license_ids ON raw = license LIMIT 1"  # `origins` fills it too


def sources_digest(con: duckdb.DuckDBPyConnection) -> str:
    """Return a digest that changes whenever the entries of the index do."""
    sources = con.execute("SELECT source, sha256, n_read, indexed_at::VARCHAR FROM sources ORDER BY ALL").fetchall()
    return hashlib.sha256(json.dumps(sources).encode()).hexdigest()[:32]


def analysis_is_current(con: duckdb.DuckDBPyConnection) -> bool:
    """Return whether `analyze` has run since the entries last changed."""
    return meta.get(con, "analyzed") == sources_digest(con)


def kernels_are_grouped(con: duckdb.DuckDBPyConnection) -> bool:
    """Return whether `kernel_copies` has every kernel. An earlier release's analysis left it empty."""
    return not con.execute(_UNGROUPED).fetchall()


def lintable_entries() -> str:
    """Return SQL for the entries that `lint` checks, each with the `stamp` of findings that are up to date."""
    linter = code_digest("indexer/lint", "indexer/flow", "indexer/syntax")
    project = "if(path IS NULL, '', concat(sha256, indexer))"  # another release may keep more of its files
    return f"""SELECT entry_id, source, position, path, row_hash, '{linter}' || {project} AS stamp
        FROM entries JOIN sources USING (source) WHERE triton_chars IS NOT NULL OR path IS NOT NULL"""


def notices(con: duckdb.DuckDBPyConnection, sql: str) -> tuple[str, ...]:
    """Return a line for each reason why the answer to `sql` may be incomplete or outdated."""
    names = names_in(sql)
    return (*_unread_facts(con, names), *_stale_analysis(con, names), *_stale_findings(con, names))


def index_notices(con: duckdb.DuckDBPyConnection, analysis: bool = True) -> tuple[str, ...]:
    """Return the notices on outdated facts and analysis for the whole index, as opposed to one query.

    Those on the analysis are included only if `analysis` is set and `analyze` has run before.
    """
    unread = _unread_facts(con, {"*", *relations()})
    analyzed = analysis and meta.get(con, "analyzed") is not None
    return (*unread, *_stale_analysis(con, set(relations()) if analyzed else set()))


def unmerged_verdicts(db: Path, sql: str) -> tuple[str, ...]:
    """Return a notice if `sql` reads verdicts while a job's journal has some that are not merged into `db` yet."""
    if not (journals(db) and names_in(sql) & _FILLED_BY_VALIDATE):
        return ()
    return ("A `validate` job has verdicts that are not in the index yet. If it has ended, run `kernelindex runs`.",)


def _unread_facts(con: duckdb.DuckDBPyConnection, names: set[str]) -> Iterator[str]:
    for migration in MIGRATIONS:
        if facts := [fact for fact in migration.facts if _is_read(fact, names)]:
            query = "SELECT source FROM sources WHERE facts_version < ? ORDER BY source"
            if sources := [source for (source,) in con.execute(query, [migration.version]).fetchall()]:
                which = ", ".join(sources[:3]) + (f" and {len(sources) - 3:,} more" if sources[3:] else "")
                yield (
                    f"An earlier release indexed {which}, so {', '.join(facts)} may be missing, NULL or outdated "
                    "there: run `kernelindex upgrade`."
                )


def _is_read(fact: str, names: set[str]) -> bool:
    """Whether a query with these names can read `fact`, which is a table or a `table.column`."""
    table, _, column = fact.partition(".")
    return table in names and (not column or column in names or "*" in names)


def _stale_analysis(con: duckdb.DuckDBPyConnection, names: set[str]) -> Iterator[str]:
    stale = [table for table in FILLED_BY_ANALYZE if table in names]
    if stale and (analysis_is_current(con) or not con.execute("FROM entries LIMIT 1").fetchall()):
        stale = [table for table in stale if table == "kernel_copies" and not kernels_are_grouped(con)]
    if "license_ids" in names and con.execute(_NEW_LICENSES).fetchall():
        stale.append("licence categories")
    if stale:
        yield (
            f"The analysis ({', '.join(stale)}) has not seen the present rows, so this answer may be wrong: "
            "run `kernelindex analyze`."
        )


def _stale_findings(con: duckdb.DuckDBPyConnection, names: set[str]) -> Iterator[str]:
    if "findings" in names:
        query = f"SELECT count(*) FROM ({lintable_entries()}) ANTI JOIN linted USING (entry_id, stamp)"
        [(count,)] = con.execute(query).fetchall()
        if count:
            which = f"{count:,} entries" if count > 1 else "1 entry"
            yield f"The findings of {which} are missing or outdated: run `kernelindex lint`."
