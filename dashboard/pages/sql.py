"""The SQL page: an editor with a field for each parameter, and the result as a table or a chart, beside the schema."""

import io
import re
from functools import partial

import streamlit as st

from ...queries import Query, Result, named
from ...queries.library import CHARTS
from ...queries.writers import WRITERS, write_parquet
from ...runtime.errors import KernelIndexError
from ...store.freshness import notices
from .. import kit, result_chart, sandbox
from ..kit import forms
from ..parameters import inlined, starting_value
from ..view import View

_FIRST = "common_ops"
_OF_A_RESULT = ["sort", "label", "value", "kind"]  # parameters that name its columns
_RELATIONS = """SELECT table_name, comment FROM duckdb_tables() WHERE NOT temporary
    UNION ALL SELECT view_name, comment FROM duckdb_views() WHERE NOT internal AND NOT temporary ORDER BY 1"""
_COLUMNS = """SELECT column_name AS "column", lower(data_type) AS type, comment AS meaning FROM duckdb_columns()
    WHERE table_name = $name AND database_name = current_database() AND NOT internal ORDER BY column_index"""


def render(view: View) -> None:
    """Draw the page. A query runs once the URL names or holds one."""
    limits, scope = sandbox.LIMITS, "the entries that the filters keep" if view.filtered else "the whole index"
    kit.title("SQL", f"One SELECT over {scope}, within {limits.seconds} s and {limits.rows:,} rows.")
    if (name := view.url.get("query", _FIRST)) not in named():
        raise KernelIndexError(f"there is no query named '{name}'")
    sql = _editor(view, named()[name])
    answer = _run(view, sql) if sql and (view.url.get("query") or view.url.get("sql")) else None
    tab = kit.tabs(view, {"rows": "Rows", "chart": "Chart", "schema": "Tables and columns"}) if answer else "schema"
    if answer is None or tab == "schema":
        _schema(view)
    elif tab == "chart":
        result_chart.draw(view, answer.result)
    else:
        _rows(view, answer)


def _editor(view: View, query: Query) -> str | None:
    """Draw the editor. Return its query with the parameters' values in place, or None if one is missing."""
    offered = {
        name: f"{each.title} ({name})" for name, each in named().items() if each.topic != CHARTS or each is query
    }
    own = ["sql", "tab", *_OF_A_RESULT, *(f"param.{parameter.name}" for parameter in query.parameters)]
    first = "Choose one" if view.url.get("sql") else _FIRST
    forms.form(forms.menu(view, "query", "Start from a named query", offered, default=first), clears=own)
    text = re.sub(r"(?m)^-- param .*\n", "", query.sql)
    sql, given = view.url.get("sql", text).lstrip("\n"), view.url.group("param")  # HTML drops a first line break
    used = [parameter for parameter in query.parameters if re.search(rf"\${parameter.name}\b", sql)]
    values = {p.name: given[p.name] if p.name in given else starting_value(view, p) for p in used}
    fields = [forms.text(view, f"param.{p.name}", f"${p.name}", "", values[p.name], p.meaning) for p in used]
    editor = forms.area(view, "sql", "Query", default=text)
    forms.form(editor, kit.tag("div.row.wide", fields) if fields else None, submit="Run", clears=_OF_A_RESULT)
    if missing := [f"`${name}`" for name, value in values.items() if not value and name not in given]:
        kit.callout(f"This index suggests no value for {', '.join(missing)}. Give one, and press Run.")
        return None
    return inlined(sql, values)


def _run(view: View, sql: str) -> sandbox.Answer | None:
    """Return the answer to `sql`, or draw why there is none. The last answer is kept, for its other pages and tabs."""
    key = (sql, view.filters, view.version())
    if st.session_state.get("answer", [None])[0] != key:
        view.close()
        try:
            with st.spinner("Running"):
                kept = view.entry_ids_sql if view.filtered else None
                st.session_state["answer"] = (key, sandbox.ask(view.db, sql, kept, run=view.filters.run))
        except KernelIndexError as error:
            kit.callout("The query did not run.", "error", error)
            return None
    for line in view.cached(("notices", sql), lambda: view.call(notices, sql)):
        kit.callout(line, "warning")
    answer: sandbox.Answer = st.session_state["answer"][1]
    return answer


def _rows(view: View, answer: sandbox.Answer) -> None:
    result = answer.result
    if answer.cut:
        kit.callout(f"These are the first {len(result):,} rows. `kernelindex query` gives them all.", "warning")
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(kit.counted(len(result), "row", "rows"))
        for label, name in (("CSV", "query.csv"), ("JSON", "query.json"), ("Parquet", "query.parquet")):
            file = partial(as_file, result, name)
            st.download_button(label, file, name, icon=":material/download:", on_click="ignore", type="tertiary")
    kit.table(view, result, "", titles={name: name for name in result.columns}, page_size=25, folds=False)


def _schema(view: View) -> None:
    meanings = dict(view.all_rows(_RELATIONS).rows)
    name = view.url.choice("table", meanings, "entries")
    with st.container(border=True):
        forms.form(forms.menu(view, "table", "The columns of a table", list(meanings), default=name))
        kit.note(meanings[name] or "")
        kit.table(view, view.all_rows(_COLUMNS, name=name), "columns", below=["meaning"], page_size=50)


def as_file(result: Result, name: str) -> bytes:
    """Return the bytes that `kernelindex query --output NAME` writes."""
    if name.endswith(".parquet"):
        write_parquet(result, binary := io.BytesIO())
        return binary.getvalue()
    WRITERS[name.rpartition(".")[2]](result, text := io.StringIO(newline=""))
    return text.getvalue().encode()
