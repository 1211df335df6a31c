"""Runs the program under a fault, and looks at what it leaves."""

import json
import lzma
import os
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import duckdb
import pytest

from kernelindex.cli.main import app
from kernelindex.indexer.store import reading
from kernelindex.indexer.store.schema import relations

FORMAT_1 = Path(__file__).with_name("format_1.duckdb.xz")
DB = "kernelindex.duckdb"
MODULE = """import torch
class Net(torch.nn.Module):
    def forward(self, x):
        return {}
def get_inputs():
    return [torch.rand([4, 4])]
def get_init_inputs():
    return [[], {{}}]
"""
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs /proc and Linux's resource limits")


def unpack(folder):
    """The sample's index, with verdicts and analysed."""
    (folder / DB).write_bytes(lzma.decompress(FORMAT_1.read_bytes()))
    return folder / DB


def save_rows(path, codes):
    rows = ({"uuid": n, "entry_point": "Net", "python_code": code} for n, code in enumerate(codes))
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def run(folder, arguments, **plan):
    """See faulty_program.py for the plan. No process may outlive the program, whose TMPDIR is `folder` too."""
    command = [sys.executable, Path(__file__).with_name("faulty_program.py"), json.dumps(plan), *arguments]
    # A limit on file size would cut Python's cached bytecode short.
    environment = os.environ | {"TMPDIR": str(folder), "PYTHONDONTWRITEBYTECODE": "1", "OMP_NUM_THREADS": "1"}
    environment.pop("KERNELINDEX_DB", None)
    with tempfile.TemporaryFile("w+") as errors:
        streams = {"stdout": subprocess.DEVNULL, "stderr": errors}
        done = subprocess.run(command, cwd=folder, env=environment, start_new_session=True, timeout=300, **streams)
        deadline = time.monotonic() + 60
        while left := processes_in(folder):
            assert time.monotonic() < deadline, left
            time.sleep(0.02)
        errors.seek(0)
        done.stderr = errors.read()
    return done


def processes_in(folder):
    found = []
    for link in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if int(link.name) != os.getpid() and (link / "cwd").readlink().is_relative_to(folder.resolve()):
                found.append(link.name)
    return found


def run_here(folder, arguments):
    """The next run, without the cost of a new process."""
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.delenv("KERNELINDEX_DB", raising=False)
        assert not app(list(arguments), standalone_mode=False)


def check_stopped(done, stop):
    """A delayed signal may come when the work is done, or when Python is already shutting down."""
    assert done.returncode in (0, -stop, 130 if stop == signal.SIGINT else 0), done.stderr
    # Python reports a Ctrl-C that lands in a finalizer, and goes on.
    assert "Traceback" not in done.stderr or "Exception ignored" in done.stderr, done.stderr


def check_refused(status, stderr):
    assert status == 2 and stderr.startswith("Error: ") and stderr.count("\n") == 1, stderr


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def files(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def ask(db, sql):
    with duckdb.connect(db, read_only=True) as con:
        return con.execute(sql).fetchall()


def facts(db):
    """A digest of each table, without what depends on the time and place of a run. An absent index is an empty one."""
    if not db.exists():
        return {}
    columns = "COLUMNS(lambda c: c NOT IN ('location', 'indexed_at'))"
    with reading(db) as con:
        found = {
            name: con.execute(f"SELECT sum(hash(t)) FROM (SELECT {columns} FROM {name}) t").fetchone()[0]
            for name in set(relations()) - {"meta", "ops"}
            if con.execute("FROM duckdb_tables() WHERE table_name = ?", [name]).fetchall()
        }
    return {name: digest for name, digest in found.items() if digest is not None}
