"""`validate` before and after it judges, with few runs that import torch. A wide sweep tries it like the others."""

import shutil
from itertools import product
from signal import SIGINT, SIGKILL

import pytest
from faults_tools import (
    DB,
    FILL_TMPDIR,
    VALIDATE,
    VERDICTS,
    check_refused,
    check_stopped,
    facts,
    linux_only,
    names,
    run,
    run_here,
    unpack,
)
from indexing_tools import ask

from kernelindex.validator.runs import merge_journals

pytestmark = linux_only


@pytest.fixture(scope="module")
def unmerged(tmp_path_factory):
    """The folder of a job that was killed with its verdicts in the journal."""
    pytest.importorskip("triton")
    unpack(folder := tmp_path_factory.mktemp("unmerged"))
    assert run(folder, VALIDATE, signal=SIGKILL, step="write").returncode == -SIGKILL
    return folder


@pytest.fixture
def no_torch(tmp_path_factory):
    """A setup for runs that end before they need torch. A killed run's fork server would finish importing it."""
    (folder := tmp_path_factory.mktemp("no_torch")).joinpath("torch.py").write_text("raise ImportError")
    return f"import sys; sys.path.insert(0, {str(folder)!r})"


def test_a_signal_while_it_starts(tmp_path, no_torch):
    pytest.importorskip("triton")
    before = facts(db := unpack(tmp_path))
    check_stopped(run(tmp_path, VALIDATE, signal=SIGINT, delay=0.02), SIGINT)
    for step, delay in (("process", 0), ("read", 0), ("leave", 0.3)):
        check_stopped(run(tmp_path, VALIDATE, signal=SIGINT, step=step, after="process", delay=delay), SIGINT)
    for step in ("process", "leave"):
        check_stopped(run(tmp_path, VALIDATE, signal=SIGKILL, step=step, after="process", setup=no_torch), SIGKILL)
    assert facts(db) == before and names(tmp_path) == [DB]


def test_a_killed_fork_server_is_named(tmp_path):
    """tests/validation/test_job.py has the workers that die under a row."""
    pytest.importorskip("triton")
    before = facts(db := unpack(tmp_path))
    done = run(tmp_path, VALIDATE, signal=SIGKILL, step="leave", after="process", workers=True)
    check_refused(done.returncode, done.stderr.partition("\n")[2])
    assert "fork server ended (status -9)" in done.stderr and facts(db) == before and names(tmp_path) == [DB]


def test_signals_in_the_merge_lose_and_repeat_no_verdict(unmerged, tmp_path, no_torch, capsys):
    folder = shutil.copytree(unmerged, tmp_path / "run")
    for (step, count), stop in product({"commit": 0, "close": 2}.items(), (SIGKILL, SIGINT)):
        check_stopped(run(folder, VALIDATE, signal=stop, step=step, setup=no_torch), stop)
        assert len(ask(folder / DB, VERDICTS)) == count, (step, stop)
    run_here(folder, VALIDATE)
    assert "0 judged + 2 already judged" in capsys.readouterr().err
    assert [status for _, status in ask(folder / DB, VERDICTS)] == ["pass", "pass"] and names(folder) == [DB]


def test_a_full_disk_keeps_the_verdicts(unmerged, tmp_path):
    done = run(folder := shutil.copytree(unmerged, tmp_path / "run"), VALIDATE, room=0)
    check_refused(done.returncode, done.stderr.partition("\n")[2])
    assert "No space left on device" in done.stderr
    assert merge_journals(folder / DB) == 2 and names(folder) == [DB]


def test_a_full_temporary_folder_is_named(tmp_path, no_torch):
    before = facts(db := unpack(tmp_path))
    done = run(tmp_path, VALIDATE, room=1 << 30, setup=FILL_TMPDIR + no_torch)
    check_refused(done.returncode, done.stderr.partition("\n")[2])
    assert "No space left on device" in done.stderr and "/tmp" in done.stderr and facts(db) == before


def test_a_row_is_not_blamed_for_a_full_triton_cache(tmp_path):
    pytest.importorskip("triton")
    db, build = unpack(tmp_path), ("validate", "--backend=compile", "--workers=1", "--where=uuid = 0")
    (cache := tmp_path / "cache").mkdir()
    fill = f"import os, tempfile; os.environ['TRITON_CACHE_DIR'] = tempfile.tempdir = {str(cache)!r}"
    done = run(tmp_path, build, room=1 << 30, setup=f"{fill}{FILL_TMPDIR}tempfile.tempdir = None")
    assert done.returncode == 0 and "1 are unsupported because a worker's disk was full" in done.stderr, done
    run_here(tmp_path, build)
    verdicts = "SELECT status, cause FROM results JOIN runs USING (run_id) WHERE backend = 'compile' ORDER BY judged_at"
    assert ask(db, verdicts) == [("unsupported", "disk_full"), ("compiles", "")]
