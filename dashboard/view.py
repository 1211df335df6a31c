"""What a page draws from: the URL, and the index seen through the URL's filters."""

from collections.abc import Callable, Hashable
from contextlib import ExitStack
from pathlib import Path
from typing import Concatenate, ParamSpec, Self, TypeVar

import pyarrow as pa
from duckdb import DuckDBPyConnection

from ..queries import Result, execute, find
from ..store import reading
from . import cache
from .access import current_file
from .address import Address
from .relations import CHOSEN, narrowed, redefined
from .shared import SharedViews

P = ParamSpec("P")
T = TypeVar("T")
WAIT = 3.0
_FILLS = {
    "entries": "entries",
    "analysis": "duplicates",
    "verdicts": "results",
    "origins": "origin_lookups",
    "findings": "linted",
}
_HAS = "SELECT " + ", ".join(f"EXISTS (FROM {table})" for table in _FILLS.values())


class View:
    """The URL and the index, for one draw of a page. It holds the index from its first query until it is closed.

    Results are cached until the index file changes, so a page that was drawn before does not open the index.
    """

    def __init__(self, db: Path, url: Address) -> None:
        self.db, self.url, self.filters = db, url, url.filters
        self.filtered = bool(url.filter_values)
        self.entry_ids_sql = self.filters.sql() if self.filtered else "SELECT entry_id FROM entries"
        self._open = ExitStack()
        self._con: DuckDBPyConnection | None = None

    def rows(self, name_or_sql: str, /, **params: object) -> Result:
        """Run a named query or SQL over the entries that the filters keep."""
        if not self.filtered:
            return self.all_rows(name_or_sql, **params)
        return self.cached((name_or_sql, repr(params), self.filters), lambda: self._run(name_or_sql, params, True))

    def all_rows(self, name_or_sql: str, /, **params: object) -> Result:
        """Run a named query or SQL over the whole index, without the filters."""
        return self.cached((name_or_sql, repr(params)), lambda: self._run(name_or_sql, params, False))

    def kept(self) -> pa.Table:
        """Return the `entry_id` of each entry that the filters keep."""
        return self.all_rows(self.entry_ids_sql).table

    def has(self, what: str) -> bool:
        """Return whether the index holds any `entries`, `analysis`, `verdicts`, `origins` or `findings`."""
        return bool(self.all_rows(_HAS).rows[0][list(_FILLS).index(what)])

    def call(self, function: Callable[Concatenate[DuckDBPyConnection, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Give a function a read-only connection to the whole index. Its result is not cached."""
        return function(self._connection(), *args, **kwargs)

    def among(self, function: Callable[..., T], *args: object, **kwargs: object) -> T:
        """As `call`, for a function that takes a subquery for the kept entries after `args`."""
        self._connection().register(CHOSEN, self.kept())
        return self.call(function, *args, f"FROM {CHOSEN}", **kwargs)

    def share(self, name: str) -> None:
        """Make the functions of `call` and `among` read the view `name` from memory, as `rows` does."""
        con = self._connection()
        con.execute(f"CREATE OR REPLACE TEMP VIEW {name} AS {self._shared.copy_of(name)}")

    def by_path(self, function: Callable[[Path], T]) -> T:
        """Give the index's path to a function that opens the file itself. Its result is not cached."""
        self.close()
        with current_file(self.db):
            return function(self.db)

    def cached(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Return `compute()`, or its earlier result for `key` if the index and the chosen run are the same."""
        return cache.get((key, self.filters.run), self.version(), compute)

    def version(self) -> Hashable:
        """Return a value that changes whenever the index does."""
        files = [path.stat() for path in (self.db, self.db.with_name(f"{self.db.name}.wal")) if path.exists()]
        return self.db, *((file.st_ino, file.st_mtime_ns, file.st_size) for file in files)

    def close(self) -> None:
        """Let go of the index, as before slow work. The next query opens it again."""
        self._con = None
        self._open.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _connection(self) -> DuckDBPyConnection:
        if self._con is None:
            self._open.enter_context(current_file(self.db))
            con = self._open.enter_context(reading(self.db, WAIT))
            self._con, self._shared = con, SharedViews(con, self.filters.run, self.cached)
        return self._con

    def _run(self, name_or_sql: str, params: dict[str, object], narrow: bool) -> Result:
        query, con = find(name_or_sql), self._connection()
        if narrow:
            con.register(CHOSEN, self.kept())
        sql = redefined(narrowed(query.sql) if narrow else query.sql, self._shared.read_by(query.sql))
        return execute(con, query._replace(sql=sql), params)
