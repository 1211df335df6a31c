"""The options that commands share."""

from pathlib import Path
from typing import Annotated

import typer

from ..runtime.errors import DEFAULT_WAIT as DEFAULT_WAIT
from .arguments import DB_VARIABLE
from .arguments import DEFAULT_DB as DEFAULT_DB
from .arguments import listed as listed
from .output import Format as Format

Names = list[str] | None  # of an option that can be repeated
Db = Annotated[Path, typer.Option("--db", envvar=DB_VARIABLE, metavar="PATH", help="The index file.")]
Wait = Annotated[
    float, typer.Option("--wait", min=0, metavar="SECONDS", help="How long to wait if another program holds the index.")
]
Workers = Annotated[
    int | None,
    typer.Option("--workers", min=1, metavar="N", help="The number of processes. Default: one for each core."),
]
IndexWorkers = Annotated[
    int | None,
    typer.Option("--workers", min=1, metavar="N", help="The number of processes. Default: one for each core, up to 6."),
]
Ray = Annotated[
    str | None, typer.Option("--ray", metavar="ADDRESS", help="Work on the Ray cluster at HOST:PORT, or at auto.")
]
Entry = Annotated[
    str, typer.Argument(metavar="ENTRY", help="An entry_id, or a uuid or entry point that only one entry has.")
]
MemoryLimit = Annotated[
    float | None,
    typer.Option(min=0.01, metavar="GB", help="Host memory for each worker. Default: its share, at least 4."),
]
FormatOption = Annotated[
    Format | None, typer.Option("--format", "-f", help="Default: by the extension of --output, else a table.")
]
Output = Annotated[Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write to a file.")]
