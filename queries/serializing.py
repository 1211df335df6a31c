"""Turns rows into CSV and JSON. There may be millions, so Arrow does it a column at a time.

The text is what Python's `csv` and `json` give. Arrow's and DuckDB's own writers quote, space and round otherwise.
"""

import json
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from ..runtime.processes import cores
from .cells import cell_text, plain
from .result import Result

Column = Any  # an Arrow array. The stubs of `pyarrow.compute` reject many valid calls

_ROWS = 50_000  # at a time
_TEXT = pa.large_string()
_FORMULA = r"^[\pZ\t-\r\x1c-\x1f\x85]*[=+\-@]|^[\t\r]"
_UNESCAPED = r"[ !#-\[\]-~]"  # what `json.dumps` writes as it is
_STRING = rf'"(?:{_UNESCAPED}|\\["\\nt])*"'
_MEMBER = rf"{_STRING}: (?:null|{_STRING}|\[(?:{_STRING}(?:, {_STRING})*)?\])"
_DUMPED = rf"^\{{(?:{_MEMBER}(?:, {_MEMBER})*)?\}}$"  # an object of texts, as `json.dumps` writes it


def csv_text(result: Result) -> Iterator[str]:
    """Yield the header and the rows as CSV, in parts."""
    yield _csv_lines(Result(pa.table({name: [name] for name in result.columns}))) if result.columns else "\r\n"
    yield from _in_batches(_csv_lines, result)


def json_text(result: Result, between: str) -> Iterator[str]:
    """Yield the rows as JSON objects, in parts, with the text `between` each two."""
    for number, text in enumerate(_in_batches(partial(_json_objects, between=between), result)):
        yield from (between * bool(number), text)


def _in_batches(text_of: Callable[[Result], str], result: Result) -> Iterator[str]:
    """Yield the text of each batch of rows, in order. Threads work a few batches ahead."""
    batches = [Result(result.table.slice(start, _ROWS)) for start in range(0, len(result), _ROWS)]
    with ThreadPoolExecutor(ahead := cores()) as threads:
        for first in range(0, len(batches), ahead):
            yield from threads.map(text_of, batches[first : first + ahead])


def _csv_lines(batch: Result) -> str:
    lines = _concatenated(*(_csv_cells(batch, position) for position in range(len(batch.columns))), between=",")
    return _joined(_replaced(lines, _matching(lines, "^$"), lambda _: '""'), "\r\n") + "\r\n"


def _json_objects(batch: Result, between: str) -> str:
    parts = []
    for position, name in enumerate(batch.columns):
        parts += [f"{', ' if position else '{'}{json.dumps(name)}: ", _json_cells(batch, position)]
    return _joined(_concatenated(*parts, "}"), between)


def _csv_cells(batch: Result, position: int) -> Column:
    def cells(texts: Column, may_be_formula: Column = True) -> Column:
        is_formula = pc.and_(_matching(texts, _FORMULA), may_be_formula)
        texts = pc.if_else(is_formula, _concatenated("'", texts), texts)
        quoted = _concatenated('"', pc.replace_substring(texts, '"', '""'), '"')
        return pc.if_else(_matching(texts, '[,"\r\n]'), quoted, texts)

    if (common := _texts_or_integers(batch, position, cells, null="")) is not None:
        return common
    values = list(map(plain, batch.column(position)))
    texts = pa.array([cell_text(value, readable=False) for value in values], _TEXT)
    return cells(texts, pa.array([isinstance(value, str) for value in values]))


def _json_cells(batch: Result, position: int) -> Column:
    def strings(texts: Column) -> Column:
        is_special = pc.invert(_matching(texts, f"^{_UNESCAPED}*$"))
        return _concatenated('"', _replaced(texts, is_special, lambda text: json.dumps(text)[1:-1]), '"')

    def nested(texts: Column) -> Column:
        is_other = pc.invert(_matching(texts, _DUMPED))
        return _replaced(texts, is_other, lambda text: json.dumps(plain(json.loads(text or "null"))))

    cells = nested if batch.columns[position] in batch.json_columns else strings
    if (common := _texts_or_integers(batch, position, cells, null="null")) is not None:
        return common
    return pa.array([json.dumps(plain(value)) for value in batch.column(position)], _TEXT)


def _texts_or_integers(batch: Result, position: int, cells: Callable[[Column], Column], null: str) -> Column | None:
    """Return the cells of a column of these types, or None for any other. `cells` gets each distinct text once."""
    column: Column = batch.table.column(position)
    if pa.types.is_integer(column.type):
        return column.cast(_TEXT).combine_chunks().fill_null(null)
    if column.type in (pa.string(), _TEXT):
        encoded = column.cast(_TEXT).combine_chunks().dictionary_encode()
        return cells(encoded.dictionary).take(encoded.indices).fill_null(null)
    return None


def _matching(texts: Column, pattern: str) -> Column:
    return pc.match_substring_regex(texts, pattern)


def _replaced(texts: Column, is_chosen: Column, function: Callable[[str], str]) -> Column:
    """Return `texts`, with `function` applied to the chosen ones."""
    if not (chosen := texts.filter(is_chosen).to_pylist()):
        return texts
    return pc.replace_with_mask(texts, is_chosen, pa.array(map(function, chosen), _TEXT))


def _concatenated(*parts: Column | str, between: str = "") -> Column:
    """Join `parts` in each row. A `str` is the same in every row."""
    arguments = [pa.scalar(part, _TEXT) if isinstance(part, str) else part for part in (*parts, between)]
    return pc.call_function("binary_join_element_wise", arguments)


def _joined(texts: Column, between: str) -> str:
    whole = pa.LargeListArray.from_arrays(pa.array([0, len(texts)]), texts)
    return str(pc.call_function("binary_join", [whole, pa.scalar(between, _TEXT)])[0].as_py())
