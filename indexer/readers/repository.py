"""Reads one commit of a local or remote git repository as a source."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import quote

from ...runtime import git
from ...runtime.errors import KernelIndexError
from ..storable import storable
from .tree import Tree
from .tree_files import File, is_wanted

_ADDRESS = re.compile(r"(\w+://[^/]*/[^@]*)(?:@(.*))?")
_REMOTE = re.compile(r"(?:(?:https?|ssh|git)://(?:[^/]*@)?|\w+@)([\w.-]+)(?::\d+/|[:/])([\w./-]+?)(?:\.git)?/?")
_FILE_PAGES = {"github.com": "blob", "gitlab.com": "-/blob", "bitbucket.org": "src", "huggingface.co": "blob"}


@dataclass(frozen=True, kw_only=True)
class Commit(Tree):
    """The files of the commit `sha` in the repository at `folder`, which was cloned from `remote`."""

    folder: Path
    sha: str
    remote: str
    fallback_name: str  # the `repo_name` of its entries if `remote` is not an address on a server

    def sha256(self) -> str:
        return hashlib.sha256(f"{self.sha} {self.remote}".encode()).hexdigest()

    @contextmanager
    def listing(self) -> Iterator[Sequence[File]]:
        with git.local(self.folder) as repository:
            wanted = [file for file in repository.files(self.sha) if is_wanted(file.path)]
            yield [File(file.path, repository.size(file), partial(repository.read, file)) for file in wanted]

    def origin(self, path: str) -> dict[str, Any]:
        match = _REMOTE.fullmatch(self.remote)
        host, name = match.groups() if match else (None, self.fallback_name)
        link = f"https://{host}/{name}/{_FILE_PAGES[host]}/{self.sha}/{quote(path)}" if host in _FILE_PAGES else None
        return {"repo_name": name, "sha": self.sha, "repo_link": link or self.remote or None}


def is_repository(folder: Path) -> bool:
    """Return whether `folder` is the root of a work tree or a bare repository."""
    return (folder / ".git").exists() or ((folder / "HEAD").is_file() and (folder / "objects").is_dir())


def on_disk(folder: Path, ref: str | None) -> Commit | None:
    """Return a commit of a local repository as a source.

    Args:
        folder: The repository's root.
        ref: A branch, tag or commit, or None for HEAD.

    Returns:
        The source, or None if `ref` is None and the repository has no commits.

    Raises:
        KernelIndexError: `folder` is not a repository, or `ref` does not exist.
    """
    folder = folder.resolve()
    with git.local(folder) as repository:
        sha, remote = repository.commit(ref or "HEAD"), git.without_login(repository.remote())
        # Unrelated repositories often have the same folder name. Their first commits differ, on any machine.
        suffix = f"@{repository.first_commit(sha)[:12]}" if sha and not _REMOTE.fullmatch(remote) else ""
    if sha is None:
        if ref is None:
            return None
        raise KernelIndexError(f"{folder}: it has no branch, tag or commit {ref}")
    name, location = storable(folder.name.removesuffix(".git") or folder.parent.name), storable(str(folder))
    note = None
    if ref is None and (folder / ".git").exists():
        note = f"{name}: read at commit {sha[:12]}; for uncommitted code, name a subfolder or '{location}/**/*.py'"
    commit = partial(Commit, revision=sha, sha=sha, folder=folder, remote=remote, fallback_name=name + suffix)
    return commit(name=name, location=location, ref=ref, note=note)


def at_address(given: str, ref: str | None) -> Commit:
    """Fetch one commit of a remote repository into the cache, and return it as a source.

    Args:
        given: The repository's URL, optionally followed by `@REF`.
        ref: The branch, tag or commit to use if `given` names none, or None for HEAD.

    Raises:
        KernelIndexError: The fetch failed.
    """
    match = _ADDRESS.fullmatch(given)
    url, ref = (match[1].rstrip("/"), match[2] or ref) if match else (given, ref)
    shown = git.without_login(url).removesuffix(".git")
    folder = git.default_cache() / f"{hashlib.sha256(storable(shown).encode()).hexdigest()[:16]}.git"
    try:
        sha = git.fetch(folder, url, ref or "HEAD")
    except (git.GitError, OSError) as error:
        raise KernelIndexError(f"{shown}: could not fetch {ref or 'HEAD'}: {error}") from error
    name, remote = storable("/".join(shown.split("/")[3:][-2:])), storable(shown)
    return Commit(
        name=name, location=remote, ref=ref, revision=sha, sha=sha, folder=folder, remote=remote, fallback_name=name
    )
