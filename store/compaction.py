"""Gives the space of deleted rows back to the file system, without replacing the file.

DuckDB's CHECKPOINT frees a row group only once all its rows are deleted, and shortens the file only by the free blocks
at its end. So a table is rewritten twice: once to drop its deleted rows, and once to move the rest into the freed
blocks. Each step is an ordinary transaction, so a kill loses nothing.
"""

import logging
from pathlib import Path
from typing import NamedTuple

import duckdb

from ..runtime.errors import KernelIndexError
from .connection import reading, writing
from .schema import relations

log = logging.getLogger(__name__)
_SLACK = 0.2  # the share of deleted rows, or of the file, that is not worth a rewrite
_LEAST_BYTES = 4 << 20
_PASSES = 5
_PADDING = "kernelindex_padding"  # a table that exists only between two steps
_BLOCKS = """SELECT DISTINCT unnest(list_append(additional_block_ids, block_id)) FROM pragma_storage_info(?)
    WHERE block_id >= 0"""
_TABLES = """SELECT table_name, estimated_size, index_count FROM duckdb_tables()
    WHERE database_name = current_database() AND schema_name = 'main' AND table_name IN ?"""


class _Step(NamedTuple):
    tables: list[str]  # to write again
    padding: int = 0  # bytes of free blocks to fill first
    is_last: bool = False  # nothing else is left to try


def compact(db: Path) -> None:
    """Shrink the index `db` if much of it is unused. If it is busy or the disk is full, leave it as it is."""
    try:
        for _ in range(_PASSES):
            with reading(db, wait=0) as con:
                step = _next_step(con, db.stat().st_size)
            if step is None:
                return
            size = db.stat().st_size
            _take(db, step)
            if step.is_last and db.stat().st_size >= size:  # something of the user's is at the end
                return
    except KernelIndexError as error:
        log.info("The next `index` or `remove` gives unused space back: %s", error)


def is_compact(con: duckdb.DuckDBPyConnection, db: Path) -> bool:
    """Return whether `compact` has nothing to do for the index `db`, which `con` has open."""
    return _next_step(con, db.stat().st_size) is None


def _next_step(con: duckdb.DuckDBPyConnection, size: int) -> _Step | None:
    """Choose the tables with many deleted rows, or else those that keep the file from being cut short."""
    if con.execute("FROM duckdb_tables() WHERE table_name = ?", [_PADDING]).fetchall():
        return _Step([])
    if size < _LEAST_BYTES:
        return None
    tables = con.execute(_TABLES, [relations()]).fetchall()
    # These counts include deleted rows. DuckDB never drops those from a table that the user has put an index on.
    stored = {name: rows for name, rows, indexes in tables if not indexes}
    counts = con.execute(" UNION ALL ".join(f"SELECT '{name}', count(*) FROM {name}" for name in stored)).fetchall()
    if sparse := [name for name, count in counts if count < stored[name] * (1 - _SLACK)]:
        return _Step(sparse)
    [(used, block)] = con.execute("SELECT max(used_blocks), max(block_size) FROM pragma_database_size()").fetchall()
    if (free := size - used * block) < max(size * _SLACK, _LEAST_BYTES):
        return None
    end = used * (1 + _SLACK)
    blocks = {name: {block for (block,) in con.execute(_BLOCKS, [name]).fetchall()} for name, *_ in tables}
    late = {name: held for name, held in blocks.items() if name in stored and max(held, default=0) >= end}
    if not late:  # DuckDB's own block at the end moves once the tables that it describes have changed
        return _Step([name for name, held in blocks.items() if 0 < len(held) <= 2], is_last=True)
    # A copy cannot use its original's blocks. If too few others are free, padding sends it to the very end first.
    in_the_way = sum(block < end for block in set().union(*late.values()))
    return _Step(list(late), free if in_the_way > end - used else 0)


def _take(db: Path, step: _Step) -> None:
    if step.padding:
        with writing(db, wait=0) as con:
            con.execute(f"CREATE TABLE {_PADDING} (n UBIGINT USING COMPRESSION uncompressed)")
            con.execute(f"INSERT INTO {_PADDING} SELECT hash(range) FROM range(?)", [step.padding // 8])
    with writing(db, wait=0) as con:
        con.execute(f"DROP TABLE IF EXISTS {_PADDING}")
        for table in step.tables:
            con.execute(f"CREATE OR REPLACE TEMP TABLE copied AS FROM {table}")
            con.execute(f"DELETE FROM {table}; INSERT INTO {table} FROM copied")
