"""Writes rows in each output format, so that corpus text is never taken for markup or a spreadsheet formula."""

import json
import re
import shutil
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import chain
from typing import TYPE_CHECKING, BinaryIO, TextIO

from ..runtime.errors import KernelIndexError, printable
from .cells import cell_text

if TYPE_CHECKING:
    from .result import Result

_MARKDOWN = re.compile(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])")


@dataclass(frozen=True)
class Rows:
    """Rows in plain Python. Arrow, which is slow to import, is needed only to write them as CSV or Parquet."""

    columns: list[str]
    rows: list[tuple[str | int | None, ...]]


def write_csv(result: "Result | Rows", file: TextIO) -> None:
    """Write CSV. A text that a spreadsheet would run as a formula gets a leading apostrophe."""
    from .serializing import csv_text

    file.writelines(csv_text(_in_arrow(result)))


def write_json(result: "Result | Rows", file: TextIO) -> None:
    """Write a JSON list of objects."""
    file.writelines(chain("[", _json_objects(result, ",\n "), ["]\n"]))


def write_json_lines(result: "Result | Rows", file: TextIO) -> None:
    """Write one JSON object a line."""
    is_empty = not (result.rows if isinstance(result, Rows) else len(result))
    file.writelines(chain(_json_objects(result, "\n"), "" if is_empty else "\n"))


def write_markdown(result: "Result | Rows", file: TextIO) -> None:
    """Write a Markdown table, with the markup in its cells escaped."""

    def line(values: Sequence[object]) -> str:
        cells = (_MARKDOWN.sub(r"\\\g<0>", printable(cell_text(value))).replace("\n", "<br>") for value in values)
        return f"| {' | '.join(cells)} |\n"

    file.writelines([line(result.columns), "|" + "---|" * len(result.columns) + "\n", *map(line, result.rows)])


def write_table(result: "Result | Rows", file: TextIO) -> None:
    """Write an aligned table, folded to the width of a terminal."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for position, name in enumerate(result.columns):
        numeric = any(type(row[position]) in (int, float, Decimal) for row in result.rows)
        table.add_column(Text(printable(name)), justify="right" if numeric else "left", overflow="fold")
    for row in result.rows:
        table.add_row(*(Text(printable(cell_text(value))) for value in row))
    Console(file=file, width=shutil.get_terminal_size().columns if file.isatty() else 100_000).print(table)


def write_parquet(result: "Result | Rows", file: BinaryIO) -> None:
    """Write a Parquet file. Raises `KernelIndexError` if `file` is a terminal."""
    import pyarrow.parquet as pq

    if file.isatty():
        raise KernelIndexError("Parquet is binary, so it is not written to a terminal: give --output a file")
    table = _in_arrow(result).table
    pq.write_table(table, file, compression="zstd", write_statistics=False)  # those take a third of the time


def _json_objects(result: "Result | Rows", between: str) -> Iterable[str]:
    if isinstance(result, Rows):
        return [between.join(json.dumps(dict(zip(result.columns, row, strict=True))) for row in result.rows)]
    from .serializing import json_text

    return json_text(result, between)


def _in_arrow(result: "Result | Rows") -> "Result":
    import pyarrow as pa

    from .result import Result

    if isinstance(result, Result):
        return result
    return Result(pa.table({name: [row[n] for row in result.rows] for n, name in enumerate(result.columns)}))


WRITERS = {
    "table": write_table,
    "csv": write_csv,
    "json": write_json,
    "jsonl": write_json_lines,
    "markdown": write_markdown,
}
