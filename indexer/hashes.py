"""Hashes that identify a corpus row and the code in it."""

import hashlib
import json

from .records import Entry
from .syntax.lines import normalise


def row_hash(entry: Entry) -> str:
    """Hash every field of `entry` except its position, to detect a changed row when a source is indexed again."""
    digest = hashlib.sha256()
    for name in Entry.__slots__:
        if name != "position":
            value = getattr(entry, name)
            data = (value if isinstance(value, str) else f"\0{value!r}").encode()
            digest.update(b"%d:" % len(data))
            digest.update(data)
    return digest.hexdigest()[:32]


def code_hash(entry: Entry) -> str:
    """Hash the entry point and the code of `entry`, ignoring line endings. A verdict is stored under this hash."""
    parts = (entry.entry_point, entry.python_code, entry.triton_code or entry.original_triton_code)
    return hashlib.sha256(json.dumps([normalise(part or "") for part in parts]).encode()).hexdigest()[:32]
