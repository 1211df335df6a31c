"""Measures rows judged per second, against one process per row: `python benchmarks/validation.py CORPUS`.

It times the whole `kernelindex validate` command, with its start-up and the merge. The baseline gives the same judge a
new Python process for each row, with as many at once. It is slow, so it runs on a seeded sample of the rows. Each side
starts with an empty Triton cache. This executes the corpus's code.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from kernelindex.runtime.processes import cores
from kernelindex.store import DEFAULT_WAIT, reading
from kernelindex.validator.job.client import ForkServer
from kernelindex.validator.job.pool import Pool
from kernelindex.validator.job.selection import Selection
from kernelindex.validator.records import Settings, Task


def command(*arguments: str) -> str:
    """Run `kernelindex` with `arguments`, and return its output."""
    done = subprocess.run([sys.executable, "-m", "kernelindex.cli", *arguments], stdout=subprocess.PIPE, text=True)
    if done.returncode:
        raise SystemExit(done.returncode)
    return done.stdout


def whole_command(db: Path, backend: str, workers: int) -> tuple[Counter[str], float]:
    """Run `validate` on `db`, and return the counts of statuses and the seconds that it took."""
    start = time.perf_counter()
    printed = command("validate", f"--db={db}", f"--backend={backend}", f"--workers={workers}", "-fjson")
    return Counter({row["status"]: row["entries"] for row in json.loads(printed)}), time.perf_counter() - start


def in_own_process(backend: str, number: int, task: Task) -> str:
    """Judge `task` in a new process, on the device that `number` selects, and return its status."""
    settings = Settings(backend)
    with ForkServer(settings) as server:
        host = server.ready()
        host = host._replace(devices=host.devices[number % len(host.devices) :] if host.devices else [])
        return Pool(server, host, settings, 1, None).judge(task).verdict.status


def process_per_row(db: Path, backend: str, workers: int, rows: int) -> tuple[Counter[str], float]:
    """Like `whole_command`, for the baseline on a sample of `rows` rows."""
    with tempfile.TemporaryFile() as spool:
        selection = Selection(spool, db, None, DEFAULT_WAIT)
        everything = sorted(selection.efforts())
        tasks = [selection.task(each) for each in random.Random(0).sample(everything, min(rows, len(everything)))]
    start = time.perf_counter()
    with ThreadPoolExecutor(workers) as threads:
        statuses = Counter(threads.map(lambda pair: in_own_process(backend, *pair), enumerate(tasks)))
    return statuses, time.perf_counter() - start


def show(label: str, statuses: Counter[str], seconds: float) -> float:
    """Print one line of results, and return the rows per second."""
    rate = statuses.total() / seconds
    counts = ", ".join(f"{count:,} {status}" for status, count in statuses.most_common())
    print(f"{label:16}{rate:7.2f} rows a second, {statuses.total():,} rows in {seconds:.1f} s: {counts}", flush=True)
    return rate


def show_setup(db: Path, workers: int, seconds: float) -> None:
    """Print the rate for distinct code, and the environment of the run in `db`."""
    with reading(db) as con:
        [(setup, distinct)] = con.execute(
            "SELECT concat_ws(', ', backend, gpu, 'torch ' || torch, 'Triton ' || triton), count(*)"
            " FROM runs JOIN results USING (run_id) GROUP BY ALL"
        ).fetchall()
    print(f"{'distinct code':16}{distinct / seconds:7.2f} rows a second, {distinct:,} rows")
    print(f"{'setup':16}{setup}, {workers} workers on {cores()} cores", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus")
    parser.add_argument("--backend", default="auto")
    parser.add_argument("--workers", type=int, default=cores())
    parser.add_argument("--baseline-rows", type=int, default=32, help="rows for a process per row; 0 leaves it out")
    parser.add_argument("--keep-db", type=Path, metavar="PATH", help="keep the index, with its verdicts, here")
    options = parser.parse_args()
    if options.keep_db and options.keep_db.exists():
        parser.error(f"{options.keep_db} exists, and the benchmark needs a new index")
    with tempfile.TemporaryDirectory() as folder:
        db = options.keep_db or Path(folder) / "index.duckdb"
        command("index", options.corpus, f"--db={db}")
        os.environ["TRITON_CACHE_DIR"] = f"{folder}/ours"
        statuses, seconds = whole_command(db, options.backend, options.workers)
        rate = show("kernelindex", statuses, seconds)
        show_setup(db, options.workers, seconds)
        if options.baseline_rows:
            os.environ["TRITON_CACHE_DIR"] = f"{folder}/baseline"
            slow = show(
                "process per row", *process_per_row(db, options.backend, options.workers, options.baseline_rows)
            )
            print(f"{'ratio':16}{rate / slow:7.1f}")


if __name__ == "__main__":
    main()
