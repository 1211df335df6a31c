"""Runs a query on an index, and says in one line what is wrong with one that does not run."""

import difflib
import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import duckdb
import pyarrow as pa

from ..runtime.errors import KernelIndexError
from ..store import DEFAULT_WAIT, reading
from ..store.freshness import notices, unmerged_verdicts
from ..store.locations import vanished
from .copying import check_copies
from .library import CHARTS, Query, find, named
from .result import JSON_MARK, Result

# Through Arrow these would come out as DuckDB's inner bytes, or would not go into Parquet.
_AS_TEXT = ("INTERVAL", "BIT", "BIGNUM", "VARIANT", "TIME WITH TIME ZONE")


class _Listed(NamedTuple):
    name: str
    parameters: str
    title: str
    topic: str


def listing(charts: bool = False) -> Result:
    """Return the named queries by topic. Those that only feed the dashboard are left out, unless `charts` is set."""

    def parameters(query: Query) -> str:
        return " ".join(f"[{p.name}={p.default}]" if p.default else f"{p.name}=..." for p in query.parameters)

    chosen = sorted((query for query in named().values() if charts or query.topic != CHARTS), key=lambda q: q.topic)
    return Result.of([_Listed(query.name, parameters(query), query.title, query.topic) for query in chosen])


def run(
    db: str | Path,
    what: str,
    parameters: Mapping[str, object] | None = None,
    *,
    limit: int | None = None,
    wait: float = DEFAULT_WAIT,
) -> Result:
    """Run a query on an index, which is held only meanwhile.

    Args:
        db: The index file.
        what: A query's name, the path of a `.sql` file, or SQL text.
        parameters: A value for each `$name` in the query.
        limit: The most rows to return.
        wait: How many seconds to wait if another program holds the index.

    Returns:
        The rows, with a notice for any outdated facts or analysis that they rest on.
    """
    query = find(what)
    check_copies(query.sql, parameters or {}, Path(db), wait)
    with reading(Path(db), wait) as con:
        lines = (*notices(con, query.sql), *unmerged_verdicts(Path(db), query.sql))
        return Result(execute(con, query, parameters).table, lines).head(limit)


def execute(
    con: duckdb.DuckDBPyConnection, query: Query | str, parameters: Mapping[str, object] | None = None
) -> Result:
    """Run `query` with `parameters` on an open connection, and return the rows of its last statement."""
    query = find(query) if isinstance(query, str) else query
    given = dict(parameters or {})
    values = {p.name: p.default for p in query.parameters if p.default is not None} | given
    try:
        statements = con.extract_statements(query.sql)
        wanted = {name for statement in statements for name in statement.named_parameters}
        if not statements:
            raise KernelIndexError(f"{query.name} holds no SQL statement")
        if missing := sorted(wanted - set(values)):
            raise KernelIndexError(f"{query.name} needs {' '.join(f'--param {name}=VALUE' for name in missing)}")
        if unknown := sorted(set(given) - wanted):
            takes = ", ".join(sorted(wanted)) or "none"
            raise KernelIndexError(f"{query.name} has no parameter {unknown[0]}: it takes {takes}")
        if re.search(r"getvariable\('+vanished'", query.sql):  # the dashboard's SQL page doubles the quotes
            con.execute("SET VARIABLE vanished = ?::VARCHAR[]", [vanished(con)])
        for statement in statements:
            rows = con.sql(statement.query, params={name: values[name] for name in statement.named_parameters} or None)
            table = pa.table({}) if rows is None else _fetch(rows)
    except duckdb.Error as error:
        reason = " ".join(re.split(r"\n\s*(?:LINE \d+:|Candidate func)", str(error))[0].split())
        raise KernelIndexError(reason.removeprefix("Invalid Input Error: ")) from error
    if not table.num_rows and "op" in given and query.name in named():
        _check_op(con, str(given["op"]))
    return Result(table)


def _fetch(rows: duckdb.DuckDBPyRelation) -> pa.Table:
    names, types = _distinct(rows.columns), [str(kind) for kind in rows.types]
    if any(kind in _AS_TEXT for kind in types):
        rows = rows.project(", ".join(f"#{n}{'::VARCHAR' * (kind in _AS_TEXT)}" for n, kind in enumerate(types, 1)))
    columns = rows.to_arrow_table().columns
    fields = [
        pa.field(name, column.type, metadata=JSON_MARK if kind == "JSON" else None)
        for name, column, kind in zip(names, columns, types, strict=True)
    ]
    return pa.Table.from_arrays(columns, schema=pa.schema(fields))


def _check_op(con: duckdb.DuckDBPyConnection, op: str) -> None:
    """Refuse a mistyped op, for which an empty result would wrongly mean that the corpus has none."""
    known = [name for (name,) in con.execute("SELECT op FROM ops UNION SELECT op FROM kernel_ops").fetchall()]
    if op not in known:
        close = difflib.get_close_matches(op.rpartition(".")[2].lower(), known, n=1)
        hint = f"did you mean {close[0]}?" if close else "the table `ops` lists them"
        raise KernelIndexError(f"there is no op named '{op}': {hint}")


def _distinct(names: list[str]) -> list[str]:
    """Number repeated column names, as a join can give. A JSON object would keep only one of them."""
    found: list[str] = []
    for name in names:
        unique, count = name, 0
        while unique in found:
            count += 1
            unique = f"{name}_{count}"
        found.append(unique)
    return found
