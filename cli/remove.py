"""`kernelindex remove`"""

from typing import Annotated

import typer

from .options import DEFAULT_DB, DEFAULT_WAIT, Db, FormatOption, Output, Wait
from .output import counted, emit, say


def remove(
    names: Annotated[list[str], typer.Argument(metavar="SOURCE", help="Names from `kernelindex query sources`.")],
    db: Db = DEFAULT_DB,
    wait: Wait = DEFAULT_WAIT,
    format: FormatOption = None,
    output: Output = None,
) -> None:
    """Drop sources from the index. Their files, the validation runs and your own tables stay.

    Example: kernelindex remove old_rows.jsonl
    """
    from ..api import Index
    from ..queries import Result

    removed = Index(db, wait=wait).remove(names)
    emit(Result.of(removed), format, output)
    say(f"Removed {counted(sum(source.entries for source in removed), 'row')} from {db}")
