"""`kernelindex analyze`"""

from typing import Annotated

import typer

from .options import DEFAULT_DB, DEFAULT_WAIT, Db, FormatOption, Output, Wait, Workers
from .output import emit, say
from .progress import reporting

_AGAINST = "A benchmark's file or folder, to find its problems among the modules and kernels. Repeat it for several."


def analyze(
    db: Db = DEFAULT_DB,
    against: Annotated[list[str] | None, typer.Option(metavar="[NAME=]PATH", help=_AGAINST)] = None,
    forget: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Drop an earlier run's benchmark.")] = None,
    workers: Workers = None,
    wait: Wait = DEFAULT_WAIT,
    format: FormatOption = None,
    output: Output = None,
) -> None:
    """Group duplicates, tag patterns, normalise licences, and look for a benchmark's problems. No row is deleted.

    Prints the number of distinct modules and kernels, or with --against each problem's copies and close relatives.

    Example: kernelindex analyze --against kernelbench.jsonl
    """
    with reporting(db, wait) as index:
        report = index.analyze(against or (), forget=forget or (), workers=workers)
    emit(index.query("contaminated_rows" if against else "distinct_modules"), format, output)
    for notice in report.notices:
        say(notice)
    for problem in report.unreadable:
        say(f"Could not read {problem.problem} of {problem.benchmark} whole: {problem.unreadable}")
    for row in index.query("contamination_summary"):
        say("{benchmark}, {kind}: {n_rows:,} rows match {n_problems:,} of {of_problems:,} problems".format_map(row))
    for row in index.query("SELECT count(DISTINCT group_id) AS n FROM kernel_copies WHERE level = 'near' HAVING n > 0"):
        say(f"{row['n']:,} kernels are left once near copies count as one: see `kernelindex query copied_kernels`")
    say(f"{report.entries:,} rows analysed, {report.modules:,} of them with PyTorch code, in {db}")
