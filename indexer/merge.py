"""Puts a source's finished facts into the index, in place of those it had."""

from collections.abc import Collection
from pathlib import Path, PurePath
from typing import NamedTuple

import duckdb

from .records import MODULE_TABLES, TRITON_TABLES
from .store.schema import literal_path, load_catalog

_FACTS = [*MODULE_TABLES, *TRITON_TABLES]
_TEXTS = "python_code, triton_code, original_triton_code"


class Manifest(NamedTuple):
    """What a job's folder holds the facts of."""

    name: str
    name_is_chosen: bool
    location: str
    revision: str | None
    sha256: str
    license: str | None
    license_link: str | None
    indexer: str


class Totals(NamedTuple):
    source: str
    read: int
    indexed: int
    with_problems: int
    unchanged: bool = False


def merge(con: duckdb.DuckDBPyConnection, folder: Path, manifest: Manifest, taken: Collection[str]) -> Totals:
    name = _name(con, manifest, taken)
    for (old,) in con.execute(
        "SELECT source FROM sources WHERE source = ? OR location = ?", [name, manifest.location]
    ).fetchall():
        remove(con, old)
    files = [literal_path(path) for path in sorted(folder.glob("*.parquet"))]
    parts = """(
        SELECT $source AS source, $source || ':' || key AS entry_id, *
        FROM read_parquet($files, hive_partitioning = false)
    )"""
    given = {"source": name, "files": files}
    columns = ", ".join(f'"{column}"' for column, *_ in con.execute("DESCRIBE entries").fetchall())
    con.execute(f"INSERT INTO entries SELECT {columns} FROM {parts} WHERE key IS NOT NULL", given)
    con.execute(f"INSERT INTO texts SELECT entry_id, {_TEXTS} FROM {parts} WHERE key IS NOT NULL", given)
    for table in _FACTS:
        con.execute(f"INSERT INTO {table} BY NAME SELECT entry_id, unnest({table}, max_depth := 2) FROM {parts}", given)
    con.execute(
        f"INSERT INTO problems BY NAME SELECT source, position, entry_id, raw, "
        f"unnest(problems, max_depth := 2) FROM {parts}",
        given,
    )
    [(read, broken)] = con.execute(
        f"SELECT count(*), count(*) FILTER (len(problems) > 0) FROM {parts}", given
    ).fetchall()
    totals = Totals(name, read, read - broken, broken)
    con.execute(
        "INSERT INTO sources VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, timezone('UTC', now()))",
        [name, *manifest[2:7], *totals[1:4], manifest.indexer],
    )
    load_catalog(con)
    return totals


def remove(con: duckdb.DuckDBPyConnection, source: str) -> None:
    for table in ["texts", *_FACTS]:
        con.execute(f"DELETE FROM {table} WHERE entry_id IN (SELECT entry_id FROM entries WHERE source = ?)", [source])
    for table in ("entries", "problems", "sources"):
        con.execute(f"DELETE FROM {table} WHERE source = ?", [source])


def _name(con: duckdb.DuckDBPyConnection, manifest: Manifest, taken: Collection[str]) -> str:
    """A source keeps its name, also when its file moves. Another file of the same name gets its folder in front."""
    if manifest.name_is_chosen:
        return manifest.name
    known = {row[0]: row[1:] for row in con.execute("SELECT source, location, sha256 FROM sources").fetchall()}
    if same_place := [name for name, (location, _) in known.items() if location == manifest.location]:
        return str(same_place[0])
    if "://" in manifest.location and manifest.name not in taken:  # a dataset is the same under any address
        return manifest.name
    folders = PurePath(manifest.location).parts[1:-1]
    for name in ("/".join([*folders[len(folders) - depth :], manifest.name]) for depth in range(len(folders) + 1)):
        if name not in known:
            return name
        location, sha256 = known[name]
        if name not in taken and (sha256 == manifest.sha256 or not ("://" in location or Path(location).exists())):
            return name
    return manifest.location


def unchanged(con: duckdb.DuckDBPyConnection, manifest: Manifest) -> Totals | None:
    """The totals from last time, if indexing would change nothing."""
    found = con.execute(
        "SELECT source, n_read, n_indexed, n_problems FROM sources "
        "WHERE (location, revision, sha256, license, license_link, indexer) IS NOT DISTINCT FROM (?, ?, ?, ?, ?, ?)",
        manifest[2:],
    ).fetchone()
    if found is None or (manifest.name_is_chosen and found[0] != manifest.name):
        return None
    return Totals(*found)._replace(unchanged=True)
