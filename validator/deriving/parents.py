"""Reads from the index what a job starts from: the chosen entries, and what earlier runs made under its name."""

import json
from collections.abc import Iterator
from typing import Any

import duckdb

from ...indexer.records import Entry
from ...runtime.errors import KernelIndexError
from ...store.rows import rows_of
from .records import Choice, Outcome, Parent, Recipe, Terms

_CARRIED = (
    *("entry_point", "module_name", "uuid", "row_key", "synthetic", "package", "package_version"),
    *("repo_name", "repo_link", "sha", "stars", "licenses"),
)
_COLUMNS = ", ".join(f"e.{name}" for name in _CARRIED)
# An entry is skipped if a chosen ancestor would give the same new row. For `resize` that is any ancestor. For
# `recompile` it is only the parent that the entry was recompiled from.
_CHOSEN = f"""WITH kept AS MATERIALIZED ({{kept}}), repeated AS (
    SELECT entry_id FROM ancestors JOIN entries USING (entry_id) JOIN derivations USING (source)
    WHERE ancestor_id IN (FROM kept) AND $command = 'resize'
    UNION SELECT entry_id FROM lineage JOIN entries USING (entry_id) JOIN derivations USING (source)
    WHERE parent_id IN (FROM kept) AND command = 'recompile')
SELECT python_code, entry_id, sha256(concat(entry_point, chr(10), python_code))[:32], source, position, entry_id,
    {_COLUMNS}
FROM entries e JOIN texts USING (entry_id) SEMI JOIN kept USING (entry_id) ANTI JOIN repeated USING (entry_id)
ORDER BY (entry_point IS NOT NULL AND contains(python_code, 'get_inputs')) IS NOT TRUE,
    md5($seed::VARCHAR || ':' || entry_id), source, position
LIMIT $limit"""
_EARLIER = f"""SELECT parent_id, parent_hash, coalesce(parent.source, parent_id), coalesce(parent.position, 0),
    coalesce(e.entry_id[length($name) + 2:], parent_id), {_COLUMNS}
FROM (SELECT entry_id, parent_id, parent_hash FROM lineage JOIN entries USING (entry_id) WHERE source = $name
    UNION ALL SELECT NULL, parent_id, parent_hash FROM left_out WHERE source = $name) given
LEFT JOIN entries parent ON parent.entry_id = parent_id
LEFT JOIN entries e ON e.entry_id = given.entry_id"""
_OUTCOMES = """SELECT parent_hash, '', '', note, python_code, triton_code, original_triton_code
FROM texts JOIN lineage USING (entry_id) JOIN entries USING (entry_id) WHERE source = $name
UNION ALL SELECT parent_hash, status, cause, detail, NULL, NULL, NULL FROM left_out WHERE source = $name"""
_TERMS = f"""SELECT {", ".join(Terms._fields)} FROM (
    SELECT source AS parent_source, revision, license, license_link, license_text, 1 AS age FROM sources
    WHERE list_contains($sources::VARCHAR[], source) AND source NOT IN (SELECT source FROM derivations)
    UNION ALL BY NAME SELECT *, 2 + (source = $name)::INTEGER AS age FROM parent_sources
    WHERE list_contains($sources::VARCHAR[], source) OR source = $name)
QUALIFY row_number() OVER (PARTITION BY parent_source ORDER BY age, source) = 1 ORDER BY parent_source"""
_CHUNK = 128  # rows


def stored_recipe(con: duckdb.DuckDBPyConnection, name: str) -> Recipe | None:
    """Return how the source `name` was made, or None if there is none of that name.

    Raises:
        KernelIndexError: The name belongs to a source that was indexed.
    """
    query = f"SELECT location, {', '.join(Recipe._fields)} FROM sources LEFT JOIN derivations USING (source)"
    if not (found := con.execute(f"{query} WHERE source = ?", [name]).fetchone()):
        return None
    location, command, options, *versions = found
    if command is None:
        raise KernelIndexError(f"--name {name} belongs to the source that was indexed from {location}: choose another")
    return Recipe(command, json.loads(options), *versions)


def chosen_parents(
    con: duckdb.DuckDBPyConnection, choice: Choice, command: str
) -> tuple[list[Parent], dict[str, str | None]]:
    """Return the entries that `choice` gives to `command`, and their modules by hash.

    Under a limit, entries that have a module come before those that have none.
    """
    given = {"command": command, "seed": choice.seed, "limit": choice.limit}
    rows = con.execute(_CHOSEN.replace("{kept}", choice.select(con)), given).fetchall()
    if not rows:
        raise KernelIndexError(f"no entry is chosen, so there is nothing to {command}")
    return [_parent(*row[1:]) for row in rows], {row[2]: row[0] for row in rows}


def earlier_parents(con: duckdb.DuckDBPyConnection, name: str) -> list[Parent]:
    """Return the entries that the source `name` has a row for, or has left out."""
    return [_parent(*row) for row in con.execute(_EARLIER, {"name": name}).fetchall()]


def _parent(parent_id: str, module_hash: str, source: str, position: int, key: str, *carried: Any) -> Parent:
    fields = dict(zip(_CARRIED, carried, strict=True))
    fields["licenses"] = tuple(fields["licenses"] or ())
    return Parent(parent_id, module_hash, (source, position), Entry(0, key, **fields))


def stored_outcomes(con: duckdb.DuckDBPyConnection, name: str) -> Iterator[tuple[str, Outcome]]:
    """Yield what became of each module of the source `name`, with the module's hash."""
    for module_hash, *fields in rows_of(con, _OUTCOMES, _CHUNK, {"name": name}):
        yield module_hash, Outcome(*fields)


def terms_of(con: duckdb.DuckDBPyConnection, parents: list[Parent], name: str | None) -> list[Terms]:
    """Return the terms of the indexed sources behind `parents`, and behind the existing rows of the source `name`."""
    sources = sorted({parent.order[0] for parent in parents})
    return [Terms(*row) for row in con.execute(_TERMS, {"sources": sources, "name": name or ""}).fetchall()]
