"""Runs as a file: JSON Lines, gzipped if its name ends in `.gz`. The first line says what it is and how long."""

import gzip
import json
import re
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import duckdb

from ...indexer.catalog.table import load_catalog
from ...runtime.errors import KernelIndexError, first_line
from ...runtime.files import replacing
from ...store import DEFAULT_WAIT, reading, writing
from ...store.outputs import check_file
from .lines import decode, encode
from .records import Result, Run
from .storage import find_run, load_results, load_runs, save

FORMAT, VERSION = "kernelindex-runs", 2
_RUN_ID = re.compile(r"[\w-]{1,64}")  # it names the run's journal


class Exported(NamedTuple):
    """How much a run file holds."""

    runs: int
    verdicts: int


class Imported(NamedTuple):
    """What one imported run added to the index."""

    run_id: str
    verdicts: int
    new: int  # those that the index did not have
    matching: int  # those on code that an entry here has
    entries: int  # the entries with that code


def export_runs(db: Path, path: Path, wanted: Sequence[str] = (), wait: float = DEFAULT_WAIT) -> Exported:
    """Write the `wanted` runs of the index `db` to `path`, or all of its runs if none is named."""
    _check_target(path, db, wait)
    with reading(db, wait) as con:
        known = load_runs(con)
        runs = list(dict.fromkeys(find_run(known, name) for name in wanted)) or known
        results = [result for run in runs for result in load_results(con, run.run_id)]
    if not runs:
        raise KernelIndexError(f"{db} has no runs to export: make one with `kernelindex validate`")
    header = {"format": FORMAT, "version": VERSION, "runs": len(runs), "results": len(results)}
    content = b"".join([json.dumps(header).encode(), b"\n", *map(encode, runs), *map(encode, results)])
    with replacing(path.resolve()) as partial:
        partial.write_bytes(gzip.compress(content, 6, mtime=0) if _gzipped(path) else content)
    return Exported(len(runs), len(results))


def import_runs(db: Path, paths: Sequence[Path], wait: float = DEFAULT_WAIT) -> list[Imported]:
    """Add the runs and verdicts in `paths` that the index `db` lacks. If one file is bad, nothing is added."""
    by_run: dict[str, list[Run | Result]] = {}
    for path in paths:
        for record in read_runs(path):
            by_run.setdefault(record.run_id, []).append(record)
    with writing(db, wait, create=True) as con:
        load_catalog(con)  # the index may be new
        starts = {run.run_id: run.started_at for records in by_run.values() for run in records if isinstance(run, Run)}
        done = {run_id: _import(con, run_id, by_run[run_id]) for run_id in sorted(by_run, key=starts.__getitem__)}
    return [done[run_id] for run_id in by_run]


def read_runs(path: Path) -> list[Run | Result]:
    """Return the records in the run file `path`. Raises a KernelIndexError unless the file is whole."""
    lines = _lines(path)
    promised = _header(path, next(lines, (1, b""))[1])
    records = [_record(path, number, line) for number, line in lines]
    runs = [record.run_id for record in records if isinstance(record, Run)]
    if promised != (len(runs), len(records) - len(runs)):
        raise KernelIndexError(
            f"{path} is cut short or edited: it has {len(records) - len(runs)} of {promised[1]} verdicts "
            f"and {len(runs)} of {promised[0]} runs"
        )
    if strays := {record.run_id for record in records} - {name for name in runs if _RUN_ID.fullmatch(name)}:
        raise KernelIndexError(f"{path} is damaged: {min(strays)!r:.70} is not the id of a run in it")
    return records


def _gzipped(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def _check_target(path: Path, db: Path, wait: float) -> None:
    check_file(path, db, wait=wait)
    if not path.parent.is_dir():
        raise KernelIndexError(f"cannot write {path}: there is no folder {path.parent}")
    if path.exists() and not path.is_file():
        raise KernelIndexError(f"cannot write {path}: it is not a plain file")


def _lines(path: Path) -> Iterator[tuple[int, bytes]]:
    try:
        with gzip.open(path) if _gzipped(path) else path.open("rb") as file:
            yield from ((number, line) for number, line in enumerate(file, 1) if line.strip())
    except EOFError as error:
        raise KernelIndexError(f"{path} is cut short: its gzip stream does not end") from error
    except (OSError, zlib.error) as error:
        raise KernelIndexError(f"{path}: {getattr(error, 'strerror', None) or first_line(error)}") from error


def _header(path: Path, line: bytes) -> tuple[object, object]:
    """Return the numbers of runs and of results that the first line states."""
    try:
        header = json.loads(line.decode("utf-8-sig"))
    except ValueError:
        header = None
    if not isinstance(header, dict) or header.get("format") != FORMAT or not isinstance(header.get("version"), int):
        raise KernelIndexError(f"{path} is not a file from `kernelindex runs export` (UTF-8, or gzip if named .gz)")
    if header["version"] > VERSION:
        raise KernelIndexError(
            f"{path} has format version {header['version']}, newer than this release's {VERSION}: upgrade kernelindex"
        )
    return header.get("runs"), header.get("results")


def _record(path: Path, number: int, line: bytes) -> Run | Result:
    try:
        return decode(json.loads(line))
    except ValueError as error:
        fault = "damaged" if line.endswith(b"\n") else "cut short"
        raise KernelIndexError(f"{path} is {fault} at line {number}: {first_line(error)}") from error


def _import(con: duckdb.DuckDBPyConnection, run_id: str, records: list[Run | Result]) -> Imported:
    try:
        new = save(con, records)
    except (OverflowError, ValueError) as error:
        raise KernelIndexError(f"run {run_id} has a value that cannot be stored: {first_line(error)}") from error
    [(verdicts, matching, entries)] = con.execute(
        "SELECT count(DISTINCT code_hash), count(DISTINCT code_hash) FILTER (entry_id IS NOT NULL), count(entry_id) "
        "FROM results LEFT JOIN result_keys ON code_hash = result_hash WHERE run_id = ?",
        [run_id],
    ).fetchall()
    return Imported(run_id, verdicts, new, matching, entries)
