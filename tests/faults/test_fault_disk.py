"""A full disk: a small tmpfs, which gains room from run to run. A limit on file size needs no namespace."""

import resource

import pytest
from faults_tools import DB, WIDE, check_refused, linux_only, names, run

pytestmark = linux_only
FREE = {  # kB
    "first index": [0, 1_000],  # nothing fits, and then all but the new index
    "index": [16, 100],  # no batch fits, and then all but DuckDB's log
    "analyze": [0],
    "export": [0, 300],
    "clean export": [0],
    "upgrade": [0],
    "upgrade of format 2": [0],
    "remove": [0],
    "query": [16],
    **{command: [0] for command in ("search", "similar", "diff", "lint of files")},
} | ({"validate": [0, 4], "resize": [0], "recompile": [0]} if WIDE else {})  # the journal fits in 4


def check_unchanged(case, folder, done, cause):
    error = done.stderr[done.stderr.find("Error: ") :]  # `validate` says more before it
    check_refused(done.returncode, error)
    assert cause in error and str(folder) in error.rpartition("rows.jsonl: ")[2]  # it names what it could not write
    assert case.state(folder) == case.before and not list(folder.rglob("*partial"))


@pytest.mark.parametrize("command", FREE)
def test_a_full_disk_changes_nothing(scenario, tmp_path, command):
    case = scenario(command)
    folder = case.copy(tmp_path / "run")
    for free in FREE[command]:
        check_unchanged(case, folder, run(folder, case.arguments, room=free << 10), "No space left on device")
    case.check_next_run(folder)


def test_an_upgrade_resumes_if_the_disk_fills_after_the_migration(scenario, tmp_path):
    case = scenario("upgrade of format 2")
    done = run(folder := case.copy(tmp_path / "run"), case.arguments, room=400 << 10)
    check_refused(done.returncode, done.stderr)
    assert "No space left on device" in done.stderr and "close" in done.steps and case.is_whole(case.state(folder))
    case.check_next_run(folder)


def test_remove_succeeds_if_there_is_no_room_to_shrink_the_file(scenario, tmp_path):
    case = scenario("remove")
    done = run(folder := case.copy(tmp_path / "run"), case.arguments, room=100 << 10)
    assert done.returncode == 0 and "Error" not in done.stderr, done
    case.check_finished(folder)


def test_lint_reports_without_storing_if_the_disk_is_full(scenario, tmp_path):
    case = scenario("lint")
    done = run(folder := case.copy(tmp_path / "run"), case.arguments, room=0)
    assert done.returncode == 0 and "not brought up to date" in done.stderr and "No space left" in done.stderr
    assert case.state(folder) == case.before
    case.check_next_run(folder)


@pytest.mark.parametrize("command", ["analyze", "export"])
def test_a_limit_on_file_size_changes_nothing(scenario, tmp_path, command):
    case = scenario(command)
    done = run(folder := case.copy(tmp_path / "run"), case.arguments, limits={resource.RLIMIT_FSIZE: 2_000})
    check_unchanged(case, folder, done, "File too large")


def test_what_is_committed_stays_if_only_the_log_has_room(scenario, tmp_path):
    case = scenario("analyze")
    done = run(folder := case.copy(tmp_path / "run"), case.arguments, limits={resource.RLIMIT_FSIZE: 1_000_000})
    assert done.returncode == 0, done.stderr
    assert case.state(folder) == case.after and f"{DB}.wal" in names(folder)
    case.check_next_run(folder)
    assert f"{DB}.wal" not in names(folder)
