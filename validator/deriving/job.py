"""One job from start to end: choose the modules, skip what is done, run the rest, and index the new source."""

from collections import Counter
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from ...indexer.indexing import index
from ...runtime.errors import KernelIndexError
from ...runtime.progress import Notice, Progress, no_notice, no_progress
from ...store import DEFAULT_WAIT, reading
from ..job.batch import judge_all
from ..job.machine import ResourceRequest
from ..job.pool import Judged
from ..job.report import ranked
from ..job.settings import check_settings
from ..job.starting import describe_workers, start
from ..records import DISK_FULL, Derivation, Derived, Settings, Task
from . import DEFAULT_TIMEOUT, parents
from .records import Choice, Count, DerivationReport, Outcome, Parent, Recipe
from .saved import SavedWork, saved_work
from .source import DerivedSource

_BACKENDS = {"resize": "interpreter", "recompile": "gpu"}


@dataclass(frozen=True)
class DerivationJob:
    """Makes the source `name` in the index `db`, from the entries of `choice`. `Index.resize` describes the rest."""

    db: Path
    name: str
    derivation: Derivation
    choice: Choice
    again: bool = False
    replace: bool = False
    timeout: float = DEFAULT_TIMEOUT
    workers: int | None = None
    ray: str | None = None
    memory_limit: float | None = None  # bytes
    wait: float = DEFAULT_WAIT
    progress: Progress = no_progress
    notice: Notice = no_notice

    def run(self) -> DerivationReport:
        """Run the modules that are not done yet, and index the source. An interrupted call resumes."""
        command = self.derivation.command
        settings = Settings(_BACKENDS[command], timeout=self.timeout)
        check_settings(settings)
        if not self.name.strip() or not self.name.isprintable():
            raise KernelIndexError("--name takes a name for the new source, in printable characters")
        with reading(self.db, self.wait) as con:
            parents.stored_recipe(con, self.name)  # a name that is taken is reported before anything starts
            chosen, modules = parents.chosen_parents(con, self.choice, command)
        request = ResourceRequest(len(modules), self.workers, self.memory_limit)
        with saved_work(self.db, self.name) as work:
            with (
                closing(start(settings, self.ray, self.notice, command)) as runner,
                runner.worker_group(request) as (pool, host, size),
            ):
                found = pool.environment()
                source = self._resume(Recipe(*self.derivation, found.torch, found.triton, found.gpu), chosen, work)
                if tasks := self._missing(chosen, modules, work):
                    self.notice(describe_workers(host, found, size, command))
                    self._save(judge_all(pool.judge, [iter(tasks)] * size), _entries(chosen, tasks), work)
            self._index(source)
            report = _report(source, chosen, _entries(chosen, tasks).total())
            work.clear()
        if any(count.cause == DISK_FULL for count in report.counts):
            self.notice("Some modules are left out because a worker's disk was full. The same command retries them.")
        return report

    def _resume(self, recipe: Recipe, chosen: list[Parent], work: SavedWork) -> DerivedSource:
        """Copy the outcomes of earlier runs with this `recipe` to `work`, and return the source to be indexed."""
        with reading(self.db, self.wait) as con:
            stored = parents.stored_recipe(con, self.name)
            continued = self._continues(stored, recipe, "the source")
            if not self._continues(work.recipe(), recipe, "the unfinished work on"):
                work.clear()
            work.begin(recipe)
            for module_hash, outcome in parents.stored_outcomes(con, self.name) if continued else ():
                work.add(module_hash, work.outcome(module_hash) or outcome)
            extends = continued and not self.replace
            earlier = {parent.parent_id: parent for parent in parents.earlier_parents(con, self.name) if extends}
            terms = parents.terms_of(con, chosen, self.name if extends else None)
        now = {parent.parent_id: _with_key(parent, earlier.get(parent.parent_id, parent)) for parent in chosen}
        first = stored if stored and extends else recipe
        return DerivedSource.of(self.name, first, list((earlier | now).values()), terms, work)

    def _continues(self, earlier: Recipe | None, recipe: Recipe, what: str) -> bool:
        """Return whether rows made by `earlier` can be kept. Without `replace`, differing recipes are an error."""
        differences = earlier and earlier.differences(recipe)
        if differences and not self.replace:
            raise KernelIndexError(
                f"{what} {self.name} was made with {'; '.join(differences)}: choose another --name, or pass --replace"
            )
        return bool(earlier) and not differences

    def _missing(self, chosen: list[Parent], modules: dict[str, str | None], work: SavedWork) -> list[Task]:
        """Return a task for each module that is not done, the longest first."""
        tasks = []
        for key, entry_point in {parent.module_hash: parent.child.entry_point for parent in chosen}.items():
            if not (done := work.outcome(key)) or done.cause == DISK_FULL or (self.again and not done.python_code):
                tasks.append(Task(key, entry_point, modules[key], None, derivation=self.derivation))
        return sorted(tasks, key=lambda task: -len(task.python_code or ""))

    def _save(self, results: Iterable[Judged], entries: Counter[str], work: SavedWork) -> None:
        done, made, total = 0, 0, entries.total()
        self.progress("starting", 0, total)
        for module_hash, verdict, _ in results:
            work.add(module_hash, Outcome.of(verdict))
            done, made = done + entries[module_hash], made + entries[module_hash] * isinstance(verdict, Derived)
            self.progress(f"{made:,} made, {done - made:,} left out", done, total)

    def _index(self, source: DerivedSource) -> None:
        with reading(self.db, self.wait) as con:  # `index` may have given the name away meanwhile
            parents.stored_recipe(con, self.name)
        workers = self.workers if self.ray is None else None
        report = index([source], self.db, name=self.name, workers=workers, wait=self.wait, progress=self.progress)
        if report.errors:
            raise KernelIndexError(report.errors[0])
        for warning in report.warnings:
            self.notice(warning)


def _with_key(parent: Parent, earlier: Parent) -> Parent:
    """Keep the id of a row whose parent's source has been renamed since."""
    return parent._replace(child=replace(parent.child, key=earlier.child.key))


def _entries(chosen: list[Parent], tasks: list[Task]) -> Counter[str]:
    """Count the chosen entries that have the module of each of `tasks`."""
    hashes = {task.code_hash for task in tasks}
    return Counter(parent.module_hash for parent in chosen if parent.module_hash in hashes)


def _report(source: DerivedSource, chosen: list[Parent], new: int) -> DerivationReport:
    causes = {row["parent_id"]: str(row["cause"]) for row in source.side_tables()["left_out"]}
    left_out = Counter(causes[parent.parent_id] for parent in chosen if parent.parent_id in causes)
    made = len(chosen) - left_out.total()
    counts = (Count("made", "", made), *(Count("left out", *count) for count in ranked(left_out)))
    return DerivationReport(source.name, made, left_out.total(), len(chosen) - new, source.size(), counts)
