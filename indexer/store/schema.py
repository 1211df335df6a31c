"""Creates the tables in `tables/`. Each `--` comment there becomes the COMMENT of its table or column."""

import re
from pathlib import Path

import duckdb

from .. import catalog

FORMAT_VERSION = 1
_TABLES = Path(__file__).with_name("tables")
_RELATION = re.compile(r"^-- (.*)\n(CREATE (TABLE|VIEW) (\w+)(?s:.*?));$", re.MULTILINE)
_COLUMN = re.compile(r"^    (?:.* AS )?(\w+)(?: [^,]*)?, -- (.*)$", re.MULTILINE)
_ADD_SCHEMAS = """
CREATE OR REPLACE TEMP TABLE added AS
SELECT op, min(namespace) AS namespace, list(schema ORDER BY schema) AS schemas,
    list(overload ORDER BY schema) AS overloads
FROM added_schemas ANTI JOIN (SELECT unnest(schemas) AS schema FROM ops) USING (schema) GROUP BY op;
UPDATE ops SET schemas = ops.schemas || added.schemas, overloads = ops.overloads || added.overloads
FROM added WHERE ops.op = added.op;
INSERT INTO ops BY NAME
SELECT added.*, 'other' AS category, ['added'] AS tags, [] AS lowers_to FROM added ANTI JOIN ops USING (op);
DROP TABLE added
"""


def quoted(text: str) -> str:
    """A SQL string, where no parameter can stand. DuckDB's parser would take a NUL for the end of the statement."""
    return "'" + text.replace("'", "''").replace("\0", "' || chr(0) || '") + "'"


def _script() -> str:
    return "\n".join(path.read_text() for path in sorted(_TABLES.glob("*.sql")))


def relations() -> list[str]:
    """The tables and views, in the order of their definition."""
    return [match[4] for match in _RELATION.finditer(_script())]


def create(con: duckdb.DuckDBPyConnection) -> None:
    statements = []
    for comment, statement, kind, name in _RELATION.findall(_script()):
        statements += [statement, f"COMMENT ON {kind} {name} IS {quoted(comment)}"]
        statements += [f'COMMENT ON COLUMN {name}."{c}" IS {quoted(text)}' for c, text in _COLUMN.findall(statement)]
    con.execute("\n;".join(statements))
    con.execute("INSERT INTO meta VALUES ('format_version', ?)", [str(FORMAT_VERSION)])
    load_catalog(con)


def load_catalog(con: duckdb.DuckDBPyConnection) -> None:
    con.execute("DELETE FROM ops; DELETE FROM meta WHERE key = 'torch_version'")
    con.execute("INSERT INTO meta VALUES ('torch_version', ?)", [catalog.api().torch])
    con.execute("INSERT INTO ops BY NAME FROM read_json(?)", [literal_path(catalog.OPS_FILE)])
    con.execute(_ADD_SCHEMAS)


def literal_path(path: Path) -> str:
    """A path for DuckDB's readers, which take `*`, `?` and `[` as patterns."""
    return re.sub(r"([*?\[])", r"[\1]", str(path))


def page(con: duckdb.DuckDBPyConnection) -> str:
    """The schema page of the docs, from the comments in an index."""
    lines = [
        "# Schema",
        "",
        "Generated from the comments in the index by `make docs`. `DESCRIBE` shows the same types.",
    ]
    for name in relations():
        [(comment,)] = con.execute(
            "SELECT comment FROM duckdb_tables() WHERE table_name = $1 "
            "UNION ALL SELECT comment FROM duckdb_views() WHERE view_name = $1 AND NOT internal",
            [name],
        ).fetchall()
        columns = con.execute(
            "SELECT column_name, data_type, comment FROM duckdb_columns() "
            "WHERE table_name = ? AND NOT internal ORDER BY column_index",
            [name],
        ).fetchall()
        lines += ["", f"## {name}", "", comment, "", "| Column | Type | Meaning |", "|---|---|---|"]
        lines += [f"| `{column}` | {kind} | {meaning} |" for column, kind, meaning in columns]
    return "\n".join(lines) + "\n"
