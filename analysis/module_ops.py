"""The ops by which modules are compared: those that `forward` reaches, except views."""

from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..indexer.records import ModuleFacts

COMPUTING = "module_ops WHERE in_forward AND op NOT IN (SELECT op FROM ops WHERE category = 'view')"
MODULE_OPS = f"SELECT entry_id, list(DISTINCT op) AS ops FROM {COMPUTING} GROUP BY ALL"


def computing_ops(facts: "ModuleFacts") -> list[str]:
    """Return the ops that `MODULE_OPS` would give, from the `facts` of a module that is in no index."""
    return sorted({use.op for use in facts.ops if use.in_forward} - _view_ops())


@cache
def _view_ops() -> frozenset[str]:
    from ..indexer import catalog

    return frozenset(op.op for op in catalog.ops() if op.category == "view")
