"""Writes rows in each format. Corpus text stays text: no terminal codes, no markup and no spreadsheet formulas."""

import csv
import json
import math
import re
import shutil
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

from ..indexer.errors import KernelIndexError
from .options import Format

if TYPE_CHECKING:
    from ..queries import Result

_EXTENSIONS = {".md": Format.markdown, ".ndjson": Format.jsonl, **{f".{kind}": kind for kind in Format}}
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_MARKDOWN = re.compile(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])")


def printable(text: str) -> str:
    """Control characters as escapes, so that they cannot drive the terminal."""
    return _CONTROL.sub(lambda match: repr(match[0])[1:-1], text.replace("\r\n", "\n"))


def say(message: str) -> None:
    """One line on stderr."""
    print(printable(message).replace("\n", " "), file=sys.stderr)


def chosen(kind: Format | None, output: Path | None) -> Format:
    kind = kind or _EXTENSIONS.get(output.suffix.lower() if output else "", Format.table)
    if kind is Format.parquet and output is None:
        raise KernelIndexError("--format parquet needs --output FILE")
    return kind


def emit(result: "Result", kind: Format | None = None, output: Path | None = None) -> None:
    kind = chosen(kind, output)
    if kind is Format.parquet and output:
        import pyarrow.parquet as pq

        with _destination(output) as path, path.open("wb") as binary:
            pq.write_table(result.table, binary, compression="zstd")
    else:
        with opened(output) as file:
            _WRITERS[kind](result, file)


@contextmanager
def opened(output: Path | None) -> Iterator[TextIO]:
    """Where text goes: stdout, or a file that appears whole or not at all."""
    if output is None:
        yield sys.stdout
    else:
        with _destination(output) as path, path.open("w", encoding="utf-8", newline="") as file:
            yield file


@contextmanager
def _destination(output: Path) -> Iterator[Path]:
    if output.exists() and not output.is_file():  # a pipe or device cannot be replaced
        yield output
    elif not output.parent.is_dir():
        raise KernelIndexError(f"cannot write {output}: there is no folder {output.parent}")
    elif output.suffix == ".duckdb" or _is_database(output):
        raise KernelIndexError(f"--output {output} would overwrite an index; --db names the one to read")
    else:
        from ..indexer.store.work import replacing  # the store imports DuckDB

        with replacing(output.resolve()) as partial:
            yield partial


def _is_database(path: Path) -> bool:
    if not path.exists():
        return False
    with path.open("rb") as file:
        return file.read(12)[8:] == b"DUCK"  # after the header's checksum


def _plain(value: object) -> object:
    """The value as JSON can hold it."""
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, Decimal):
        return int(value) if value.as_tuple().exponent == 0 else float(value)
    if isinstance(value, bytes):
        return value.hex()
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    return value if value is None or isinstance(value, str | int) else str(value)


def _cell(value: object, readable: bool = True) -> str:
    value = _plain(value)
    if value is None or isinstance(value, str):
        return value or ""
    if readable and isinstance(value, list) and value and all(isinstance(item, str) for item in value):
        return ", ".join(value)
    return json.dumps(value, ensure_ascii=False)


def _csv(result: "Result", file: TextIO) -> None:
    terminal = file.isatty()

    def guarded(value: object) -> str:
        text = _cell(value, readable=False)
        text = f"'{text}" if isinstance(_plain(value), str) and _FORMULA.match(text) else text
        return printable(text) if terminal else text

    csv.writer(file).writerows(map(guarded, row) for row in [result.columns, *result.rows])


def _objects(result: "Result") -> list[str]:
    nested = result.json_columns
    rows = (row | {name: json.loads(row[name] or "null") for name in nested} for row in result.dicts())
    return [json.dumps(_plain(row)) for row in rows]


def _json(result: "Result", file: TextIO) -> None:
    print("[" + ",\n ".join(_objects(result)) + "]", file=file)


def _json_lines(result: "Result", file: TextIO) -> None:
    file.writelines(f"{line}\n" for line in _objects(result))


def _markdown(result: "Result", file: TextIO) -> None:
    def line(values: Sequence[object]) -> str:
        cells = (_MARKDOWN.sub(r"\\\g<0>", printable(_cell(value))).replace("\n", "<br>") for value in values)
        return f"| {' | '.join(cells)} |\n"

    file.writelines([line(result.columns), "|" + "---|" * len(result.columns) + "\n", *map(line, result.rows)])


def write_table(result: "Result", file: TextIO) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for position, name in enumerate(result.columns):
        numeric = any(type(row[position]) in (int, float, Decimal) for row in result.rows)
        table.add_column(Text(printable(name)), justify="right" if numeric else "left", overflow="fold")
    for row in result.rows:
        table.add_row(*(Text(printable(_cell(value))) for value in row))
    Console(file=file, width=shutil.get_terminal_size().columns if file.isatty() else 100_000).print(table)


_WRITERS: dict[Format, Callable[["Result", TextIO], None]] = {
    Format.table: write_table,
    Format.csv: _csv,
    Format.json: _json,
    Format.jsonl: _json_lines,
    Format.markdown: _markdown,
}
