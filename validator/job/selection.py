"""The rows to judge. Their code is copied to a temporary file, so that the index is free while they run."""

import json
import os
from pathlib import Path
from typing import IO, NamedTuple

import duckdb

from ...runtime.errors import KernelIndexError, first_line
from ...store import reading
from ...store.rows import rows_of
from ..records import Task
from ..signatures.files import KernelRow, kernel_rows, lacks_inputs
from .order import Effort, effort

_ENTRIES = """entries LEFT JOIN verdicts USING (entry_id, code_hash) WHERE (
{where}
)"""
_CHOSEN = """
SELECT code_hash, min(entry_id) AS entry_id, any_value(entries.entry_point) AS entry_point, count(*) AS n
FROM {entries} GROUP BY code_hash"""
# An answer that has no code is sent whole, or its row would be taken for a module to vet.
_TEXTS = """
SELECT code_hash, entry_point, python_code, coalesce(triton_code, original_triton_code, published_triton_code), n
FROM texts JOIN ({chosen}) USING (entry_id)"""
_CHUNK = 128  # rows


class _Span(NamedTuple):
    offset: int
    size: int
    effort: Effort
    entries: int  # how many of the chosen entries have this code


class Selection:
    """The distinct code of the entries that meet a condition.

    Args:
        spool: A temporary file that receives the code.
        db: The index.
        where: A SQL condition on `entries` and `verdicts`, or None for all entries.
        wait: Seconds to wait if the index is locked.
        builds: Have the kernels of rows without example inputs built. Such rows go by their `project_hash`.
    """

    def __init__(self, spool: IO[bytes], db: Path, where: str | None, wait: float, builds: bool = False) -> None:
        self._spool = spool
        self._spans: dict[str, _Span] = {}
        self._kernel_rows: dict[str, KernelRow] = {}
        self._builds, self._without_inputs = builds, set[str]()
        entries = _ENTRIES.format(where=where or "true")
        with reading(db, wait) as con:
            try:
                self._copy(con, _TEXTS.format(chosen=_CHOSEN.format(entries=entries)))
                self._regroup(kernel_rows(con, f"SELECT entry_id FROM {entries}", self._without_inputs))
            except duckdb.Error as error:
                subject = "--where is not a condition on entries" if where else f"could not read {db}"
                raise KernelIndexError(f"{subject}: {first_line(error)}") from error
        spool.flush()

    def _copy(self, con: duckdb.DuckDBPyConnection, query: str) -> None:
        for *task, entries in rows_of(con, query, _CHUNK):
            record = json.dumps(task).encode()
            self._spans[task[0]] = _Span(self._spool.tell(), len(record), effort(Task(*task)), entries)
            self._spool.write(record)
            if self._builds and lacks_inputs(Task(*task)):
                self._without_inputs.add(task[0])

    def _regroup(self, rows: list[KernelRow]) -> None:
        """Give each of `rows` a task of its own. The same code may have other files around it in another source."""
        spans = {row.result_hash: self._spans[row.code_hash]._replace(entries=row.entries) for row in rows}
        for row in rows:
            span = self._spans.pop(row.code_hash)
            if span.entries > row.entries:
                self._spans[row.code_hash] = span._replace(entries=span.entries - row.entries)
            self._kernel_rows[row.result_hash] = row
        self._spans |= spans

    def efforts(self) -> dict[str, Effort]:
        """Each code hash, with a guess at how long it takes."""
        return {code_hash: span.effort for code_hash, span in self._spans.items()}

    def entries(self, code_hash: str) -> int:
        """How many of the selected entries have the code `code_hash`."""
        return self._spans[code_hash].entries if code_hash in self._spans else 0

    def task(self, code_hash: str) -> Task:
        """Read the task for `code_hash`. Any thread may call this."""
        span = self._spans[code_hash]
        task = Task(*json.loads(os.pread(self._spool.fileno(), span.size, span.offset)))
        return row.task(task.triton_code or "") if (row := self._kernel_rows.get(code_hash)) else task
