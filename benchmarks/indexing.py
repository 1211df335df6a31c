"""Compares indexing's CPU time with that of a bare `ast.parse`: `python benchmarks/indexing.py CORPUS`.

Indexing is the whole `kernelindex index` command, with its start-up, its workers and the merge. `ast.parse` gets each
row's code columns, or each file once, and runs again and again beside it, so that both meet the same load. A
second ratio lets it also parse the kernels that Inductor keeps inside strings.
"""

import argparse
import ast
import json
import re
import shutil
import statistics
import tempfile
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from measuring import Measured, compile_package, measure, unpack_commit

from kernelindex.indexer.readers import resolve
from kernelindex.indexer.readers.source import NotACorpusError
from kernelindex.indexer.records import Entry

_EMBEDDED = re.compile(r"async_compile\.triton\('\w+', '''(.*?)'''", re.DOTALL)


def texts_of(corpus: str) -> list[str]:
    """Return the texts that indexing `corpus` parses. A text that is in two columns of a row counts once."""
    texts: list[str] = []
    for source in resolve(corpus):
        with suppress(NotACorpusError), source.opened() as opened:
            for entry in opened.entries():
                if isinstance(entry, Entry):
                    texts += filter(None, {entry.python_code, entry.triton_code, entry.original_triton_code})
    return texts


def parse_seconds(texts: list[str]) -> float:
    """Return the CPU seconds that `ast.parse` takes on `texts`."""
    start = time.thread_time()
    with warnings.catch_warnings(action="ignore"):
        for text in texts:
            with suppress(SyntaxError, ValueError, RecursionError, MemoryError):
                ast.parse(text)
    return time.thread_time() - start


def index(corpus: str | Path, db: Path, workers: int, package: Path | None = None) -> tuple[int, Measured]:
    """Index `corpus` into `db`, and return the number of rows read and the measurements."""
    measured = measure("index", corpus, f"--db={db}", f"--workers={workers}", "--format=json", package=package)
    return sum(source["read"] for source in json.loads(measured.printed)), measured


def compare(corpus: str, texts: list[str], db: Path, workers: int, package: Path | None = None) -> None:
    """Print the cost of indexing `corpus` into `db`, and its ratio to that of parsing its `texts`."""
    kernels = [kernel for text in texts for kernel in _EMBEDDED.findall(text)]
    with ThreadPoolExecutor(1) as thread:
        indexing, passes = thread.submit(index, corpus, db, workers, package), list[tuple[float, float]]()
        while not (passes and indexing.done()):
            passes.append((parse_seconds(texts), parse_seconds(kernels)))
    (rows, ours), (parsing, in_strings) = indexing.result(), map(statistics.mean, zip(*passes, strict=True))
    print(f"index         {ours.cpu:7.1f} s of CPU, {1000 * ours.cpu / rows:.1f} ms for each of {rows:,} rows")
    print(f"ast.parse     {parsing:7.1f} s of CPU")
    print(f"ratio         {ours.cpu / parsing:7.2f}")
    print(f"second ratio  {ours.cpu / (parsing + in_strings):7.2f}, with the kernels in strings")
    print(f"peak memory   {ours.peak_bytes / 1e6:7.0f} MB in all processes")
    print(f"index file    {db.stat().st_size / 1e6:7.0f} MB")


def refresh(corpus: Path, folder: Path, workers: int) -> None:
    """Time a copy of a Parquet corpus in `folder`: indexed, indexed again, and with 1% of its rows changed."""
    copy, db = folder / corpus.name, folder / "refresh.duckdb"
    shutil.copyfile(corpus, copy)
    first, again = (index(copy, db, workers)[1] for _ in range(2))
    table = pq.read_table(copy)
    texts = [f"{text}\n" if place % 100 == 0 else text for place, text in enumerate(table["python_code"].to_pylist())]
    pq.write_table(table.drop_columns("python_code").append_column("python_code", pa.array(texts)), copy)
    changed = index(copy, db, workers)[1]
    print(f"unchanged     {100 * again.wall / first.wall:7.1f} % of the first time")
    print(f"1% changed    {100 * changed.wall / first.wall:7.1f} % of the first time")
    if workers > 1:
        alone = index(corpus, folder / "alone.duckdb", 1)[1]
        print(f"{workers} workers     {alone.wall / first.wall:7.2f} times as fast as one")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus")
    parser.add_argument("--baseline", metavar="COMMIT", help="also measure this commit, such as c1bf041")
    parser.add_argument("--workers", type=int, default=1)
    parser.add_argument("--refresh", action="store_true", help="also time indexing again, and one worker against many")
    options = parser.parse_args()
    compile_package()
    texts = texts_of(options.corpus)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        compare(options.corpus, texts, folder / "index.duckdb", options.workers)
        if options.refresh:
            refresh(Path(options.corpus), folder, options.workers)
        if options.baseline:
            print(f"\nAt {options.baseline}:")
            package = unpack_commit(options.baseline, folder)
            compare(options.corpus, texts, folder / "baseline.duckdb", options.workers, package)


if __name__ == "__main__":
    main()
