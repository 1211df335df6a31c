"""Measures time, memory and file size at scale: `python benchmarks/scale.py CORPUS.parquet 200 2000`.

The corpus is repeated to each size. Every repeat has other integers in all its code and another class name, so no
repeat is a copy of another. Only `resize` executes code: that of a tenth of the modules.
"""

import argparse
import itertools
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from measuring import measure

from kernelindex.indexer.readers.columns import CODE_COLUMNS
from kernelindex.runtime.processes import cores

_OTHERS = ("analyze", "lint", "clean", "resize", "diff")
_GROUP_ROWS = 1_000


def varied(rows: list[dict[str, Any]], size: int, offset: int = 0) -> Iterator[dict[str, Any]]:
    """Yield `size` rows by repeating `rows`, with different integers and class names in each repeat.

    Each row is split only once, at the integers and the class name. `offset` is added to every such integer.
    """
    cut = []
    for row in rows:
        changing = re.compile(rf"(?<![\w.])({re.escape(row['entry_point'])}(?=(?:New)?\b)|(?:[1-9]\d+|[2-9])(?![\w.]))")
        cut.append({column: changing.split(row[column]) for column in CODE_COLUMNS})
    for place in range(size):
        repeat, number = divmod(place, len(rows))
        shift = repeat + offset
        row = rows[number] | {"entry_point": f"{rows[number]['entry_point']}V{repeat}", "uuid": place}
        for column, parts in cut[number].items():
            changed = parts.copy()
            changed[1::2] = [str(int(word) + shift) if word.isdigit() else row["entry_point"] for word in parts[1::2]]
            row[column] = "".join(changed)
        yield row


def generate(corpus: Path, size: int, target: Path, offset: int = 0) -> None:
    """Write `size` varied rows of `corpus` to the Parquet file `target`."""
    table = pq.read_table(corpus)
    rows = varied(table.to_pylist(), size, offset)
    with pq.ParquetWriter(target, table.schema) as writer:
        while group := list(itertools.islice(rows, _GROUP_ROWS)):
            writer.write_table(pa.Table.from_pylist(group, table.schema))


def report(corpus: Path, size: int, folder: Path, workers: str, chosen: list[str]) -> None:
    """Index `size` rows in `folder`, run the `chosen` commands, and print their figures. `workers` is an option."""
    rows, edited, db = folder / "rows.parquet", folder / "edited.parquet", folder / "index.duckdb"
    folder.mkdir(parents=True)
    generate(corpus, size, rows)
    commands: dict[str, tuple[object, ...]] = {
        "index": ("index", rows, workers),
        "analyze": ("analyze", workers),
        "lint": ("lint", "--exit-zero", workers),
        "clean": ("export", folder / "out", "--clean"),
        "resize": ("resize", "--name=resized", f"--sample={size // 10}", "--format=json", workers),
        "diff": ("diff", rows.name, edited.name, "--no-lint", "--format=json"),
    }
    for label in (label for label in commands if label in ("index", *chosen)):
        if label == "diff":  # against a second source, in which nearly every kernel differs
            generate(corpus, size, edited, offset=1)
            measure("index", edited, workers, f"--db={db}")
        measured = measure(*commands[label], f"--db={db}")
        print(f"{size:9,} rows  {label:8} {measured}; the index is {db.stat().st_size / 1e6:.0f} MB", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("sizes", type=int, nargs="+")
    parser.add_argument("--workers", type=int, default=cores())
    parser.add_argument("--then", nargs="*", choices=_OTHERS, default=["analyze"], help="what to run after `index`")
    parser.add_argument("--keep", type=Path, help="a folder to leave each size's files in, as for dashboard.py")
    options = parser.parse_args()
    for size in options.sizes:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(options.keep or name, str(size))
            report(options.corpus, size, folder, f"--workers={options.workers}", options.then)


if __name__ == "__main__":
    main()
