"""A run's verdicts, saved beside the index as they come, so that neither a kill nor a locked index loses one."""

import json
import logging
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, Self

from ...runtime.files import claim
from ...store import work_folder
from ...store.connection import DEFAULT_WAIT, IndexBusyError, reading, writing
from ...store.identity import JOURNAL, journals
from ..records import DISK_FULL, Verdict
from .lines import decode, encode
from .records import Result, Run, now
from .storage import load_runs, save

log = logging.getLogger(__name__)
_BRIEF_WAIT = 5.0  # long enough for another job's merge
_JUDGED = """SELECT code_hash, cause FROM results JOIN runs USING (run_id)
WHERE run_key = ? AND run_id = coalesce(?, run_id)"""


class Journal:
    """The journal of `run` beside the index `db`, as a context manager. `merge_journals` merges what it leaves."""

    def __init__(self, db: Path, run: Run) -> None:
        self.db, self.run = db, run
        self._path = _folder(db, run.run_id) / JOURNAL
        self._stack = ExitStack()

    def __enter__(self) -> Self:
        self._stack.enter_context(claim(self._path.parent))
        with self._path.open("ab") as file:
            file.truncate(self._path.read_bytes().rfind(b"\n") + 1)  # a kill may have cut the last line
        self._append(self.run)
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def add(self, code_hash: str, verdict: Verdict, seconds: float) -> None:
        """Save the verdict on one piece of code, which took `seconds` to reach."""
        self._append(Result(self.run.run_id, code_hash, now(), seconds, replace(verdict, spoiled=False)))

    def finish(self) -> None:
        """Mark the run complete. The index learns of it at the next merge."""
        self.run = replace(self.run, finished_at=now())
        self._append(self.run)

    def merge(self, wait: float = DEFAULT_WAIT) -> int:
        """Move the verdicts so far into the index. Raises IndexBusyError, and keeps them, if it stays locked."""
        return _merge(self.db, [self._path], wait)

    def _append(self, record: Run | Result) -> None:
        with self._path.open("ab") as file:
            file.write((b"" if file.tell() or record is self.run else encode(self.run)) + encode(record))


def merge_journals(db: Path, wait: float = DEFAULT_WAIT) -> int:
    """Merge the journals that no live job holds, and return how many verdicts the index gained."""
    with ExitStack() as stack:
        return _merge(db, [path for path in journals(db) if stack.enter_context(claim(path.parent, False))], wait)


@contextmanager
def with_journals(db: Path, wait: float = DEFAULT_WAIT) -> Iterator[Path]:
    """Yield the path of an index that holds the journals' verdicts: `db`, or a temporary copy if it is read-only."""
    saved = journals(db) if db.exists() else []
    if saved and not all(os.access(path, os.W_OK) for path in (db, db.resolve().parent, work_folder(db))):
        with tempfile.TemporaryDirectory() as folder:
            copy = Path(folder, db.name)
            with reading(db, wait):  # keeps writers out
                with suppress(FileNotFoundError):
                    shutil.copyfile(f"{db.resolve()}.wal", f"{copy}.wal")
                shutil.copyfile(db, copy)
            with writing(copy) as con:
                save(con, [record for path in saved for record in _read(path).records])
            yield copy
        return
    try:
        if saved:
            merge_journals(db, wait)
    except IndexBusyError as error:
        raise IndexBusyError(f"verdicts are waiting to be merged, but {error}") from error
    yield db


def unfinished_run(db: Path, key: str, where: str | None, wait: float = _BRIEF_WAIT) -> Run | None:
    """Return the last run with this `key` and selection (`where`) if it was interrupted, else None."""
    runs = [record for path in journals(db) for record in _read(path).records if isinstance(record, Run)]
    stored = []
    with suppress(IndexBusyError), reading(db, wait) as con:
        stored = load_runs(con)
    places = {run.run_id: place for place, run in enumerate(stored)}  # one that is only in a journal comes last
    alike = [run for run in (*runs, *stored) if (run.key, run.where) == (key, where)]
    last = max(
        alike,
        key=lambda run: (places.get(run.run_id, len(places)), run.started_at, bool(run.finished_at)),
        default=None,
    )
    if last is None or last.finished_at:
        return None
    with claim(_folder(db, last.run_id), block=False) as free:
        return last if free else None


def judged(db: Path, key: str, run_id: str | None = None, wait: float = _BRIEF_WAIT) -> set[str]:
    """Return the code hashes with a verdict under `key`, in any run or in `run_id`. A locked index is not asked.

    Code that met a full disk is included only for its own run, which cannot hold a second verdict on it.
    """
    records = [record for path in journals(db) for record in _read(path).records]
    runs = {r.run_id for r in records if isinstance(r, Run) and r.key == key and run_id in (None, r.run_id)}
    found = [(r.code_hash, r.verdict.cause) for r in records if isinstance(r, Result) and r.run_id in runs]
    with suppress(IndexBusyError), reading(db, wait) as con:
        found += con.execute(_JUDGED, [key, run_id]).fetchall()
    return {code_hash for code_hash, cause in found if run_id or cause != DISK_FULL}


def _folder(db: Path, run_id: str) -> Path:
    return work_folder(db) / f"run-{run_id}"


class _Contents(NamedTuple):
    records: list[Run | Result]
    unknown: list[str]  # what is wrong with each line that is whole JSON but no record, as a later release may write


def _read(path: Path) -> _Contents:
    found = _Contents([], [])
    with suppress(FileNotFoundError), path.open("rb") as file:  # another process may have merged it
        for line in file:
            try:
                found.records.append(decode(json.loads(line)))
            except (json.JSONDecodeError, UnicodeDecodeError) as error:
                if line.endswith(b"\n"):
                    log.warning("Skipping a damaged line of %s: %s", path, error)
            except ValueError as error:
                found.unknown.append(str(error))
    return found


def _merge(db: Path, paths: list[Path], wait: float) -> int:
    added, contents = 0, {path: _read(path) for path in paths}
    if records := [record for journal in contents.values() for record in journal.records]:
        with writing(db, wait) as con:
            added = save(con, records)
    for path, journal in contents.items():
        if journal.unknown:
            log.warning("Keeping %s, which has lines that this release cannot read: %s", path, journal.unknown[0])
        else:
            path.unlink(missing_ok=True)
    return added
