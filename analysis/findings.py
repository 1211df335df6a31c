"""Lints the entries of an index, and keeps the table `findings` up to date.

`index` does not lint: that would take it several times as long, and a new rule or another release of Triton would
make it read every source again.
"""

import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import NamedTuple

import duckdb
import pyarrow as pa

from ..indexer.lint.batches import Batch, lint_batch
from ..indexer.lint.checking import NOT_CHECKED, SYNTAX_ERROR
from ..indexer.lint.releases import release
from ..indexer.lint.report import Diagnostic, LintReport
from ..indexer.lint.settings import LintSettings
from ..indexer.stored import stored_graph
from ..indexer.syntax.unfreezing import unfreeze_nodes
from ..runtime.errors import KernelIndexError
from ..runtime.pool import Call, Pool, WorkerLostError
from ..runtime.processes import cores, worker_count
from ..runtime.progress import Notice, Progress
from ..runtime.spool import Spool
from ..store import reading, writing
from ..store.freshness import lintable_entries, notices
from ..store.rows import rows_of
from .filters import Filters
from .prerequisites import selected

Found = dict[str, list[Diagnostic]]  # by entry
_BATCH = 40  # texts that stand alone
_TIMEOUT = 60  # seconds for a batch, and 5 more for each text
_IN_MEMORY = 2**26  # bytes of texts. More go to a temporary file
_SAVE_EVERY = 20  # seconds
_PREPARE_WORKER = f"{unfreeze_nodes.__module__}:{unfreeze_nodes.__name__}"
_TEXTS = """SELECT entry_id, coalesce(triton_code, original_triton_code, python_code, '') AS text, sha256(text)
    FROM texts WHERE entry_id IN (SELECT unnest(?::VARCHAR[]))"""
_STORED = """SELECT entry_id, line, rule, severity, message, kernel_name, code FROM findings
    WHERE entry_id IN (SELECT unnest(?::VARCHAR[])) ORDER BY line, rule, message, kernel_name"""
_SAVE = """
    CREATE TEMP TABLE done AS FROM checked SEMI JOIN entries USING (entry_id, row_hash);
    DELETE FROM findings WHERE entry_id IN (SELECT entry_id FROM done);
    DELETE FROM linted WHERE entry_id IN (SELECT entry_id FROM done);
    INSERT INTO linted BY NAME SELECT entry_id, triton, rules, stamp FROM done;
    INSERT INTO findings BY NAME SELECT * EXCLUDE (path) FROM fresh SEMI JOIN done USING (entry_id)"""


class _Entry(NamedTuple):
    source: str
    path: str | None
    row_hash: str
    stamp: str
    is_current: bool


@dataclass
class LintJob:
    """One run of `lint` on the index `db`. Entries whose stored findings are up to date are not checked again."""

    db: Path
    settings: LintSettings
    wait: float
    progress: Progress
    notice: Notice
    _entries: dict[str, _Entry] = field(default_factory=dict)
    _is_writable: bool = True

    def __post_init__(self) -> None:
        self._triton = release(self.settings.triton).version
        self._rules = sorted(LintSettings().rules() | self.settings.rules())

    def run(self, filters: Filters, workers: int | None) -> LintReport:
        """Check the entries that `filters` keep, in up to `workers` processes, and return what the settings select."""
        with SpooledTemporaryFile(_IN_MEMORY) as file:
            with reading(self.db, self.wait) as con:
                found = self._read(con, filters)
                batches = self._batches(con, Spool(file))
            found |= self._check(batches, worker_count(workers, cores()))
        shown = {*self.settings.rules(), SYNTAX_ERROR, NOT_CHECKED}
        findings = [
            each._replace(path=entry.path or name, entry_id=name)
            for name, entry in self._entries.items()
            for each in found.get(name, ())
            if each.rule in shown
        ]
        return LintReport(findings, len(self._entries), syntax_only=not self.settings.rules())

    def _read(self, con: duckdb.DuckDBPyConnection, filters: Filters) -> Found:
        chosen = selected(con, filters)
        for line in notices(con, chosen):
            self.notice(line)
        query = f"""SELECT entry_id, source, path, row_hash, e.stamp,
                (linted.stamp = e.stamp AND triton = ? AND list_has_all(rules, ?)) IS TRUE
            FROM ({lintable_entries()}) e LEFT JOIN linted USING (entry_id)
            WHERE entry_id IN ({chosen}) ORDER BY source, position"""
        self._entries = {
            name: _Entry(*row) for name, *row in con.execute(query, [self._triton, self._rules]).fetchall()
        }
        found: Found = defaultdict(list)
        current = [name for name, entry in self._entries.items() if entry.is_current]
        for name, *row in con.execute(_STORED, [current]).fetchall():
            found[name].append(Diagnostic("", *row))
        return found

    def _batches(self, con: duckdb.DuckDBPyConnection, spool: Spool[str]) -> Iterator[Batch]:
        """Batch the outdated entries: a source's Python files together, and each other distinct text once.

        Those other texts wait in `spool`, so that the batches can be read after `con` is closed.
        """
        stale = {name: entry for name, entry in self._entries.items() if not entry.is_current}
        sources = dict.fromkeys(entry.source for entry in stale.values() if (entry.path or "").endswith(".py"))
        projects = {source: Batch([], [], [], stored_graph(con, source, whole=True)) for source in sources}
        owners = defaultdict[str, list[str]](list)
        for name, text, digest in rows_of(con, _TEXTS, _BATCH, [list(stale)]) if stale else ():
            project, path = projects.get(stale[name].source), stale[name].path or ""
            if project and project.graph and project.graph.texts.get(path) == text:
                project.texts.append(project.graph.texts[path])
                project.owners.append([name])
                project.paths.append(path)
            else:
                owners[digest].append(name)
                if digest not in spool:
                    spool[digest] = text
        digests = list(owners)
        parts = (digests[start : start + _BATCH] for start in range(0, len(digests), _BATCH))
        alone = (Batch([spool[each] for each in part], [owners[each] for each in part], []) for part in parts)
        return chain(projects.values(), alone)

    def _check(self, batches: Iterator[Batch], workers: int) -> Found:
        found: Found = {}
        unsaved: Found = {}
        total, saved_at = sum(not entry.is_current for entry in self._entries.values()), time.monotonic()
        if not total:
            return found
        with Pool(workers, _PREPARE_WORKER) as pool:
            for part in pool.map_unordered(lambda batch: self._lint(pool, batch), batches):
                found |= part
                unsaved |= part
                self.progress("linting", len(found), total)
                if time.monotonic() > saved_at + _SAVE_EVERY:
                    self._save(unsaved)
                    unsaved, saved_at = {}, time.monotonic()
        self._save(unsaved)
        return found

    def _lint(self, pool: Pool, batch: Batch) -> Found:
        function = f"{lint_batch.__module__}:{lint_batch.__name__}"
        limit = _TIMEOUT + len(batch.graph.texts if batch.graph else batch.texts) * 5
        try:
            results = pool.call(Call(function, (batch, self._rules, self._triton), limit))
        except WorkerLostError as error:
            if len(batch.texts) > 1:  # so that only the text at fault is lost
                alone = (Batch([text], [names], []) for text, names in zip(batch.texts, batch.owners, strict=True))
                return {name: found for each in alone for name, found in self._lint(pool, each).items()}
            results = [[Diagnostic("", 1, NOT_CHECKED, "note", f"checking it {error}", None, "")]]
        return {name: found for names, found in zip(batch.owners, results, strict=False) for name in names}

    def _save(self, found: Found) -> None:
        """Store `found`. If the index is held or read-only, give notice: the caller still gets its report."""
        if not (found and self._is_writable):
            return
        about = {"triton": self._triton, "rules": self._rules}
        checked = [{"entry_id": name, **self._entries[name]._asdict(), **about} for name in found]
        rows = [each._replace(entry_id=name)._asdict() for name in found for each in found[name]]
        types = pa.schema((name, pa.int32() if name == "line" else pa.string()) for name in Diagnostic._fields)
        try:
            with writing(self.db, self.wait) as con:
                con.register("checked", pa.Table.from_pylist(checked))
                con.register("fresh", pa.Table.from_pylist(rows, types))
                con.execute(_SAVE)
        except KernelIndexError as error:
            self._is_writable = False
            self.notice(f"The table `findings` is not brought up to date: {error}")
