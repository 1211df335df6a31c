"""SIGKILL and Ctrl-C. Wherever one lands, the result is the old one or the new one, and the next run completes."""

import random
import shutil
from itertools import cycle, pairwise
from signal import SIGINT, SIGKILL

import pytest
from faults_tools import DB, WIDE, check_stopped, files, linux_only, names, run

from kernelindex.analysis.export.folder import building
from kernelindex.runtime.files import replacing
from kernelindex.store.compaction import compact

pytestmark = linux_only
# Just before a step or, with a +, between it and the next. The signals take turns, from SIGKILL.
STEPS = {
    "first index": "link kernelindex.duckdb, new+, remove fresh.duckdb, write+, close",
    "index": "start+, read+, rename started.json, process+, process+, rename kept.parquet, rename ready.json, "
    "write+, write+, commit, close, remove ready.json",
    "remove": "start+, write, commit, write, commit+",
    "analyze": "start+, read+, mkdir kernelindex.duckdb.work+, write+, commit, commit+, close, close+",
    "upgrade": "start+, write, write+, commit, commit+, close, rename started.json, rename ready.json",
    "upgrade of format 2": "write+, write+, commit, commit, close, close, write again+, write again+",
    "export": "start+, read+, mkdir new+, mkdir new+, rename old, rename subset, mkdir new, rmdir old, "
    "rename funnel.csv, remove partial+",
    "clean export": "process+, process+, rename old, rename subset",
    "lint": "process+, process+, write+, commit, commit+",
    "lint of files": "leave+, leave+, rename texts.parquet, remove partial",
} | dict.fromkeys(("search", "similar", "diff"), "read+, read+, remove partial, remove partial+")


def chosen_moments(case, command):
    draw, gaps = random.Random(command), {a: later - now for (a, now), (_, later) in pairwise(case.steps.items())}
    for name in STEPS[command].split(", "):
        step = name.removesuffix("+")
        yield step, draw.uniform(0, min(gaps[step], 1)) * name.endswith("+")


def all_moments(case, seed):
    """Each step, and a moment in each equal part of the undisturbed run."""
    draw, times = random.Random(seed), list(case.steps.values())
    between = [times[0] + (times[-1] - times[0]) * (part + draw.random()) / WIDE for part in range(WIDE)]
    for moment in sorted(times[:-1] + between):
        step = [name for name, time in case.steps.items() if time <= moment][-1]
        yield step, moment - case.steps[step]


@pytest.mark.parametrize("stops", [[SIGKILL], [SIGINT]] if WIDE else [[SIGKILL, SIGINT]], ids=lambda s: s[0].name)
@pytest.mark.parametrize("command", [*STEPS, "validate", "resize", "recompile"] if WIDE else STEPS)
def test_a_job_that_is_stopped_again_and_again(scenario, tmp_path, command, stops):
    case = scenario(command)
    folder = case.copy(tmp_path / "run")
    moments = all_moments(case, f"{command} {stops}") if WIDE else chosen_moments(case, command)
    for (step, delay), stop in zip(moments, cycle(stops)):
        unfinished = set(folder.rglob("*.partial"))
        check_stopped(run(folder, case.arguments, signal=stop, step=step, delay=delay), stop)
        if stop == SIGINT:  # at worst it falls between making a folder and using it
            assert not [path for path in set(folder.rglob("*.partial")) - unfinished if names(path) or not delay], step
        found = case.state(folder)
        between_renames = command.endswith("export") and stop == SIGKILL and not found
        assert between_renames or case.is_whole(found), (step, delay, stop)
        if WIDE and (between_renames or found == case.after):  # so that later moments, too, meet an unfinished job
            case.check_next_run(folder)
            shutil.rmtree(folder)
            case.copy(folder)
    case.check_next_run(folder)


@pytest.mark.parametrize("stop", [SIGKILL, SIGINT], ids=["kill", "ctrl-c"])
def test_an_export_that_was_moved_aside_comes_back(scenario, tmp_path, stop):
    case = scenario("export")
    folder = case.copy(tmp_path / "run")
    done = run(folder, case.arguments, signal=stop, step="rename subset")
    assert "signal" in done.steps
    check_stopped(done, stop)
    if stop == SIGKILL:
        with pytest.raises(ZeroDivisionError), building(folder / "subset"):  # even if the next run fails
            raise ZeroDivisionError
    assert case.state(folder) == case.before and names(folder) == names(case.start)


def test_an_upgrade_that_was_killed_after_its_merge_leaves_no_work_behind(scenario, tmp_path):
    case = scenario("upgrade")
    folder = case.copy(tmp_path / "run")
    assert run(folder, case.arguments, signal=SIGKILL, step="remove ready.json").returncode == -SIGKILL
    case.check_next_run(folder)


@pytest.mark.parametrize("stop", [SIGKILL, SIGINT], ids=["kill", "ctrl-c"])
@pytest.mark.parametrize("delay", [0, 0.02])
def test_shrinking_the_file_changes_no_row_if_it_is_stopped(scenario, tmp_path, stop, delay):
    case = scenario("remove")
    folder = case.copy(tmp_path / "run")
    check_stopped(run(folder, case.arguments, signal=stop, step="commit again", delay=delay), stop)
    assert case.state(folder) == case.after
    compact(folder / DB)
    case.check_finished(folder)
    assert (folder / DB).stat().st_size < (case.start / DB).stat().st_size / 2


def test_a_kill_while_an_output_file_is_written(scenario, tmp_path):
    case = scenario("query")
    folder = case.copy(tmp_path / "run")
    assert run(folder, case.arguments, signal=SIGKILL, step="rename texts.parquet").returncode == -SIGKILL
    assert case.state(folder).items() > case.before.items()
    case.check_next_run(folder)


def test_files_that_are_written_side_by_side_leave_each_other_alone(tmp_path):
    with replacing(tmp_path / "a") as first, replacing(tmp_path / ("b" * 255)) as second:
        first.write_text("1")
        second.write_text("2")
    assert files(tmp_path) == {"a": b"1", "b" * 255: b"2"}
