"""`kernelindex query`"""

from typing import Annotated

import typer

from ..runtime.errors import KernelIndexError
from .options import DEFAULT_DB, DEFAULT_WAIT, Db, FormatOption, Output, Wait
from .output import emit, opened


def query(
    what: Annotated[
        str | None, typer.Argument(metavar="NAME|SQL|FILE.sql", help="Leave out to list the names.")
    ] = None,
    param: Annotated[list[str] | None, typer.Option("--param", "-p", metavar="KEY=VALUE", help="Sets $KEY.")] = None,
    limit: Annotated[int | None, typer.Option(min=0, metavar="N", help="Only the first N rows.")] = None,
    sql: Annotated[bool, typer.Option("--sql", help="Print the query instead of running it.")] = False,
    every: Annotated[bool, typer.Option("--all", help="Also list the queries that feed the dashboard.")] = False,
    db: Db = DEFAULT_DB,
    wait: Wait = DEFAULT_WAIT,
    format: FormatOption = None,
    output: Output = None,
) -> None:
    """Run a named query, a SQL statement or a .sql file. The index is opened read-only.

    Example: kernelindex query shortest_example --param op=softmax
    """
    from .. import queries
    from ..api import Index

    if what is None:
        emit(Index.named_queries(charts=every), format, output)
    elif sql:
        with opened(output) as file:
            print(queries.find(what).sql.rstrip(), file=file)
    else:
        emit(Index(db, wait=wait).query(what, **_parameters(param or [])).head(limit), format, output)


def _parameters(pairs: list[str]) -> dict[str, str]:
    for pair in pairs:
        if "=" not in pair:
            raise KernelIndexError(f"--param {pair}: expected KEY=VALUE")
    return {key.strip(): value for key, _, value in (pair.partition("=") for pair in pairs)}
