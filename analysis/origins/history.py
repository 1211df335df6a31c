"""Reads every version of a repository's Python files once, and keeps the kernels and classes in them."""

import re
import threading
from collections.abc import Collection, Iterator
from concurrent.futures import CancelledError
from functools import cache
from typing import NamedTuple

from ...runtime import git
from ..definitions import JIT, JIT_CALL, Code, Located, Scanner


class Version(NamedTuple):
    """A kernel or class in one version of a file."""

    file: git.File
    code: Code
    line: int
    end_line: int


class History:
    """The commits that lead to a repository's `HEAD`, and the definitions in their Python files.

    Args:
        repository: The repository, which must stay open.
        kernels: Whether kernels are looked for.
        classes: The names of the classes that are looked for.
        stop: Ends the reading with a `CancelledError` when it is set.

    Attributes:
        revisions: The commits, each after its parents.
        blobs: The definitions in each blob that may hold one that is looked for.
        missing: The blobs of Python files that the clone lacks.
        gap: Why the history is incomplete, or None.
    """

    def __init__(self, repository: git.Repository, kernels: bool, classes: Collection[str], stop: threading.Event):
        if not (head := repository.commit("HEAD")):
            raise git.GitError("commit_gone", "the clone's HEAD is not a commit")
        self.repository, self._scanner, self._stop = repository, Scanner(), stop
        self.revisions = git.revisions(repository, head)
        self.files = cache(repository.files)
        self._edits_between = cache(lambda old, new: git.edits_between(repository, old, new))
        files = {file.blob_hash: file for revision in self.revisions for file in written(revision.edits)}
        self.missing = git.missing_objects(repository, head) & files.keys()
        self.gap = f"the clone lacks {len(self.missing):,} versions of its Python files" if self.missing else None
        self.gap = "the clone is shallow" if git.is_shallow(repository) else self.gap
        self.blobs: dict[str, list[Located]] = {blob: [] for blob in self.missing}
        marks = [re.compile(JIT), JIT_CALL] * kernels + [
            re.compile(rf"class\s+{re.escape(name)}\b") for name in classes
        ]
        for file in (file for blob, file in files.items() if blob not in self.missing):
            text = self._text(file)
            if any(mark.search(text) for mark in marks):
                self.blobs[file.blob_hash] = self._scanner.scan(text)

    def check_stop(self) -> None:
        """Raise `CancelledError` if the job has been interrupted."""
        if self._stop.is_set():
            raise CancelledError

    def _text(self, file: git.File) -> str:
        self.check_stop()
        return self.repository.text(file)

    def versions(self, file: git.File, read: bool = False) -> list[Version]:
        """Return the definitions in `file`. A file with nothing that is looked for is scanned only with `read`."""
        if read and file.blob_hash not in self.blobs:
            self.blobs[file.blob_hash] = self._scanner.scan(self._text(file))
        return [Version(file, *located) for located in self.blobs.get(file.blob_hash, ())]

    def edits(self, parent: str, revision: git.Revision) -> dict[str, git.Edit]:
        """Return the edits from `parent`, one of the parents of `revision`, to that commit."""
        return revision.edits if parent == revision.parents[0] else self._edits_between(parent, revision.sha)


def written(edits: dict[str, git.Edit]) -> Iterator[git.File]:
    """Yield the Python files that `edits` add or change, as they are afterwards."""
    return (git.File(path, edit.after) for path, edit in edits.items() if edit.after and path.endswith(".py"))
