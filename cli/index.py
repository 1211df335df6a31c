"""`kernelindex index`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..runtime.errors import KernelIndexError
from .options import DEFAULT_DB, DEFAULT_WAIT, Db, FormatOption, IndexWorkers, Output, Ray, Wait
from .output import emit, say
from .progress import reporting

if TYPE_CHECKING:
    from ..indexer.indexing import IndexReport

_NAMED = 10
_COUNTS = ("read", "indexed", "with_problems", "passed_over")


def index(
    sources: Annotated[
        list[str],
        typer.Argument(
            metavar="SOURCE",
            help="Tables, code, logs, folders, globs, archives, git repositories as PATH@REF or URL@REF, "
            "hf://datasets/OWNER/NAME, or kernelbook.",
        ),
    ],
    db: Db = DEFAULT_DB,
    name: Annotated[
        str | None, typer.Option("--name", metavar="NAME", help="A name for the source, in place of its file's.")
    ] = None,
    license: Annotated[
        str | None, typer.Option(metavar="SPDX", help="The source's own licence, in place of any that it declares.")
    ] = None,
    ref: Annotated[
        str | None, typer.Option("--ref", metavar="REF", help="The branch, tag or commit of git repositories.")
    ] = None,
    column: Annotated[
        list[str] | None, typer.Option(metavar="ROLE=NAME", help="Which column of a table plays a role, as code=body.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Read a source again although it has not changed.")] = False,
    workers: IndexWorkers = None,
    ray: Ray = None,
    wait: Wait = DEFAULT_WAIT,
    format: FormatOption = None,
    output: Output = None,
) -> None:
    """Add or refresh sources. Their code is parsed, never run.

    Example: kernelindex index kernelbook my_rows.jsonl
    """
    from ..api import SourceError
    from ..queries import Result

    columns = dict(map(_column, column or ()))
    try:
        with reporting(db, wait) as target:
            report = target.add(
                sources, name=name, license=license, ref=ref, columns=columns, force=force, workers=workers, ray=ray
            )
    except SourceError as error:
        report = error.report
    if report.sources:
        emit(Result.of(report.sources), format, output)
    finish(report, db)


def _column(given: str) -> tuple[str, str]:
    role, _, name = given.partition("=")
    if not (role.strip() and name):
        raise KernelIndexError(f"--column takes ROLE=NAME, as in code=body, not {given!r}")
    return role.strip(), name


def finish(report: "IndexReport", db: Path) -> None:
    """Print the warnings, totals and errors in `report`, and exit with 2 if there are errors."""
    for message in report.skipped[:_NAMED]:
        say(f"Skipped {message}")
    if len(report.skipped) > _NAMED:
        say(f"Skipped {len(report.skipped) - _NAMED:,} more files")
    if report.sources:
        read, indexed, broken, passed = (sum(getattr(t, name) for t in report.sources) for name in _COUNTS)
        for message in report.warnings:
            say(message)
        hint = " (see `kernelindex query problems`)" if broken else ""
        others = f" + {passed:,} passed over" if passed else ""
        say(f"{read:,} read = {indexed:,} indexed + {broken:,} with problems{hint}{others}, in {db}")
    for message in report.errors:
        say(f"Error: {message}")
    if report.errors:
        raise typer.Exit(2)
