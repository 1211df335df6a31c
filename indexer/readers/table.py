"""Parquet, JSON and CSV files as a source."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from ..errors import KernelIndexError
from ..records import Rejected
from .formats import Broken, count_rows, read_file
from .rows import CODE_COLUMNS, column_name, storable, to_entry
from .source import Item, NotACorpusError, Source, file_sha256

_PATIENCE = 1_000  # rows without a code column before a file is taken to be of another kind


@dataclass(frozen=True, kw_only=True)
class Table(Source):
    files: tuple[Path, ...]
    columns: Mapping[str, str] = field(default_factory=dict)  # by role, the column that the user named

    def sha256(self) -> str:
        digests = [file_sha256(path) for path in self.files]
        return digests[0] if len(digests) == 1 else hashlib.sha256("".join(digests).encode()).hexdigest()

    def size(self) -> int | None:
        counts = [count_rows(path) for path in self.files]
        return None if None in counts else sum(filter(None, counts))

    def options(self) -> str:
        return ",".join(f"{role}={name}" for role, name in sorted(self.columns.items()))

    def read(self) -> Iterator[Item]:
        for position, row in enumerate(self._rows()):
            if isinstance(row, dict):
                yield to_entry(position, row)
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
