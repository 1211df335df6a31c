"""SIGKILL and Ctrl-C. Wherever one lands, the result is the old one or the new one, and the next run completes.

`KERNELINDEX_FAULT_MOMENTS=50 pytest tests/faults` tries more moments.
"""

import os
import random
import subprocess
import sys
from signal import SIGINT, SIGKILL

import pytest
from faults_tools import DB, ask, check_stopped, facts, files, linux_only, names, run, run_here, unpack

from kernelindex.analysis.export.folder import building
from kernelindex.indexer.store.work import replacing

pytestmark = linux_only
MOMENTS = int(os.environ.get("KERNELINDEX_FAULT_MOMENTS", 2))


def moments(case, seed):
    """One in each equal part of the undisturbed run, as the step before it and the time since that step."""
    draw, began = random.Random(seed), case.steps[0][0]
    for part in range(MOMENTS):
        moment = began + (case.ended - began) * (part + draw.random()) / MOMENTS
        step = max(n for n, (time, *_) in enumerate(case.steps) if time <= moment)
        yield {"step": step, "delay": moment - case.steps[step][0]}


def step_of(case, kind, name):
    return next(n for n, step in enumerate(case.steps) if step[1:] == [kind, name])


@pytest.mark.parametrize("stop", [SIGKILL, SIGINT], ids=["kill", "ctrl-c"])
@pytest.mark.parametrize("command", ["index", "analyze", "export"])
def test_a_signal_at_any_moment(scenario, tmp_path, command, stop):
    case = scenario(command)
    for n, moment in enumerate(moments(case, f"{command} {stop}")):
        folder = case.copy(tmp_path / str(n))
        check_stopped(run(folder, case.arguments, signal=stop, **moment), stop)
        between_renames = command == "export" and stop == SIGKILL and not (folder / "subset").exists()
        assert between_renames or case.state(folder) in (case.before, case.after), moment
        case.check_next_run(folder)


@pytest.mark.parametrize("later", [0, 1], ids=["before it has its name", "after"])
def test_a_kill_while_the_index_is_created(scenario, tmp_path, later):
    case = scenario("first index")
    folder, step = case.copy(tmp_path / "run"), step_of(case, "os.link", "fresh.duckdb") + later
    assert run(folder, case.arguments, signal=SIGKILL, step=step).returncode == -SIGKILL
    assert (folder / DB).exists() == bool(later) and case.state(folder) == {}
    case.check_next_run(folder)


@pytest.mark.parametrize("stop", [SIGKILL, SIGINT], ids=["kill", "ctrl-c"])
def test_an_export_that_was_moved_aside_comes_back(scenario, tmp_path, stop):
    case = scenario("export")
    folder = case.copy(tmp_path / "run")
    done = run(folder, case.arguments, signal=stop, step=step_of(case, "os.rename", "new"))
    assert (done.returncode, done.stderr) == (130 if stop == SIGINT else -stop, "")
    if stop == SIGKILL:
        with pytest.raises(ZeroDivisionError), building(folder / "subset"):  # even if the next run fails
            raise ZeroDivisionError
    assert case.state(folder) == case.before and names(folder) == names(case.start)


def test_a_kill_while_an_output_file_is_written(scenario, tmp_path):
    case = scenario("export")
    folder = case.copy(tmp_path / "run")
    (folder / "funnel.csv").write_text("earlier")
    assert run(folder, case.arguments, signal=SIGKILL, step=step_of(case, "os.rename", "partial")).returncode < 0
    assert (folder / "funnel.csv").read_text() == "earlier"
    case.check_next_run(folder)


def test_files_that_are_written_side_by_side_leave_each_other_alone(tmp_path):
    with replacing(tmp_path / "a") as first, replacing(tmp_path / ("b" * 255)) as second:
        first.write_text("1")
        second.write_text("2")
    assert files(tmp_path) == {"a": b"1", "b" * 255: b"2"}


def test_a_process_that_compares_modules_ends_without_its_parent():
    code = f"from kernelindex.analysis.duplicates.parallel import serve; serve({os.getppid()})"  # not its parent
    with subprocess.Popen([sys.executable, "-c", code], stdin=subprocess.PIPE, stderr=subprocess.PIPE) as worker:
        assert (worker.wait(120), worker.stderr.read()) == (1, b"")


def test_ctrl_c_while_validate_starts(tmp_path):
    pytest.importorskip("triton")
    before = facts(db := unpack(tmp_path))
    arguments = ["validate", "--backend=interpreter", "--workers=1", "--where=uuid = 0"]
    for delay in (0.05, 0.5, 1.5):
        check_stopped(run(tmp_path, arguments, signal=SIGINT, step=1, delay=delay), SIGINT)
        assert all(facts(db)[table] == before[table] for table in ("entries", "texts", "kernels"))
        assert not list(tmp_path.glob("kernelindex-*"))
    run_here(tmp_path, arguments)
    assert ask(db, "SELECT backend, count(*) FROM results JOIN runs USING (run_id) GROUP BY 1 ORDER BY 1") == [
        ("gpu", 28),
        ("interpreter", 1),
    ]
    assert names(tmp_path) == [DB]
