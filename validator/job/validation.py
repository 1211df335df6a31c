"""One job from start to end: choose the rows, skip what is judged, judge the rest, and save each verdict."""

import tempfile
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

from ...runtime.errors import KernelIndexError
from ...runtime.files import name_path_in_errors
from ...runtime.progress import Progress, no_progress
from ...store import DEFAULT_WAIT, IndexBusyError, reading
from ...store.runs import latest_results
from ..patches import untested_notice
from ..records import DISK_FULL, Settings
from ..runs import Journal, Run, judged, merge_journals, new_run, unfinished_run
from .batch import judge_all
from .machine import ResourceRequest
from .order import schedule
from .pool import Judged
from .report import ValidationReport, ranked
from .selection import Selection
from .settings import check_settings
from .shard import Shard
from .starting import describe_workers, start

_LATEST = f"""SELECT code_hash, status, cause, launch_bound, rank
FROM results JOIN ({latest_results("run_key = ?")}) USING (run_id, code_hash)"""


def validate(
    db: str | Path,
    settings: Settings,
    *,
    where: str | None = None,
    shard: str | None = None,
    workers: int | None = None,
    ray: str | None = None,
    again: bool = False,
    memory_limit: float | None = None,
    wait: float = DEFAULT_WAIT,
    progress: Progress = no_progress,
    notice: Callable[[str], None] = lambda message: None,
) -> ValidationReport:
    """Execute the code of an index's entries, and store a verdict for each. An interrupted job resumes.

    Args:
        db: The index.
        settings: The back end, and everything else that can change a verdict.
        where: A SQL condition on `entries` and `verdicts`, or None for all entries.
        shard: `I/N`, to judge only part I of N.
        workers: The number of worker processes, or None for as many as fit.
        ray: The address of a Ray cluster, or None for the local host.
        again: Also judge code that has a verdict under the same settings and environment.
        memory_limit: Bytes for each worker, or None for its share of the host's memory.
        wait: Seconds to wait if the index is locked.
        progress: Called after each verdict.
        notice: Called with each message for the user.

    Returns:
        How many entries were judged and skipped, and their statuses.
    """
    db = Path(db)
    check_settings(settings)
    if shard is not None:
        where = Shard.parse(shard).within(where)
    runner = start(settings, ray, notice)
    with closing(runner), name_path_in_errors(Path(tempfile.gettempdir())), tempfile.TemporaryFile() as spool:
        if db.exists():
            with suppress(IndexBusyError):  # so that `where` sees what an interrupted job left
                merge_journals(db, 0)
        selection = Selection(spool, db, where, wait, builds=settings.backend == "compile")
        if not (chosen := selection.efforts()):
            return ValidationReport(None, 0, 0, ())
        request = ResourceRequest(len(chosen), workers, memory_limit)
        with runner.worker_group(request) as (pool, host, size):
            fresh = new_run(replace(settings, backend=host.backend), pool.environment(), where)
            notice(describe_workers(host, fresh.environment, size))
            if untested := untested_notice(fresh.environment.torch, fresh.environment.triton):
                notice(untested)
            run = unfinished_run(db, fresh.key, where, wait) or fresh
            done = set() if again else judged(db, run.key, None, wait)
            if run is not fresh:
                notice(f"Resuming run {run.run_id}.")
                done |= judged(db, run.key, run.run_id, wait)
            waiting = {code_hash: effort for code_hash, effort in chosen.items() if code_hash not in done}
            if active := bool(waiting) or run is not fresh:
                results = judge_all(pool.judge, schedule(waiting, size, selection.task))
                _save_results(db, run, _with_progress(results, selection, waiting, progress))
        _merge(db, wait)  # while the workers exit
        return _report(db, run.run_id if active else None, run.key, selection, waiting, wait)


def _with_progress(
    results: Iterable[Judged], selection: Selection, waiting: Iterable[str], progress: Progress
) -> Iterable[Judged]:
    statuses: Counter[str] = Counter()
    total = sum(map(selection.entries, waiting))
    progress("starting", 0, total)
    for result in results:
        yield result
        statuses[result.verdict.status] += selection.entries(result.code_hash)
        progress(", ".join(f"{count:,} {status}" for status, count in ranked(statuses)), statuses.total(), total)


def _save_results(db: Path, run: Run, results: Iterable[Judged]) -> None:
    with Journal(db, run) as journal:
        try:
            for result in results:
                journal.add(*result)
        except (KeyboardInterrupt, KernelIndexError):
            with suppress(KernelIndexError):  # the journal keeps what cannot be merged now
                journal.merge(0)
            raise
        journal.finish()


def _merge(db: Path, wait: float) -> None:
    try:
        merge_journals(db, wait)
    except IndexBusyError as error:
        raise IndexBusyError(f"{error}. The verdicts are kept beside it: run this again to merge them") from error


def _report(
    db: Path, run_id: str | None, key: str, selection: Selection, new: Iterable[str], wait: float
) -> ValidationReport:
    with reading(db, wait) as con:
        latest = con.execute(_LATEST, [key]).fetchall()
    statuses: Counter[str] = Counter()
    timings: Counter[bool | None] = Counter()
    causes: Counter[str] = Counter()
    for code_hash, status, cause, launch_bound, _ in latest:
        if entries := selection.entries(code_hash):
            statuses[status] += entries
            causes[cause] += entries
            timings[launch_bound] += entries
    now = sum(map(selection.entries, new))
    timed = timings[True] + timings[False]
    outranked = sum(selection.entries(code_hash) for code_hash, *_, rank in latest if rank > 1)
    skipped = statuses.total() - now
    return ValidationReport(
        run_id,
        now,
        skipped,
        ranked(statuses),
        timed,
        timings[True],
        outranked,
        causes[DISK_FULL],
        causes["no_triton_code"],
    )
