"""The parts that pages are made of. Corpus text goes into tables, charts and `plain`, and never into Markdown."""

import shlex
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import altair as alt
import pyarrow as pa
import streamlit as st

from ..queries import Result, find
from . import colors
from .view import View

Row = dict[str, Any]
To = Callable[[Row], Mapping[str, object]]
_SUPPLIED_BY = {
    "entries": ("This index has no entries. To add some:", "index SOURCE"),
    "analysis": ("Duplicates, patterns and licence categories have not been worked out. To add them:", "analyze"),
    "verdicts": ("Nothing has been validated. To add verdicts:", "validate"),
    "origins": ("No module has been looked up in its repository. To do so:", "origins"),
}


def needs(view: View, what: str) -> bool:
    """Whether the index has this data. If not, show the command that supplies it."""
    if view.has(what):
        return True
    message, command = _SUPPLIED_BY[what if view.has("entries") else "entries"]
    st.info(message)
    st.code(f"kernelindex {command} --db {shlex.quote(str(view.db))}", language="bash", wrap_lines=True)
    return False


def plain(text: object) -> None:
    st.text("" if text is None else str(text))


def metrics(pairs: Iterable[tuple[str, object]] | Mapping[str, object]) -> None:
    """Labels and values are read as Markdown, so neither may be corpus text."""
    with st.container(horizontal=True):
        for label, value in pairs.items() if isinstance(pairs, Mapping) else pairs:
            shown = "n/a" if value is None else f"{value:,}" if isinstance(value, int | float) else str(value)
            st.metric(label, shown, border=True)


def numeric(result: Result) -> pa.Table:
    """DuckDB's sums arrive as decimals, which charts do not take for numbers."""

    def kind(field: "pa.Field[Any]") -> pa.DataType:
        return pa.float64() if pa.types.is_decimal(field.type) else field.type

    return result.table.cast(pa.schema([(field.name, kind(field)) for field in result.table.schema]), safe=False)


def table(
    view: View, result: Result, *, key: str, to: To | None = None, sql: str | None = None, whole: bool = False
) -> None:
    """A click leads to Browse with the parameters `to(row)`, or else to the row's entry."""
    if not result.table.num_rows:
        st.caption("No rows.")
        return
    data, config = numeric(result), {}
    if has_entries := "entry_id" in result.columns:
        links = [entry and view.link("entry", id=entry) for entry in data["entry_id"].to_pylist()]
        data = data.set_column(result.columns.index("entry_id"), "entry_id", pa.array(links, pa.string()))
        config["entry_id"] = st.column_config.LinkColumn("entry", display_text=r"[?&]id=([^&]*)$")
    options: dict[str, Any] = {"key": key, "hide_index": True, "column_config": config, "placeholder": ""}
    options["height"] = "content" if whole else "auto"
    if to or has_entries:
        event = st.dataframe(data, on_select="rerun", selection_mode="single-cell", **options)
        for position, column in event["selection"]["cells"]:
            _follow(view, Result(result.table.slice(position, 1)).dicts(), column, to)
    else:
        st.dataframe(data, **options)
    show_sql(view, sql)


def _follow(view: View, rows: list[Row], column: str, to: To | None) -> None:
    for row in rows:
        if to and column != "entry_id":
            view.go("browse", **to(row))
        elif row["entry_id"]:
            view.go("entry", id=row["entry_id"])


def bars(
    view: View,
    result: Result,
    *,
    label: str,
    value: str,
    title: str,
    key: str,
    color: str | Mapping[str, str] | None = None,
    to: To | None = None,
    sql: str | None = None,
) -> None:
    """Bars in the order of the rows. `title` names the value's axis, and `color` is a column or a palette of labels."""
    if not result.table.num_rows:
        st.caption("No rows.")
        return
    rows = Result(numeric(result)).dicts()
    whole = all(float(row[value] or 0).is_integer() for row in rows)
    ticks = alt.Axis(format=",d", tickMinStep=1, tickCount=5) if whole else alt.Axis(tickCount=5)
    names = alt.Axis(labelLimit=220, labelOverlap=False)
    base = alt.Chart(numeric(result).to_pandas(), height=alt.Step(24)).encode(
        x=alt.X(field=value, type="quantitative", title=title, axis=ticks),
        y=alt.Y(field=label, type="nominal", sort=None, title=label.replace("_", " "), axis=names),
        tooltip=[alt.Tooltip(field=name, type="nominal") for name in _scalars(result)],
    )
    drawn = base.mark_bar().encode(color=_color(rows, label, color)) if color else base.mark_bar(color=colors.BLUE)
    if len({row[label] for row in rows}) == len(rows):  # not stacked
        figure = alt.Text(field=value, type="quantitative", format=",")
        drawn += base.mark_text(align="left", dx=4, color=colors.GREY).encode(text=figure)
    fields = [label, color] if isinstance(color, str) and color != label else [label]

    def lead(picked: Row) -> Mapping[str, object]:
        row = next((row for row in rows if all(row[name] == picked.get(name) for name in fields)), None)
        return to(row) if to and row else {}

    chart(view, drawn, key=key, to=lead if to else None, sql=sql, fields=fields)


def _scalars(result: Result) -> list[str]:
    return [field.name for field in result.table.schema if not pa.types.is_nested(field.type)]


def _color(rows: list[Row], label: str, color: str | Mapping[str, str]) -> alt.Color:
    column = color if isinstance(color, str) else label
    names = list(dict.fromkeys(row[column] for row in rows))
    shades = [colors.of(name) if isinstance(color, str) else color.get(name, colors.GREY) for name in names]
    legend = None if column == label else alt.Legend(orient="bottom", title=None)
    return alt.Color(field=column, type="nominal", scale=alt.Scale(domain=names, range=shades), legend=legend)


def chart(
    view: View,
    altair_chart: Any,
    *,
    key: str,
    to: To | None = None,
    sql: str | None = None,
    fields: list[str] | None = None,
) -> None:
    """A click gives `to` the mark's `fields`, by default those on its axes and colour, and leads to Browse."""
    if to is None:
        st.altair_chart(altair_chart, key=key, width="stretch")
    else:
        pick = alt.selection_point(name="pick", fields=fields or _encoded(altair_chart))
        clickable = altair_chart.add_params(pick).configure_mark(cursor="pointer")
        event: Any = st.altair_chart(clickable, key=key, width="stretch", on_select="rerun", selection_mode="pick")
        for picked in event["selection"].get("pick") or ():
            view.go("browse", **to(dict(picked)))
    show_sql(view, sql)


def _encoded(drawn: Any) -> list[str]:
    spec = drawn.to_dict(validate=False)
    channels = [channel for part in (spec, *spec.get("layer", ())) for channel in part.get("encoding", {}).values()]
    flat = [item for channel in channels for item in (channel if isinstance(channel, list) else [channel])]
    return list(dict.fromkeys(item["field"] for item in flat if "field" in item and "aggregate" not in item))


def show_sql(view: View, sql: str | None) -> None:
    """Of a named query, or SQL text."""
    if sql:
        with st.popover("SQL", type="tertiary", icon=":material/code:"):
            st.code(find(sql).sql.strip(), language="sql")
            if view.filtered:
                st.caption("Each table with an `entry_id` is first narrowed to these entries:")
                st.code(view.entry_ids_sql, language="sql", wrap_lines=True)


def asked_for(label: str, key: str) -> bool:
    """A switch in front of a part that is slow to work out. `?show=KEY` in the URL turns it on."""
    return st.toggle(label, value=key in st.query_params.get_all("show"), key=f"show_{key}")
