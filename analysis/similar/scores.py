"""Scores the fingerprints that an index stores against those of some subjects, a batch at a time."""

from collections.abc import Sequence

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..duplicates.feature_sets import FeatureSets
from ..duplicates.fingerprint import Fingerprint

_BATCH = 32_768  # fingerprints
_TYPES: dict[str, pa.DataType] = {"subject": pa.int64(), "exact": pa.string(), "score": pa.float64()}
_SCORES = pa.schema(_TYPES)


def scores(con: duckdb.DuckDBPyConnection, among: str, subjects: Sequence[Fingerprint], most: int | None) -> pa.Table:
    """Return the `exact` hash and the `score` of the `most` closest fingerprints for each `subject`, by its position.

    A score is the share of features in common, plus 1 for the same `renamed` hash and 1 for the same `exact` hash.
    `among` is SQL for the `exact` hashes to consider.
    """
    parts = [[_SCORES.empty_table()] for _ in subjects]
    query = f"SELECT exact, renamed, features FROM fingerprints WHERE exact IN ({among})"
    for batch in con.sql(query).to_arrow_reader(_BATCH):
        features = FeatureSets.from_arrow(batch["features"])
        for number, found in enumerate(subjects):
            score = features.similarities(found.features)
            for level in ("exact", "renamed"):
                score += pc.equal(batch[level], pa.scalar(getattr(found, level))).to_numpy(zero_copy_only=False)
            scored = pa.table([np.full(len(batch), number), batch["exact"], score], schema=_SCORES)
            parts[number].append(_best(scored, most) if most else scored)
    return pa.concat_tables([_best(pa.concat_tables(own), most) for own in parts])


def _best(scored: pa.Table, most: int | None) -> pa.Table:
    """Return one row for each of the `most` hashes with the highest scores, or for every hash."""
    once = scored.group_by(["subject", "exact"]).aggregate([("score", "max")]).rename_columns(_SCORES.names)
    return once.sort_by([("score", "descending"), ("exact", "ascending")]).slice(0, most) if most else once
