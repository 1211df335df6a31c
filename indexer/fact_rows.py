"""Facts as a Parquet file: a row for each entry, and a list column for each table."""

import types
import typing
from collections.abc import Sequence
from functools import cache

import pyarrow as pa
import pyarrow.parquet as pq

from ..runtime.errors import first_line
from . import records
from .records import Counts, Entry, Problem
from .storable import storable

Row = dict[str, object]
_SCALARS: dict[type, pa.DataType] = {str: pa.string(), int: pa.int64(), bool: pa.bool_(), float: pa.float64()}
_UNSTORABLE = (OverflowError, UnicodeError, pa.ArrowException)
_DERIVED = {"python_chars": int, "triton_chars": int, "code_hash": str, "raw": str}
ANSWERS = {"python_code": "published_python_code", "triton_code": "published_triton_code"}  # each with its whole text


def as_parquet(rows: Sequence[Row]) -> bytes:
    """Serialise rows of facts as a Parquet file. A value that its column cannot hold becomes NULL and a problem."""
    try:
        table = pa.Table.from_pylist(list(rows), _schema())
    except _UNSTORABLE:
        table = pa.Table.from_pylist([_without_unstorable(row) for row in rows], _schema())
    file = pa.BufferOutputStream()
    pq.write_table(table, file, compression="lz4", use_dictionary=False, write_statistics=False)
    return file.getvalue().to_pybytes()


def _without_unstorable(row: Row) -> Row:
    """Replace each value that its column cannot hold, such as a size past 64 bits, with None, and add a problem."""
    storable_row, lost = dict(row), []
    for column in _schema():
        try:
            pa.array([row.get(column.name)], column.type)
        except _UNSTORABLE as error:
            storable_row[column.name] = None
            lost.append(Problem(None, "limit", storable(f"its {column.name} cannot be stored: {first_line(error)}")))
    return storable_row | {"problems": [*typing.cast(list[Problem], storable_row["problems"] or []), *lost]}


@cache
def _schema() -> pa.Schema:
    columns = typing.get_type_hints(Entry) | typing.get_type_hints(Counts) | _DERIVED
    columns |= dict.fromkeys(ANSWERS.values(), str)
    tables = records.MODULE_TABLES | records.TRITON_TABLES
    lists = [(table, pa.list_(_arrow(record))) for table, (_, record) in tables.items()]
    return pa.schema([*((name, _arrow(hint)) for name, hint in columns.items()), *lists])


def _arrow(hint: type) -> pa.DataType:
    origin, args = typing.get_origin(hint), typing.get_args(hint)
    if origin in (types.UnionType, typing.Union):
        return _arrow(args[0])
    if origin is tuple:
        return pa.list_(_arrow(args[0]))
    if hint in _SCALARS:
        return _SCALARS[hint]
    return pa.struct([(name, _arrow(inner)) for name, inner in typing.get_type_hints(hint).items()])
