"""A query's rows, held in memory so that the index is free again before anything is printed."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import pyarrow as pa


@dataclass(frozen=True)
class Result:
    table: pa.Table

    @classmethod
    def of(cls, records: Sequence[Any]) -> Self:
        """From named tuples."""
        return cls(pa.Table.from_pylist([record._asdict() for record in records]))

    @property
    def columns(self) -> list[str]:
        return self.table.column_names

    @cached_property
    def rows(self) -> list[tuple[Any, ...]]:
        return list(zip(*(column.to_pylist() for column in self.table.columns), strict=True))

    def dicts(self) -> list[dict[str, Any]]:
        return [dict(zip(self.columns, row, strict=True)) for row in self.rows]
