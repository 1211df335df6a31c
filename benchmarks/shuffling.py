"""Judges the rows of a validated index again in a shuffled order: `python benchmarks/shuffling.py INDEX`.

`validate` always chooses the order itself, so this hands the rows to its workers directly, with the default settings.
It stores nothing, and executes the corpus. The exit status is 1 if a status or a cause differs from the index's.
"""

import argparse
import random
import tempfile
import time
from contextlib import closing
from pathlib import Path

from kernelindex.api import Index
from kernelindex.store import DEFAULT_WAIT
from kernelindex.validator.job.batch import judge_all
from kernelindex.validator.job.machine import Machine, ResourceRequest
from kernelindex.validator.job.selection import Selection
from kernelindex.validator.records import Settings

_STORED = """SELECT code_hash, entry_id, v.status, v.cause, r.seconds
FROM verdicts v JOIN results r USING (code_hash, run_id) ORDER BY entry_id"""
_SLOW, _EARLY = 15.0, 0.25  # a row that took this many seconds gets a place in this first share of the order


def shuffled(seconds: dict[str, float], seed: int) -> list[str]:
    """The keys of `seconds` in a random order, in which no slow row is left to run alone at the end."""
    draw = random.Random(seed)
    return sorted(seconds, key=lambda key: draw.random() * (_EARLY if seconds[key] > _SLOW else 1))


def main() -> None:
    """Measure, with the options in `sys.argv`."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("index", type=Path)
    parser.add_argument("--backend", default="auto")
    parser.add_argument("--workers", type=int)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    stored = {row["code_hash"]: row for row in Index(options.index).query(_STORED).dicts()}
    order = shuffled({key: row["seconds"] for key, row in stored.items()}, options.seed)
    start, different = time.perf_counter(), 0
    with closing(Machine(Settings(options.backend))) as machine, tempfile.TemporaryFile() as spool:
        tasks = map(Selection(spool, options.index, None, DEFAULT_WAIT).task, order)
        with machine.worker_group(ResourceRequest(len(order), options.workers, None)) as (pool, _, size):
            for count, (code_hash, new, _) in enumerate(judge_all(pool.judge, [tasks] * size), 1):
                old = stored[code_hash]
                if (new.status, new.cause) != (old["status"], old["cause"]):
                    different += 1
                    print(
                        f"{old['entry_id']}: {old['status']} {old['cause']} -> {new.status} {new.cause}: {new.detail}"
                    )
                if count % 25 == 0 or count == len(order):
                    print(f"{different} of {count} rows differ, after {time.perf_counter() - start:.0f} s", flush=True)
    raise SystemExit(bool(different))


if __name__ == "__main__":
    main()
