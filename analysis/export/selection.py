"""Reads everything that an export needs from the index."""

from collections import Counter
from collections.abc import Iterable
from typing import IO

import duckdb
import pyarrow as pa

from ...runtime.errors import KernelIndexError
from ...runtime.spool import Spool
from ...store.rows import rows_of
from .older_verdicts import older_verdicts_warning
from .records import Code, Dropped, Plan, Row, Source
from .requirements import required_steps
from .sampling import step_names, thinned

_ROWS = """
SELECT entry_id, source, code_hash, entry_point, repo_name, module_name, synthetic, uuid, licenses, stars, sha,
    repo_link, status, coalesce(repaired, false), judged_with, permalink, coalesce(copyrights, []), settings
FROM entries SEMI JOIN kept USING (entry_id)
LEFT JOIN (SELECT entry_id, status, repaired, run_id FROM verdicts) USING (entry_id)
LEFT JOIN (
    SELECT run_id, concat_ws(', ', backend, gpu, 'torch ' || torch, 'Triton ' || triton) AS judged_with, settings
    FROM runs
) USING (run_id)
LEFT JOIN (SELECT entry_id, permalink, copyrights FROM origins) USING (entry_id)
ORDER BY source, position"""
_TEXTS = """SELECT entry_id, coalesce(published_python_code, python_code), coalesce(published_triton_code, triton_code),
    original_triton_code FROM texts SEMI JOIN kept USING (entry_id)"""
_REPAIRS = "SELECT entry_id, repaired_code FROM verdicts SEMI JOIN kept USING (entry_id) WHERE repaired"
_GROUPS = "SELECT entry_id, group_id::VARCHAR FROM duplicates SEMI JOIN kept USING (entry_id) WHERE level = 'near'"
# The first ancestor of each entry, or the entry itself, stands for its near duplicates too.
_FAMILIES = """SELECT e.entry_id, coalesce('group ' || group_id, root) FROM (
    SELECT entry_id, coalesce(ancestor_id, entry_id) AS root FROM kept
    LEFT JOIN (FROM ancestors WHERE ancestor_id NOT IN (SELECT entry_id FROM lineage)) USING (entry_id)
) e LEFT JOIN duplicates d ON d.entry_id = root AND level = 'near'"""
_LICENSE_TEXTS = """SELECT coalesce(repo_name, ''), coalesce(sha, ''), list_sort(list(DISTINCT license_text))
FROM origin_lookups o SEMI JOIN (FROM entries SEMI JOIN kept USING (entry_id)) e
ON o.code_hash = e.code_hash AND o.repo_name IS NOT DISTINCT FROM e.repo_name AND o.sha IS NOT DISTINCT FROM e.sha
WHERE license_text <> '' GROUP BY ALL"""
_INFERRED = "SELECT entry_id, inferred_sha, license_spdx FROM origins SEMI JOIN kept USING (entry_id) WHERE inferred"
_SOURCES = """SELECT source, revision, sha256, license, license_link, license_text, location,
    'Made by kernelindex ' || command || ' from the modules of ' || parents || '.'
FROM sources LEFT JOIN derivations USING (source) LEFT JOIN (
    SELECT source, string_agg(parent_source || coalesce(' at ' || revision, ''), ', ' ORDER BY parent_source) AS parents
    FROM parent_sources GROUP BY source
) USING (source)
WHERE source IN (SELECT source FROM entries SEMI JOIN kept USING (entry_id)) ORDER BY source"""
_CHUNK = 128  # rows
_Texts = list[str | None]


class Selection:
    """The rows that a plan keeps and drops, with their sources, duplicate groups and licence texts.

    The code is copied to a temporary file, so that the index can be closed while it is ported.

    Args:
        con: An open index. It is used only by the constructor.
        plan: The export's settings.
        spool: The temporary file, open for reading and writing.
        refused: The entries whose code was found not to fit the layout or the limit on tokens.

    Raises:
        KernelIndexError: No row is left.
    """

    def __init__(
        self, con: duckdb.DuckDBPyConnection, plan: Plan, spool: IO[bytes], refused: Iterable[Dropped] = ()
    ) -> None:
        kept = self._select(con, plan, refused)
        if not kept:
            counts = ", ".join(f"{stage.step} {stage.remaining:,}" for stage in self.funnel)
            raise KernelIndexError(
                f"no row is left to export{self._last_reason()}; after each step there were: {counts}"
            )
        con.register("kept", pa.table({"entry_id": kept}))
        self.older_verdicts = older_verdicts_warning(con)
        self.rows = [Row(*values) for values in con.execute(_ROWS).fetchall()]
        self.sources = [Source(*values) for values in con.execute(_SOURCES).fetchall()]
        self.groups: dict[str, str] = dict(con.execute(_GROUPS).fetchall())
        self.families: dict[str, str] = dict(con.execute(_FAMILIES).fetchall())
        self.license_texts: dict[tuple[str, str], list[str]] = {
            (name, sha): texts for name, sha, texts in con.execute(_LICENSE_TEXTS).fetchall()
        }
        self.inferred: dict[str, tuple[str, list[str]]] = {  # the commit and licences of an inferred origin
            entry_id: (sha, licenses) for entry_id, sha, licenses in con.execute(_INFERRED).fetchall()
        }
        self._texts, self._repairs = Spool[_Texts](spool), Spool[_Texts](spool)
        _copy(con, _TEXTS, self._texts)
        if not plan.as_published:
            _copy(con, _REPAIRS, self._repairs)

    def _select(self, con: duckdb.DuckDBPyConnection, plan: Plan, refused: Iterable[Dropped]) -> list[str]:
        """Set `funnel` and `dropped`, and return the kept entries."""
        columns = pa.schema(dict.fromkeys(Dropped._fields, pa.string()))
        con.register("refused", pa.Table.from_pylist([row._asdict() for row in refused], columns))
        also = required_steps(plan)
        outcomes = con.execute(
            f"""SELECT entry_id, step, reason FROM ({plan.filters.outcomes(also)}) JOIN entries USING (entry_id)
            ORDER BY source, position"""
        ).fetchall()
        late = {row.entry_id: row for row in thinned(con, plan, [name for name, step, _ in outcomes if not step])}
        outcomes = [late.get(outcome[0], outcome) for outcome in outcomes]
        self.dropped = [Dropped(*outcome) for outcome in outcomes if outcome[1]]
        self.funnel = plan.filters.stages(Counter(step for _, step, _ in outcomes), also, step_names(plan))
        return [entry_id for entry_id, step, _ in outcomes if not step]

    def _last_reason(self) -> str:
        """Return a remark on a row of the last step that dropped any, or "" for an empty index."""
        steps = [stage.step for stage in self.funnel]
        last = max(self.dropped, key=lambda row: steps.index(row.step), default=None)
        return f" ({last.entry_id} was dropped: {last.reason})" if last else ""

    def code(self, row: Row) -> Code:
        """Return the code of `row` as it was published."""
        python, triton, original = self._texts[row.entry_id]
        return Code(python, triton, original)

    def repair(self, row: Row) -> str | None:
        """Return the repaired Triton code of `row`, or None if it has none or the plan is `as_published`."""
        return self._repairs[row.entry_id][0] if row.entry_id in self._repairs else None


def _copy(con: duckdb.DuckDBPyConnection, query: str, spool: Spool[_Texts]) -> None:
    for entry_id, *texts in rows_of(con, query, _CHUNK):
        spool[entry_id] = texts
