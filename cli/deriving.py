"""What `kernelindex resize` and `kernelindex recompile` share."""

import shlex
from pathlib import Path
from typing import Annotated, Any

import typer

from .output import counted, emit, say
from .progress import reporting, resumable

Name = Annotated[str, typer.Option("--name", metavar="NAME", help="The new source's name.")]
Sample = Annotated[int | None, typer.Option(min=1, metavar="N", help="Take N of the entries, drawn with --seed.")]
Limit = Annotated[int | None, typer.Option(min=1, metavar="N", help="Take the first N of the entries.")]
Seed = Annotated[
    int, typer.Option(min=0, max=2**31 - 1, metavar="N", help="The seed of the sizes, inputs and --sample.")
]
Again = Annotated[bool, typer.Option("--again", help="Try the entries that were left out again.")]
Replace = Annotated[bool, typer.Option("--replace", help="Start the source afresh, dropping its earlier rows.")]
Timeout = Annotated[float, typer.Option(metavar="SECONDS", help="The time allowed for a module.")]
Rows = Annotated[
    Path | None, typer.Option("--output", "-o", metavar="FILE", help="Also write the rows, with lineage and licence.")
]

_SHARED = ("seed", "sample", "limit", "again", "replace", "timeout", "workers", "ray", "memory_limit")


def derive(command: str, given: dict[str, Any], **options: object) -> None:
    """Make a source, print its counts, and write its rows to `--output` if that is given.

    Args:
        command: `resize` or `recompile`.
        given: The command's parameters. Those that both commands have are used.
        options: The arguments that only this command's method of `Index` takes.
    """
    from ..queries import Result

    name, format, output = given["name"], given["format"], given["output"]
    say("This executes the corpus's code, in a scratch folder and without your environment's secrets.")
    with resumable("rows"), reporting(given["db"], given["wait"]) as index:
        report = getattr(index, command)(name, **given["filters"], **options, **{key: given[key] for key in _SHARED})
    if output:
        emit(index.query("source_rows", source=name), format, output)
    emit(Result.of(report.counts), None if output else format)
    earlier = f", {report.skipped:,} of them by an earlier run" if report.skipped else ""
    say(f"{report.made + report.left_out:,} chosen = {report.made:,} made + {report.left_out:,} left out{earlier}")
    others = f", with {report.rows - report.made:,} that earlier runs chose" if report.rows > report.made else ""
    say(f"The source {name} has {counted(report.rows, 'row')}{others}.")
    if report.left_out:
        say(f"For the reasons: kernelindex query left_out --param {shlex.quote(f'source={name}')}")
