"""`kernelindex show`"""

from typing import TYPE_CHECKING, Annotated, TextIO

import typer

from .options import DEFAULT_DB, DEFAULT_WAIT, Db, Format, FormatOption, Output, Wait
from .output import chosen, emit, opened, printable, write_table

if TYPE_CHECKING:
    from ..queries.entry import EntryView


def show(
    entry: Annotated[str, typer.Argument(help="An entry_id, or a uuid or entry point that only one entry has.")],
    original: Annotated[bool, typer.Option("--original", help="Print Inductor's raw output too.")] = False,
    db: Db = DEFAULT_DB,
    wait: Wait = DEFAULT_WAIT,
    format: FormatOption = None,
    output: Output = None,
) -> None:
    """Print one entry: its provenance, verdict, ops, kernels and code.

    Example: kernelindex show ConvThenRelu
    """
    from ..queries.entry import load_entry

    view = load_entry(db, entry, wait)
    if chosen(format, output) is not Format.table:
        emit(view.as_row(), format, output)
        return
    with opened(output) as file:
        _print(view, original, file)


def _print(view: "EntryView", original: bool, file: TextIO) -> None:
    from rich.console import Console
    from rich.syntax import Syntax
    from rich.text import Text

    console = Console(file=file)

    def heading(title: str) -> None:
        console.print(Text(f"\n{title}", style="bold underline"))

    for name, value in view.summary.dicts()[0].items():
        if value is not None and value != []:
            text = ", ".join(map(str, value)) if isinstance(value, list) else str(value)
            console.print(Text.assemble((f"{name:<17}", "bold"), printable(text)), soft_wrap=True)
    for title, rows in view.sections.items():
        if rows.rows:
            heading(title.replace("_", " ").capitalize())
            write_table(rows, file)
    texts = view.texts.dicts()[0]
    for name, code in texts.items():
        if code and (name != "original_triton_code" or original or not texts["triton_code"]):
            heading(name)
            if file.isatty():
                console.print(Syntax(printable(code), "python", theme="ansi_dark", line_numbers=True, word_wrap=True))
            else:
                print(printable(code).rstrip(), file=file)
