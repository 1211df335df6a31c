"""Runs the analysis passes over the whole index, and stores their results in one transaction."""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

from ..runtime.errors import IndexMovedError, KernelIndexError
from ..runtime.files import claim, clear, replacing
from ..runtime.progress import Progress, no_progress
from ..store import DEFAULT_WAIT, IndexBusyError, meta, reading, work_folder, writing
from ..store.freshness import index_notices, sources_digest
from ..store.outputs import keep_benchmark_files
from ..store.sql import quoted
from .benchmark_problems import Benchmark, Problem, read_benchmark
from .contamination import contamination
from .duplicates import stored
from .duplicates.groups import duplicates
from .duplicates.kernel_groups import kernel_copies
from .duplicates.workspace import BATCH_ROWS, MEMORY, Workspace, workspace
from .licenses import licenses
from .patterns import patterns

SLICE = 20_000  # entries. The index is opened anew for each slice, which frees DuckDB's cache
_SLICES = """SELECT min(entry_id), max(entry_id)
    FROM (SELECT entry_id, (row_number() OVER (ORDER BY entry_id) - 1) // {} AS n FROM entries) GROUP BY n ORDER BY n"""
_SAVED = ("patterns", "fingerprints", "duplicates", "kernel_copies", "contamination", "benchmark_problems")
_READY = "ready.json"


class AnalysisReport(NamedTuple):
    """What a run of `analyze` covered."""

    entries: int
    modules: int  # entries with PyTorch code
    unreadable: list[Problem]  # benchmark problems that could not be compared in full
    notices: tuple[str, ...] = ()  # on outdated facts that it read


def analyze(
    db: str | Path,
    against: Iterable[str | Path] = (),
    wait: float = DEFAULT_WAIT,
    *,
    forget: Iterable[str] = (),
    workers: int | None = None,
    progress: Progress = no_progress,
) -> AnalysisReport:
    """Fill the tables of duplicate modules and kernels, contamination, patterns and licences.

    Benchmarks from earlier runs are checked again, unless they are in `forget` or `against` has one of the same name.

    Args:
        db: The index file.
        against: Benchmarks to check for contamination, each as `PATH` or `NAME=PATH`.
        wait: Seconds to wait if another process holds the index.
        forget: Names of stored benchmarks to drop.
        workers: The most processes to fingerprint new code in. The default is one per core.
        progress: Called as new code is fingerprinted.

    Returns:
        The numbers of entries and modules, and the benchmark problems that could not be read.

    Raises:
        IndexBusyError: The index stayed locked. Finished comparisons are saved for the next run.
        KernelIndexError: A benchmark is unreadable or unknown, or the index changed during the run.
    """
    db = Path(db)
    benchmarks, forget = _read_benchmarks(against), set(forget)
    given = [problem for benchmark in benchmarks for problem in benchmark.problems]
    files: dict[str, list[str]] = {name: [] for name in forget} | {found.name: found.files for found in benchmarks}
    with reading(db, wait):  # refuse a file that is no index before making a folder beside it
        pass
    folder = work_folder(db) / "analyze"
    with claim(folder):
        with workspace(folder) as work:
            with reading(db, wait) as con:
                digest, notices = sources_digest(con), index_notices(con, analysis=False)
                problems = sorted([*_stored_problems(con, given, forget), *given], key=lambda problem: problem[:2])
                [(entries, modules)] = con.execute("SELECT count(*), count(python_chars) FROM entries").fetchall()
                work.add("license_ids", licenses(con)["license_ids"])
            key = hashlib.sha256(json.dumps([digest, problems, stored.version()]).encode()).hexdigest()
            if not _load_saved(folder, key, work):
                _read(db, wait, work, all_modules=bool(problems))
                _compare(work, problems, workers, progress)
            try:
                _store(db, wait, work, digest, files)
            except IndexBusyError as error:
                _save(folder, key, work)
                raise IndexBusyError(f"{error}; the work is saved: close it and run the same command again") from error
            except IndexMovedError:
                _save(folder, key, work)
                raise
        clear(folder)
    return AnalysisReport(entries, modules, [problem for problem in problems if problem.unreadable], notices)


def _read(db: Path, wait: float, work: Workspace, all_modules: bool) -> None:
    """Copy the code of the index to `work`, and tag its patterns."""
    with reading(db, wait) as con:
        ranges = con.execute(_SLICES.format(SLICE)).fetchall()
    for within in [f"entry_id BETWEEN {quoted(first)} AND {quoted(last)}" for first, last in ranges] or ["true"]:
        with reading(db, wait) as con:
            work.add("patterns", patterns(con, within)["patterns"])
            stored.read_code(con, work, within, all_modules)
    with reading(db, wait) as con:
        stored.read_fingerprints(con, work)


def _compare(work: Workspace, problems: list[Problem], workers: int | None, progress: Progress) -> None:
    """Make the tables that come from comparing code. The index is closed meanwhile."""
    stored.fingerprint_new(work, workers, progress)
    duplicates(work)
    kernel_copies(work)
    contamination(work, problems)


def _read_benchmarks(against: Iterable[str | Path]) -> list[Benchmark]:
    found: dict[str, Benchmark] = {}
    for benchmark in map(read_benchmark, against):
        if found.setdefault(benchmark.name, benchmark).problems != benchmark.problems:
            raise KernelIndexError(f"two benchmarks are called {benchmark.name}: give one as NAME=PATH")
    return list(found.values())


def _stored_problems(con: duckdb.DuckDBPyConnection, given: list[Problem], forget: set[str]) -> list[Problem]:
    """Return the problems of earlier runs' benchmarks, except those that are forgotten or given again."""
    query = f"SELECT {', '.join(Problem._fields)} FROM benchmark_problems"
    earlier = [Problem(*row) for row in con.execute(query).fetchall()]
    names = {problem.benchmark for problem in earlier}
    if unknown := forget - names:
        raise KernelIndexError(
            f"there is no benchmark {min(unknown)}; the index has {', '.join(sorted(names)) or 'none'}"
        )
    dropped = forget | {problem.benchmark for problem in given}
    return [problem for problem in earlier if problem.benchmark not in dropped]


def _store(db: Path, wait: float, work: Workspace, digest: str, benchmark_files: dict[str, list[str]]) -> None:
    work.spill()
    with writing(db, wait) as con:
        con.execute(f"SET memory_limit = '{MEMORY}'")  # the rows only stream through
        if sources_digest(con) != digest:
            raise KernelIndexError(f"{db} was indexed again meanwhile: run `kernelindex analyze` once more")
        for name in ("license_ids", *_SAVED):
            con.register("fresh", work.batches(f"FROM {name}"))
            con.execute(f"DELETE FROM {name}; INSERT INTO {name} BY NAME FROM fresh")
        meta.put(con, "analyzed", digest)
        meta.put(con, stored.VERSION_KEY, stored.version())
        keep_benchmark_files(con, benchmark_files)


def _save(folder: Path, key: str, work: Workspace) -> None:
    """Save the finished tables beside the index, under a key that identifies their inputs."""
    (folder / _READY).unlink(missing_ok=True)
    for name in _SAVED:
        batches = work.batches(f"FROM {name}")
        with pq.ParquetWriter(folder / f"{name}.parquet", batches.schema) as writer:
            for batch in batches:
                writer.write_batch(batch)
    with replacing(folder / _READY) as partial:
        partial.write_text(json.dumps(key))


def _load_saved(folder: Path, key: str, work: Workspace) -> bool:
    """Add to `work` the tables that `_save` wrote under `key`, and return whether there were any."""
    ready = folder / _READY
    if not ready.exists() or ready.read_text() != json.dumps(key):
        return False
    for name in _SAVED:
        with pq.ParquetFile(folder / f"{name}.parquet") as file:
            work.add(name, pa.RecordBatchReader.from_batches(file.schema_arrow, file.iter_batches(BATCH_ROWS)))
    return True
