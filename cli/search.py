"""`kernelindex search`"""

from typing import TYPE_CHECKING, Annotated

import typer

from .filters import with_filters
from .memory import uncollected
from .options import DEFAULT_DB, DEFAULT_WAIT, Db, Format, FormatOption, Output, Wait, Workers
from .output import chosen, counted, emit, say
from .progress import index_at

if TYPE_CHECKING:
    from ..api.options import FilterOptions

_TABLE_ROWS = 100


@with_filters
def search(
    shape: Annotated[str, typer.Argument(metavar="PATTERN", help="Python, with $A for one expression, $$$ for many.")],
    scope: Annotated[
        str, typer.Option("--in", metavar="PART", help="Where to look: kernels, host (code), modules or all.")
    ] = "all",
    limit: Annotated[
        int | None, typer.Option(min=0, metavar="N", help=f"Only the first N rows. A printed table has {_TABLE_ROWS}.")
    ] = None,
    *,
    filters: "FilterOptions",
    workers: Workers = None,
    db: Db = DEFAULT_DB,
    wait: Wait = DEFAULT_WAIT,
    format: FormatOption = None,
    output: Output = None,
) -> None:
    """Find code that has the shape of a pattern. Put the pattern in single quotes, to keep it from the shell.

    Example: kernelindex search 'tl.exp($A - $B)' --in kernels
    """
    is_table = chosen(format, output) is Format.table
    limit = _TABLE_ROWS if limit is None and is_table and not output else limit
    with uncollected():
        from ..queries import Result

        found = index_at(db, wait).search(shape, scope=scope, enough=limit, workers=workers, **filters)
    shown = found.head(limit)
    emit(Result(shown.table.drop_columns("bindings"), shown.notices) if is_table else shown, format, output)
    entries = len(found.table["entry_id"].unique())
    cut = f" The first {len(shown):,} are shown: --limit sets how many." if len(shown) < len(found) else ""
    say(f"{counted(len(found), 'match', 'matches')} in {counted(entries, 'entry', 'entries')}.{cut}")
