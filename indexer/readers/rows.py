"""Converts a table row to an Entry, accepting the ways in which different formats write each type."""

import ast
import json
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from ..records import Entry, Problem
from ..storable import storable
from .columns import CODE_COLUMNS

_BOOLEANS = {"true": True, "false": False, "1": True, "0": False, "yes": True, "no": False}
_WHOLE_NUMBER = re.compile(r"([-+]?(?:\d{1,18}|[1-9]\d{0,2}(?:[,\s]\d{3}){1,5}))(?:\.0{1,2})?")
_SURROGATE = re.compile(r"[\ud800-\udfff]")


def _code(value: object) -> str | None:
    if not isinstance(value, str | bytes):
        raise ValueError("text")
    text = value.decode() if isinstance(value, bytes) else storable(value)
    return None if not text or text.isspace() else text


def _graphs(value: object) -> str | None:
    """Join a list of Inductor output files, one for each graph, into one text. In CSV the list is itself text."""
    if isinstance(value, str) and value.startswith(("['", '["', "[]")):
        with suppress(SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
            value = ast.literal_eval(value)
    if isinstance(value, list):
        return "\n".join(filter(None, (_code(file) for file in value if file is not None))) or None
    return _code(value)


def _label(value: object) -> str | None:
    return (_code(str(value) if isinstance(value, int | float) else value) or "").strip() or None


def _integer(value: object) -> int:
    if match := _WHOLE_NUMBER.fullmatch(str(value).strip()):
        return int(re.sub(r"[,\s]", "", match[1]))
    raise ValueError("a whole number")


def _boolean(value: object) -> bool:
    if (word := str(value).strip().lower()) in _BOOLEANS:
        return _BOOLEANS[word]
    raise ValueError("true or false")


def _licenses(value: object) -> tuple[str, ...]:
    """Parse a list of licences: a real list, or one written as text by JSON, Python, NumPy, DuckDB or a person."""
    if isinstance(value, str):
        items = re.findall(r"""'([^']*)'|"([^"]*)"|([^,;|'"]+)""", value.strip().removeprefix("[").removesuffix("]"))
        value = ["".join(item) for item in items]
    if not isinstance(value, list):
        raise ValueError("a list of licences")
    return tuple(filter(None, (_label(item) for item in value if item is not None)))


_CONVERTERS: dict[str, Callable[[object], object]] = {
    "python_code": _code,
    "triton_code": _code,
    "original_triton_code": _graphs,
    **dict.fromkeys(("path", "package", "package_version"), _label),
    **dict.fromkeys(("entry_point", "module_name", "repo_name", "repo_link", "sha"), _label),
    "uuid": _integer,
    "stars": _integer,
    "synthetic": _boolean,
    "licenses": _licenses,
}


def to_entry(position: int, row: Mapping[str, object], columns: Mapping[str, str]) -> Entry:
    """Convert a row to an entry.

    Args:
        position: The row's position in its source.
        row: The cells, by column name.
        columns: The column to read for each field of `Entry`.

    Returns:
        The entry. Other columns go to its `extra`. So does a cell of the wrong type, which also adds a problem.
    """
    fields: dict[str, Any] = {}
    extra = {written: value for written, value in row.items() if written not in columns.values()}
    problems = []
    for name, written in columns.items():
        value = row[written]
        if value is not None and value == value and value != "":  # pandas writes NaN for a missing value
            try:
                fields[name] = _CONVERTERS[name](value)
            except ValueError as error:
                if name == "uuid":
                    fields["row_key"] = storable(str(value)).strip()
                    continue
                extra[written] = value
                expected = "UTF-8 text" if isinstance(error, UnicodeError) else error
                problems.append(Problem(name, "value", f"it is not {expected}; the value is kept in `extra`"))
    if not any(fields.get(name) for name in CODE_COLUMNS):
        problems.append(Problem(None, "incomplete", "the row holds no code"))
    return Entry(position, extra=_json(extra) if extra else None, problems=tuple(problems), **fields)


def _json(value: object) -> str:
    """Serialise to JSON. DuckDB rejects a lone surrogate even as a JSON escape, so its backslash is escaped too."""
    text = json.dumps(value, default=str, ensure_ascii=False)
    return _SURROGATE.sub(lambda match: "\\" + storable(match[0]), text)
