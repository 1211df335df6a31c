"""The base class of sources. To add a kind of source, subclass `Source` and implement `read` and `sha256`."""

import hashlib
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from ...runtime.errors import KernelIndexError
from ..hashes import code_hash, row_hash
from ..import_graph import Files, ImportGraph
from ..records import Entry, PassedOver, Rejected
from .card import Declared

Item = Entry | Rejected | PassedOver
# A file's row hash ignores these fields, so that an unchanged file is not parsed again at a later commit.
NO_PROVENANCE: dict[str, Any] = {
    **dict.fromkeys(("repo_name", "repo_link", "sha", "package", "package_version")),
    "licenses": (),
}


class NotACorpusError(KernelIndexError):
    """The source is readable, but holds no PyTorch or Triton code."""


@dataclass(frozen=True, kw_only=True)
class Source(ABC):
    """A table, folder, archive or commit that entries are read from."""

    name: str
    location: str
    ref: str | None = None  # the branch, tag or commit that the user named
    revision: str | None = None
    declared: Declared = field(default_factory=Declared)
    found: bool = False  # discovered in a folder, rather than named by the user
    incidental: bool = False  # a table found among code, where most tables are settings or results
    note: str | None = None  # a notice to show the user

    def opened(self) -> AbstractContextManager[Self]:
        """Return a context manager that yields this source ready to read, with its licence and revision filled in."""
        return nullcontext(self)

    @abstractmethod
    def sha256(self) -> str:
        """Return a hash of the content, which changes whenever the result of `read` would."""

    @abstractmethod
    def read(self) -> Iterator[Item]:
        """Yield one item for each row or file, in the same order every time. An entry may propose its own `key`."""

    def size(self) -> int | None:
        """Return the number of rows or files, or None if that is unknown before reading."""
        return None

    def python_files(self) -> Files:
        """Return the files that can import each other, whether or not they become entries. A table has none."""
        return {}

    def import_graph(self) -> ImportGraph:
        """Return those of `python_files` that share kernels."""
        return ImportGraph.of(self.python_files())

    def side_tables(self) -> Mapping[str, Sequence[Mapping[str, object]]]:
        """Return, by table, rows that are stored in one transaction with the entries. See `indexer/lineage.py`."""
        return {}

    def options(self) -> str:
        """Return, as text, the user's options that change the result of `read`."""
        return ""

    def entries(self) -> Iterator[Item]:
        """Yield the items of `read`, giving each entry its row hash and a key that is unique within the source."""
        seen: Counter[str] = Counter()
        for entry in self.read():
            if isinstance(entry, Entry):
                key = (entry.key or entry.row_key or code_hash(entry)[:12]) if entry.uuid is None else str(entry.uuid)
                key = key.replace("~", "~~")
                seen[key] += 1
                digest = row_hash(entry if entry.path is None else replace(entry, **NO_PROVENANCE))
                yield replace(entry, key=key if seen[key] == 1 else f"{key}~{seen[key]}", row_hash=digest)
            else:
                yield entry


@dataclass(frozen=True, kw_only=True)
class Refused(Source):
    """A file that was found but is not read. Reading it raises an error that tells the user the `reason`."""

    reason: str

    def sha256(self) -> str:
        return ""

    def read(self) -> Iterator[Item]:
        raise NotACorpusError(f"{self.location}: {self.reason}")


def file_sha256(path: Path) -> str:
    """Return the SHA-256 of a file's content, in hexadecimal."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
