"""One reader for each file format. A reader yields the rows as dictionaries, and those that are broken as text."""

import csv
import io
import itertools
import json
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple, TextIO

import pyarrow as pa
import pyarrow.parquet as pq

from ..errors import KernelIndexError, first_line
from .rows import CODE_COLUMNS, column_name

_COMPRESSED = (".gz", ".bz2", ".zst", ".lz4")
_CHUNK = 1 << 20
_LONGEST_ROW = 1 << 27  # characters
_BETWEEN_ROWS = re.compile(r"[\s,]*")
_ARRAY_OF_ROWS = re.compile(r"\s*\[\s*(\{|$)")
_LINE_ENDS = ("\n", "\r")
_TITLE_LINES = 20


class Broken(NamedTuple):
    reason: str
    raw: str


Rows = Iterator[object]


def _text(path: Path) -> TextIO:
    return io.TextIOWrapper(pa.input_stream(path, compression="detect"), encoding="utf-8-sig", newline="")  # type: ignore[type-var]


def read_parquet(path: Path) -> Rows:
    with pq.ParquetFile(path, buffer_size=_CHUNK, pre_buffer=False) as file:
        for batch in file.iter_batches(batch_size=100, use_threads=False):
            yield from batch.to_pylist()


def read_json_lines(path: Path) -> Rows:
    with _text(path) as file:
        for number, line in enumerate(file, 1):
            if not line.strip():
                continue
            if number == 1 and _ARRAY_OF_ROWS.match(line):
                yield from read_json(path)
                return
            try:
                yield json.loads(line.removeprefix("\ufeff"))
            except (ValueError, RecursionError) as error:
                if line.lstrip().startswith("{") and not line.endswith(_LINE_ENDS):
                    raise ValueError(f"it is cut off in line {number}: fetch it again, or remove that line") from error
                yield Broken(f"line {number} is not JSON: {getattr(error, 'msg', first_line(error))}", line)


def read_json(path: Path) -> Rows:
    """An array of objects, or objects one after another, without holding the whole file."""
    decoder = json.JSONDecoder()
    with _text(path) as file:
        text = file.read(_CHUNK).lstrip()
        in_array = text.startswith("[")
        position = int(in_array)
        for row in itertools.count(1):
            while True:
                position = _BETWEEN_ROWS.match(text, position).end()  # type: ignore[union-attr]
                if in_array and text.startswith("]", position):
                    if (text[position + 1 :] + file.read(_CHUNK)).strip():
                        raise ValueError("there is more text after the JSON array")
                    return
                try:
                    value, position = decoder.raw_decode(text, position)
                    break
                except json.JSONDecodeError as error:
                    more = file.read(max(_CHUNK, len(text) - position)) if len(text) < _LONGEST_ROW else ""
                    if not more and not in_array and position == len(text):
                        return
                    if not more:
                        raise ValueError(f"it is cut off or not JSON, in row {row} ({error.msg})") from error
                    text, position = text[position:] + more, 0
            yield value


def read_csv(path: Path) -> Rows:
    csv.field_size_limit(_LONGEST_ROW)
    with _text(path) as file:
        header, delimiter = _header(file)
        last = ""
        reader = csv.reader((last := line for line in file), delimiter=delimiter, strict=True)
        try:
            for cells in reader:
                if not any(map(str.strip, cells)) or cells == header:
                    continue
                short = len(cells) < len(header) - header.count("")
                if short and not last.endswith(_LINE_ENDS):
                    raise ValueError("it is cut off in its last row: fetch it again, or remove that row")
                if short or any(cells[len(header) :]):
                    yield Broken(f"the row has {len(cells)} cells for {len(header)} columns", delimiter.join(cells))
                else:
                    yield {name: cell or None for name, cell in zip(header, cells, strict=False) if name or cell}
        except csv.Error as error:
            raise ValueError(f"it is cut off or badly quoted, {reader.line_num} lines after the header") from error


def _header(file: TextIO) -> tuple[list[str], str]:
    """The first line that names a code column, and the delimiter with which it does."""
    for line in itertools.islice(file, _TITLE_LINES):
        for delimiter in ",;\t|":
            header = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            names = [name for name in map(column_name, header) if name]
            if len(set(names)) < len(names) and CODE_COLUMNS.intersection(names):
                raise ValueError(f"its header names the column {max(names, key=names.count)} twice")
            if CODE_COLUMNS.intersection(names):
                return header, delimiter
    raise ValueError(f"it has no header that names one of {', '.join(sorted(CODE_COLUMNS))}")


READERS: dict[str, Callable[[Path], Rows]] = {
    ".parquet": read_parquet,
    ".jsonl": read_json_lines,
    ".ndjson": read_json_lines,
    ".json": read_json,
    ".csv": read_csv,
    ".tsv": read_csv,
}


def extension(path: Path) -> str:
    """The format's extension, under any compression."""
    return (path.with_suffix("") if path.suffix in _COMPRESSED else path).suffix.lower()


def read_file(path: Path, shown: str) -> Rows:
    try:
        if path.stat().st_size == 0:
            raise ValueError("the file is empty")
        yield from READERS[extension(path)](path)
    except UnicodeDecodeError as error:
        raise KernelIndexError(f"{shown}: it is not UTF-8 text; check its kind, or save it as UTF-8") from error
    except (OSError, ValueError, RecursionError, csv.Error, pa.ArrowException) as error:
        cause = "it is cut off, damaged or not Parquet: " if extension(path) == ".parquet" else ""
        raise KernelIndexError(f"{shown}: {cause if path.stat().st_size else ''}{first_line(error)}") from error


def count_rows(path: Path) -> int | None:
    """The number of rows, where the file says so up front."""
    try:
        return pq.read_metadata(path).num_rows if extension(path) == ".parquet" else None
    except (OSError, pa.ArrowException):  # reading it will say why
        return None
