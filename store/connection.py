"""Opens the index. DuckDB lets one process write or several read, so everyone here holds it briefly and can wait."""

import logging
import os
import re
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb

from ..runtime.errors import DEFAULT_WAIT, IndexBusyError, KernelIndexError, first_line
from ..runtime.files import clear, scratch, scratch_path
from ..runtime.interrupts import stopped_by
from . import identity, meta, schema
from .identity import work_folder
from .migrations import migrate, overlay
from .versions import FORMAT_VERSION

__all__ = ["DEFAULT_WAIT", "IndexBusyError", "check_place", "reading", "work_folder", "writing"]
log = logging.getLogger(__name__)
# If two threads open a closed file at once, one can get a connection that cannot read Arrow tables yet.
_CONNECTING = threading.Lock()
_HOLDER = re.compile(r"Conflicting lock is held in (.*?\(PID \d+\))")
_DAMAGE = re.compile(r"Corrupt database file|Could not read (enough|all) bytes|Failed to deserialize")
_FAILURES = (duckdb.IOException, duckdb.FatalException, duckdb.InternalError)  # not the fault of a statement
_STORAGE = "v1.4.0"  # so that an older DuckDB shell opens the file too
_WRITE_MEMORY = "700MB"  # DuckDB spills to disk beyond this
_WRITE_THREADS = 2  # each holds thousands of whole texts at a time


@contextmanager
def reading(db: Path, wait: float = DEFAULT_WAIT) -> Iterator[duckdb.DuckDBPyConnection]:
    """Open the index read-only. A file of an older format looks like one of the present format, and is not changed.

    Args:
        db: The index file.
        wait: How many seconds to wait if another program holds it for writing.

    Raises:
        IndexBusyError: It is still held after `wait`.
        KernelIndexError: It is missing, damaged, not an index, or of a newer format.
    """
    with _checked(db, wait) as con:
        overlay(con)
        yield con


@contextmanager
def writing(db: Path, wait: float = DEFAULT_WAIT, *, create: bool = False) -> Iterator[duckdb.DuckDBPyConnection]:
    """Open one transaction on the index, which is brought to the present format if need be.

    The arguments and errors are those of `reading`. A missing index is an error unless `create` is set. The
    transaction commits when the block ends without an error.
    """
    check_place(db)
    with _explained(db, "write", (*_FAILURES, duckdb.OperationalError, OSError)):
        may_create = scratch_path(db).exists() if db.exists() else create and not identity.is_known(db)
        if not (may_create and _create(db)):
            with _checked(db, wait):  # a file that we cannot use must not even be opened for writing
                pass
        with _opened(db, False, wait) as con:
            _check_format(con, db)
            identity.check(con, db)
            con.execute(f"SET memory_limit = '{_WRITE_MEMORY}'; SET threads = {_WRITE_THREADS}; BEGIN")
            migrate(con)
            yield con
            con.commit()


@contextmanager
def _checked(db: Path, wait: float) -> Iterator[duckdb.DuckDBPyConnection]:
    """Open the file read-only, and check that it is a whole index of a format that we know."""
    with _explained(db, "read", _FAILURES), _opened(db, True, wait) as con:
        _check_format(con, db)
        identity.check(con, db)
        _check_length(con, db)
        yield con


@contextmanager
def _explained(db: Path, verb: str, failures: tuple[type[Exception], ...]) -> Iterator[None]:
    """Turn `failures` and signs of damage into our errors. DuckDB checks a block on first use, in any statement."""
    try:
        yield
    except Exception as error:
        cause = error.__cause__ or error
        if isinstance(cause, duckdb.Error | OSError) and _DAMAGE.search(first_line(cause)):
            raise _damaged(db, first_line(cause)) from cause
        if isinstance(error, failures):
            raise KernelIndexError(f"could not {verb} {db}: {first_line(error)}") from error
        raise


def _damaged(db: Path, sign: str) -> KernelIndexError:
    return KernelIndexError(f"{db} is damaged: restore a copy, or remove it and index again ({sign})")


def _check_length(con: duckdb.DuckDBPyConnection, db: Path) -> None:
    """Refuse a truncated file, which DuckDB would open. While there is a log, the file may rightly lack blocks."""
    [(used,)] = con.execute("SELECT max(used_blocks * block_size) FROM pragma_database_size()").fetchall()
    if (size := db.stat().st_size) < used and not Path(f"{db.resolve()}.wal").exists():
        raise _damaged(db, f"it is cut off after {size:,} bytes")


def check_place(db: Path) -> None:
    """Refuse a path `db` under a folder with a `?`, which DuckDB takes for the start of options."""
    if "?" in str(db.resolve().parent):
        raise KernelIndexError(f"{db}: DuckDB cannot write under a folder with `?` in its name; choose another --db")


def _create(db: Path) -> bool:
    """Create the index, and return whether this call did so and not another.

    It is made under a temporary name, so that a kill or a second creator cannot leave a partial file.
    """
    log_file = db.with_name(f"{db.name}.wal")
    if log_file.exists() and not db.exists():
        raise KernelIndexError(f"{log_file} belongs to an index that is gone: close what has it open, and remove it")
    db.parent.mkdir(parents=True, exist_ok=True)
    with scratch(db) as folder:
        if db.exists():
            return False
        clear(folder)
        fresh = folder / "fresh.duckdb"
        with duckdb.connect(fresh, config={"storage_compatibility_version": _STORAGE, "threads": 1}) as con:
            con.begin()
            schema.create(con)
            meta.put(con, "format_version", str(FORMAT_VERSION))
            identity.assign(con)
            con.commit()
            con.execute("CHECKPOINT")  # closing would do it too, but says nothing if the disk is full
        try:
            os.link(fresh, db)
        except FileExistsError:
            return False
    return True


@contextmanager
def _opened(db: Path, read_only: bool, wait: float) -> Iterator[duckdb.DuckDBPyConnection]:
    with _connect(db, read_only, wait) as con, stopped_by(con.interrupt):
        try:
            yield con
        except BaseException:
            con.interrupt()  # closing would wait for the tasks that DuckDB's other threads still run
            raise


def _connect(db: Path, read_only: bool, wait: float) -> duckdb.DuckDBPyConnection:
    deadline, told = time.monotonic() + wait, False
    while True:
        if not db.exists():  # DuckDB would create it
            raise identity.missing(db)
        try:
            with _CONNECTING:
                con = duckdb.connect(db.resolve(), read_only=read_only)
            con.execute("SET enable_progress_bar = false")
            return con
        except duckdb.Error as error:
            holder = _holder(error)
            if "in-memory database" in str(error):  # how DuckDB takes a CSV, JSON or Parquet file
                raise KernelIndexError(f"{db} is a data file, not an index: give it to `index` as a source") from error
            if holder is None:
                raise KernelIndexError(f"{db} does not open: {first_line(error)}") from error
            if time.monotonic() >= deadline:
                raise IndexBusyError(f"{db} is held by {holder}") from error
            if not told and time.monotonic() > deadline - wait + 1:
                log.warning("Waiting up to %g s for %s, which holds %s", wait, holder, db)
                told = True
        time.sleep(0.05)


def _holder(error: duckdb.Error) -> str | None:
    """Name what holds the file, or return None if `error` is not about a lock."""
    message = str(error)
    if "different configuration" in message or "file handle conflict" in message:
        return f"another connection in this process (PID {os.getpid()})"
    if "Could not set lock" in message:
        return match[1] if (match := _HOLDER.search(message)) else "another process"
    return None


def _check_format(con: duckdb.DuckDBPyConnection, db: Path) -> None:
    """Raise if the file is not an index that this release can open."""
    try:
        [(version,)] = con.execute("SELECT value::INTEGER FROM meta WHERE key = 'format_version'").fetchall()
    except (duckdb.ProgrammingError, duckdb.DataError, ValueError) as error:
        raise KernelIndexError(f"{db} is a DuckDB file, but not a kernelindex index") from error
    except duckdb.Error as error:
        raise KernelIndexError(f"{db} is damaged: {first_line(error)}") from error
    if version > FORMAT_VERSION:
        raise KernelIndexError(
            f"{db} has format version {version}, newer than this release's {FORMAT_VERSION}: upgrade kernelindex"
        )
