"""Compares `kernelindex lint` on one file with importing libcst: `python benchmarks/linting.py FILE...`.

Both are whole processes, start-up included. They take turns, and the median of their CPU times counts.
"""

import argparse
import resource
import statistics
import subprocess
import sys
from pathlib import Path

from measuring import compile_package


def cpu_seconds(*arguments: object) -> float:
    """Return the CPU seconds that Python takes with `arguments`. Status 1, which stands for findings, is no failure."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, text=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if done.returncode not in (0, 1) or "Traceback" in done.stderr:
        raise SystemExit(done.stderr.strip())
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--repeat", type=int, default=5, help="runs of each command for each file")
    parser.add_argument("--option", action="append", default=[], help="pass this to lint, as in --option=--exit-zero")
    options = parser.parse_args()
    compile_package()
    ratios = []
    print("lines   lint, s   libcst, s   ratio   file")
    for file in options.files:
        commands = ("-m", "kernelindex.cli", "lint", file, *options.option), ("-c", "import libcst")
        runs = [[cpu_seconds(*command) for command in commands] for _ in range(options.repeat)]
        ours, libcst = map(statistics.median, zip(*runs, strict=True))
        ratios.append(ours / libcst)
        print(f"{len(file.read_bytes().splitlines()):5}{ours:10.2f}{libcst:12.2f}{ratios[-1]:8.2f}   {file}")
    above = ", ".join(f"{sum(ratio > limit for ratio in ratios)} above {limit}" for limit in (1.5, 2))
    print(f"median ratio {statistics.median(ratios):.2f}, highest {max(ratios):.2f}; of {len(ratios)} files, {above}")


if __name__ == "__main__":
    main()
