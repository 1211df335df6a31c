"""Reads commits from git's object store, with no checkout."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from subprocess import PIPE
from typing import TYPE_CHECKING, Any, NamedTuple

from ..errors import KernelIndexError, first_line
from .names import GitError, checked_ref, checked_sha

if TYPE_CHECKING:
    from git import Git

_ANCESTOR = re.compile(r"(?:[~^][0-9]{0,6}){1,20}\Z")
_ENVIRONMENT = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",  # when empty, it also turns off core.askPass and SSH_ASKPASS
    "GIT_ALLOW_PROTOCOL": "none",  # so that a partial clone does not fetch what it lacks
    "GIT_NO_REPLACE_OBJECTS": "1",
}


class File(NamedTuple):
    """A file in a commit: its path and git's hash of its content."""

    path: str
    blob_hash: str


def require_git() -> "type[Git]":
    """Import and return GitPython's `Git` class. Raises `KernelIndexError` if git or GitPython is missing."""
    try:
        from git import Git
    except ImportError as error:  # which GitPython also raises when it finds no git program
        raise KernelIndexError(f"this needs git and GitPython: {first_line(error)}") from error
    return Git


class Repository:
    """A work tree or a bare repository. Reading it changes nothing and reaches no network."""

    def __init__(self, folder: Path) -> None:
        self._git = require_git()()
        self._readers: dict[str, Any] = {}  # `git cat-file` processes, by their option
        folder = folder.absolute()
        self._git.update_environment(GIT_DIR=str(folder / ".git" if (folder / ".git").exists() else folder))
        self._git.update_environment(**_ENVIRONMENT)

    def execute(self, *arguments: str, **environment: str) -> tuple[int, bytes, str]:
        """Run git with further environment variables, and return its exit status, stdout and stderr."""
        status, out, errors = self._git.execute(
            [self._git.GIT_PYTHON_GIT_EXECUTABLE, *arguments],
            with_extended_output=True,
            with_exceptions=False,
            stdout_as_string=False,
            env=environment,
        )
        return status, bytes(out), errors

    def run(self, *arguments: str, **environment: str) -> bytes:
        """Run git as `execute` does, and return its stdout. Raises `GitError` if it fails."""
        status, out, errors = self.execute(*arguments, **environment)
        if status:
            raise GitError("unreadable", " ".join(errors.split())[:300] or f"git ended with status {status}")
        return out

    def commit(self, ref: str) -> str | None:
        """Return the hash of the commit that `ref` names, or None if the repository does not have it."""
        checked_ref(_ANCESTOR.sub("", ref))
        revision = f"{ref}^{{commit}}"
        try:
            return self.run("rev-parse", "--verify", "--quiet", revision).decode()
        except GitError:
            return None

    def files(self, commit: str) -> list[File]:
        """List the regular files in the commit with the full hash `commit`, without links and submodules."""
        listing = self.run("ls-tree", "-r", "-z", "--full-tree", checked_sha(commit))
        rows = re.findall(r"(\d+) \w+ (\w+)\t([^\0]*)\0", listing.decode(errors="backslashreplace"))
        return [File(path, blob_hash) for mode, blob_hash, path in rows if mode.startswith("100")]

    def remote(self) -> str:
        """Return the URL of the remote `origin`, or else of the first remote, or an empty string."""
        listing = self.execute("config", "--local", "--includes", "--get-regexp", r"^remote\..*\.url$")[1]
        urls = dict(re.findall(r"(\S+) (.*)", listing.decode(errors="replace")))
        return str(urls.get("remote.origin.url") or next(iter(urls.values()), "")).strip()

    def first_commit(self, commit: str) -> str:
        """Return the hash of the commit that the history of `commit` starts with, following first parents."""
        return self.run("rev-list", "--first-parent", "--max-parents=0", checked_sha(commit)).decode()

    def size(self, file: File) -> int:
        """Return the file's size in bytes, or 0 if the clone lacks its content (`read` then raises an error)."""
        return self._request("--batch-check", file) or 0

    def read(self, file: File) -> bytes:
        """Return the file's content. Raises `GitError` if the clone lacks it."""
        size = self._request("--batch", file)
        if size is None or len(content := self._readers["--batch"].stdout.read(size + 1)) <= size:
            self.close()
            raise GitError("unreadable", f"the clone lacks the content of {file.path}")
        return bytes(content[:-1])

    def text(self, file: File) -> str:
        """Return the file's content as UTF-8 text. Raises `GitError` if the clone lacks it."""
        return self.read(file).decode("utf-8-sig", errors="replace").replace("\0", "")

    def _request(self, mode: str, file: File) -> int | None:
        """Ask a running `git cat-file` for `file`, and return its size, or None if it is missing.

        GitPython's own object reader rejects SHA-256 hashes.
        """
        if mode not in self._readers:
            self._readers[mode] = self._git.cat_file(mode, istream=PIPE, as_process=True)
        with suppress(OSError, ValueError):
            reader = self._readers[mode]
            reader.stdin.write(f"{checked_sha(file.blob_hash)}\n".encode())
            reader.stdin.flush()
            _, _, size = reader.stdout.readline().split()
            return int(size)
        self.close()
        return None

    def close(self) -> None:
        """Stop the git processes that are kept running to read objects. The next read starts new ones."""
        self._readers.clear()  # GitPython ends a process when its handle is dropped


@contextmanager
def local(folder: Path) -> Iterator[Repository]:
    """Open the repository whose root is `folder`, and close it after the block. Raises `GitError` if there is none."""
    repository = Repository(folder)
    try:
        repository.run("rev-parse", "--git-dir")
    except GitError as error:
        raise GitError("unreadable", f"{folder} is not the root of a git repository") from error
    try:
        yield repository
    finally:
        repository.close()
