"""How many workers `index` starts, and what each process has to import."""

import os
import subprocess
import sys

from indexing_tools import ask, row, save

from kernelindex.indexer import batches, indexing


def test_no_more_than_eight_workers_start_and_one_outlasts_the_parsing(tmp_path, monkeypatch):
    monkeypatch.setattr(batches, "cores", lambda: 64)
    monkeypatch.setattr(batches, "_BATCH_ROWS", 1)
    sizes, alive = [], []
    merge = indexing._Run._merge

    def watched(run, *given):
        sizes.append(len(run.pool._workers))
        alive.append(sum(worker.process is not None for worker in run.pool._workers))
        merge(run, *given)

    monkeypatch.setattr(indexing._Run, "_merge", watched)
    assert not indexing.index([save(tmp_path / "rows.jsonl", [row(1), row(2), row(3)])], tmp_path / "i.duckdb").errors
    assert (sizes, alive) == ([batches.DEFAULT_MAX_WORKERS], [1])
    assert ask(tmp_path / "i.duckdb", "SELECT uuid FROM entries ORDER BY position") == [(1,), (2,), (3,)]


def test_the_command_and_its_worker_each_import_only_their_part(cli, tmp_path):
    done = cli("index", save(tmp_path / "rows.jsonl", [row(1)]), env={"PYTHONPROFILEIMPORTTIME": "1"})
    imported = [line.rpartition("|")[2].strip() for line in done.stderr.splitlines()]
    counts = {name: imported.count(name) for name in ("pyarrow.lib", "libcst._nodes", "duckdb", "pandas.core")}
    assert (done.returncode, counts) == (0, {"pyarrow.lib": 2, "libcst._nodes": 1, "duckdb": 1, "pandas.core": 0})


def test_a_worker_ends_if_its_parent_was_gone_before_it_started():
    ours, theirs = os.pipe()  # stays open and silent, so only the watch on the parent can end the worker
    command = [sys.executable, "-m", "kernelindex.runtime.worker", str(ours), str(os.getppid()), ""]
    done = subprocess.run(command, pass_fds=[ours, theirs], capture_output=True, timeout=60)
    os.close(ours), os.close(theirs)
    assert (done.returncode, done.stderr) == (1, b"")
