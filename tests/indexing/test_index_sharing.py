"""Other processes on the same file, and runs that are killed."""

import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import duckdb
import pytest
from indexing_tools import ask, column, contents, row, save

from kernelindex.indexer.indexing import index

NOTEBOOK = """
import duckdb, sys
con = duckdb.connect(sys.argv[1])
con.execute("CREATE TABLE notes AS SELECT 'mine' AS note")
print("open", flush=True)
sys.stdin.read()
"""
COUNTS = "SELECT source, count(*) FROM entries GROUP BY 1 ORDER BY 1"


@pytest.fixture
def db(sample_db, tmp_path):
    return shutil.copy(sample_db, tmp_path / "kernelindex.duckdb")


@contextmanager
def started(*args):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, *map(str, args)], text=True, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def indexing(path, db, *options):
    return started("-m", "kernelindex.cli", "index", path, "--db", db, "--workers", 1, *options)


@contextmanager
def notebook(db):
    with started("-c", NOTEBOOK, db) as process:
        assert process.stdout.readline() == "open\n"
        yield process


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def state(stat):
    """A process's state and its parent."""
    try:
        return stat.read_text().rpartition(")")[2].split()[:2]
    except OSError:
        return ["Z", None]


@pytest.mark.skipif(sys.platform != "linux", reason="finds the workers in /proc")
def test_a_killed_run_leaves_the_index_whole_and_the_next_completes(db, tmp_path):
    rows = [row(n, "+".join(f"x * {n}.{k}" for k in range(4))) for n in range(500)]
    path, before = save(tmp_path / "rows.jsonl", rows), db.read_bytes()
    with indexing(path, db, "--name", "sample") as run:
        until(lambda: list(tmp_path.glob("*.work/*/*.parquet")))
        workers = [stat for stat in Path("/proc").glob("[0-9]*/stat") if state(stat)[1] == str(run.pid)]
        run.kill()
    assert workers and db.read_bytes() == before
    until(lambda: all(state(stat)[0] == "Z" for stat in workers))

    assert not index([path], db, name="sample", workers=2).errors
    assert column(db, "SELECT uuid FROM entries ORDER BY position") == list(range(500))
    assert not list(tmp_path.glob("*.work"))


def test_a_notebook_is_named_and_the_work_is_merged_next_time(cli, db, tmp_path):
    path, sample = save(tmp_path / "a.jsonl", [row(1), row(2)]), contents(db, "sample")
    with notebook(db) as holder:
        done = cli("index", path, "--wait", 0.1)
    assert done.returncode == 2 and done.stderr.count("\n") == 1
    assert f"PID {holder.pid}" in done.stderr and "saved" in done.stderr

    path.unlink()  # so the rows can only come from the saved work
    assert not index([save(tmp_path / "b.jsonl", [row(1)])], db, workers=1).errors
    assert ask(db, COUNTS) == [("a.jsonl", 2), ("b.jsonl", 1), ("sample", 28)]
    assert column(db, "FROM notes") == ["mine"] and contents(db, "sample") == sample
    assert not list(tmp_path.glob("*.work"))


def test_a_writer_waits_for_a_notebook_to_close(db, tmp_path):
    with notebook(db) as holder, indexing(save(tmp_path / "a.jsonl", [row(1)]), db) as run:
        assert f"PID {holder.pid}" in run.stderr.readline()
        holder.stdin.close()
        assert run.wait(60) == 0
    assert ask(db, COUNTS) == [("a.jsonl", 1), ("sample", 28)]


@pytest.mark.parametrize("read_only", [True, False])
def test_a_connection_in_the_same_process_costs_no_work(db, tmp_path, read_only):
    with duckdb.connect(db, read_only=read_only):
        [message] = index([save(tmp_path / "a.jsonl", [row(1)])], db, workers=1, wait=0).errors
    assert "in this process" in message
    assert not index([], db).errors
    assert ask(db, COUNTS) == [("a.jsonl", 1), ("sample", 28)]


def test_writers_at_once_on_a_new_file_lose_and_repeat_nothing(tmp_path):
    a, b = (save(tmp_path / f"{name}.jsonl", [row(n) for n in range(20)]) for name in "ab")
    db = tmp_path / "new.duckdb"
    with indexing(a, db) as first, indexing(b, db) as second, indexing(a, db) as third:
        for run in (first, second, third):
            assert run.wait(120) == 0, run.stderr.read()
    assert ask(db, COUNTS) == [("a.jsonl", 20), ("b.jsonl", 20)]
