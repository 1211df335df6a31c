"""Measures rows judged per second: `python benchmarks/validation.py CORPUS --baseline COMMIT`.

It times the whole `kernelindex validate` command, with its start-up and the merge, from an empty Triton cache. With
`--baseline`, that commit then indexes and judges the same rows. With `--repeat`, the two take turns at going first.
This executes the corpus's code.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, NamedTuple

from measuring import unpack_commit

from kernelindex.runtime.processes import cores

_VERDICTS = "SELECT entry_id, status FROM verdicts"


class Validated(NamedTuple):
    """Each entry's status, and the seconds that `validate` took."""

    statuses: dict[str, str]
    seconds: float

    def __str__(self) -> str:
        return f"{len(self.statuses):,} rows in {self.seconds:.1f} s, {len(self.statuses) / self.seconds:.1f} a second"


def validated(corpus: Path, db: Path, backend: str, workers: int, package: Path | None = None) -> Validated:
    """Index `corpus` in `db`, and judge it. `package` is a copy from `unpack_commit`, to run in place of this one."""

    def command(*arguments: object) -> Any:
        """Unlike `measuring.measure`, this does not poll the workers' memory, which would take CPU time from them."""
        line = [sys.executable, "-m", "kernelindex.cli", *map(str, arguments), f"--db={db}"]
        done = subprocess.run(line, stdout=subprocess.PIPE, env=environment)
        if done.returncode:
            raise SystemExit(done.returncode)
        return done.stdout

    with tempfile.TemporaryDirectory() as cache:
        path = [*([str(package.parent)] if package else []), os.environ.get("PYTHONPATH", "")]
        environment = os.environ | {"TRITON_CACHE_DIR": cache, "PYTHONPATH": os.pathsep.join(filter(None, path))}
        command("index", corpus)
        start = time.perf_counter()
        command("validate", f"--backend={backend}", f"--workers={workers}")
        seconds = time.perf_counter() - start
        rows = json.loads(command("query", _VERDICTS, "--format=json"))
    return Validated({row["entry_id"]: row["status"] for row in rows}, seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--backend", default="auto")
    parser.add_argument("--workers", type=int, default=cores())
    parser.add_argument("--baseline", metavar="COMMIT", help="also measure this commit")
    parser.add_argument("--keep-db", type=Path, metavar="PATH", help="keep the index, with its verdicts, here")
    parser.add_argument("--repeat", type=int, default=1, help="runs of each side")
    options = parser.parse_args()
    if options.keep_db and options.keep_db.exists():
        parser.error(f"{options.keep_db} exists, and the benchmark needs a new index")
    with tempfile.TemporaryDirectory() as name:
        folder, settings = Path(name), (options.backend, options.workers)
        sides: dict[str, Path | None] = {"kernelindex": None}
        sides |= {options.baseline: unpack_commit(options.baseline, folder)} if options.baseline else {}
        runs: dict[str, list[Validated]] = {side: [] for side in sides}
        for turn in range(options.repeat):
            for number, side in list(enumerate(sides))[:: -1 if turn % 2 else 1]:
                db = (number == turn == 0 and options.keep_db) or folder / f"{turn}-{number}.duckdb"
                runs[side].append(validated(options.corpus, db, *settings, sides[side]))
                print(f"{side}: {runs[side][-1]}", flush=True)
    if options.baseline:
        compare(*runs.values())


def compare(ours: list[Validated], theirs: list[Validated]) -> None:
    """Print the ratio of the total times, and each entry to which two runs of a turn give different statuses."""
    ratio = sum(run.seconds for run in theirs) / sum(run.seconds for run in ours)
    print(f"The baseline takes {ratio:.2f} times as long.")
    for our, their in zip(ours, theirs, strict=True):
        for entry_id, status in sorted(our.statuses.items() - their.statuses.items()):
            print(f"{entry_id}: {status}, where the baseline has {their.statuses.get(entry_id)}")


if __name__ == "__main__":
    main()
