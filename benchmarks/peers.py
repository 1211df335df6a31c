"""Times the judge beside the evaluators of KernelBench and KernelGYM, on one GPU. This executes the solutions.

    python benchmarks/peers.py SOLUTIONS.jsonl
    python benchmarks/peers.py SOLUTIONS.jsonl --problems 8 --answers 16 --seeds 0 1 2 3

Each line of the file has `python_code` and `triton_code`. The first form times the whole `validate` command. The second
draws problems at random for each seed, gives each that many answers, and times one call of a warm `Judge`.

A peer gets a new process for each row, forked from one that has imported torch, and that import is not timed. Every
side starts with an empty Triton cache. `peer_evaluators.py` says where the peers come from.
"""

import argparse
import json
import multiprocessing
import os
import random
import re
import sys
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from pathlib import Path

from judge import answers as small_answers
from validation import validated

from kernelindex.api import Judge

PEERS = ("kernelbench", "kernelgym")
Pair = tuple[str, str]  # a reference and an answer
_PEER_TIMEOUT = 40.0  # seconds for a row
_PAUSE = 2.0  # seconds between two batches, in which a trainer would generate
_KERNEL_NAME = re.compile(r"@triton\.jit.*\s+def (\w+)")
_FORKS = multiprocessing.get_context("forkserver")


def renamed(answer: str, number: int) -> str:
    """Return `answer` with `number` in the name of each kernel, so that it shares no build with its copies."""
    names = set(_KERNEL_NAME.findall(answer))
    return re.sub(r"\w+", lambda word: f"{word[0]}_{number}" if word[0] in names else word[0], f"{answer}\n# {number}")


def answer_groups(pairs: list[Pair], problems: int, answers: int, seed: int) -> list[Pair]:
    """Draw `problems` references, each with `answers` different texts. Its real answers take turns, `renamed`."""
    real = defaultdict(list)
    for reference, answer in pairs:
        real[reference].append(answer)
    return [
        (reference, renamed(real[reference][number % len(real[reference])], number))
        for reference in random.Random(seed).sample(list(real), problems)
        for number in range(answers)
    ]


def with_warm_judge(pairs: list[Pair], workers: int) -> tuple[int, float]:
    """Return how many of `pairs` pass, and the seconds that they take once the `Judge` has answered another batch."""
    with Judge("gpu", workers=workers) as judge:
        judge.judge_batch([next(small_answers()) for _ in range(workers)])
        time.sleep(_PAUSE)
        start = time.perf_counter()
        verdicts = judge.judge_batch(pairs)
        return sum(verdict.status == "pass" for verdict in verdicts), time.perf_counter() - start


def _peer_process(peer: str, pair: Pair, cache: str) -> None:
    os.environ["TRITON_CACHE_DIR"] = cache
    for descriptor in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
    sys.exit(0 if getattr(import_module("peer_evaluators"), peer)(*pair) else 1)


def with_peer(peer: str, pairs: list[Pair], workers: int, cache: Path) -> tuple[list[int | None], float]:
    """Return the exit status of the evaluator `peer` for each of `pairs`, and the seconds that it takes.

    The status is 0 if it accepts the answer, and None if it was stopped.
    """

    def status(pair: Pair) -> int | None:
        (process := _FORKS.Process(target=_peer_process, args=(peer, pair, str(cache)))).start()
        process.join(_PEER_TIMEOUT)
        found = process.exitcode
        process.kill()
        process.join()
        return found

    (imports := _FORKS.Process(target=import_module, args=("peer_evaluators",))).start()
    imports.join()
    if imports.exitcode:
        raise SystemExit("the peers cannot be imported")
    start = time.perf_counter()
    with ThreadPoolExecutor(workers) as threads:
        return list(threads.map(status, pairs)), time.perf_counter() - start


def side_by_side(pairs: list[Pair], options: argparse.Namespace) -> list[float]:
    """Print how each side does on `pairs`, and return their seconds, ours first."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.environ["TRITON_CACHE_DIR"] = str(folder / "kernelindex")
        if options.problems:
            accepted, ours = with_warm_judge(pairs, options.workers)
        else:
            db = options.keep_db or folder / "index.duckdb"
            statuses, ours = validated(options.solutions, db, "gpu", options.workers)
            accepted = list(statuses.values()).count("pass")
        print(f"{'kernelindex':12}{ours:7.1f} s, accepts {accepted}", flush=True)
        times = [ours]
        for peer in options.peers:
            ends, seconds = with_peer(peer, pairs, options.workers, folder / peer)
            counts = f"accepts {ends.count(0)}, was stopped on {ends.count(None)}"
            print(f"{peer:12}{seconds:7.1f} s, {counts}, {seconds / ours:.2f} times as long", flush=True)
            times.append(seconds)
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("solutions", type=Path)
    parser.add_argument("--workers", type=int, default=16)
    parser.add_argument("--problems", type=int, help="draw this many, and use a warm Judge")
    parser.add_argument("--answers", type=int, default=16, help="for each of those problems")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0], help="one for each draw")
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=PEERS)
    parser.add_argument("--keep-db", type=Path, metavar="PATH", help="keep the index, with its verdicts, here")
    options = parser.parse_args()
    rows = map(json.loads, options.solutions.read_bytes().splitlines())
    pairs = [(row["python_code"], row["triton_code"]) for row in rows]
    _FORKS.set_forkserver_preload(["__main__", "peer_evaluators"])
    runs = []
    for seed in options.seeds if options.problems else [None]:
        batch = pairs if seed is None else answer_groups(pairs, options.problems, options.answers, seed)
        print(f"{len(batch)} rows" + ("" if seed is None else f", seed {seed}"))
        runs.append(side_by_side(batch, options))
    if runs[1:]:
        ours, *theirs = map(sum, zip(*runs, strict=True))
        print(f"In all\n{'kernelindex':12}{ours:7.1f} s")
        for peer, seconds in zip(options.peers, theirs, strict=True):
            print(f"{peer:12}{seconds:7.1f} s, {seconds / ours:.2f} times as long")


if __name__ == "__main__":
    main()
