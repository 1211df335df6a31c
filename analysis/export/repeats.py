"""Tells the user about exported rows whose code is identical, as when two sources overlap."""

import hashlib
import json
from collections.abc import Sequence

from .records import Plan, Prepared, Row, Written


def code_digest(plan: Plan, item: Prepared) -> bytes:
    """Hash the entry point of `item`, and as much of its code as the plan's layout holds."""
    triton = (item.code.triton_code or item.code.original_triton_code) if plan.has_triton else None
    return hashlib.sha256(json.dumps([item.row.entry_point, item.code.python_code, triton]).encode()).digest()


def repeats_notice(written: Sequence[Written]) -> str | None:
    """Return a notice that counts the rows whose code an earlier row has too, or None if there are none."""
    first: dict[bytes, Row] = {}
    repeats = [(w.row, original) for w in written if (original := first.setdefault(w.digest, w.row)) is not w.row]
    if not repeats:
        return None
    across = [(row, original) for row, original in repeats if row.source != original.source]
    row, original = (across or repeats)[0]
    return (
        f"Exported rows with the same code as another: {len(repeats):,}"
        + (f", of which {len(across):,} repeat another source" if across else "")
        + f" ({row.entry_id} repeats {original.entry_id}). `--distinct exact` keeps one of each."
    )
