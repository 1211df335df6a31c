"""Turns a value of any type into JSON's types, or into the text of a cell."""

import json
import math
from decimal import Decimal


def plain(value: object) -> object:
    """Convert a value to one that JSON can hold."""
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, Decimal):
        return int(value) if value.as_tuple().exponent == 0 else float(value)
    if isinstance(value, bytes):
        return value.hex()
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    return value if value is None or isinstance(value, str | int) else str(value)


def cell_text(value: object, readable: bool = True) -> str:
    """Return `value` as a cell's text. A list of texts is joined by commas if `readable`, and else is JSON."""
    value = plain(value)
    if value is None or isinstance(value, str):
        return value or ""
    if readable and isinstance(value, list) and value and all(isinstance(item, str) for item in value):
        return ", ".join(value)
    return json.dumps(value, ensure_ascii=False)
