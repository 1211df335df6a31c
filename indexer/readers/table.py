"""Parquet, Arrow, JSON and CSV files as a source."""

import hashlib
import itertools
import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Self

from ..records import PassedOver, Rejected
from ..storable import storable
from .columns import CODE, CODE_COLUMNS, chosen_roles
from .file_rows import KEYWORDS
from .file_tools import FILTERED_OUT, Broken, ReadOptions
from .formats import count_rows, read_file
from .launch_traces import TraceReader, is_event
from .notes import joined
from .partitions import partition_columns
from .roles import choose_layout, unread_notice
from .solution_files import SolutionReader, is_solution_record
from .source import Item, Source, file_sha256
from .survey import survey
from .table_rows import table_row

_Converter = Callable[[int, dict[str, Any]], Item]


class _Plan(NamedTuple):
    """How to read one file."""

    converter: Callable[[], _Converter]  # makes the function that converts its rows, which may keep state
    filtered: str | None = None  # the column of files, in which a row must have a keyword
    notice: str | None = None
    context: str = ""  # a hash of what its rows take from other files


@dataclass(frozen=True, kw_only=True)
class Table(Source):
    """One or more table files, read in order as a single source."""

    files: tuple[Path, ...]
    columns: Mapping[str, str] = field(default_factory=dict)  # by role, the column that the user named
    plans: tuple[_Plan, ...] = ()  # one for each file, set by `opened`

    @contextmanager
    def opened(self) -> Iterator[Self]:
        plans = tuple(map(self._plan, self.files))
        notice = next(filter(None, (plan.notice for plan in plans)), None)
        yield replace(self, plans=plans, note=joined(self.note, notice))

    def sha256(self) -> str:
        digests = [file_sha256(path) for path in self.files]
        return digests[0] if len(digests) == 1 else hashlib.sha256("".join(digests).encode()).hexdigest()

    def size(self) -> int | None:
        counts = [count_rows(path) for path in self.files]
        return None if None in counts else sum(filter(None, counts))

    def options(self) -> str:
        chosen = [f"{role}={name}" for role, name in sorted(self.columns.items())]
        return ",".join([*chosen, *filter(None, (plan.context for plan in self.plans))])

    def read(self) -> Iterator[Item]:
        positions = itertools.count()
        for path, plan in zip(self.files, self.plans or map(self._plan, self.files), strict=True):
            convert = plan.converter()
            for row in self._rows(path, plan.filtered):
                yield _item(next(positions), row, convert)

    def _shown(self, path: Path) -> str:
        return self.location if len(self.files) == 1 else f"{self.location} ({path.name})"

    def _rows(self, path: Path, filtered: str | None = None) -> Iterator[object]:
        options = ReadOptions(chosen_roles(self.columns).values(), filtered, KEYWORDS)
        partitions = partition_columns(path)
        for row in read_file(path, self._shown(path), options):
            yield partitions | row if partitions and isinstance(row, dict) else row

    def _plan(self, path: Path) -> _Plan:
        chosen = chosen_roles(self.columns)
        found = survey(self._rows(path), chosen)
        if not (found.has(CODE_COLUMNS) or chosen.keys() & {CODE, *CODE_COLUMNS}):
            if is_event(found.first):
                return _Plan(TraceReader)
            if is_solution_record(found.first):
                return self._solutions_plan(path)
        layout = choose_layout(found, chosen, self._shown(path))
        filtered = None if CODE in layout.derived else layout.code
        return _Plan(lambda: partial(table_row, layout=layout), filtered, unread_notice(found, layout, self.name))

    def _solutions_plan(self, path: Path) -> _Plan:
        reader, digest, missing = SolutionReader(path), hashlib.sha256(), None
        for row in self._rows(path):
            if isinstance(row, dict) and (program := reader.program(row)) is not None:
                digest.update(json.dumps([program, reference := reader.reference(row)]).encode())
                missing = missing or (row.get("definition") if reference is None else None)
        notice = f"{self.name}: no file near it holds the definition {missing}, so it has no reference"
        return _Plan(lambda: reader, notice=notice if missing else None, context=digest.hexdigest()[:16])


def _item(position: int, row: object, convert: _Converter) -> Item:
    if row is FILTERED_OUT:
        return PassedOver(position)
    if isinstance(row, dict):
        return convert(position, row)
    reason, raw = row if isinstance(row, Broken) else ("the row is not an object", json.dumps(row))
    return Rejected(position, reason, storable(raw))
