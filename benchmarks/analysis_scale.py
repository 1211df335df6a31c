"""Measures the commands that read a whole index: `python benchmarks/analysis_scale.py INDEX 18000 180000`.

An index of one source is multiplied in SQL, which takes minutes where indexing takes an hour. Each repeat has other
integers in its code, so repeats are near copies: the case with the most candidate pairs.
"""

import argparse
import math
import shutil
import tempfile
from pathlib import Path

import duckdb
from measuring import measure

_ANALYSED = ("duplicates", "kernel_copies", "patterns", "contamination")
_TABLES = """SELECT table_name FROM duckdb_columns() SEMI JOIN duckdb_tables() USING (table_oid)
    WHERE column_name = 'entry_id'"""
_VARIED = r"regexp_replace({0}, '([^\w.])([1-9]\d+|[2-9])\b', '\1\2{{repeat}}', 'g') AS {0}"
_CHANGES = {
    "entries": [
        "position + {repeat} * 1_000_000 AS position",
        *(f"{name} || '{{repeat}}' AS {name}" for name in ("row_hash", "code_hash")),
    ],
    "texts": [_VARIED.format("python_code"), _VARIED.format("triton_code")],
    "kernels": [_VARIED.format("code")],
}


def multiply(db: Path, size: int) -> tuple[int, str]:
    """Repeat the entries of `db` to about `size`, and drop its analysis. Return the count and one entry's id."""
    with duckdb.connect(db) as con:
        con.execute("SET enable_progress_bar = false")
        [(count, entry)] = con.execute("SELECT count(*), arg_max(entry_id, n_kernels = 4) FROM entries").fetchall()
        repeats = math.ceil(size / count)
        for table in (*_ANALYSED, "fingerprints"):
            con.execute(f"DELETE FROM {table}")
        for (table,) in con.execute(_TABLES).fetchall():
            changes = ", ".join(["entry_id || '*{repeat}' AS entry_id", *_CHANGES.get(table, ())])
            con.execute(f"CREATE OR REPLACE TEMP TABLE original AS FROM {table}; BEGIN")
            for repeat in range(1, repeats):
                con.execute(f"INSERT INTO {table} SELECT * REPLACE ({changes.format(repeat=repeat)}) FROM original")
            con.commit()
    return count * repeats, entry


def commands(entry: str, folder: Path, workers: str) -> dict[str, tuple[object, ...]]:
    """Return the commands to measure, by label. `workers` is the `--workers=N` option."""
    return {
        "analyze": ("analyze", workers),
        "analyze again": ("analyze", workers),
        "similar": ("similar", entry),
        "search": ("search", "tl.load($$$)", f"--output={folder / 'found.parquet'}", workers),
        "query": ("query", "op_lowering"),
        "export": ("export", folder / "out", "--distinct=exact"),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("index", type=Path)
    parser.add_argument("sizes", type=int, nargs="+")
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--keep", type=Path, help="a folder to leave the indexes in")
    options = parser.parse_args()
    for size in options.sizes:
        with tempfile.TemporaryDirectory() as folder:
            db = Path(shutil.copy(options.index, Path(options.keep or folder, f"{size}.duckdb")))
            rows, entry = multiply(db, size)
            for label, command in commands(entry, Path(folder), f"--workers={options.workers}").items():
                print(f"{rows:9,} rows  {label:17} {measure(*command, f'--db={db}')}", flush=True)


if __name__ == "__main__":
    main()
