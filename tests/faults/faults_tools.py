"""Runs the program under a fault, and looks at what it leaves."""

import json
import multiprocessing
import os
import signal
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

import pytest
from faulty_program import NO_NAMESPACE, Plan, program
from indexing_tools import released_index, row, save
from recompiling_tools import RECORDED_GPU

from kernelindex.cli.commands import app
from kernelindex.store import reading, writing
from kernelindex.store.schema import relations

DB = "kernelindex.duckdb"
VALIDATE = ("validate", "--backend=interpreter", "--workers=1", "--where=uuid < 2")
VERDICTS = "SELECT code_hash, status FROM results JOIN runs USING (run_id) WHERE backend = 'interpreter' ORDER BY ALL"
WIDE = int(os.environ.get("KERNELINDEX_FAULT_MOMENTS", 0))  # how many moments to try, besides every step
# A fork of a process that has done the imports saves a second a run. A wide sweep starts each run from nothing.
PROCESSES = multiprocessing.get_context("spawn" if WIDE else "forkserver")
PRELOADED = ("cli.main", "cli.commands", "indexer.indexing", "analysis.analyze", "analysis.export", "queries")
PROCESSES.set_forkserver_preload(["pytest", "pandas", "pydantic", *(f"kernelindex.{name}" for name in PRELOADED)])
PATIENCE = 180  # seconds
FILL_TMPDIR = """
import pathlib, subprocess, tempfile
subprocess.run(["mount", "-t", "tmpfs", "-o", "size=4k", "tmpfs", folder := tempfile.gettempdir()], check=True)
pathlib.Path(folder, "filler").write_bytes(bytes(4096))
"""
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs /proc and Linux's resource limits")


class Done(NamedTuple):
    returncode: int
    stderr: str
    steps: dict  # when each was first taken, and `signal` if that was sent


@cache
def _migrated_bytes():
    with tempfile.TemporaryDirectory() as folder:
        with writing(db := released_index(Path(folder))):
            pass
        return db.read_bytes()


def unpack(folder):
    """The sample's index in the present format, with verdicts and analysed."""
    (db := folder / DB).write_bytes(_migrated_bytes())
    return db


def save_rows(path, codes):
    return save(path, [row(n, python_code=code) for n, code in enumerate(codes)])


@contextmanager
def _patched(arguments):
    with pytest.MonkeyPatch.context() as patch:
        if arguments[0] == "recompile":
            patch.syspath_prepend(RECORDED_GPU)
        yield patch


def run(folder, arguments, **plan):
    """See `Plan`. No process and no temporary file may outlive the program."""
    with tempfile.TemporaryDirectory() as name:
        (notes := Path(name)).joinpath("tmp").mkdir()
        process = PROCESSES.Process(target=program, args=(folder, arguments, Plan(**plan), notes))
        with _patched(arguments) as patch:  # the child would run `__main__`, which Streamlit's tests replace
            patch.setitem(sys.modules, "__main__", ModuleType("__main__"))
            process.start()
        process.join(PATIENCE)
        if (status := process.exitcode) is None:
            process.kill()
            pytest.fail(f"it did not end: {arguments} {plan}")
        if status == NO_NAMESPACE:
            pytest.skip("this system lets no process mount a file system of its own")
        steps = {name: when for when, name in map(json.loads, (notes / "steps").read_text().splitlines())}
        steps["end"], deadline = time.monotonic(), time.monotonic() + PATIENCE
        while left := processes_in(folder) + processes_in(notes):
            assert time.monotonic() < deadline, left
            time.sleep(0.02)
        assert not files(notes / "tmp")
        return Done(status, (notes / "stderr").read_text(), steps)


def processes_in(folder):
    found = []
    for link in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if int(link.name) != os.getpid() and (link / "cwd").readlink().is_relative_to(folder.resolve()):
                found.append(link.name)
    return found


def run_here(folder, arguments):
    """The next run, without the cost of a new process."""
    with _patched(arguments) as patch:
        patch.chdir(folder)
        patch.delenv("KERNELINDEX_DB", raising=False)
        assert not app(list(arguments), standalone_mode=False)


def check_stopped(done, stop):
    """A delayed signal may find the work done."""
    expected = 0 if "signal" not in done.steps else 130 if stop == signal.SIGINT else -stop
    assert done.returncode == expected and "Traceback" not in done.stderr and "Error" not in done.stderr, done


def check_refused(status, stderr):
    assert status == 2 and stderr.startswith("Error: ") and stderr.count("\n") == 1, stderr


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def files(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def facts(db):
    """A digest of each table, without what depends on the time and place of a run. An absent index is an empty one."""
    if not db.exists():
        return {}
    columns = "COLUMNS(lambda c: c NOT IN ('location', 'indexed_at'))"
    with reading(db) as con:
        tables = {name for (name,) in con.execute("SELECT table_name FROM duckdb_tables()").fetchall()}
        digests = (
            f"SELECT '{name}', sum(hash(t)) FROM (SELECT {columns} FROM {name}) t"
            for name in tables.intersection(relations()) - {"meta", "ops"}
        )
        return {name: digest for name, digest in con.execute(" UNION ALL ".join(digests)).fetchall() if digest}
