"""Turns the rows of a table into entries, once its columns have roles."""

from collections.abc import Mapping
from dataclasses import replace

from ..records import Entry, PassedOver
from . import cells
from .chats import as_chat, last_exchange
from .columns import CODE, ColumnLayout, is_prompt
from .file_rows import KEYWORDS, file_row
from .prompts import is_plain_code, reference_in
from .rows import to_entry


def table_row(position: int, row: Mapping[str, object], layout: ColumnLayout) -> Entry | PassedOver:
    """Convert one row of a table of pairs or of files.

    Args:
        position: The row's position in its source.
        row: The cells, by column name.
        layout: Which column has which role.

    Returns:
        An entry, or `PassedOver` for a file or a chat that is about neither PyTorch nor Triton.
    """
    columns = dict(layout.columns(row))
    sources = {(role, path): cells.field(row, path) for role, path in layout.fixed if role in layout.derived}
    for (role, path), cell in sources.items():  # the whole cell stays in the row, and so is kept in `extra`
        columns[role] = f"{path} ({role})"
        row = {**row, columns[role]: _derive(role, path, cell)}
    if layout.code:
        return file_row(position, row, columns)
    entry = to_entry(position, row, columns)
    if sources and not _has_keyword(entry) and any(as_chat(cells.decoded(cell)) for cell in sources.values()):
        return PassedOver(position)
    if layout.allows_functions and entry.python_code and "class " not in entry.python_code:
        return replace(entry, path="")  # read it as a file, in which a missing module class is no problem
    return entry


def _has_keyword(entry: Entry) -> bool:
    code = f"{entry.python_code or ''}{entry.triton_code or ''}{entry.original_triton_code or ''}".lower()
    return any(word in code for word in KEYWORDS)


def _derive(role: str, path: str, cell: object) -> object:
    """Return the part of `cell` that has `role`: a chat's reference or answer, or the reference in a prompt."""
    if role in ("python_code", "triton_code", CODE) and (turns := as_chat(cells.decoded(cell))):
        exchange = last_exchange(turns)
        return exchange.reference if role == "python_code" else exchange.answer
    if role == "python_code" and isinstance(cell, str) and (is_prompt(path) or not is_plain_code(cell)):
        return reference_in(cell)
    return cell
