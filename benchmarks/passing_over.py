"""How fast `index` passes over irrelevant files in a generated Parquet table: `python benchmarks/passing_over.py`.

The whole command is timed, with its start-up and the merge, beside only making Python objects of the same rows.
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

_GROUP = 10_000  # rows, of which one is relevant
_MODULE = "import torch\nclass Net(torch.nn.Module):\n    def forward(self, x):\n        return x.relu()\n"
_PLAIN = "import sys, pyarrow.parquet as pq\nfor b in pq.ParquetFile(sys.argv[1]).iter_batches(100): b.to_pylist()"


def _table(codes: list[str]) -> pa.Table:
    paths = [f"/pkg-1.0-py3-none-any.whl/pkg/m{n}.py" for n in range(len(codes))]
    return pa.table({"code": codes, "path": paths, "kind": ["pypi"] * len(codes), "quality_prob": [0.5] * len(codes)})


def write(path: Path, rows: int) -> None:
    """Files of 1 kB, and two of 59 MB: one with torch and one without."""
    draw, vast = random.Random(0), "x = 1\n" * (59_000_000 // 6)
    lines = [f"def total_{n:04}(items): return sum(items) + {draw.randrange(10**7):7}\n" for n in range(5_000)]
    group = _table([_MODULE, *("".join(draw.choices(lines, k=20)) for _ in range(_GROUP - 1))])
    with pq.ParquetWriter(path, group.schema, use_dictionary=False) as writer:
        for _ in range(rows // _GROUP):
            writer.write_table(group)
        writer.write_table(_table([vast, _MODULE + vast]))


def measure(*arguments: object) -> tuple[float, int]:
    """CPU seconds, and the peak memory of the largest process in MB."""
    process = subprocess.Popen([sys.executable, *map(str, arguments)])
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"the command failed: {arguments}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss // 1_000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--write", type=Path, help="only write the table, to this file")
    given = parser.parse_args()
    if given.write:
        write(given.write, given.rows)
        return
    with tempfile.TemporaryDirectory() as folder:
        table, db = Path(folder, "files.parquet"), Path(folder, "i.duckdb")
        measure(__file__, "--rows", given.rows, "--write", table)  # apart, as a child inherits its parent's peak
        ours = measure("-m", "kernelindex.cli", "index", table, "--db", db, "--workers", 1)
        plain = measure("-c", _PLAIN, table)
    for name, (cpu, peak) in {"index": ours, "Python objects alone": plain}.items():
        print(f"{name}: {cpu:.1f} CPU s, {given.rows / cpu:,.0f} rows a second, peak {peak} MB")
    print(f"ratio of CPU time: {ours[0] / plain[0]:.2f}")


if __name__ == "__main__":
    main()
