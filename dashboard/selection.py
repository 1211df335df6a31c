"""The list of entries that Browse shows: those that pass the filters and meet what else the URL asks for."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import pyarrow as pa
import pyarrow.compute as pc

from ..analysis.filters import Filters
from ..api import Index
from ..queries import Query, Result, named
from ..runtime.errors import KernelIndexError
from .address import Address
from .criteria import CRITERIA, condition
from .parameters import inlined
from .view import WAIT, View

SCOPES = {"all": "All code", "kernels": "Kernels", "host": "Host code", "modules": "PyTorch modules"}
_ENTRIES = """SELECT entry_id, entry_point, status, nullif(repaired, false) AS repaired, n_kernels, n_launches,
        n_library_calls, repo_name, array_to_string(licenses, ', ') AS licenses
    FROM entries LEFT JOIN (SELECT entry_id, status, repaired FROM verdicts) USING (entry_id)
    WHERE {condition} ORDER BY source, position"""


@dataclass(frozen=True)
class Selection:
    """What Browse lists, besides the filters. An entry must meet every part.

    Attributes:
        criteria: Values by their key in `CRITERIA`.
        query: A named query with a column `entry_id`, as behind a mark that no criterion describes.
        arguments: That query's parameters.
        shape: A code shape, as `kernelindex search` takes it.
        scope: Where to look for the shape.
    """

    criteria: Mapping[str, str]
    query: Query | None
    arguments: Mapping[str, str]
    shape: str
    scope: str

    @classmethod
    def of(cls, url: Address) -> Self:
        """Read the selection from a URL."""
        if (name := url.get("rows")) and name not in named():
            raise KernelIndexError(f"there is no query named '{name}'")
        criteria = {key: url.get(key) for key in CRITERIA if url.get(key)}
        return cls(criteria, named().get(name), url.group("rows"), url.get("shape"), url.choice("in", SCOPES))

    def entries(self, view: View) -> tuple[Result, list[str]]:
        """Return the entries, and the names of the columns that the query or the shape adds to the usual ones."""
        where, values = condition(self.criteria)
        rows, added = view.all_rows(_ENTRIES.format(condition=where), **values).table, []
        if view.filtered:  # afterwards, so that another filter does not repeat a slow search
            rows = rows.filter(pc.is_in(rows["entry_id"], view.kept()["entry_id"].combine_chunks()))
        reasons = [self._listed(view, self.query)] if self.query else []
        for reason in reasons + ([self._matches(view)] if self.shape else []):
            rows = _joined(reason, rows)
            added += reason.column_names
        return Result(rows), added

    def as_filters(self, filters: Filters) -> Filters | None:
        """Return `filters` with this selection as their SQL condition. No condition describes a shape."""
        if self.shape:
            return None
        tests = [inlined(*condition(self.criteria))] if self.criteria else []
        if self.query:
            values = {name: default for name, default, _ in self.query.parameters} | dict(self.arguments)
            sql = " ".join(re.sub(r"(?m)(^|\s)-- .*", "", self.query.sql).split()).removesuffix(";")
            tests.append(f"entry_id IN (SELECT entry_id FROM ({inlined(sql, values)}))")
        return replace(filters, where=" AND ".join(tests) or None)

    def _listed(self, view: View, query: Query) -> pa.Table:
        if "entry_id" not in (result := view.rows(query.name, **self.arguments)).columns:
            raise KernelIndexError(f"the query {query.name} does not list entries")
        return result.table

    def _matches(self, view: View) -> pa.Table:
        def search() -> pa.Table:
            found = view.by_path(lambda db: Index(db, wait=WAIT).search(self.shape, scope=self.scope)).table
            counts = [("match", "count"), ("match", "first")]
            grouped = found.group_by("entry_id", use_threads=False).aggregate(counts)  # type: ignore[arg-type]
            return grouped.rename_columns({"match_count": "matches", "match_first": "first_match"})

        return view.cached(("shape", self.shape, self.scope), search)


def _joined(reason: pa.Table, rows: pa.Table) -> pa.Table:
    """Return the `rows` that are in `reason`, in its order, with the columns of each one's first row there."""
    ids = pc.unique(reason["entry_id"].filter(pc.is_in(reason["entry_id"], rows["entry_id"].combine_chunks())))
    first, second = (table.take(pc.index_in(ids, table["entry_id"].combine_chunks())) for table in (rows, reason))
    return pa.table({name: table[name] for table in (first, second) for name in table.column_names})
