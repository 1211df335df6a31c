"""The entry that the Entry page shows. Each of its sections is read when it is first needed."""

from collections.abc import Collection

from duckdb import DuckDBPyConnection

from ...queries import Result, execute
from ...queries.entry import SUMMARY, find_entry
from ...queries.entry_details import CODE, DETAILS, RAW_OUTPUT
from ...store.schema import names_in
from .. import kit
from ..relations import definition, of_one_entry
from ..view import View


class Entry:
    """One entry, whatever the filters. `entry["kernels"]` is that section of `DETAILS`.

    Attributes:
        id: Its `entry_id`.
        row: Its row of `entries`.
        code: Its `python_code` and `triton_code`.
        verdict: Its verdict with the run's details, or an empty dictionary if it has none.
    """

    def __init__(self, view: View, wanted: str) -> None:
        """`wanted` is an id, a uuid or an entry point, as `find_entry` takes it."""
        self._view = view
        self.id = view.cached(("entry", wanted), lambda: view.call(find_entry, wanted))
        [self.row], [self.code] = (view.all_rows(sql, id=self.id).dicts() for sql in (SUMMARY, CODE))
        best = of_one_entry("FROM verdicts", definition("verdicts", view.filters.run))
        self._best = view.cached((best, self.id), lambda: view.call(execute, best, {"id": self.id}))
        self.verdict = next(iter(self["verdict"].dicts()), {})

    def raw_output(self) -> str | None:
        """Return Inductor's raw output, if the entry has it."""
        return next(iter(self._view.all_rows(RAW_OUTPUT, id=self.id).column(0)), None)

    def repair(self) -> str | None:
        """Return the Triton code with its verified repair, if it has one."""
        return next((row["repaired_code"] for row in self._best.dicts() if row["repaired"]), None)

    @property
    def is_generated(self) -> bool:
        """Whether its Triton code is Inductor's, whose steps run in order and without branches."""
        return self.row["n_library_calls"] is not None

    @property
    def has_reference(self) -> bool:
        """Whether it has a PyTorch module apart from its Triton code."""
        return bool(self.row["entry_point"]) and self.code["python_code"] not in (None, self.code["triton_code"])

    def draw(self, section: str, title: str, below: Collection[str] = ()) -> None:
        """Draw a section as a table under `title`, unless it is empty. `below` is as for `kit.table`."""
        if len(rows := self[section]):
            kit.show(kit.tag("h2", kit.prose(title)))
            kit.table(self._view, rows, section, below=below, page_size=25)

    def __getitem__(self, section: str) -> Result:
        return self._view.cached(("entry", section, self.id), lambda: self._view.call(self._read, DETAILS[section]))

    def _read(self, con: DuckDBPyConnection, sql: str) -> Result:
        if "evidence" in names_in(sql):
            con.register("own_verdict", self._best.table)
            sql = of_one_entry(sql, "FROM own_verdict")
        return execute(con, sql, {"id": self.id})
