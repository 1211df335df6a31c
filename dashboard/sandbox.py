"""Runs a visitor's SQL in a process of its own, which can only read the index and can be killed."""

import json
import re
import resource
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import duckdb
import pyarrow as pa

from ..queries import Query, Result, execute
from ..runtime.errors import KernelIndexError
from ..store import reading
from ..store.runs import use_run
from ..store.sql import quoted
from .relations import CHOSEN, narrowed

_WAITING: list[subprocess.Popen[bytes]] = []
_REFUSED = 2
_OVERHEAD_MB = 1000  # for Python, its libraries and their threads
_KEYED = "SELECT lower(table_name) FROM duckdb_columns() WHERE column_name = 'entry_id'"  # a user's own tables too
_SETTINGS = """
SET threads = 2; SET memory_limit = '{megabytes}MB'; SET temp_directory = '';
SET autoinstall_known_extensions = false; SET autoload_known_extensions = false;
SET python_enable_replacements = false; SET enable_external_access = false; SET lock_configuration = true"""


class Limits(NamedTuple):
    """What one query may use."""

    seconds: int = 10
    megabytes: int = 1000
    rows: int = 10_000
    result_megabytes: int = 50


LIMITS = Limits()


class Answer(NamedTuple):
    """A query's rows, up to the limit."""

    result: Result
    cut: bool  # there were more rows than the limit


def ask(
    db: Path, sql: str, entry_ids_sql: str | None = None, limits: Limits = LIMITS, run: str | None = None
) -> Answer:
    """Run the SELECT `sql` on the index `db`, over the entries that `entry_ids_sql` lists or else over all.

    `verdicts` shows the results of `run`, if that is given.
    """
    request = json.dumps([str(db.absolute()), sql, entry_ids_sql, limits, run]).encode() + b"\n"
    with _process() as process:
        output, _ = process.communicate(request)
    start_ahead()
    if process.returncode == -signal.SIGALRM:
        raise KernelIndexError(f"the query was stopped after {limits.seconds} s: `kernelindex query` has no limit")
    if process.returncode == _REFUSED:
        raise KernelIndexError(output.decode())
    if process.returncode:
        raise KernelIndexError(f"the query's process died, as it does beyond {limits.megabytes:,} MB of memory")
    table = pa.ipc.open_stream(output).read_all()
    return Answer(Result(table.slice(0, limits.rows)), table.num_rows > limits.rows)


def start_ahead() -> None:
    """Start the next query's process, whose imports take longer than most queries. It ends when this one does."""
    if not _WAITING:
        _WAITING.append(_start())


def _process() -> subprocess.Popen[bytes]:
    """Return a process that waits for a request: the one that was started ahead, if it is still there."""
    with suppress(IndexError):
        if (process := _WAITING.pop()).poll() is None:
            return process
    return _start()


def _start() -> subprocess.Popen[bytes]:
    command = [sys.executable, "-P", "-B", "-m", __name__]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)


def confine(con: duckdb.DuckDBPyConnection, limits: Limits) -> None:
    """Limit memory and forbid access to files. This holds for the whole DuckDB instance, and cannot be undone."""
    con.execute(_SETTINGS.format(megabytes=limits.megabytes))


def _answer(db: Path, sql: str, entry_ids_sql: str | None, limits: Limits, run: str | None) -> pa.Table:
    with reading(db, wait=3) as con:
        _limit_process(limits)
        confine(con, limits)
        if [statement.type for statement in con.extract_statements(sql)] != [duckdb.StatementType.SELECT]:
            raise KernelIndexError("only one SELECT statement can run here")
        use_run(con, run)
        try:
            con.sql(sql)  # binds it without running it
        except duckdb.ProgrammingError:
            con.execute(sql)  # fails in the same way, but names the line
        sql = f"FROM query({quoted(sql)}) LIMIT {limits.rows + 1}"
        if entry_ids_sql:
            con.register(CHOSEN, con.sql(entry_ids_sql).to_arrow_table())
            sql = narrowed(sql, [name for (name,) in con.execute(_KEYED).fetchall() if name != CHOSEN])
        table = execute(con, Query("the query", "", "", (), sql)).table
    if table.nbytes > limits.result_megabytes * 1e6:
        raise KernelIndexError(f"the result is over {limits.result_megabytes} MB: select fewer rows or columns")
    return table


def _limit_process(limits: Limits) -> None:
    """Limit time and memory through the system: DuckDB's limit misses strings, and it cannot stop a long call."""
    signal.alarm(limits.seconds)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))
    if sys.platform == "linux":
        pages = int(Path("/proc/self/statm").read_text().split()[5])  # reserved already, which grows with the cores
        ceiling = pages * resource.getpagesize() + (limits.megabytes + _OVERHEAD_MB) * 10**6
        resource.setrlimit(resource.RLIMIT_DATA, (ceiling, ceiling))


def _with_place(error: Exception) -> str:
    """Return DuckDB's message with the line that it quotes, and without its long lists of a function's overloads."""
    return re.sub(r"(?s)\n\s*Candidate func.*?(?=\n\nLINE|$)", "", str(error)).strip()


def _main() -> None:
    db, sql, entry_ids_sql, limits, run = json.loads(sys.stdin.readline())
    try:
        table = _answer(Path(db), sql, entry_ids_sql, Limits(*limits), run)
    except (KernelIndexError, duckdb.Error, pa.ArrowException, MemoryError) as error:
        reason = str(error) if isinstance(error, KernelIndexError) else _with_place(error)
        if isinstance(error, MemoryError) or reason.startswith("Out of Memory"):
            reason = f"the query needs over {Limits(*limits).megabytes:,} MB of memory"
        sys.stdout.buffer.write(reason.encode(errors="replace"))
        sys.exit(_REFUSED)
    with pa.ipc.new_stream(sys.stdout.buffer, table.schema) as stream:  # type: ignore[arg-type]
        stream.write_table(table)


if __name__ == "__main__":
    _main()
