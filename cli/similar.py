"""`kernelindex similar`"""

from typing import Annotated

import typer

from .options import DEFAULT_DB, DEFAULT_WAIT, Db, Format, FormatOption, Output, Wait
from .output import chosen, emit
from .progress import index_at


def similar(
    subject: Annotated[
        str, typer.Argument(metavar="FILE|ENTRY", help="A Python file, or an entry's id, uuid or entry point.")
    ],
    name: Annotated[
        str | None, typer.Option("--name", metavar="NAME", help="Compare only this class or kernel.")
    ] = None,
    limit: Annotated[int, typer.Option(min=1, metavar="N", help="Matches of a kind for each module or kernel.")] = 5,
    db: Db = DEFAULT_DB,
    wait: Wait = DEFAULT_WAIT,
    format: FormatOption = None,
    output: Output = None,
) -> None:
    """Rank the closest modules and kernels, and find verified examples with a module's ops. It stores nothing.

    Example: kernelindex similar model.py --limit 10
    """
    from ..queries import Result

    is_table = chosen(format, output) is Format.table
    found = index_at(db, wait).similar(subject, name=name, limit=limit)
    emit(Result(found.table.drop_columns("diff"), found.notices) if is_table else found, format, output)
