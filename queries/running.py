"""Runs a query on an index, and says in one line what is wrong with one that does not run."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import duckdb
import pyarrow as pa

from ..indexer.errors import KernelIndexError
from ..indexer.store import DEFAULT_WAIT, reading
from .library import Query, find, named
from .result import Result


class _Listed(NamedTuple):
    name: str
    parameters: str
    title: str


def listing() -> Result:
    def parameters(query: Query) -> str:
        return " ".join(f"[{p.name}={p.default}]" if p.default else f"{p.name}=..." for p in query.parameters)

    return Result.of([_Listed(query.name, parameters(query), query.title) for query in named().values()])


def run(
    db: str | Path,
    what: str,
    parameters: Mapping[str, object] | None = None,
    *,
    limit: int | None = None,
    wait: float = DEFAULT_WAIT,
) -> Result:
    """Run a named query, a `.sql` file or SQL text. The index is held only while it runs."""
    query = find(what)
    with reading(Path(db), wait) as con:
        result = execute(con, query, parameters)
    return result if limit is None else Result(result.table.slice(0, limit))


def execute(
    con: duckdb.DuckDBPyConnection, query: Query | str, parameters: Mapping[str, object] | None = None
) -> Result:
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
        for statement in statements:
            rows = con.sql(statement.query, params={name: values[name] for name in statement.named_parameters} or None)
            table = pa.table({}) if rows is None else rows.to_arrow_table()
    except duckdb.Error as error:
        raise KernelIndexError(
            " ".join(re.split(r"\n\s*(?:LINE \d+:|Candidate func)", str(error))[0].split())
        ) from error
    return Result(table.rename_columns(_distinct(table.column_names)))


def _distinct(names: list[str]) -> list[str]:
    """A join can give two columns one name, and a JSON object would keep only one of them."""
    found: list[str] = []
    for name in names:
        unique, count = name, 0
        while unique in found:
            count += 1
            unique = f"{name}_{count}"
        found.append(unique)
    return found
