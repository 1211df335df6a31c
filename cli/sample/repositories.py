"""Builds the git repositories that the sample's solutions name, and finds the solutions' origins in them."""

import os
import tempfile
from pathlib import Path

from ...api import Index
from ...runtime.git import Repository
from ...store.sql import quoted
from . import COPIES, SOLUTIONS
from .solutions import Version

_AUTHOR = "The kernelindex authors"
_FILES = {"python_code": "model.py", "triton_code": "kernel.py"}
# With one author and date, and none of the user's settings, a commit has the same hash on any machine.
_ENVIRONMENT = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"} | {
    f"GIT_{role}_{field}": value
    for role in ("AUTHOR", "COMMITTER")
    for field, value in {"NAME": _AUTHOR, "EMAIL": "", "DATE": "2027-01-01T00:00:00Z"}.items()
}


def find_origins(index: Index) -> None:
    """Look up the solutions of `index`, in temporary repositories. Raises `KernelIndexError` if git is missing."""
    with tempfile.TemporaryDirectory() as scratch:
        clones = {}
        for files in (SOLUTIONS, [COPIES]):
            versions = [Version.read(file) for file in files]
            name = versions[0].repository
            clones[name] = _build(Path(scratch, name), versions)
        index.origins(where=f"repo_name IN ({', '.join(map(quoted, clones))})", clones=clones)


def _build(folder: Path, versions: list[Version]) -> Path:
    """Make `folder` a repository with a commit for each row that one of `versions` adds, changes or removes."""
    (folder / ".git").mkdir(parents=True)
    _git(folder, "init", "--template=", "--object-format=sha1")
    for spdx in versions[0].licenses:
        (folder / "LICENSE").write_bytes(f"SPDX-License-Identifier: {spdx}\nCopyright (c) 2026 {_AUTHOR}\n".encode())
    for old, new in zip([{}, *(each.rows for each in versions)], (each.rows for each in versions), strict=False):
        for key in (key for key in old | new if old.get(key) != new.get(key)):
            _commit(folder, key, new.get(key), "Change" if key in old else "Add")
    return folder


def _commit(folder: Path, key: str, row: dict[str, str] | None, verb: str) -> None:
    if row:
        (folder / key).mkdir(exist_ok=True)
        for column, name in _FILES.items():
            (folder / key / name).write_bytes(row[column].encode())
        _git(folder, "add", "--all", "--force")
    else:
        _git(folder, "rm", "-r", key)
    _git(folder, "commit", "--message", f"{verb if row else 'Remove'} {key}")


def _git(folder: Path, *arguments: str) -> None:
    own = {"GIT_WORK_TREE": str(folder), "GIT_INDEX_FILE": str(folder / ".git" / "index")}
    Repository(folder).run("-C", str(folder), *arguments, **_ENVIRONMENT, **own)
