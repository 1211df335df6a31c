"""Our CPU time per row against libcst's usual route, in one run: `python benchmarks/indexing.py CORPUS`.

Ours is the whole `kernelindex index` command, with its start-up, its workers and the merge. The usual route is
`MetadataWrapper` with qualified names and positions over the three code columns and the kernels inside strings. It is
slow, so it runs on a seeded sample of the rows.
"""

import argparse
import json
import random
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import libcst as cst
from libcst.metadata import MetadataWrapper, PositionProvider, QualifiedNameProvider

from kernelindex.indexer.pool import cores
from kernelindex.indexer.readers import resolve
from kernelindex.indexer.records import Entry


class Measured(NamedTuple):
    rows: int
    cpu: float
    wall: float
    peak_bytes: int
    file_bytes: int


class _Usual(cst.CSTVisitor):
    METADATA_DEPENDENCIES = (QualifiedNameProvider, PositionProvider)

    def __init__(self) -> None:
        self.calls: list[object] = []
        self.embedded: list[str] = []

    def visit_Call(self, node: cst.Call) -> None:
        self.calls.append((self.get_metadata(QualifiedNameProvider, node), self.get_metadata(PositionProvider, node)))

    def visit_SimpleString(self, node: cst.SimpleString) -> None:
        if "@triton.jit" in node.value:
            self.embedded.append(node.raw_value)


def usual_route(entries: list[Entry]) -> float:
    """CPU seconds a row."""
    start, done = time.process_time(), 0
    for entry in entries:
        texts = [text for text in (entry.python_code, entry.triton_code, entry.original_triton_code) if text]
        before = time.process_time()
        try:
            for text in texts:
                visitor = _Usual()
                MetadataWrapper(cst.parse_module(text)).visit(visitor)
                texts += visitor.embedded
            done += 1
        except (cst.ParserSyntaxError, RecursionError):
            start += time.process_time() - before
    if not done:
        raise SystemExit("the usual route could read none of the sampled rows")
    return (time.process_time() - start) / done


def _resident(pid: int) -> int:
    """Bytes held by a process and its descendants. Linux only."""
    try:
        own = int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * resource.getpagesize()
        children = [
            child for task in Path(f"/proc/{pid}/task").glob("*/children") for child in task.read_text().split()
        ]
    except OSError:
        return 0
    return own + sum(_resident(int(child)) for child in children)


def ours(corpus: str, db: Path, workers: int) -> Measured:
    command = [sys.executable, "-m", "kernelindex.cli", "index", corpus, f"--db={db}", f"--workers={workers}", "-fjson"]
    before, start, peak = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter(), 0
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        while process.poll() is None:
            peak = max(peak, _resident(process.pid))
            time.sleep(0.05)
        printed = process.communicate()[0]
    if process.returncode:
        raise SystemExit(process.returncode)
    wall, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return Measured(sum(source["read"] for source in json.loads(printed)), cpu, wall, peak, db.stat().st_size)


def sample(corpus: str, rows: int, size: int) -> list[Entry]:
    wanted = set(random.Random(0).sample(range(rows), min(size, rows)))
    entries = (entry for source in resolve(corpus) for entry in source.entries())
    return [entry for place, entry in enumerate(entries) if place in wanted and isinstance(entry, Entry)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus")
    parser.add_argument("--sample", type=int, default=150, help="rows for the usual route; 0 leaves it out")
    parser.add_argument("--workers", type=int, default=cores())
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        first = ours(options.corpus, Path(folder) / "index.duckdb", options.workers)
    print(f"kernelindex   {1000 * first.cpu / first.rows:7.1f} ms CPU a row, {first.rows:,} rows in {first.wall:.1f} s")
    print(
        f"peak memory   {first.peak_bytes / 1e6:7.0f} MB in all processes; the index is {first.file_bytes / 1e6:.0f} MB"
    )
    if options.sample:
        entries = sample(options.corpus, first.rows, options.sample)
        usual = usual_route(entries)
        print(f"usual route   {1000 * usual:7.1f} ms CPU a row, on {len(entries)} rows")
        print(f"ratio         {usual * first.rows / first.cpu:7.1f}")


if __name__ == "__main__":
    main()
