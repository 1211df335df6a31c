"""Time, memory and file size at several sizes: `python benchmarks/scale.py CORPUS.parquet 18000 180000`.

The corpus is repeated to each size. Every repeat has other integers in all its code and another class name, so no row
and few statements are copies. The rows are only parsed, never run.
"""

import argparse
import math
import re
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from measuring import measure

from kernelindex.indexer.pool import cores

_INTEGER = re.compile(r"(?<![\w.])([1-9]\d+|[2-9])(?![\w.])")
_QUERIES = ("op_lowering", "fused_pairs", "distinct_modules")


def varied(corpus: Path, size: int, repeat: int) -> pa.Table:
    table = pq.read_table(corpus, use_threads=False)
    first = repeat * table.num_rows
    rows = table.slice(0, size - first).to_pylist()
    for place, row in enumerate(rows):
        name = row["entry_point"]
        for column in ("python_code", "triton_code", "original_triton_code"):
            parts = _INTEGER.split(row[column])
            parts[1::2] = [str(int(number) + repeat) for number in parts[1::2]]
            row[column] = re.sub(rf"(?<![\w.]){re.escape(name)}(?=(New)?\b)", f"{name}V{repeat}", "".join(parts))
        row |= {"entry_point": f"{name}V{repeat}", "uuid": first + place}
    return pa.Table.from_pylist(rows, table.schema)


def generate(corpus: Path, size: int, target: Path) -> None:
    repeats = range(math.ceil(size / pq.read_metadata(corpus).num_rows))
    with ProcessPoolExecutor() as pool, pq.ParquetWriter(target, pq.read_schema(corpus)) as writer:
        for table in pool.map(partial(varied, corpus, size), repeats):
            writer.write_table(table)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("sizes", type=int, nargs="+")
    parser.add_argument("--workers", type=int, default=cores())
    options = parser.parse_args()
    for size in options.sizes:
        with tempfile.TemporaryDirectory() as name:
            rows, db, workers = Path(name) / "rows.parquet", Path(name) / "index.duckdb", f"--workers={options.workers}"
            generate(options.corpus, size, rows)
            commands: list[tuple[object, ...]] = [("index", rows, workers), ("analyze", workers)]
            commands += [*(("query", query) for query in _QUERIES), ("export", Path(name) / "out", "--distinct=near")]
            for command in commands:
                label = command[1] if command[0] == "query" else command[0]
                _, _, wall, peak = measure(*command, f"--db={db}")
                figures = f"{wall:7.1f} s {peak / 1e6:7.0f} MB; the index is {db.stat().st_size / 1e6:.0f} MB"
                print(f"{size:9,} rows  {label:17} {figures}", flush=True)


if __name__ == "__main__":
    main()
