"""Scores the fingerprints that an index stores against those of some subjects, a batch at a time."""

from collections.abc import Sequence
from typing import NamedTuple

import duckdb
import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ..duplicates.feature_sets import FeatureSets
from ..duplicates.fingerprint import Fingerprint

_BATCH = 32_768  # fingerprints


class _Scored(NamedTuple):
    exact: NDArray[np.bytes_]
    score: NDArray[np.float64]

    def best(self, most: int | None) -> "_Scored":
        """Return the `most` highest scores. Equal ones stay in their order."""
        best = np.argsort(-self.score, kind="stable")[:most]
        return _Scored(self.exact[best], self.score[best])


def scores(con: duckdb.DuckDBPyConnection, among: str, subjects: Sequence[Fingerprint], most: int | None) -> pa.Table:
    """Return the `exact` hash and the `score` of the `most` closest fingerprints for each `subject`, by its position.

    A score is the share of features in common, plus 1 for the same `renamed` hash and 1 for the same `exact` hash.
    `among` is SQL for the `exact` hashes to consider.
    """
    parts = [[_Scored(np.empty(0, "S1"), np.empty(0))] for _ in subjects]
    query = f"SELECT exact, renamed, features FROM fingerprints WHERE exact IN ({among})"
    for batch in con.sql(query).to_arrow_reader(_BATCH):
        exact, first = np.unique(np.array(batch["exact"].to_pylist(), bytes), return_index=True)
        renamed = np.array(batch["renamed"].to_pylist(), bytes)[first]
        features = FeatureSets.from_arrow(batch["features"])
        for own, found in zip(parts, subjects, strict=True):
            shares = features.similarities(found.features)[first]
            bonus = (exact == found.exact.encode()), (renamed == found.renamed.encode())
            own.append(_Scored(exact, shares + bonus[0] + bonus[1]).best(most))
    return pa.concat_tables([_merged(number, own, most) for number, own in enumerate(parts)])


def _merged(subject: int, parts: list[_Scored], most: int | None) -> pa.Table:
    exact, first = np.unique(np.concatenate([each.exact for each in parts]), return_index=True)
    best = _Scored(exact, np.concatenate([each.score for each in parts])[first]).best(most)
    hashes = pa.array(best.exact.astype(str).tolist(), pa.string())
    return pa.table({"subject": np.full(len(hashes), subject), "exact": hashes, "score": best.score})
