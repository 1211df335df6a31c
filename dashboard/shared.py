"""Keeps in memory the views that are slow to work out and that many queries read."""

import re
from collections.abc import Callable, Hashable

from duckdb import DuckDBPyConnection

from ..queries import Result, execute
from ..store.runs import find_id, stored_ids
from ..store.schema import definitions, names_in
from .relations import definition, redefined

SHARED = ("evidence", "verdicts", "entry_timings", "entry_license_categories", "origins")
_LONG = "repaired_code"  # the one column that is not kept


class SharedViews:
    """Gives SQL that reads the copies of the `SHARED` views.

    Args:
        con: The connection on which that SQL runs.
        run: The run whose results `verdicts` shows. None stands for the best evidence.
        cached: As `View.cached`.
    """

    def __init__(
        self, con: DuckDBPyConnection, run: str | None, cached: Callable[[Hashable, Callable[[], Result]], Result]
    ) -> None:
        self._con, self._cached = con, cached
        self._run_id = run and find_id(stored_ids(con), run)

    def read_by(self, sql: str) -> dict[str, str]:
        """Return a query for each view that `sql` names and that is shared, or reads a shared one."""
        words = set(re.findall(r"\w+", re.sub(r"--.*", "", sql).lower()))
        needs_long = _LONG in words or "*" in names_in(sql)
        copied = {name for name in SHARED if not (needs_long and _LONG in definitions()[name].columns)}
        return {
            name: self.copy_of(name) if name in copied else self._definition(name)
            for name in definitions()
            if name in words and names_in(name).intersection(SHARED)
        }

    def copy_of(self, name: str) -> str:
        """Return a query for the copy of the shared view `name`, which is made if need be."""

        def rows() -> Result:
            return execute(self._con, f"SELECT COLUMNS(lambda c: c != '{_LONG}') FROM ({self._definition(name)})")

        self._con.register(f"shared_{name}", self._cached(("shared", name), rows).table)
        return f"FROM shared_{name}"

    def _definition(self, name: str) -> str:
        sql = definition(name, self._run_id)
        return redefined(sql, self.read_by(sql))
