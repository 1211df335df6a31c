"""`kernelindex search`"""

from typing import Annotated

import typer

from . import filters
from .memory import uncollected
from .options import DEFAULT_DB, DEFAULT_WAIT, Db, Format, FormatOption, Output, Wait, Workers
from .output import chosen, counted, emit, say
from .progress import index_at

_TABLE_ROWS = 100


def search(
    shape: Annotated[str, typer.Argument(metavar="PATTERN", help="Python, with $A for an expression and $$$ for any.")],
    scope: Annotated[
        str, typer.Option("--in", metavar="PART", help="kernels, the host code around them, modules, or all.")
    ] = "all",
    limit: Annotated[
        int | None, typer.Option(min=0, metavar="N", help=f"Only the first N rows. A printed table has {_TABLE_ROWS}.")
    ] = None,
    source: filters.Source = None,
    license: filters.License = None,
    verdict: filters.Verdict = None,
    verified: filters.Verified = False,
    vetted: filters.Vetted = False,
    check: filters.Check = None,
    op: filters.Op = None,
    pattern: filters.Pattern = None,
    pure_triton: filters.PureTriton = False,
    distinct: filters.Distinct = None,
    decontaminate: filters.Decontaminate = None,
    min_speedup: filters.Speedup = None,
    min_chars: filters.Chars = None,
    max_chars: filters.Chars = None,
    where: filters.Where = None,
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

        kept = filters.filters_of(locals())
        found = index_at(db, wait).search(shape, kept, scope=scope, enough=limit, workers=workers)
    shown = found.head(limit)
    emit(Result(shown.table.drop_columns("bindings"), shown.notices) if is_table else shown, format, output)
    entries = len(found.table["entry_id"].unique())
    cut = f" The first {len(shown):,} are shown: --limit sets how many." if len(shown) < len(found) else ""
    say(f"{counted(len(found), 'match', 'matches')} in {counted(entries, 'entry', 'entries')}.{cut}")
