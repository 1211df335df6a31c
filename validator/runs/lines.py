"""A run or a result as one line of JSON, which is how journals and exported files hold them."""

import json
import math
from dataclasses import fields, is_dataclass
from datetime import UTC, datetime
from functools import cache
from types import UnionType
from typing import Any, Literal, get_args, get_origin, get_type_hints

from .records import Result, Run

_KINDS = {"run": Run, "result": Result}
_hints = cache(get_type_hints)


def encode(record: Run | Result) -> bytes:
    line = json.dumps({type(record).__name__.lower(): _plain(record)}, ensure_ascii=False, separators=(",", ":"))
    return line.encode(errors="replace") + b"\n"  # an exception's message may hold half a character


def decode(line: object) -> Run | Result:
    """The record of a parsed line. Raises ValueError if it is not one."""
    if isinstance(line, dict) and len(line) == 1:
        [(kind, value)] = line.items()
        if kind in _KINDS:
            record: Run | Result = _typed(_KINDS[kind], value, kind)
            return record
    raise ValueError("it is neither a run nor a result")


def _plain(value: Any) -> object:
    if value is None or isinstance(value, str | int):
        return value
    if is_dataclass(value):
        return {field.name: _plain(getattr(value, field.name)) for field in fields(value)}
    if hasattr(value, "_asdict"):
        return {name: _plain(item) for name, item in value._asdict().items()}
    if isinstance(value, tuple | list):
        return [_plain(item) for item in value]
    if isinstance(value, datetime):
        return f"{value.isoformat()}Z"
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value  # JSON has no infinity


@cache
def _parts(kind: Any) -> tuple[Any, tuple[Any, ...]]:
    return get_origin(kind), get_args(kind)


def _typed(kind: Any, value: Any, name: str) -> Any:
    """`value` as the annotation `kind` describes it."""
    if type(value) is kind:
        return value
    origin, arguments = _parts(kind)
    if origin is UnionType:
        return None if value is None else _typed(arguments[0], value, name)
    if origin is tuple and isinstance(value, list):
        return tuple(_typed(arguments[0], item, name) for item in value)
    if origin is Literal and value in arguments:
        return value
    if kind is float and (type(value) is int or value in ("inf", "-inf", "nan")):
        return float(value)
    if kind is datetime and isinstance(value, str):
        return datetime.fromisoformat(value).astimezone(UTC).replace(tzinfo=None)
    if origin is None and isinstance(value, dict) and (hints := _hints(kind)):
        try:
            return kind(**{key: _typed(hints[key], item, key) for key, item in value.items()})
        except (KeyError, TypeError) as error:
            raise ValueError(f"its `{name}` has other fields than it should") from error
    raise ValueError(f"its `{name}` cannot be {value!r:.40}")
