"""The job behind `resize` and `recompile`, with few runs that import torch. A wide sweep tries it like the others.

`recompile` gets Inductor's recorded output from tests/recorded_gpu.
"""

import shutil
from hashlib import sha256
from signal import SIGINT, SIGKILL

import pytest
from faults_tools import DB, FILL_TMPDIR, check_refused, check_stopped, facts, linux_only, names, run, run_here
from indexing_tools import ask
from recompiling_tools import to_recompile

pytestmark = linux_only
RESIZE = ("resize", "--name=odd", "--sizes=odd", "--workers=1")
RECOMPILE = ("recompile", "--name=new", "--workers=1")


def stop_at(folder, arguments, stop, step, after="start"):
    done = run(folder, arguments, signal=stop, step=step, after=after)
    check_stopped(done, stop)
    assert "signal" in done.steps


def fill_disk(folder, arguments, free):
    done = run(folder, arguments, room=free << 10)
    check_refused(done.returncode, error := done.stderr[done.stderr.find("Error: ") :])
    assert "No space left on device" in error and str(folder) in error and not list(folder.rglob("*partial"))
    return done.steps


@pytest.fixture
def resized(derived_db, tmp_path):
    """The facts after an undisturbed `resize`. The index in `tmp_path` is as it was before that."""
    whole = facts(shutil.copy(derived_db, tmp_path / DB))
    run_here(tmp_path, ("remove", "odd"))
    return whole


def test_a_stopped_resize_leaves_the_index_alone_and_resumes(derived_db, resized, tmp_path, capsys):
    [(late,)] = ask(derived_db, "SELECT parent_hash FROM lineage WHERE parent_id = 'rows:0'")  # the longest go first
    before = facts(db := tmp_path / DB)
    stop_at(tmp_path, RESIZE, SIGINT, "read")
    stop_at(tmp_path, RESIZE, SIGINT, "process", after="read")
    fill_disk(tmp_path, RESIZE, 0)
    stop_at(tmp_path, RESIZE, SIGKILL, f"rename {late}")
    assert facts(db) == before
    run_here(tmp_path, RESIZE)
    assert "6 chosen = 4 made + 2 left out, 3 of them by an earlier run" in capsys.readouterr().err
    assert facts(db) == resized and names(tmp_path) == [DB]


def test_a_module_that_met_a_full_disk_in_its_worker_is_tried_again(resized, tmp_path):
    done = run(tmp_path, RESIZE, room=1 << 30, setup=FILL_TMPDIR)
    assert done.returncode == 0 and "a worker's disk was full" in done.stderr, done
    causes = dict(ask(tmp_path / DB, "SELECT cause, count(*) FROM left_out GROUP BY cause"))
    assert causes == {"disk_full": 5, "no_inputs": 1}
    run_here(tmp_path, RESIZE)
    assert facts(tmp_path / DB) == resized and names(tmp_path) == [DB]


def test_recompile_gets_further_after_each_fault(make_index, tmp_path, capsys):
    pytest.importorskip("triton")
    rows, texts = to_recompile()
    before = facts(db := shutil.move(make_index(rows), tmp_path / DB))
    saves = ["rename " + sha256(f"Net\n{row['python_code']}".encode()).hexdigest()[:32] for row in rows]

    assert saves[0] in fill_disk(tmp_path, RECOMPILE, 32)  # one module's outcome fits
    stop_at(tmp_path, RECOMPILE, SIGINT, saves[2])
    steps = fill_disk(tmp_path, RECOMPILE, 150)  # all but the merge fits
    assert [save in steps for save in saves] == [False, False, True, True, True] and "write" in steps
    assert facts(db) == before
    stop_at(tmp_path, RECOMPILE, SIGKILL, "close")  # the source is committed, and its work is not removed yet
    merged = facts(db)
    run_here(tmp_path, RECOMPILE)
    assert "5 chosen = 4 made + 1 left out, 5 of them by an earlier run" in capsys.readouterr().err
    assert facts(db) == merged and set(names(tmp_path)) <= {DB, f"{DB}.wal"}
    made = "SELECT python_code, triton_code, original_triton_code FROM texts JOIN lineage USING (entry_id)"
    assert ask(db, f"{made} ORDER BY parent_id") == texts
    assert ask(db, "SELECT parent_id, cause FROM left_out") == [("rows:4", "AttributeError")]
