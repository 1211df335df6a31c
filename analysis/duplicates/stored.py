"""Reads an index's code into a workspace. Fingerprints are kept in the index, so that only new code is parsed."""

from collections.abc import Sequence
from typing import Any

import duckdb
import pyarrow as pa

from ...runtime.digest import code_digest
from ...runtime.progress import Progress
from ...store import meta
from ...store.rows import rows_of
from ..module_ops import COMPUTING
from .batches import Text, fingerprints
from .feature_sets import FeatureSets
from .fingerprint import Features, Fingerprint
from .workspace import BATCH_ROWS, Workspace

VERSION_KEY = "fingerprinter"  # in `meta`
# Format 1 did not store a kernel's code. Its hash then stands in, which groups equal bodies only.
CODE = """SELECT *, sha256(concat(kernel_name IS NULL, ' ', entry_point, ' ', code))[:24] AS text_hash FROM (
    SELECT entry_id, NULL AS kernel_name, entry_point, python_code AS code, source, position
    FROM texts JOIN entries USING (entry_id) WHERE python_code IS NOT NULL
    UNION ALL SELECT entry_id, name, NULL, coalesce(code, body_hash), NULL, NULL FROM kernels
)"""
_LACKING = "SELECT DISTINCT text_hash FROM uses ANTI JOIN fingerprints USING (text_hash)"


def version() -> str:
    """Return a digest of the code that computes fingerprints."""
    files = ("features", "fingerprint", "kernel_features", "kernels", "outline", "tokens")
    parts = (f"analysis/duplicates/{name}.py" for name in files)
    return code_digest(*parts, "indexer/catalog/api.json", "indexer/syntax/lines.py")


def is_usable(con: duckdb.DuckDBPyConnection) -> bool:
    """Return whether the open index `con` has fingerprints that this release would also compute."""
    return meta.get(con, VERSION_KEY) == version()


def read_fingerprints(con: duckdb.DuckDBPyConnection, work: Workspace) -> None:
    """Copy the usable fingerprints of the open index `con` to `work`."""
    work.add("fingerprints", con.sql(f"FROM fingerprints WHERE {is_usable(con)}").to_arrow_reader(BATCH_ROWS))


def read_code(con: duckdb.DuckDBPyConnection, work: Workspace, within: str, all_modules: bool) -> None:
    """Copy modules and kernels to `work`, with the texts of those that have no usable fingerprint.

    Args:
        con: An open index.
        work: Where they go.
        within: A SQL condition on `entry_id` that chooses the entries.
        all_modules: Whether to copy the text of a module that has a fingerprint, too.
    """
    work.add("module_ops", con.sql(f"SELECT DISTINCT entry_id, op FROM {COMPUTING} AND {within}").to_arrow_table())
    known = f"SELECT text_hash FROM fingerprints WHERE {is_usable(con)}"
    needed = f"text_hash NOT IN ({known}) OR {all_modules} AND kernel_name IS NULL"
    query = f"SELECT * REPLACE (if({needed}, code, NULL) AS code) FROM ({CODE}) WHERE {within}"
    for batch in con.sql(query).to_arrow_reader(BATCH_ROWS):
        work.add("uses", pa.table(batch.drop_columns(["entry_point", "code"])))
        columns = (batch[name].to_pylist() for name in ("text_hash", "code", "entry_point", "kernel_name"))
        for text_hash, code, entry_point, kernel_name in zip(*columns, strict=True):
            if code is not None and text_hash not in work.texts:
                work.texts[text_hash] = Text(code, entry_point, kernel_name is not None)


def fingerprint_new(work: Workspace, workers: int | None, progress: Progress) -> None:
    """Drop the unused fingerprints in `work`, and compute the missing ones in up to `workers` processes."""
    work.con.execute("DELETE FROM fingerprints WHERE text_hash NOT IN (SELECT text_hash FROM uses)")
    hashes = [text_hash for (text_hash,) in rows_of(work.con, _LACKING, BATCH_ROWS)]
    for start, found in fingerprints((work.texts[key] for key in hashes), len(hashes), workers, progress):
        add_fingerprints(work, hashes[start : start + len(found)], found)


def add_fingerprints(work: Workspace, hashes: Sequence[str], found: Sequence[Fingerprint]) -> None:
    """Add to `work` the fingerprints `found` for the texts with these `hashes`."""
    columns = {
        "text_hash": pa.array(hashes, pa.string()),
        "exact": pa.array([each.exact for each in found], pa.string()),
        "renamed": pa.array([each.renamed for each in found], pa.string()),
        "features": _lists([each.features for each in found]),
        "core_features": _lists([each.core_features for each in found]),
    }
    work.add("fingerprints", pa.table(columns))


def _lists(sets: Sequence[Features]) -> "pa.ListArray[Any]":
    joined = FeatureSets.of(sets)
    return pa.ListArray.from_arrays(pa.array(joined.starts, pa.int32()), pa.array(joined.values, pa.uint32()))
