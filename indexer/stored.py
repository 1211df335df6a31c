"""Keeps in the index what a source's imports are resolved from, so that its files are not needed again."""

from collections.abc import Collection
from functools import partial

import duckdb
import pyarrow as pa

from .import_graph import Files, ImportGraph

_SCHEMA = pa.schema([("path", pa.string()), ("code", pa.string())])
_TEXTS = """SELECT path, coalesce(files.code, own.code, '')
FROM (FROM project_files WHERE source = $1) files FULL JOIN (
    SELECT path, coalesce(published_triton_code, triton_code, published_python_code, python_code) AS code
    FROM entries JOIN texts USING (entry_id)
    WHERE source = $1 AND path LIKE '%.py' AND entry_id = source || ':' || replace(path, '~', '~~')
) own USING (path) ORDER BY path"""


def project_files(files: Files, graph: ImportGraph, entries: Collection[str | None]) -> pa.Table:
    """Return the rows of the table `project_files`, without their source.

    Args:
        files: All Python files of a source.
        graph: Says which of them to keep the text of. It has read some already.
        entries: Those of them that have an entry, whose text is in `texts`.
    """
    texts = {path: graph.texts.get(path) or files[path]() for path in graph.for_lint if path not in entries}
    rows = [{"path": path, "code": texts.get(path)} for path in files if path not in entries]
    return pa.Table.from_pylist(rows, _SCHEMA)


def stored_graph(con: duckdb.DuckDBPyConnection, source: str, whole: bool = False) -> ImportGraph:
    """Return the import graph of `source` from the index `con`. `Project(graph)` gives its files' modules."""
    files = {path: partial(str, text) for path, text in con.execute(_TEXTS, [source]).fetchall()}
    return ImportGraph.of(files, whole)
