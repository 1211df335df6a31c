"""A full disk, as a limit on the size of a file: a write past it fails, after writing what fits."""

import pytest
from faults_tools import check_refused, linux_only, names, run

pytestmark = linux_only


@pytest.mark.parametrize(
    ("command", "size"),
    [
        ("first index", 300_000),  # the batches fit, and the new index does not
        ("index", 2_000),  # no batch fits
        ("index", 60_000),  # the batches fit, and DuckDB's log does not
        ("analyze", 2_000),
        ("export", 20_000),
    ],
)
def test_a_write_that_fails_changes_nothing(scenario, tmp_path, command, size):
    case = scenario(command)
    folder = case.copy(tmp_path / "run")
    done = run(folder, case.arguments, limits={"RLIMIT_FSIZE": size})
    check_refused(done.returncode, done.stderr)
    assert "File too large" in done.stderr
    assert case.state(folder) == case.before
    assert not list(folder.rglob("*partial"))
    case.check_next_run(folder)


def test_what_is_committed_stays_if_only_the_log_has_room(scenario, tmp_path):
    case = scenario("index")
    folder = case.copy(tmp_path / "run")
    done = run(folder, case.arguments, limits={"RLIMIT_FSIZE": 1_000_000})
    assert done.returncode == 0, done.stderr
    assert case.state(folder) == case.after
    case._replace(arguments=(*case.arguments, "--force")).check_next_run(folder)
    assert "kernelindex.duckdb.wal" not in names(folder)
