"""The steps that follow the filters: the cap on each op set, the sample, and the order. All are seeded or stable."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import duckdb

from ...runtime.errors import KernelIndexError, first_line
from .records import Dropped, Plan

_OP_SETS = "SELECT entry_id, array_to_string(op_set, ', ') FROM op_sets"
_ORDERED = """SELECT entry_id FROM entries LEFT JOIN verdicts USING (entry_id, code_hash)
LEFT JOIN op_sets USING (entry_id) ORDER BY\n{}\n, source, position"""


def step_names(plan: Plan) -> list[str]:
    """Return the names in the funnel of the steps that `thinned` takes."""
    return [name for name, limit in (("op set", plan.max_per_op_set), ("sample", plan.sample)) if limit]


def thinned(con: duckdb.DuckDBPyConnection, plan: Plan, entry_ids: Sequence[str]) -> list[Dropped]:
    """Return those of `entry_ids` that the cap on each op set drops, and then those that the sample leaves out."""
    dropped = list(_over_cap(con, plan.max_per_op_set, entry_ids, plan.seed)) if plan.max_per_op_set else []
    if plan.sample:
        left = _shuffled(set(entry_ids) - {row.entry_id for row in dropped}, f"sample:{plan.seed}")
        dropped += (Dropped(entry_id, "sample", "it was not drawn") for entry_id in left[plan.sample :])
    return dropped


def _over_cap(con: duckdb.DuckDBPyConnection, cap: int, entry_ids: Sequence[str], seed: int) -> Iterator[Dropped]:
    op_sets: dict[str, str] = dict(con.execute(_OP_SETS).fetchall())
    seen: Counter[str] = Counter()
    for entry_id in _shuffled(op_sets.keys() & entry_ids, f"op set:{seed}"):
        seen[ops := op_sets[entry_id]] += 1
        if seen[ops] > cap:
            yield Dropped(entry_id, "op set", f"its op set is full: {ops}")


def _shuffled(entry_ids: Iterable[str], salt: str) -> list[str]:
    """Sort by a hash, so that a row's place depends on neither the other rows nor the version of Python.

    Each step has its own salt. With one order for both, the rows that the cap keeps would lead the sample.
    """
    return sorted(entry_ids, key=lambda entry_id: hashlib.sha256(f"{salt}:{entry_id}".encode()).digest())


def places(con: duckdb.DuckDBPyConnection, order_by: str | None) -> dict[str, int]:
    """Return each entry's place under the SQL ordering `order_by`. Empty if that is None.

    Raises:
        KernelIndexError: `order_by` is not valid after ORDER BY, or a second run gives another order. A manifest could
            not repeat such an export.
    """
    if not order_by:
        return {}
    try:
        if len(con.extract_statements(query := _ORDERED.format(order_by))) != 1:
            raise KernelIndexError("--order-by takes expressions, not statements")
        first, second = (con.execute(query).fetchall() for _ in range(2))
    except duckdb.Error as error:
        raise KernelIndexError(f"--order-by is not an order of entries: {first_line(error)}") from error
    if first != second:
        raise KernelIndexError("--order-by gives another order each time: to shuffle, order by md5(entry_id || 'seed')")
    return {entry_id: place for place, (entry_id,) in enumerate(first)}
