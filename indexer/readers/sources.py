"""Resolves files, folders, globs and Hub addresses to sources, and numbers the rows that they hold."""

import glob
import hashlib
import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from ..errors import KernelIndexError
from ..records import Entry, Rejected
from .card import Declared, declared, read_card
from .formats import READERS, Broken, count_rows, extension, read_file
from .rows import CODE_COLUMNS, code_hash, column_name, row_hash, storable, to_entry

KERNELBOOK = "hf://datasets/GPUMODE/KernelBook"
_KERNELBOOK_FILE = "dataset_permissive.parquet"
_PATIENCE = 1_000  # rows without a code column before a file is taken to be of another kind


class NotACorpusError(KernelIndexError):
    """The file can be read, but it is about something else."""


@dataclass(frozen=True)
class Source:
    name: str
    location: str
    files: tuple[Path, ...]
    revision: str | None = None
    declared: Declared = field(default_factory=Declared)
    found: bool = False  # in a folder, rather than named by the user

    def sha256(self) -> str:
        digests = []
        for path in self.files:
            with path.open("rb") as file:
                digests.append(hashlib.file_digest(file, "sha256").hexdigest())
        return digests[0] if len(digests) == 1 else hashlib.sha256("".join(digests).encode()).hexdigest()

    def size(self) -> int | None:
        counts = [count_rows(path) for path in self.files]
        return None if None in counts else sum(filter(None, counts))

    def entries(self) -> Iterator[Entry | Rejected]:
        seen: Counter[str] = Counter()
        for position, row in enumerate(self._rows()):
            if isinstance(row, dict):
                entry = to_entry(position, row)
                key = (entry.row_key or code_hash(entry)[:12]) if entry.uuid is None else str(entry.uuid)
                key = key.replace("~", "~~")
                seen[key] += 1
                yield replace(entry, key=key if seen[key] == 1 else f"{key}~{seen[key]}", row_hash=row_hash(entry))
            else:
                reason, raw = row if isinstance(row, Broken) else ("the row is not an object", json.dumps(row))
                yield Rejected(position, reason, storable(raw))

    def _rows(self) -> Iterator[object]:
        for path in self.files:
            shown = self.location if len(self.files) == 1 else f"{self.location} ({path.name})"
            columns: dict[str, None] = {}
            fits, first = False, None
            for count, row in enumerate(read_file(path, shown)):
                first = first or row
                if not fits:
                    columns |= dict.fromkeys(row if isinstance(row, dict) else ())
                    fits = not CODE_COLUMNS.isdisjoint(map(column_name, columns))
                    if not fits and count >= _PATIENCE:
                        break
                yield row
            if not fits:
                raise _misfit(shown, list(columns), first)


def _misfit(shown: str, columns: list[str], first: object) -> KernelIndexError:
    if columns:
        expected = ", ".join(sorted(CODE_COLUMNS))
        return NotACorpusError(f"{shown}: it has none of the columns {expected}; it has {', '.join(columns)[:200]}")
    if isinstance(first, Broken):
        return KernelIndexError(f"{shown}: {first.reason}")
    return KernelIndexError(
        f"{shown}: {'it is empty: it holds no rows' if first is None else 'its rows are not objects'}"
    )


def resolve(given: str) -> list[Source]:
    """A Hub dataset is one source. On disk, each file is one."""
    short, at, revision = given.partition("@")
    if short == "kernelbook":
        return [replace(_from_hub(f"{KERNELBOOK}{at}{revision}/{_KERNELBOOK_FILE}"), name="GPUMODE/KernelBook")]
    if given.startswith("hf://"):
        return [_from_hub(given)]
    path = Path(given).expanduser()
    if path.is_file():
        if extension(path) not in READERS:
            raise KernelIndexError(f"{given}: not a kind of file that can be indexed ({', '.join(READERS)})")
        return [_from_disk(path, False)]
    matches = [path] if path.is_dir() else [Path(match) for match in glob.glob(str(path), recursive=True)]  # noqa: PTH207
    if not matches:
        raise KernelIndexError(f"{given}: no such file or folder")
    files = sorted({file for match in matches for file in _data_files(match)})
    if not files:
        raise KernelIndexError(f"{given}: it holds no Parquet, JSON or CSV file")
    return [_from_disk(file, True) for file in files]


def _data_files(path: Path) -> Iterator[Path]:
    for file in path.rglob("*") if path.is_dir() else [path]:
        hidden = any(part.startswith(".") or part.endswith(".work") for part in file.relative_to(path).parts)
        if extension(file) in READERS and file.is_file() and not hidden:
            yield file


def _from_disk(path: Path, found: bool) -> Source:
    location = path.parent.resolve() / path.name  # a link keeps its name: the Hub's cache links to nameless blobs
    card = read_card(location.with_name("README.md"))
    return Source(storable(path.name), storable(str(location)), (location,), None, declared(card), found)


def _from_hub(address: str) -> Source:
    from .hub import download

    name, location, revision, files, licence = download(address)
    return Source(name, location, files, revision, licence)
