"""Where a command's rows and messages go."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

from ..runtime.errors import KernelIndexError, printable
from .terminal import escaping

if TYPE_CHECKING:
    from ..queries import Result
    from ..queries.writers import Rows


class Format(StrEnum):
    """The values of `--format`."""

    table = "table"
    csv = "csv"
    json = "json"
    jsonl = "jsonl"
    markdown = "markdown"
    parquet = "parquet"


_EXTENSIONS = {".md": Format.markdown, ".ndjson": Format.jsonl, **{f".{kind}": kind for kind in Format}}
# Extensions of binary formats that no command writes. Text under such a name would pass for a damaged file.
_BINARY = (
    ".xlsx", ".xls", ".xlsm", ".xlsb", ".ods", ".numbers", ".docx", ".doc", ".odt", ".pptx", ".pdf",
    ".arrow", ".arrows", ".feather", ".ipc", ".orc", ".avro", ".pq", ".parq", ".lance", ".msgpack", ".bson",
    ".db", ".duckdb", ".sqlite", ".sqlite3", ".h5", ".hdf5", ".nc", ".mat", ".rds", ".rdata", ".dta", ".sav",
    ".pkl", ".pickle", ".npy", ".npz", ".pt", ".pth", ".safetensors", ".png", ".jpg", ".jpeg", ".gif",
    ".gz", ".bz2", ".xz", ".zst", ".lz4", ".zip", ".7z", ".tar", ".tgz",
)  # fmt: skip


def say(message: str) -> None:
    """Print `message` on stderr as one line, without control characters."""
    print(printable(message).replace("\n", " "), file=sys.stderr)


def counted(count: int, one: str, many: str = "") -> str:
    """Return `count` with its noun, as in `1,024 rows`. `many` is the plural, if that is not `one` with an s."""
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def chosen(kind: Format | None, output: Path | None) -> Format:
    """Return the format to write: `kind` if it is given, else that of the extension of `output`, else a table.

    Raises:
        KernelIndexError: There is no `kind`, and the extension is that of a binary format that is not written.
    """
    extension = output.suffix.lower() if output else ""
    if not kind and extension in _BINARY:
        raise KernelIndexError(
            f"cannot write {extension} files: the formats are {', '.join(Format)}. "
            "Use the extension of one, or name it with --format"
        )
    return kind or _EXTENSIONS.get(extension, Format.table)


def emit(result: "Result | Rows", kind: Format | None = None, output: Path | None = None) -> None:
    """Write the rows of `result` to the file `output` or to stdout, and its notices to stderr."""
    from ..indexer.storable import spare_pandas
    from ..queries.writers import WRITERS, Rows, write_parquet

    kind = chosen(kind, output)
    if isinstance(result, Rows):
        if kind in (Format.csv, Format.parquet):
            spare_pandas()
    elif "[ns" not in str(result.table.schema):  # only pandas can hold nanoseconds
        spare_pandas()
    if kind is Format.parquet and output:
        with _destination(output) as path, path.open("wb") as binary:
            write_parquet(result, binary)
    else:
        with opened(output) as file:
            WRITERS[kind](result, file)
    for notice in () if isinstance(result, Rows) else result.notices:
        say(notice)


@contextmanager
def opened(output: Path | None) -> Iterator[TextIO]:
    """Give stdout, or a text file that appears at `output` whole or not at all."""
    if output is None:
        yield escaping(sys.stdout)
    else:
        with _destination(output) as path, path.open("w", encoding="utf-8", newline="") as file:
            yield escaping(file)


@contextmanager
def _destination(output: Path) -> Iterator[Path]:
    if output.exists() and not output.is_file():  # a pipe or device cannot be replaced
        yield output
    else:
        from ..runtime.files import replacing

        with replacing(output.resolve()) as partial:
            yield partial
