"""Tables whose cells can be links."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from ...queries import Result
from ..view import View
from .markup import Html, as_text, badge, entries_link, show, tag
from .paging import Paging, is_number
from .text import note, prose

Row = dict[str, Any]
Links = Mapping[str, Callable[[Row], str | None]]
_TITLES = {
    "entry_id": "Entry",
    "entry_point": "Module",
    "repo_name": "Repository",
    "run_id": "Run",
    "status": "Verdict",
    "licenses": "Licences",
    "license": "Licence",
    "n_rows": "Entries",
    "kernel_name": "Kernel",
    "inferred_sha": "Inferred commit",
    "upstream_sha": "Commit",
    "gpu": "GPU",
    "backend": "Back end",
    "pure_triton": "Pure Triton",
}
_BADGES = {"status", "verdict", "severity", "before", "after", "worst"}
_PROSE = {"meaning", "message", "differs"}  # our own sentences, with code between backticks
_NAMES = {"uuid", "line", "position", "seed"}  # integers that are not amounts
_LONG = 32  # characters of a cell that may wrap
_CHARACTERS, _SHORTEST_CUT = 60_000, 400  # that a page's cells share, and that each may have in any case


def column_title(name: str) -> str:
    """Return the title of a column, such as `Library calls` for `n_library_calls`."""
    words = name.removeprefix("n_").replace("_", " ")
    return _TITLES.get(name, words[:1].upper() + words[1:])


def table(
    view: View,
    result: Result,
    key: str,
    *,
    links: Links | None = None,
    titles: Mapping[str, str] | None = None,
    below: Collection[str] = (),
    page_size: int = 10,
    extend: Callable[[Result], Result] | None = None,
    folds: bool = True,
) -> None:
    """Draw a page of a table. A click on a title sorts all its rows, and one on a row follows the row's first link.

    Args:
        view: The page's view.
        result: The rows.
        key: Names the table in the URL, as in `KEY_sort` and `KEY_page`. If empty, those are `sort` and `page`.
        links: For a column, a function from a row to the URL that the cell opens. `entry_id` opens its entry. A number
            that opens Browse must be the size of that list.
        titles: The columns to show, in order, with their titles. The default is all, with `column_title`.
        below: Columns of long text, which are shown under their row. They have no title to sort by.
        page_size: The rows on a page.
        extend: Adds columns to the rows of the page. They cannot be sorted by.
        folds: Whether the last columns move under their row if they do not fit. Otherwise the table scrolls sideways.
    """
    if not len(result):
        note("No rows.")
        return
    paging = Paging(view.url, key, result, page_size)
    shown = extend(paging.rows()) if extend else paging.rows()
    titles = {name: column_title(name) for name in shown.columns} if titles is None else titles
    layout = _Layout(
        beside={name: text for name, text in titles.items() if name not in below},
        below={name: text for name, text in titles.items() if name in below},
        numbers={field.name for field in shown.table.schema if is_number(field.type)},
        links={"entry_id": lambda row: view.url.to("entry", id=row["entry_id"]), **(links or {})},
        longest=max(_SHORTEST_CUT, _CHARACTERS // (len(shown) * len(titles))),
    )
    header = tag("thead", tag("tr", [paging.title(name, text) for name, text in layout.beside.items()]))
    whole = tag("table", header, map(layout.row, shown.dicts()), data_table=key)
    show(tag("div.scroll", whole, data_folds=folds), paging.pager())


def rows_of(rows: list[Row]) -> Result:
    """Return dictionaries with the same keys as a result, for `table`."""
    return Result(pa.Table.from_pylist(rows))


@dataclass(frozen=True)
class _Layout:
    """How a table draws a row: its columns with their titles, and the characters after which a text is cut."""

    beside: Mapping[str, str]
    below: Mapping[str, str]
    numbers: set[str]
    links: Links
    longest: int

    def row(self, row: Row) -> Html:
        lines = [
            tag("div", prose(text) if name in _PROSE else text, data_title=title)
            for name, title in self.below.items()
            if (text := self._text(row, name))
        ]
        second = tag("tr.below", tag("td", lines, colspan=len(self.beside)))
        return tag("tbody", tag("tr", [self._cell(row, name) for name in self.beside]), second)

    def _cell(self, row: Row, name: str) -> Html:
        text = self._text(row, name)
        content: object = badge(text) if name in _BADGES and text else text
        if name in self.links and text and row[name] != 0 and (href := self.links[name](row)):
            content = entries_link(href, row[name], content)
        return tag("td.number" if name in self.numbers else "td.long" if len(text) > _LONG else "td", content)

    def _text(self, row: Row, name: str) -> str:
        text = str(row[name]) if name in _NAMES and row[name] is not None else as_text(row[name])
        return text[: self.longest] + "…" * (len(text) > self.longest)
