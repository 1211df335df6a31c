"""Indexes sources: their facts are saved beside the index batch by batch, then merged in one short transaction."""

import hashlib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from ..runtime.errors import KernelIndexError, first_line
from ..runtime.files import claim, clear
from ..runtime.pool import Pool
from ..runtime.progress import Progress, no_progress
from ..store import DEFAULT_WAIT, IndexBusyError, reading, work_folder, writing
from ..store.compaction import compact, is_compact
from ..store.connection import check_place
from ..store.versions import FORMAT_VERSION
from .batches import extraction_pool
from .digests import indexer_digest, parser_digest
from .job import Job
from .manifest import Manifest
from .merge import StaleWorkError, Totals, known_rows, merge, unchanged
from .readers import Source, resolve
from .readers.card import Declared
from .readers.source import NotACorpusError, Refused
from .readers.table import Table
from .remarks import on_sources


@dataclass
class IndexReport:
    """What became of each source that was given."""

    sources: list[Totals] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)  # files in a folder that are not corpora
    warnings: list[str] = field(default_factory=list)  # such as a source's first row that was not a record
    errors: list[str] = field(default_factory=list)  # sources that were left as they were, and why


def index(
    sources: Iterable[str | Path | Source],
    db: str | Path,
    *,
    name: str | None = None,
    license: str | None = None,
    ref: str | None = None,
    columns: Mapping[str, str] | None = None,
    workers: int | None = None,
    ray: str | None = None,
    wait: float = DEFAULT_WAIT,
    force: bool = False,
    progress: Progress = no_progress,
) -> IndexReport:
    """Add or refresh `sources` in the index `db`. `kernelindex.api.Index.add` describes the other arguments.

    Returns:
        The report. A source that cannot be read is named in its `errors`, and does not stop the others.
    """
    db = Path(db)
    check_place(db)
    if db.exists():  # refuse a file that we cannot use before doing any work
        with suppress(IndexBusyError), reading(db, wait=0):
            pass
    report = IndexReport()
    found: dict[tuple[str, str | None], Source] = {}
    for given in sources:
        try:
            resolved = [given] if isinstance(given, Source) else resolve(str(given), ref, progress)
            found |= {(source.location, source.ref): source for source in resolved}
        except KernelIndexError as error:
            report.errors.append(str(error))
        except OSError as error:
            report.errors.append(f"{given}: {first_line(error)}")
    main = [source for source in found.values() if not (source.incidental or isinstance(source, Refused))]
    if name is not None and (len(main) > 1 or not name.strip()):
        raise KernelIndexError(f"--name takes a name for one source, and {len(main)} were given")
    with extraction_pool(workers, ray) as pool:
        run = _Run(db, pool, wait, force, progress, report)
        run.merge_waiting({run.folder(source) for source in found.values()})
        for source in found.values():
            chosen = replace(source, columns=columns) if columns and isinstance(source, Table) else source
            run.add(chosen, None if source.incidental else name, license)
    run.finish()
    if report.skipped and not report.sources and not report.errors:
        report.errors, report.skipped = report.skipped, []
    return report


@dataclass
class _Run:
    """One call of `index`: its options, its workers and its report so far."""

    db: Path
    pool: Pool
    wait: float
    force: bool
    progress: Progress
    report: IndexReport

    def folder(self, source: Source) -> Path:
        place = source.location + (f"@{source.ref}" if source.ref else "")
        return work_folder(self.db) / f"index-{hashlib.sha256(place.encode()).hexdigest()[:16]}"

    @property
    def taken(self) -> set[str]:
        return {totals.source for totals in self.report.sources}

    def finish(self) -> None:
        """Name the sources that have vanished or count twice, and give back the space of replaced rows."""
        if self.report.sources:
            changed = [totals.source for totals in self.report.sources if not totals.unchanged]
            with suppress(KernelIndexError), reading(self.db, wait=0) as con:
                self.report.warnings += on_sources(con, changed)
                if is_compact(con, self.db):  # opening the file again takes longer than this test
                    return
            compact(self.db)

    def merge_waiting(self, ours: set[Path]) -> None:
        """Merge what earlier runs finished but could not write."""
        for folder in sorted(set(work_folder(self.db).glob("index-*")) - ours):
            with claim(folder, block=False) as held:
                manifest = Job(folder).finished() if held else None
                try:
                    if manifest and manifest.facts_version <= FORMAT_VERSION:
                        self._merge(folder, manifest)
                except StaleWorkError:  # a later run has indexed that source since
                    clear(folder)

    def add(self, source: Source, name: str | None, license: str | None) -> None:
        try:
            with source.opened() as opened:
                self._add(opened, name, license)
        except KernelIndexError as error:
            if source.found and isinstance(error, NotACorpusError):
                self.report.skipped.append(str(error))
            elif source.incidental:
                self.report.warnings.append(f"Skipped {error}")
            else:
                self.report.errors.append(str(error))
        except OSError as error:
            self.report.errors.append(f"{source.location}: {first_line(error)}")

    def _add(self, source: Source, name: str | None, license: str | None) -> None:
        folder = self.folder(source)
        declared = Declared(license, text=source.declared.text) if license else source.declared
        manifest = Manifest(
            name=name or source.name,
            name_is_chosen=bool(name),
            location=source.location,
            ref=source.ref,
            revision=source.revision,
            sha256=source.sha256(),
            license=declared.license,
            license_link=declared.link,
            license_text=declared.text,
            license_is_chosen=bool(license),
            indexer=f"{indexer_digest()} {source.options()}".strip(),
            parser=parser_digest(),
            facts_version=FORMAT_VERSION,
        )
        self.report.warnings += filter(None, [source.note])
        with claim(folder):
            if same := self._unchanged(manifest):
                self._record(folder, *same)
            else:
                self._refresh(source, Job(folder), manifest)

    def _unchanged(self, manifest: Manifest) -> tuple[Totals, list[str]] | None:
        if self.db.exists() and not self.force:
            with suppress(IndexBusyError), reading(self.db, wait=0) as con:
                return unchanged(con, manifest, self.taken)
        return None

    def _known(self, manifest: Manifest) -> dict[str, str]:
        if self.db.exists() and not self.force:
            with suppress(IndexBusyError), reading(self.db, wait=0) as con:
                return known_rows(con, manifest, self.taken)
        return {}

    def _refresh(self, source: Source, job: Job, manifest: Manifest) -> None:
        manifest = job.extract(source, manifest, self._known(manifest), self.pool, self.progress)
        try:
            self._merge(job.folder, manifest)
        except StaleWorkError:
            clear(job.folder)
            manifest = job.extract(source, manifest, {}, self.pool, self.progress)
            self._merge(job.folder, manifest)

    def _merge(self, folder: Path, manifest: Manifest) -> None:
        try:
            with writing(self.db, self.wait, create=True) as con:
                merged = merge(con, folder, manifest, self.taken)
        except KernelIndexError as error:
            self.wait = 0  # do not wait again for each of the other sources
            self.report.errors.append(f"{error}; the work on {manifest.name} is saved, and the next `index` merges it")
            return
        self._record(folder, *merged)

    def _record(self, folder: Path, totals: Totals, warnings: list[str]) -> None:
        clear(folder)
        self.report.sources.append(totals)
        self.report.warnings += warnings
