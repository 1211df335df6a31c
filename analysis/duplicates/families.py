"""Loads one profile for each family: the modules, or the kernels, that differ in nothing but their names."""

from collections.abc import Callable
from functools import cache
from itertools import groupby
from operator import itemgetter

import numpy as np
import pyarrow as pa

from ...store.rows import rows_of
from .feature_sets import FeatureSets
from .near import Profile, Rule, near_groups
from .workspace import BATCH_ROWS, Workspace

_CHOSEN = """CREATE OR REPLACE TABLE chosen AS
    SELECT renamed, arg_min(text_hash, exact || text_hash) AS text_hash FROM {} GROUP BY ALL"""
_PRINTS = "fingerprints SEMI JOIN chosen USING (text_hash)"


class Families:
    """The profiles of families, in the order of their hashes. Their features lie in two arrays, to save memory.

    Args:
        work: A workspace with all its fingerprints.
        members: A table or subquery with the `text_hash`, `exact` and `renamed` of the modules or kernels.
        labels: SQL for each member's `renamed` and its `label`s, which are a module's ops or a kernel's name.
        describe: Returns the profile, without features, of a family whose members have these labels together.

    Attributes:
        hashes: The `renamed` hash of each.
    """

    def __init__(
        self, work: Workspace, members: str, labels: str, describe: Callable[[frozenset[str]], Profile]
    ) -> None:
        work.con.execute(_CHOSEN.format(members))
        self.hashes: list[str] = []
        self._described: list[Profile] = []
        describe = cache(describe)
        query = f"SELECT DISTINCT renamed, label FROM chosen LEFT JOIN ({labels}) USING (renamed) ORDER BY renamed"
        for renamed, rows in groupby(rows_of(work.con, query, BATCH_ROWS), itemgetter(0)):
            self.hashes.append(renamed)
            self._described.append(describe(frozenset(label for _, label in rows if label is not None)))
        self.features, self.core_features = (_load(work, column) for column in ("features", "core_features"))
        work.spill()

    def __len__(self) -> int:
        return len(self.hashes)

    def __getitem__(self, index: int) -> Profile:
        return Profile(self.features.at(index), self.core_features.at(index), *self._described[index][2:])

    def near_groups(self, rule: Rule) -> pa.Table:
        """Return each family's `renamed` hash, the lowest such hash in its `near` group, and facts of its profile."""
        hashes = pa.array(self.hashes, pa.string())
        return pa.table(
            {
                "renamed": hashes,
                "near": hashes.take(pa.array(near_groups(self, rule), pa.int64())),
                "n_features": np.diff(self.features.starts),
                "n_core_features": np.diff(self.core_features.starts),
                "by_inductor": pa.array([each.generated for each in self._described], pa.bool_()),
            }
        )


def _load(work: Workspace, column: str) -> FeatureSets:
    """Read a column of the chosen fingerprints straight into one array of the right size."""
    sizes = work.con.sql(f"SELECT len({column}) AS n FROM {_PRINTS} ORDER BY renamed").fetchnumpy()["n"]
    starts = np.concatenate([[0], np.cumsum(sizes)])
    values, end = np.empty(starts[-1], np.uint32), 0
    for batch in work.batches(f"SELECT {column} FROM {_PRINTS} ORDER BY renamed"):
        part = batch.column(0).flatten().to_numpy()  # type: ignore[attr-defined]
        values[end : (end := end + len(part))] = part
    return FeatureSets(values, starts)
