"""Extracts the facts of an index's entries again from their stored code, so that no source file is needed."""

import hashlib
import json
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO

import duckdb

from ..runtime.files import claim, clear
from ..runtime.pool import Pool
from ..runtime.progress import Progress, no_progress
from ..store import DEFAULT_WAIT, reading, work_folder, writing
from ..store.rows import rows_of
from ..store.versions import FORMAT_VERSION
from .batches import extraction_pool
from .catalog.table import load_catalog
from .digests import parser_digest
from .hashes import code_hash
from .import_graph import ImportGraph
from .job import Job
from .manifest import Manifest
from .merge import BATCHES, FACT_TABLES, Totals, batch_files, insert_facts, recount
from .readers import Source
from .records import Counts, Entry
from .stored import stored_graph

_OUTDATED = "SELECT source, indexed_at::VARCHAR FROM sources WHERE parser IS DISTINCT FROM ? ORDER BY source"
_DERIVED = ("row_hash", "entry_point", "python_chars", "triton_chars", *Counts._fields)  # columns of `entries`
_PUBLISHED = """SELECT entry_id, coalesce(published_python_code, python_code),
    coalesce(published_triton_code, triton_code), original_triton_code FROM texts WHERE starts_with(entry_id, ?)"""
_ANSWERS = f"""UPDATE texts SET python_code = fresh.python_code, triton_code = fresh.triton_code,
    published_python_code = fresh.published_python_code, published_triton_code = fresh.published_triton_code
FROM {BATCHES} fresh WHERE texts.entry_id = fresh.entry_id AND coalesce(
    fresh.published_python_code, fresh.published_triton_code, texts.published_python_code, texts.published_triton_code
) IS NOT NULL"""
_CHUNK = 128  # rows


def read_again(
    db: Path,
    *,
    workers: int | None = None,
    ray: str | None = None,
    wait: float = DEFAULT_WAIT,
    progress: Progress = no_progress,
) -> list[Totals]:
    """Replace the facts of each source in `db` that another parser extracted, and return those sources' totals.

    An entry keeps its id, its published text, its provenance and its verdicts. An interrupted call resumes.
    """
    with reading(db, wait) as con:
        outdated = con.execute(_OUTDATED, [parser_digest()]).fetchall()
    with extraction_pool(workers, ray) as pool:
        done = [_read_source(db, source, indexed_at, pool, wait, progress) for source, indexed_at in outdated]
    _clear_merged_work(db)
    return list(filter(None, done))


def _clear_merged_work(db: Path) -> None:
    """Remove the work that a run had merged, but not yet removed, when it was stopped."""
    for folder in work_folder(db).glob("upgrade-*"):
        with claim(folder, block=False) as held:
            if held:
                clear(folder)


def _read_source(db: Path, name: str, indexed_at: str, pool: Pool, wait: float, progress: Progress) -> Totals | None:
    """Read one source again. Return None if another run has replaced or removed it meanwhile."""
    folder = work_folder(db) / f"upgrade-{hashlib.sha256(name.encode()).hexdigest()[:16]}"
    with claim(folder), tempfile.TemporaryFile(dir=folder) as spool:
        with reading(db, wait) as con:
            rows, graph = _copy_code(con, name, spool), stored_graph(con, name)
        stored = _Stored(name=name, location="", spool=spool, rows=rows, stamp=indexed_at, graph=graph)
        manifest = Manifest(name, True, "", None, stored.sha256(), None, None, parser_digest())
        Job(folder).extract(stored, manifest, {}, pool, progress)
        with writing(db, wait) as con:
            unchanged = (name, indexed_at) in con.execute(_OUTDATED, [parser_digest()]).fetchall()
            totals = _replace_facts(con, name, batch_files(folder)) if unchanged else None
        clear(folder)
    return totals


def _copy_code(con: duckdb.DuckDBPyConnection, source: str, spool: IO[bytes]) -> int:
    """Write a line to `spool` for each entry of `source` that has code, and return their number.

    The copy lets the index go free during the parsing. `texts` is scanned without a join, which keeps its order.
    """
    query = """SELECT entry_id, split_part(row_hash, '+', 1), code_hash, entry_point, module_name, path
        FROM entries WHERE source = ?"""
    entries, count = {row[0]: row[1:] for row in con.execute(query, [source]).fetchall()}, 0
    for entry_id, *texts in rows_of(con, _PUBLISHED, _CHUNK, [f"{source}:"]):
        if entry_id in entries and any(texts):
            spool.write(json.dumps([entry_id[len(source) + 1 :], *entries[entry_id], *texts]).encode() + b"\n")
            count += 1
    return count


@dataclass(frozen=True, kw_only=True)
class _Stored(Source):
    """The entries that `_copy_code` wrote."""

    spool: IO[bytes]
    rows: int
    stamp: str
    graph: ImportGraph

    def sha256(self) -> str:
        return self.stamp

    def size(self) -> int:
        return self.rows

    def import_graph(self) -> ImportGraph:
        return self.graph

    def read(self) -> Iterator[Entry]:
        self.spool.seek(0)
        for position, line in enumerate(self.spool):
            key, row_hash, stored_hash, entry_point, module_name, path, python, triton, original = json.loads(line)
            entry = Entry(position, key, row_hash, python, triton, original, module_name=module_name, path=path)
            # The hash shows whether the row named its entry point, or the parser chose one.
            yield entry if code_hash(entry) == stored_hash else replace(entry, entry_point=entry_point)

    def entries(self) -> Iterator[Entry]:
        return self.read()  # they have their keys already


def _replace_facts(con: duckdb.DuckDBPyConnection, source: str, files: list[str]) -> Totals:
    if files:
        given = {"source": source, "files": files}
        chosen = f"entry_id IN (SELECT entry_id FROM {BATCHES})"
        for table in FACT_TABLES:
            con.execute(f"DELETE FROM {table} WHERE {chosen}", given)
        insert_facts(con, source, files, FACT_TABLES)
        values = ", ".join(f"{column} = fresh.{column}" for column in _DERIVED)
        con.execute(f"UPDATE entries SET {values} FROM {BATCHES} fresh WHERE entries.entry_id = fresh.entry_id", given)
        con.execute(_ANSWERS, given)
        con.execute(f"DELETE FROM problems WHERE kind <> 'value' AND {chosen}", given)  # the reader found the others
        con.execute(
            "INSERT INTO problems BY NAME SELECT entries.source, entries.position, entry_id, "
            f"unnest(fresh.problems, max_depth := 2) FROM {BATCHES} fresh JOIN entries USING (entry_id)",
            given,
        )
    con.execute(
        "UPDATE sources SET parser = ?, facts_version = ? WHERE source = ?", [parser_digest(), FORMAT_VERSION, source]
    )
    load_catalog(con)
    return recount(con, source)
