"""A file in a folder, archive or commit, and which of those files indexing reads."""

from collections.abc import Callable
from typing import NamedTuple

from ...runtime.errors import KernelIndexError
from ..license_text import license_files
from .packages import METADATA

LOGS = (".log", ".txt", ".out", ".err")
NOTEBOOK = ".ipynb"
MAX_FILE = 256 << 20  # bytes


class File(NamedTuple):
    """A file in a tree: its relative path, its size in bytes, and a function that reads it."""

    path: str
    size: int
    load: Callable[[], bytes]

    def content(self) -> bytes:
        """Read the file. Raises `KernelIndexError` if it is larger than `MAX_FILE`."""
        if self.size > MAX_FILE:
            raise KernelIndexError(f"it is past the limit of {MAX_FILE >> 20} MB")
        return self.load()


def is_code(path: str) -> bool:
    """Return whether `path` names a Python file, a notebook, or a log that may contain code."""
    return path.lower().endswith((".py", NOTEBOOK, *LOGS))


def is_wanted(path: str) -> bool:
    """Return whether `path` names a file that indexing reads: code, package metadata or a licence."""
    return is_code(path) or METADATA.search(path) is not None or bool(license_files([path]))
