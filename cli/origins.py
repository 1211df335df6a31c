"""`kernelindex origins`"""

from pathlib import Path
from typing import Annotated

import typer

from ..runtime.errors import KernelIndexError
from .options import DEFAULT_DB, DEFAULT_WAIT, Db, FormatOption, Output, Wait
from .output import emit, say
from .progress import reporting, resumable


def origins(
    db: Db = DEFAULT_DB,
    where: Annotated[str | None, typer.Option(metavar="SQL", help="A condition on the columns of entries.")] = None,
    clone: Annotated[
        list[str] | None,
        typer.Option(
            metavar="OWNER/NAME=PATH", help="Read this work tree or bare mirror, and do not fetch. Repeatable."
        ),
    ] = None,
    cache: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Where fetched commits are kept. Default: ~/.cache/kernelindex/git."),
    ] = None,
    base_url: Annotated[
        str, typer.Option(metavar="URL", help="Fetch from URL/OWNER/NAME: https://, http:// or file://.")
    ] = "https://github.com",
    again: Annotated[bool, typer.Option("--again", help="Look up rows that already have an answer, too.")] = False,
    workers: Annotated[int, typer.Option(min=1, metavar="N", help="How many repositories are read at once.")] = 4,
    timeout: Annotated[int, typer.Option(min=1, metavar="SECONDS", help="How long a server may stay silent.")] = 60,
    wait: Wait = DEFAULT_WAIT,
    format: FormatOption = None,
    output: Output = None,
) -> None:
    """Find each module in its repository at its commit: the file, lines, permalink, licence and copyright.

    For a row that names no commit, the closest version of its kernels and module in the history is inferred.

    Example: kernelindex origins --where "stars >= 100" --clone octo/nets=../nets
    """
    from ..analysis.origins import job, storage
    from ..queries import Result
    from ..runtime.git import REFUSALS, token_hint

    clones = dict(map(_clone, clone or []))
    with resumable("origins"), reporting(db, wait) as index:
        report = index.origins(
            where=where,
            clones=clones,
            cache=cache,
            base_url=base_url,
            again=again,
            workers=workers,
            timeout=timeout,
        )
        chosen_rows = storage.selection_sql(where)
        inferred = len(index.query(f"SELECT 1 FROM origins WHERE inferred AND entry_id IN ({chosen_rows})"))
    emit(Result.of(report.counts, job.Count._fields), format, output)
    say(f"{sum(count.n_rows for count in report.counts):,} rows chosen; {report.looked_up:,} modules looked up now.")
    if inferred:
        say(f"{inferred:,} origins are inferred. `kernelindex query outdated_copies` lists later upstream changes.")
    if refused := sum(count.n_rows for count in report.counts if count.status in REFUSALS):
        say(f"The server refused {refused:,} rows. The same command asks for them again. {token_hint(base_url)}")
    if any(count.status != "found" for count in report.counts):
        say("`kernelindex query missing_origins` says why a row was not found.")


def _clone(given: str) -> tuple[str, Path]:
    name, _, path = given.partition("=")
    if not path:
        raise KernelIndexError(f"--clone takes OWNER/NAME=PATH, not {given!r}")
    return name, Path(path)
