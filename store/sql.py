"""Quotes text for the places in SQL that cannot take a bound parameter."""

import re
from pathlib import Path


def quoted(text: str) -> str:
    """Return `text` as a SQL string. A NUL is spelled out, since DuckDB's parser takes it for the statement's end."""
    return "'" + text.replace("'", "''").replace("\0", "' || chr(0) || '") + "'"


def identifier(name: str) -> str:
    """Return `name` as a quoted SQL identifier."""
    return '"' + name.replace('"', '""') + '"'


def literal_path(path: Path) -> str:
    """Return `path` for DuckDB's file readers, which would otherwise take `*`, `?` and `[` as patterns."""
    return re.sub(r"([*?\[])", r"[\1]", str(path))
