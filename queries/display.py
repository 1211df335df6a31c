"""Shows results and entries in a notebook and at Python's prompt. Corpus text is escaped, and long results are cut."""

import html
import io
from collections.abc import Iterable
from typing import TYPE_CHECKING

from ..runtime.errors import printable
from .cells import cell_text
from .result import Result
from .writers import write_table

if TYPE_CHECKING:
    from .entry import EntryView

_ROWS, _CHARACTERS = 30, 200  # shown of a result, and of a cell
_CELL = 'style="text-align: left; white-space: pre-wrap; vertical-align: top"'
_NO_MATH = 'class="tex2jax_ignore mathjax_ignore"'  # a notebook would typeset the text between two dollar signs


def result_text(result: Result) -> str:
    """Return the first rows of `result` as a plain table, with its size and notices."""
    import pyarrow as pa

    head, text = _head(result), io.StringIO()
    short = {name: [" ".join(row[n].split())[:60] for row in head] for n, name in enumerate(result.columns)}
    write_table(Result(pa.table(short)), text)
    return "\n".join([*map(str.rstrip, text.getvalue().splitlines()), *map(printable, _footer(result))])


def result_html(result: Result) -> str:
    """Return the first rows of `result` as an HTML table, with its size and notices."""
    rows = [_row("th", result.columns), *(_row("td", row) for row in _head(result))]
    return f"<table {_NO_MATH}>{''.join(rows)}</table>{_paragraphs(_footer(result))}"


def entry_html(view: "EntryView") -> str:
    """Return an entry's fields, then a section that unfolds for each of its tables and texts."""
    fields = [(name, cell_text(value)) for name, value in view.summary.dicts()[0].items() if value not in (None, [])]
    parts = [f"<table>{''.join(_row('td', field) for field in fields)}</table>"]
    sections = {name: result_html(rows) for name, rows in view.sections.items() if rows.rows}
    sections |= {name: f"<pre>{_escaped(code)}</pre>" for name, code in view.texts.dicts()[0].items() if code}
    for name, body in sections.items():
        parts.append(f"<details{' open' * (name == 'verdict')}><summary>{name}</summary>{body}</details>")
    return f"<div {_NO_MATH}>{''.join(parts)}{_paragraphs(view.notices)}</div>"


def _head(result: Result) -> list[list[str]]:
    cells = ([cell_text(value) for value in row] for row in result.head(_ROWS).rows)
    return [[text[:_CHARACTERS] + "…" * (len(text) > _CHARACTERS) for text in row] for row in cells]


def _footer(result: Result) -> list[str]:
    size = f"{len(result):,} row{'s' * (len(result) != 1)}"
    return [f"The first {_ROWS} of {size}" if len(result) > _ROWS else size, *result.notices]


def _row(tag: str, cells: Iterable[str]) -> str:
    return f"<tr>{''.join(f'<{tag} {_CELL}>{_escaped(cell)}</{tag}>' for cell in cells)}</tr>"


def _paragraphs(lines: Iterable[str]) -> str:
    return "".join(f"<p>{_escaped(line)}</p>" for line in lines)


def _escaped(text: str) -> str:
    return html.escape(printable(text))
