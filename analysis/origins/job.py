"""Looks up modules one repository at a time, and stores the results."""

import logging
import threading
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import duckdb

from ...runtime import git
from ...runtime.files import claim
from ...runtime.processes import worker_count
from ...runtime.progress import Progress, no_progress
from ...store import DEFAULT_WAIT, reading, work_folder
from . import storage
from .inference import infer, is_searchable
from .lookup import GITHUB, Commit
from .records import Module, Origin, outcome

DEFAULT_BASE_URL = GITHUB
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Sources:
    """Where repositories are read from.

    Attributes:
        clones: Local clones by `OWNER/NAME`. These repositories are never fetched.
        base_url: The server that the others are fetched from.
        cache: The folder for fetched commits. The default is `kernelindex/git` in the user's cache folder.
        timeout: How many seconds a server may stay silent.
    """

    clones: Mapping[str, Path] = field(default_factory=dict)
    base_url: str = DEFAULT_BASE_URL
    cache: Path | None = None
    timeout: int = git.DEFAULT_TIMEOUT

    def check(self) -> None:
        """Raise an error if git is missing, or if the base URL or a clone is invalid."""
        git.require_git()
        git.checked_url(self.base_url)
        for name, folder in self.clones.items():
            git.checked_name(name)
            with git.local(folder):
                pass

    def holding(self, name: str, sha: str | None, fetcher: git.Fetcher | None = None) -> Path:
        """Return the local repository that holds commit `sha` of `name`, or its history if `sha` is None.

        Without a clone, `fetcher` fetches it.
        """
        if clone := next((path for known, path in self.clones.items() if known.lower() == name.lower()), None):
            return clone
        folder = git.cache_folder(self.cache or git.default_cache(), name)
        fetcher, url = fetcher or git.Fetcher(self.timeout), f"{self.base_url.removesuffix('/')}/{name}"
        if sha is None:
            fetcher.fetch_history(folder := folder.with_suffix(".history"), url)
        else:
            fetcher.fetch(folder, url, sha)
        return folder


class Count(NamedTuple):
    """The rows and repositories with one lookup status, and how many of the rows disagree with the licence file."""

    status: str
    n_rows: int
    repositories: int
    license_disagrees: int


class OriginsReport(NamedTuple):
    """The result of `find_origins`."""

    looked_up: int  # distinct modules, in this run
    counts: list[Count]  # of all the chosen entries


def find_origins(
    db: str | Path,
    sources: Sources,
    where: str | None = None,
    again: bool = False,
    workers: int = 4,
    wait: float = DEFAULT_WAIT,
    progress: Progress = no_progress,
) -> OriginsReport:
    """Find each module in the repository and commit that its row names, and store the results.

    For a row that names no commit, the origin is inferred from the repository's history.

    Args:
        db: The index file.
        sources: Where repositories are read from.
        where: A SQL condition on `entries` that selects the rows. The default is all rows.
        again: Whether to repeat lookups that already have a final result.
        workers: How many repositories to read at a time.
        wait: Seconds to wait if another process holds the index.
        progress: Called after each repository.

    Returns:
        The number of modules looked up, and the selected rows counted by status.

    Raises:
        IndexBusyError: The index stayed locked. Finished lookups are saved for the next run.
        KernelIndexError: `sources` or `where` is invalid.
    """
    db = Path(db)
    sources.check()
    with reading(db, wait) as con:
        known = {name for (name,) in con.execute("SELECT lower(repo_name) FROM repositories").fetchall()}
    for name in (name for name in sources.clones if name.lower() not in known):
        alike = sorted(other for other in known if other.partition("/")[2] == name.lower().partition("/")[2])
        hint = f". If {alike[0]} is its old name or a fork, give the clone under that name" if alike else ""
        log.warning("No row comes from %s, so its clone is not used%s", name, hint)
    folder = work_folder(db) / "origins"
    with claim(folder):
        storage.merge(db, folder, wait)
        modules = storage.pending_modules(db, where, again, [name.lower() for name in sources.clones], wait)
        try:
            _look_up_all(modules, sources, folder, workers, progress)
        finally:
            storage.merge(db, folder, wait)
    with reading(db, wait) as con:
        return OriginsReport(len(modules), status_counts(con, storage.selection_sql(where)))


def status_counts(con: duckdb.DuckDBPyConnection, among: str | None = None) -> list[Count]:
    """Count the looked-up entries by status, commonest first. `among` is a SQL query for the `entry_id`s to count."""
    rows = con.execute(
        f"""SELECT status, count(*), count(DISTINCT lower(repo_name)), count(*) FILTER (license_check = 'disagrees')
        FROM origins JOIN entries USING (entry_id) WHERE entry_id IN ({among or storage.selection_sql(None)})
        GROUP BY 1 ORDER BY 2 DESC, 1"""
    ).fetchall()
    return [Count(*row) for row in rows]


def _look_up_all(modules: list[Module], sources: Sources, folder: Path, workers: int, progress: Progress) -> None:
    fetcher, pool, done = git.Fetcher(sources.timeout), ThreadPoolExecutor(worker_count(workers, 1)), 0
    stop = threading.Event()
    try:
        repositories = _grouped(modules, lambda module: (module.repo_name or "").lower())
        futures = [pool.submit(_look_up_repository, group, sources, fetcher, stop) for group in repositories]
        for future in as_completed(futures):
            origins = future.result()
            storage.save(folder, origins)
            done += len(origins)
            progress(origins[0].repo_name or "", done, len(modules))
    finally:
        stop.set()
        fetcher.stop()
        pool.shutdown(cancel_futures=True)


def _grouped(modules: list[Module], key: Callable[[Module], object]) -> Iterable[list[Module]]:
    groups: dict[object, list[Module]] = {}
    for module in modules:
        groups.setdefault(key(module), []).append(module)
    return groups.values()


def _look_up_repository(
    modules: list[Module], sources: Sources, fetcher: git.Fetcher, stop: threading.Event
) -> list[Origin]:
    if not (name := modules[0].repo_name):
        return [outcome(module, "no_provenance", "the row has no repo_name") for module in modules]
    bare = [module for module in modules if not (module.sha or is_searchable(module))]
    origins = [outcome(module, "no_module", "the row has no hand-written kernel and no module") for module in bare]
    for group in _grouped([module for module in modules if module not in bare], lambda module: module.sha or None):
        try:
            sha = git.checked_sha(group[0].sha) if group[0].sha else None
            with git.local(sources.holding(git.checked_name(name), sha, fetcher)) as repository:
                origins += _in_commit(repository, sha, group) if sha else infer(repository, group, stop)
        except git.GitError as error:
            origins += [outcome(module, error.status, str(error)) for module in group]
    return origins


def _in_commit(repository: git.Repository, sha: str, modules: list[Module]) -> list[Origin]:
    if repository.commit(sha) != sha:
        raise git.GitError("commit_gone", "the clone does not hold that commit")
    commit = Commit(repository, sha, modules)
    return [commit.origin(module) for module in modules]
