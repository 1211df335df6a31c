"""Puts a source's finished facts into the index, in place of those it had."""

from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

import duckdb

from ..store.schema import definitions
from ..store.sql import literal_path
from . import lineage, remarks
from .catalog.table import load_catalog
from .manifest import Manifest
from .naming import place, with_earlier_license
from .readers.source import NO_PROVENANCE
from .records import MODULE_TABLES, TRITON_TABLES
from .removal import drop

KEPT = "kept.parquet"  # in a job's folder: the rows that were left out because the index has their facts
PROJECT_FILES = "project_files.parquet"
FACT_TABLES = [*MODULE_TABLES, *TRITON_TABLES]
_FILES_AT_A_TIME = 32  # whose facts are in memory
# The fields of `Manifest` that are columns of `sources`, and that make a source be indexed again when they change.
_DESCRIBING = (
    "location",
    "revision",
    "sha256",
    "license",
    "license_link",
    "license_text",
    "license_is_chosen",
    "indexer",
)
BATCHES = """(
    SELECT $source AS source, $source || ':' || key AS entry_id, * FROM read_parquet($files, hive_partitioning = false)
)"""


class Totals(NamedTuple):
    """What became of a source's rows: `read` = `indexed` + `with_problems` + `passed_over`."""

    source: str
    read: int
    indexed: int
    with_problems: int
    passed_over: int = 0
    unchanged: bool = False


class StaleWorkError(Exception):
    """The job left out rows that the index then had, and no longer has."""


def merge(
    con: duckdb.DuckDBPyConnection, folder: Path, declared: Manifest, taken: Collection[str]
) -> tuple[Totals, list[str]]:
    """Store the facts in a job's `folder`, in place of those that the index has of the source.

    Args:
        con: An open transaction.
        folder: The finished job.
        declared: Its source.
        taken: The names that other sources of this run have got.

    Returns:
        The source's totals, and lines for the user on what was replaced and what could not be read.
    """
    con.execute("SET threads = 1")  # two take twice the CPU time, and finish no sooner
    placed = place(con, declared, taken)
    name, manifest = placed.name, with_earlier_license(declared, placed.earlier)
    before = remarks.rows_of(con, placed.replaced)
    _keep(con, folder / KEPT, name, manifest)
    if placed.replaced:
        drop(con, placed.replaced, spared="SELECT entry_id FROM kept")
    if files := batch_files(folder):
        _insert(con, name, files)
    if (folder / PROJECT_FILES).exists():  # work that an earlier release saved has none
        con.execute(
            "INSERT INTO project_files BY NAME SELECT ? AS source, * FROM read_parquet(?, hive_partitioning = false)",
            [name, literal_path(folder / PROJECT_FILES)],
        )
    lineage.merge(con, folder, placed)
    row = {column: getattr(manifest, column) for column in (*_DESCRIBING, "ref", "parser", "facts_version")}
    row |= {"source": name, "n_passed_over": manifest.passed_over}
    con.execute(f"INSERT INTO sources ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})", list(row.values()))
    load_catalog(con)
    lines = [
        *remarks.on_replacing(con, manifest, placed, before, taken),
        *remarks.on_license(declared, manifest, placed),
    ]
    return recount(con, name), [*remarks.on_problems(con, name), *lines]


def batch_files(folder: Path) -> list[str]:
    """Return the Parquet files of facts in a job's `folder`, in order, as DuckDB's readers take them."""
    return [literal_path(path) for path in sorted(folder.glob("[0-9]*.parquet"))]


def recount(con: duckdb.DuckDBPyConnection, source: str) -> Totals:
    """Count the rows of `source`, store the counts and the present time in `sources`, and return the counts."""
    [totals] = con.execute(
        """UPDATE sources SET n_read = rows + n_passed_over, n_indexed = rows - broken, n_problems = broken,
            indexed_at = timezone('UTC', now())
        FROM (SELECT count(DISTINCT position) AS rows, count(DISTINCT position) FILTER (is_problem) AS broken FROM (
            SELECT position, false AS is_problem FROM entries WHERE source = $1
            UNION ALL SELECT position, true FROM problems WHERE source = $1))
        WHERE source = $1 RETURNING source, n_read, n_indexed, n_problems, n_passed_over""",
        [source],
    ).fetchall()
    return Totals(*totals)


def known_rows(con: duckdb.DuckDBPyConnection, manifest: Manifest, taken: Collection[str]) -> dict[str, str]:
    """Return, by key, the hash of each row of this source whose facts the index holds from the same parser."""
    rows = con.execute(
        """SELECT entry_id[length(source) + 2:], row_hash FROM sources JOIN entries USING (source)
        WHERE source = ? AND parser = ?
            AND entry_id NOT IN (SELECT entry_id FROM problems WHERE kind = 'crash')""",
        [place(con, manifest, taken).name, manifest.parser],
    )
    return dict(rows.fetchall())


def _keep(con: duckdb.DuckDBPyConnection, listing: Path, name: str, manifest: Manifest) -> None:
    """Fill the table `kept` with the entries that stay as they are, and give them their new position and provenance."""
    con.execute(
        """CREATE TEMP TABLE kept AS SELECT $name || ':' || key AS entry_id, *
        FROM read_parquet($file, hive_partitioning = false)""",
        {"name": name, "file": literal_path(listing)},
    )
    held = "SELECT entry_id, row_hash FROM entries JOIN sources USING (source) WHERE parser = ?"
    parser = manifest.parser or manifest.indexer.partition(" ")[0]
    if con.execute(f"FROM kept ANTI JOIN ({held}) USING (entry_id, row_hash) LIMIT 1", [parser]).fetchall():
        raise StaleWorkError
    for table in ("entries", "problems"):
        con.execute(
            f"UPDATE {table} t SET position = kept.position FROM kept "
            "WHERE t.entry_id = kept.entry_id AND t.position != kept.position"
        )
    for column in NO_PROVENANCE:
        con.execute(
            f"UPDATE entries t SET {column} = kept.{column} FROM kept "
            f"WHERE t.entry_id = kept.entry_id AND t.{column} IS DISTINCT FROM kept.{column}"
        )


def _insert(con: duckdb.DuckDBPyConnection, name: str, files: list[str]) -> None:
    given = {"source": name, "files": files}
    held = {column for column, *_ in con.execute(f"DESCRIBE FROM {BATCHES}", given).fetchall()}
    for table in ("entries", "texts"):
        columns = ", ".join(f'"{column}"' for column in definitions()[table].columns if column in held)
        con.execute(f"INSERT INTO {table} BY NAME SELECT {columns} FROM {BATCHES} WHERE key IS NOT NULL", given)
    insert_facts(con, name, files, held.intersection(FACT_TABLES))  # an earlier release's work lacks the later tables
    con.execute(
        "INSERT INTO problems BY NAME SELECT source, position, entry_id, raw, "
        f"unnest(problems, max_depth := 2) FROM {BATCHES}",
        given,
    )


def insert_facts(con: duckdb.DuckDBPyConnection, source: str, files: list[str], tables: Collection[str]) -> None:
    """Add the rows of `tables` from the `batch_files` of `source`. A file is slow to open, so each is read once."""
    for start in range(0, len(files), _FILES_AT_A_TIME):
        given = {"source": source, "files": files[start : start + _FILES_AT_A_TIME]}
        con.execute(f"CREATE TEMP TABLE facts AS SELECT entry_id, {', '.join(tables)} FROM {BATCHES}", given)
        for table in tables:
            con.execute(f"INSERT INTO {table} BY NAME SELECT entry_id, unnest({table}, max_depth := 2) FROM facts")
        con.execute("DROP TABLE facts")


def unchanged(
    con: duckdb.DuckDBPyConnection, declared: Manifest, taken: Collection[str]
) -> tuple[Totals, list[str]] | None:
    """Return what `merge` would if indexing the source would change nothing, else None."""
    placed = place(con, declared, taken)
    manifest = with_earlier_license(declared, placed.earlier)
    found = con.execute(
        "SELECT source, n_read, n_indexed, n_problems, n_passed_over, true FROM sources "
        f"WHERE source = ? AND ({', '.join(_DESCRIBING)}) IS NOT DISTINCT FROM ({', '.join('?' * len(_DESCRIBING))})",
        [placed.name, *(getattr(manifest, column) for column in _DESCRIBING)],
    ).fetchone()
    if found is None or placed.displaced:
        return None
    return Totals(*found), [*remarks.on_problems(con, placed.name), *remarks.on_license(declared, manifest, placed)]
