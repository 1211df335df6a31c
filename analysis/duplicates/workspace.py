"""A temporary database for comparing code. Beyond a limit it spills to disk, so a corpus need not fit in memory."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import NamedTuple, cast

import duckdb
import pyarrow as pa

from ...runtime.errors import KernelIndexError, first_line
from ...runtime.interrupts import stopped_by
from ...runtime.spool import Spool
from .batches import Text
from .fingerprint import NO_CODE

BATCH_ROWS = 2_048  # that are passed between DuckDB and Python at a time
MEMORY = "350MB"
_SETTINGS = {"memory_limit": MEMORY, "threads": "2", "preserve_insertion_order": "false"}
_IDLE_MEMORY = "32MB"
_TEXTS_IN_MEMORY = 2**24  # bytes
_TABLES = f"""
CREATE TABLE uses (entry_id VARCHAR, kernel_name VARCHAR, text_hash VARCHAR, source VARCHAR, position BIGINT);
CREATE TABLE module_ops (entry_id VARCHAR, op VARCHAR);
CREATE TABLE fingerprints (
    text_hash VARCHAR, exact VARCHAR, renamed VARCHAR, features UINTEGER[], core_features UINTEGER[]
);
CREATE VIEW modules AS SELECT uses.*, exact, renamed
    FROM uses JOIN fingerprints USING (text_hash) WHERE kernel_name IS NULL AND exact <> '{NO_CODE}';
CREATE VIEW kernels AS SELECT uses.*, exact, renamed
    FROM uses JOIN fingerprints USING (text_hash) WHERE kernel_name IS NOT NULL;
"""


class Workspace(NamedTuple):
    """The code of an index, and the tables that are made from it.

    Attributes:
        con: The database. `uses` has a row for each module and kernel of an entry, and the views `modules` and
            `kernels` add their hashes. `module_ops` has the ops that a module's `forward` reaches, except views.
        texts: The code that has to be parsed, by `text_hash`.
    """

    con: duckdb.DuckDBPyConnection
    texts: Spool[Text]

    def add(self, name: str, rows: pa.Table | pa.RecordBatchReader) -> None:
        """Append `rows` to the table `name`, which is created if need be."""
        self.con.register("added", rows.schema.empty_table())
        self.con.execute(f"CREATE TABLE IF NOT EXISTS {name} AS FROM added")
        self.con.register("added", rows)
        self.con.execute(f"INSERT INTO {name} BY NAME FROM added")
        self.con.unregister("added")

    def spill(self) -> None:
        """Move most of the tables to disk, to make room for work outside this database."""
        with suppress(duckdb.OutOfMemoryException):  # it could not move that much
            self.con.execute(f"SET memory_limit = '{_IDLE_MEMORY}'")
        self.con.execute(f"SET memory_limit = '{MEMORY}'")

    def batches(self, query: str) -> pa.RecordBatchReader:
        """Return the rows of `query`, which must be read before the next statement."""
        return cast(pa.RecordBatchReader, self.con.sql(query).to_arrow_reader(BATCH_ROWS))


@contextmanager
def workspace(folder: Path) -> Iterator[Workspace]:
    """Open an empty workspace whose temporary files go in `folder`."""
    with (
        SpooledTemporaryFile(_TEXTS_IN_MEMORY, dir=str(folder)) as file,
        duckdb.connect(config={**_SETTINGS, "temp_directory": str(folder / "spilled")}) as con,
        stopped_by(con.interrupt),
    ):
        try:
            con.execute(f"SET enable_progress_bar = false; {_TABLES}")
            yield Workspace(con, Spool(file))
        except duckdb.IOException as error:
            raise KernelIndexError(f"could not write {folder}: {first_line(error)}") from error
