"""Picks the modules and kernels that are worth parsing and comparing with a subject.

Code that `analyze` has seen is ranked by its stored features. The rest is picked by its ops or its counts.
"""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

import duckdb
import pyarrow as pa

from ..duplicates.batches import Text
from ..duplicates.fingerprint import Fingerprint
from ..duplicates.stored import is_usable
from ..module_ops import COMPUTING, MODULE_OPS
from .scores import scores
from .subjects import Subject

UNSEEN = 100  # the most modules, and kernels in all, that are picked without stored features
_UNSEEN_EACH = 20  # but this many for each kernel
_TIES = 200  # distinct kernels that are ranked beyond those asked for, to break ties by the rest of their entries
_SEEN = {"module": "duplicates", "kernel": "kernel_copies"}
_EXAMPLES = f"""SELECT entry_id FROM verdicts SEMI JOIN (
    SELECT entry_id FROM {COMPUTING} GROUP BY entry_id
    HAVING list_has_all($ops::VARCHAR[], list(op)) AND list_has_all(list(op), $ops::VARCHAR[])
) USING (entry_id) WHERE status = 'pass' OR repaired"""
_MODULES = "SELECT entry_id, entry_point, python_code FROM entries JOIN texts USING (entry_id) WHERE entry_id IN $ids"
_SEEN_MODULES = """SELECT entry_id FROM duplicates JOIN scores ON exact = group_id JOIN entries USING (entry_id)
    WHERE level = 'exact' AND entry_id <> $own AND {within} ORDER BY score DESC, source, position LIMIT $limit"""
_SEEN_KERNELS = """WITH scored AS (
    SELECT subject, entry_id, kernel_name, score FROM kernel_copies JOIN scores ON exact = group_id
    WHERE level = 'exact' AND entry_id <> $own
), totals AS (
    SELECT entry_id, sum(best::DECIMAL(9, 6)) AS total
    FROM (SELECT entry_id, subject, max(score) AS best FROM scored GROUP BY ALL) GROUP BY ALL
)
SELECT subject, entry_id, kernel_name FROM scored JOIN totals USING (entry_id) JOIN entries USING (entry_id)
QUALIFY $limit >= row_number()
    OVER (PARTITION BY subject ORDER BY score DESC, total DESC, source, position, kernel_name)
ORDER BY score DESC, total DESC, source, position, kernel_name"""
_UNSEEN_MODULES = f"""SELECT entry_id FROM entries LEFT JOIN ({MODULE_OPS}) USING (entry_id)
    WHERE python_chars IS NOT NULL AND entry_point IS NOT NULL AND entry_id <> $own AND {{within}} AND {{unseen}}
    ORDER BY len(list_intersect(ops, $ops::VARCHAR[])) / len(list_distinct(list_concat(ops, $ops::VARCHAR[]))) DESC,
        entry_point <> $name, abs(python_chars - $chars), source, position LIMIT $limit"""
_UNSEEN_KERNELS = """SELECT entry_id, name FROM kernels WHERE entry_id <> $own AND {unseen}
    QUALIFY row_number() OVER (PARTITION BY body_hash ORDER BY entry_id, name) <= $each
    ORDER BY sizeless_hash <> $hash, name <> $name,
        4 * abs(n_loads - $counts[1]) + 4 * abs(n_stores - $counts[2]) + abs(n_statements - $counts[3]), entry_id, name
    LIMIT $limit"""


class Candidate(NamedTuple):
    """A module or a kernel of the index."""

    entry_id: str
    name: str
    text: Text


class Picker:
    """Picks candidates from an open index.

    Args:
        con: The index.
        own: The entry to leave out, if the subjects are an entry's.
        limit: How many matches are wanted for each subject.

    Attributes:
        has_unseen: Returns whether some code of a kind, `module` or `kernel`, has no stored features.
    """

    def __init__(self, con: duckdb.DuckDBPyConnection, own: str | None, limit: int) -> None:
        self._con, self._usable = con, is_usable(con)
        self._limit = limit
        self.has_unseen = cache(self._has_unseen)
        self._given = {"own": own or "", "limit": limit}

    def _has_unseen(self, kind: str) -> bool:
        rows = "entries WHERE python_chars IS NOT NULL" if kind == "module" else "kernels WHERE true"
        return bool(self._rows(f"SELECT 1 FROM {rows} AND {self._unseen(kind)} LIMIT 1"))

    def modules(self, subject: Subject, found: Fingerprint) -> tuple[list[Candidate], list[Candidate]]:
        """Return the modules that may be closest to `subject`, and those among the verified ones with the same ops."""
        self._score("module", [found], None)
        verified = [entry_id for (entry_id,) in self._rows(_EXAMPLES, ops=list(subject.ops))]
        self._con.register("examples", pa.table({"entry_id": pa.array(verified, pa.string())}))
        closest = self._module_ids(subject, "true")
        examples = self._module_ids(subject, "entry_id IN (FROM examples)") if verified else []
        rows = self._rows(_MODULES, ids=closest + examples)
        by_id = {entry_id: Candidate(entry_id, name, Text(code, name)) for entry_id, name, code in rows}
        return [by_id[entry_id] for entry_id in closest], [by_id[entry_id] for entry_id in examples]

    def kernels(self, subjects: Mapping[Subject, Fingerprint]) -> dict[Subject, list[Candidate]]:
        """Return the kernels that may be closest to each of `subjects`."""
        self._score("kernel", list(subjects.values()), self._limit + _TIES)
        keys: list[list[tuple[str, str]]] = [[] for _ in subjects]
        for number, entry_id, name in self._rows(_SEEN_KERNELS, **self._given):
            keys[number].append((entry_id, name))
        if self.has_unseen("kernel"):
            query, each = _UNSEEN_KERNELS.format(unseen=self._unseen("kernel")), self._limit
            given = self._given | {"each": each, "limit": max(UNSEEN // len(subjects), _UNSEEN_EACH, each)}
            for own, subject in zip(keys, subjects, strict=True):
                own += self._rows(query, **given, hash=subject.sizeless_hash, name=subject.name, counts=subject.counts)
        query = "SELECT entry_id, name, code FROM kernels WHERE entry_id IN $ids AND code IS NOT NULL"
        rows = self._rows(query, ids=[entry_id for own in keys for entry_id, _ in own])
        found = {
            (entry_id, name): Candidate(entry_id, name, Text(code, is_kernel=True)) for entry_id, name, code in rows
        }
        return {
            subject: [found[key] for key in own if key in found] for subject, own in zip(subjects, keys, strict=True)
        }

    def _module_ids(self, subject: Subject, within: str) -> list[str]:
        rows = self._rows(_SEEN_MODULES.format(within=within), **self._given)
        if self.has_unseen("module"):
            query = _UNSEEN_MODULES.format(within=within, unseen=self._unseen("module"))
            given = self._given | {"limit": max(UNSEEN, self._limit)}
            rows += self._rows(query, **given, ops=list(subject.ops), name=subject.name, chars=len(subject.text.code))
        return [entry_id for (entry_id,) in rows]

    def _score(self, kind: str, subjects: Sequence[Fingerprint], most: int | None) -> None:
        """Register as `scores` the `most` stored fingerprints of this `kind` that are closest to each subject."""
        groups = f"SELECT group_id FROM {_SEEN[kind]} WHERE level = 'exact' AND {self._usable}"
        self._con.register("scores", scores(self._con, groups, subjects, most))

    def _unseen(self, kind: str) -> str:
        return f"entry_id NOT IN (SELECT entry_id FROM {_SEEN[kind]} WHERE level = 'exact' AND {self._usable})"

    def _rows(self, query: str, **given: object) -> list[Any]:
        return self._con.execute(query, given).fetchall()
