"""Writes rows in each output format, so that corpus text is never taken for markup or a spreadsheet formula."""

import re
import shutil
from collections.abc import Sequence
from decimal import Decimal
from itertools import chain
from typing import BinaryIO, TextIO

from ..runtime.errors import KernelIndexError, printable
from .cells import cell_text
from .result import Result

_MARKDOWN = re.compile(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])")


def write_csv(result: Result, file: TextIO) -> None:
    """Write CSV. A text that a spreadsheet would run as a formula gets a leading apostrophe."""
    from .serializing import csv_text

    file.writelines(csv_text(result))


def write_json(result: Result, file: TextIO) -> None:
    """Write a JSON list of objects."""
    from .serializing import json_text

    file.writelines(chain("[", json_text(result, ",\n "), ["]\n"]))


def write_json_lines(result: Result, file: TextIO) -> None:
    """Write one JSON object a line."""
    from .serializing import json_text

    file.writelines(chain(json_text(result, "\n"), "\n" * bool(len(result))))


def write_markdown(result: Result, file: TextIO) -> None:
    """Write a Markdown table, with the markup in its cells escaped."""

    def line(values: Sequence[object]) -> str:
        cells = (_MARKDOWN.sub(r"\\\g<0>", printable(cell_text(value))).replace("\n", "<br>") for value in values)
        return f"| {' | '.join(cells)} |\n"

    file.writelines([line(result.columns), "|" + "---|" * len(result.columns) + "\n", *map(line, result.rows)])


def write_table(result: Result, file: TextIO) -> None:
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


def write_parquet(result: Result, file: BinaryIO) -> None:
    """Write a Parquet file. Raises `KernelIndexError` if `file` is a terminal."""
    import pyarrow.parquet as pq

    if file.isatty():
        raise KernelIndexError("Parquet is binary, so it is not written to a terminal: give --output a file")
    pq.write_table(result.table, file, compression="zstd", write_statistics=False)  # those take a third of the time


WRITERS = {
    "table": write_table,
    "csv": write_csv,
    "json": write_json,
    "jsonl": write_json_lines,
    "markdown": write_markdown,
}
