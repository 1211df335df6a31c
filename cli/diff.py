"""`kernelindex diff`"""

from collections import Counter
from typing import Annotated, Any, NamedTuple

import typer

from .edits import shortened
from .options import DEFAULT_DB, DEFAULT_WAIT, Db, Format, FormatOption, Output, Wait, Workers
from .output import chosen, emit, say
from .progress import reporting

_MOST_DETAILS = 12  # lines for one row of a table
_SIGNS = {"findings_removed": "- lint ", "findings_added": "+ lint ", "facts_removed": "- ", "facts_added": "+ "}


class _Summary(NamedTuple):
    change: str
    what: str
    details: str


def diff(
    old: Annotated[str, typer.Argument(metavar="OLD", help="The name of the earlier source.")],
    new: Annotated[str, typer.Argument(metavar="NEW", help="The name of the later source.")],
    no_lint: Annotated[bool, typer.Option("--no-lint", help="Do not lint, and leave the findings out.")] = False,
    workers: Workers = None,
    db: Db = DEFAULT_DB,
    wait: Wait = DEFAULT_WAIT,
    format: FormatOption = None,
    output: Output = None,
) -> None:
    """List the kernels, modules and host code that differ between two sources, with their facts and lint findings.

    Example: kernelindex diff before after
    """
    from ..queries import Result

    is_table = chosen(format, output) is Format.table
    with reporting(db, wait) as index:
        found = index.diff(old, new, lint=not no_lint, workers=workers)
    shown = Result.of(list(map(_summary, found)), _Summary._fields) if is_table else found
    emit(Result(shown.table, found.notices), format, output)
    counts = sorted(Counter(row["change"] for row in found).items())
    say(", ".join(f"{n:,} {change}" for change, n in counts) + "." if counts else "No kernel or module differs.")


def _summary(row: dict[str, Any]) -> _Summary:
    """Return a row with few enough columns for a terminal."""
    moved = row["old_path"] and (row["old_path"], row["old_name"]) != (row["path"], row["name"])
    details = [f"was {row['old_name']} in {row['old_path']}"] if moved else []
    patch = (row["patch"] or "").split("\n")[2:]
    edited = [f"{line[0]} {text}" for line in patch if line[0] in "+-" and (text := line[1:].strip())]
    details += [sign + text for column, sign in _SIGNS.items() for text in row[column] or ()] or edited
    if len(details) > _MOST_DETAILS:
        details[_MOST_DETAILS - 1 :] = [f"and {len(details) - _MOST_DETAILS + 1} more: use --format json"]
    where = f"{row['kind']} {row['name']}\n{row['path']}:{row['line']}" if row["name"] else row["path"]
    return _Summary(row["change"], where, "\n".join(shortened(details)))
