"""`kernelindex coverage`"""

import sys
from collections import Counter
from typing import TYPE_CHECKING, Annotated

import typer

from .options import DEFAULT_DB, DEFAULT_WAIT, Db, FormatOption, Output, Wait
from .output import emit, say
from .progress import index_at

if TYPE_CHECKING:
    from ..analysis.coverage import Support


def coverage(
    checklist: Annotated[
        str,
        typer.Argument(
            metavar="CHECKLIST", help="A file, - for stdin, core-aten, torch.nn.functional or triton.language."
        ),
    ],
    column: Annotated[
        str | None, typer.Option(metavar="NAME", help="The column of a table that holds the ops.")
    ] = None,
    supported: Annotated[
        bool, typer.Option("--supported", help="Take the list as a back end's ops: what runs, and what to add next.")
    ] = False,
    top: Annotated[int, typer.Option(min=1, metavar="N", help="How many ops --supported proposes.")] = 10,
    db: Db = DEFAULT_DB,
    wait: Wait = DEFAULT_WAIT,
    format: FormatOption = None,
    output: Output = None,
) -> None:
    """Count the rows that use each op of a list. Schemas in the list are added to the index's catalog.

    Example: kernelindex coverage torch.nn.functional
    """
    from ..api.checklists import decoded

    given = [decoded(sys.stdin.buffer.read(), "-")] if checklist == "-" else checklist
    report = index_at(db, wait).coverage(given, column=column, supported=supported, top=top)
    emit(report.rows, format, output)
    if report.support:
        _say_support(report.support)
    else:
        n = Counter(row["status"] for row in report.rows)
        say(f"{n.total():,} items: {n['covered']:,} covered, {n['no_rows']:,} with no rows, {n['unknown']:,} unknown.")


def _say_support(answer: "Support") -> None:
    say(f"These ops run {answer.n_runnable:,} of {answer.n_modules:,} modules ({answer.share:.1%}).")
    if answer.n_unreadable:
        say(f"Left out, because their code could not be read whole: {answer.n_unreadable:,}.")
    if answer.n_without_ops:
        say(f"Left out, because no op was found in a `forward`: {answer.n_without_ops:,}.")
    if answer.unknown:
        say(f"These do not exist in torch, and count for nothing: {', '.join(answer.unknown)}")
