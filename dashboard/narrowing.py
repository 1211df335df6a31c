"""Applies the filters to any query, by hiding each table behind a temporary view of the chosen entries."""

import re

import pyarrow as pa
from duckdb import DuckDBPyConnection

_OVER_ENTRIES = ("commits", "repositories")  # views that count entries, and have no entry_id themselves
TABLES = """SELECT DISTINCT database_name, table_name FROM duckdb_columns()
    WHERE column_name = 'entry_id' AND database_name = current_database()"""


class Narrowed:
    """Temporary objects belong to one connection, so the index and its other readers see none of this."""

    def __init__(self, con: DuckDBPyConnection, chosen: pa.Table, tables: list[tuple[str, ...]]) -> None:
        """`tables` are the rows of TABLES."""
        self._con = con
        self._whole = {table: database for database, table in tables}
        self._counting = set(_OVER_ENTRIES)
        con.register("chosen_entries", chosen)

    def ready_for(self, sql: str) -> DuckDBPyConnection:
        """Each view takes time to make, so only those that the query mentions are made."""
        words = set(re.findall(r"\w+", sql.lower()))
        for table in words & self._whole.keys():
            database = self._whole.pop(table).replace('"', '""')
            self._con.execute(
                f'CREATE TEMP VIEW {table} AS FROM "{database}".main.{table} SEMI JOIN chosen_entries USING (entry_id)'
            )
        for view in words & self._counting:
            self._counting.remove(view)
            [(text,)] = self._con.execute("SELECT sql FROM duckdb_views() WHERE view_name = ?", [view]).fetchall()
            self.ready_for("entries").execute(text.replace("CREATE VIEW", "CREATE TEMP VIEW", 1))
        return self._con
