"""The Browse page: the entries that match a search or a clicked mark, and the command that exports them."""

from functools import partial

import pyarrow as pa
import streamlit as st

from ...analysis.filters import Filters
from ...queries import Result
from ...runtime.errors import KernelIndexError
from .. import kit, sidebar
from ..criteria import CRITERIA
from ..entry.findings import finding_links
from ..kit import forms, link, tag
from ..kit.tables import column_title
from ..selection import SCOPES, Selection
from ..view import View
from .sql import as_file

PAGE_SIZE = 25
_NEEDS = dict.fromkeys(("status", "cause", "repaired"), "verdicts") | dict.fromkeys(("rule", "severity"), "findings")
_NEEDS |= {"tag": "analysis", "origin": "origins"}
_FIRST = ["entry_id", "entry_point", "status", "repaired"]
_COUNTS = ["n_kernels", "n_launches", "n_library_calls"]
_LAST = ["repo_name", "licenses"]
_USED = "SELECT DISTINCT op FROM module_ops WHERE in_forward ORDER BY op"
_OPS = """SELECT entry_id, string_agg(op, ', ' ORDER BY line, op) FROM (
        SELECT entry_id, op, min(line) AS line FROM module_ops
        WHERE in_forward AND entry_id IN (SELECT unnest($ids::VARCHAR[])) GROUP BY ALL
    ) GROUP BY entry_id"""
_ID_FILE = "entries.parquet"


def render(view: View) -> None:
    """Draw the search form and one page of results."""
    kit.title("Browse")
    selection = Selection.of(view.url)
    _form(view)
    for what in dict.fromkeys(_NEEDS[name] for name in selection.criteria if name in _NEEDS):
        kit.needs(view, what)
    try:
        entries, added = selection.entries(view)
    except KernelIndexError as error:
        if not (selection.shape or selection.query):
            raise
        kit.show(tag("div.chips", _chips(view, selection)))
        kit.callout("The search did not run.", "error", error)
        return
    exporting = view.url.get("export") == "1"
    export = link(view.url.here(export=None if exporting else 1), "Export these entries", kind="button")
    count = tag("h2", kit.counted(len(entries)), data_found=len(entries))
    kit.show(tag("header", tag("div.row", count, _chips(view, selection)), export if len(entries) else None))
    if not len(entries):
        kit.callout("No entry matches this search" + " and the filters in the sidebar" * view.filtered + ".")
        return
    if exporting:
        _export(view, selection, entries)
    repeated = [name for name in selection.arguments if name in added and len(entries.table[name].unique()) == 1]
    _table(view, entries, [name for name in added if name not in repeated])


def _form(view: View) -> None:
    with st.container(border=True):
        first = [
            forms.text(view, "q", "Name", "module, kernel, id or repository"),
            forms.menu(view, "uses", "Op in forward", [op for (op,) in view.all_rows(_USED).rows], "Any"),
            forms.menu(view, "tag", "Pattern", sidebar.choices(view, "pattern"), "Any"),
        ]
        second = [
            forms.text(view, "code", "Code text, exactly as typed", "tl.atomic_add"),
            forms.text(view, "shape", "Code shape ($A is anything)", "tl.exp($A - $B)"),
            forms.menu(view, "in", "Look for the shape in", SCOPES, default="all"),
        ]
        forms.form(tag("div.fields", first, second), submit="Search")


def _chips(view: View, selection: Selection) -> list[kit.Html]:
    """Return what the list is narrowed by, each with a link that removes it."""
    chips = [(f"{CRITERIA[name].meaning}: {value}", [name]) for name, value in selection.criteria.items()]
    if selection.query:
        given = ", ".join(f"{name} {value[:60] or '(none)'}" for name, value in selection.arguments.items())
        names = ["rows", *(f"rows.{name}" for name in selection.arguments)]
        chips.append((selection.query.title + f": {given}" * bool(given), names))
    if selection.shape:
        chips.append((f"code has the shape: {selection.shape}", ["shape", "in"]))
    return [forms.chip(view.url.refined(**dict.fromkeys(names)), label) for label, names in chips]


def _table(view: View, entries: Result, added: list[str]) -> None:
    """Draw the list. The columns that say why an entry is listed take the place of its ops."""

    def with_ops(page: Result) -> Result:
        ids = page.table["entry_id"].to_pylist()
        ops = dict(view.all_rows(_OPS, ids=ids).rows)
        return Result(page.table.append_column("ops", pa.array([ops.get(each) for each in ids], pa.string())))

    reasons = [name for name in added if name not in _FIRST + _COUNTS + _LAST]
    names = [*_FIRST, *reasons, *_COUNTS, *["ops"] * (not reasons), *_LAST]
    held = [name for name in names if name == "ops" or entries.table[name].null_count < len(entries)]
    titles = {name: column_title(name) for name in held}
    kinds = {name: entries.table[name].type for name in reasons if name != "severity"}
    lines = ["ops", *(name for name, kind in kinds.items() if pa.types.is_string(kind) or pa.types.is_nested(kind))]
    extend = None if reasons else with_ops
    links = finding_links(view) if {"line", "message"} <= set(added) else None
    kit.table(view, entries, "", titles=titles, links=links, below=lines, page_size=PAGE_SIZE, extend=extend)


def _export(view: View, selection: Selection, entries: Result) -> None:
    """Draw the command that exports exactly `entries`: by their condition if that gives the same, or else by a file."""
    ids = Result(entries.table.select(["entry_id"]))
    filters = selection.as_filters(view.filters)
    with kit.section(view, f"Export {kit.counted(len(entries))}", "This writes them to the folder `subset`."):
        if filters is None or set(view.all_rows(filters.sql()).rows) != set(ids.rows):
            filters = Filters(where=f"entry_id IN (FROM '{_ID_FILE}')", run=view.filters.run, keep_broken=True)
            kit.note(f"No filter of `export` gives this list. Save it as `{_ID_FILE}`, and run the command beside it.")
            st.download_button(_ID_FILE, partial(as_file, ids, _ID_FILE), _ID_FILE, on_click="ignore")
        st.code(filters.command(db=str(view.db.resolve())), language="bash", wrap_lines=True)
