"""Runs the real program, and measures it together with its workers. Linux only."""

import compileall
import os
import re
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

CHECKOUT = Path(__file__).parents[1]


class Measured(NamedTuple):
    """A command's standard output, CPU and wall-clock seconds, and peak memory."""

    printed: str
    cpu: float
    wall: float
    peak_bytes: int

    def __str__(self) -> str:
        return f"{self.wall:7.1f} s {self.cpu:7.1f} s of CPU {self.peak_bytes / 1e6:7.0f} MB"


def _memory_bytes(pid: int) -> int:
    """Return the memory of a process and its descendants. A page that several share counts once."""
    try:
        own = re.findall(r"^Pss: +(\d+)", Path(f"/proc/{pid}/smaps_rollup").read_text(), re.MULTILINE)
        children = [pid for task in Path(f"/proc/{pid}/task").glob("*/children") for pid in task.read_text().split()]
    except OSError:
        return 0
    return 1024 * sum(map(int, own)) + sum(_memory_bytes(int(child)) for child in children)


def compile_package(package: Path = CHECKOUT) -> None:
    """Write the bytecode that an installed package has, so that compiling is not measured."""
    for marker in package.glob("*/__init__.py"):
        compileall.compile_dir(marker.parent, quiet=1)


def unpack_commit(commit: str, folder: Path) -> Path:
    """Put the package as it was at `commit` inside `folder`, and return its path."""
    archive = subprocess.run(["git", "archive", "--prefix=kernelindex/", commit], cwd=CHECKOUT, capture_output=True)
    if archive.returncode:
        raise SystemExit(archive.stderr.decode().strip())
    subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
    compile_package(folder / "kernelindex")
    return folder / "kernelindex"


def measure(*arguments: object, package: Path | None = None) -> Measured:
    """Run `kernelindex` with `arguments` and measure it. If it fails, exit with its status.

    `package` is a copy from `unpack_commit`, to run in place of the installed one.
    """
    command = [sys.executable, "-m", "kernelindex.cli", *map(str, arguments)]
    environment = os.environ | {"PYTHONPATH": str(package.parent)} if package else None
    before, start, peak = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter(), 0
    with tempfile.TemporaryFile("w+") as output, subprocess.Popen(command, stdout=output, env=environment) as process:
        while process.returncode is None:
            peak = max(peak, _memory_bytes(process.pid))
            try:
                process.wait(0.5)
            except subprocess.TimeoutExpired:
                continue
        wall, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
        if process.returncode:
            raise SystemExit(process.returncode)
        output.seek(0)
        return Measured(output.read(), after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, wall, peak)
