"""`kernelindex show`"""

from typing import TYPE_CHECKING, Annotated, TextIO

import typer

from ..runtime.errors import printable
from .options import DEFAULT_DB, DEFAULT_WAIT, Db, Entry, Format, FormatOption, Output, Wait
from .output import chosen, emit, opened, say

if TYPE_CHECKING:
    from rich.console import Console

    from ..queries import Result
    from ..queries.entry import EntryView


def show(
    entry: Entry,
    original: Annotated[bool, typer.Option("--original", help="Print Inductor's raw output too.")] = False,
    db: Db = DEFAULT_DB,
    wait: Wait = DEFAULT_WAIT,
    format: FormatOption = None,
    output: Output = None,
) -> None:
    """Print one entry: its provenance, verdict, ops, kernels, code and repair.

    Example: kernelindex show ConvThenRelu
    """
    from ..api import Index

    view = Index(db, wait=wait).entry(entry)
    if chosen(format, output) is not Format.table:
        emit(view.as_row(), format, output)
        return
    with opened(output) as file:
        _print(view, original, file)
    for notice in view.notices:
        say(notice)


def _print(view: "EntryView", original: bool, file: TextIO) -> None:
    from rich.console import Console

    from ..queries.writers import write_table
    from ..validator.repair_diff import repair_diff

    console = Console(file=file)
    _fields(console, view.summary)
    for title, rows in view.sections.items():
        if rows.rows:
            _heading(console, title.replace("_", " ").capitalize())
            _fields(console, rows) if title in ("verdict", "timing", "licence", "origin") else write_table(rows, file)
    for verdict in view.sections["verdict"].dicts():
        if verdict["feedback"]:
            _code(console, "Feedback", verdict["feedback"], "text")
    texts = view.texts.dicts()[0]
    repaired = texts.pop("repaired_code")
    for name, code in texts.items():
        if code and (name != "original_triton_code" or original or not texts["triton_code"]):
            _code(console, name, code, "python")
    if repaired is not None:
        _code(console, "Repair", repair_diff(texts["triton_code"] or "", repaired), "diff")


def _heading(console: "Console", title: str) -> None:
    from rich.text import Text

    console.print(Text(f"\n{title}", style="bold underline"))


def _fields(console: "Console", row: "Result") -> None:
    from rich.text import Text

    width = max(map(len, row.columns)) + 2
    for name, value in row.dicts()[0].items():
        if value not in (None, [], "") and name != "feedback":  # which has several lines, and its own heading
            text = ", ".join(map(str, value)) if isinstance(value, list) else str(value)
            console.print(Text.assemble((name.ljust(width), "bold"), printable(text)), soft_wrap=True)


def _code(console: "Console", title: str, code: str, language: str) -> None:
    from rich.syntax import Syntax

    _heading(console, title)
    if console.file.isatty():
        numbered = language == "python"
        console.print(Syntax(printable(code), language, theme="ansi_dark", line_numbers=numbered, word_wrap=True))
    else:
        print(printable(code).rstrip(), file=console.file)
