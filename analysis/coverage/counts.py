"""For each op of a list: the rows that use it, and what the compiler made of it."""

from collections.abc import Sequence
from typing import NamedTuple

import duckdb

from .lists import Item
from .names import Names, Resolved

_COUNTS = """
WITH wanted AS (
    SELECT DISTINCT unnest($ops::VARCHAR[]) AS op, unnest($levels::VARCHAR[]) AS level
), compiled AS (
    SELECT entry_id, op, 'triton' AS way FROM kernel_ops WHERE computed_here
    UNION ALL SELECT entry_id, op, kind FROM library_calls
), written AS (
    SELECT DISTINCT entry_id, op FROM module_ops WHERE in_forward
), uses AS (
    SELECT op, level, entry_id, way
    FROM written JOIN wanted USING (op) LEFT JOIN (
        SELECT entry_id, op_links.op, way FROM compiled JOIN op_links ON compiled.op = aten_op
    ) USING (entry_id, op)
    UNION ALL SELECT op, level, entry_id, way FROM compiled JOIN wanted USING (op) WHERE level = 'compiler'
    UNION ALL SELECT op, level, entry_id, NULL FROM kernel_ops JOIN wanted USING (op) WHERE level = 'compiler'
    UNION ALL -- without compiled code, an op that can only become this one stands for it
    SELECT wanted.op, level, entry_id, NULL
    FROM written JOIN ops USING (op) JOIN wanted ON lowers_to[1] = wanted.op
    SEMI JOIN (FROM entries WHERE n_library_calls IS NULL) USING (entry_id)
    WHERE level = 'compiler' AND len(lowers_to) = 1 AND 'core' NOT IN tags
    UNION ALL SELECT op, level, entry_id, 'triton'
    FROM kernel_calls JOIN wanted ON op = regexp_replace(name, '^(tl_math|tl[.]math)[.]', 'tl.')
), per_entry AS (
    SELECT op, level, entry_id,
        bool_or(way = 'triton') AS triton, bool_or(way = 'extern') AS library, bool_or(way = 'aten') AS fallback
    FROM uses WHERE entry_id IN ({within}
    ) GROUP BY ALL
)
SELECT op, level, count(*), count(DISTINCT module), count(*) FILTER (status = 'pass' OR repaired),
    count(*) FILTER (triton), count(*) FILTER (library), count(*) FILTER (fallback), min(entry_id)
FROM per_entry LEFT JOIN ({modules}) USING (entry_id) LEFT JOIN verdicts USING (entry_id)
GROUP BY ALL
"""
_GROUPS = "SELECT entry_id, group_id AS module FROM duplicates WHERE level = 'renamed'"
_TEXTS = "SELECT entry_id, hash(python_code) AS module FROM texts WHERE python_code IS NOT NULL"


class Coverage(NamedTuple):
    name: str  # as the list has it
    op: str | None
    status: str  # `covered`, `no_rows`, or `unknown` for a name that does not exist
    n_rows: int
    n_modules: int
    n_verified: int
    triton: int
    library: int
    fallback: int
    example: str | None
    section: str | None
    done: bool | None
    suggestion: str | None
    note: str | None


def coverage(con: duckdb.DuckDBPyConnection, items: Sequence[Item], within: str | None = None) -> list[Coverage]:
    """One record per item, in order. `within` is a SQL query of the entry_ids to count."""
    names = Names.of(con)
    resolved = [_resolve(names, item) for item in items]
    known = [found for found in resolved if found.op]
    sql = _COUNTS.format(within=within or "SELECT entry_id FROM entries", modules=_GROUPS if grouped(con) else _TEXTS)
    rows = con.execute(sql, {"ops": [found.op for found in known], "levels": [found.level for found in known]})
    counts = {row[:2]: row[2:] for row in rows.fetchall()}
    records = []
    for item, found in zip(items, resolved, strict=True):
        counted = counts.get((found.op, found.level))
        status = "covered" if counted else "no_rows" if found.level else "unknown"
        figures = counted or (0, 0, 0, 0, 0, 0, None)
        records.append(
            Coverage._make(
                (item.name, found.op, status, *figures, item.section, item.done, found.suggestion, found.note)
            )
        )
    return records


def grouped(con: duckdb.DuckDBPyConnection) -> bool:
    """Whether `analyze` has grouped every module. Until then, modules are told apart by their text."""
    missing = "SELECT 1 FROM entries ANTI JOIN duplicates USING (entry_id) WHERE python_chars > 0 LIMIT 1"
    return not con.execute(missing).fetchall()


def _resolve(names: Names, item: Item) -> Resolved:
    if item.schema and not names.find(item.name)[0]:
        return Resolved(names.find(item.name)[1], "compiler", "known only from its schema")
    return names.resolve(item.name)
