"""`runs` and `runs diff`."""

import json
import shutil
from dataclasses import replace

import pytest
from runs_tools import GPU, H100, PASS, REPAIRED, db_fixture, record  # noqa: F401

from kernelindex.validator.records import Verdict
from kernelindex.validator.runs.diff import Outcome, classify

NEWER = H100._replace(triton="3.7.0")
BROKEN = Verdict("compile_error", "triton", "no such \x1b[31mbuiltin")


def outcome(name):
    return Outcome("wrapper_fault" if name == "repaired" else name, "", name == "repaired", "")


@pytest.mark.parametrize(
    ("before", "after", "same_backend", "kind"),
    [
        ("pass", "pass", True, None),
        ("pass", "mismatch", False, "regression"),
        ("pass", "repaired", True, "regression"),
        ("pass", "inconclusive", True, "regression"),
        ("pass", "reference_error", True, "regression"),
        ("pass", "unsupported", True, "regression"),
        ("pass", "unsupported", False, "other"),
        ("pass", "compiles", False, "other"),
        ("repaired", "wrapper_fault", True, "regression"),
        ("compiles", "compile_error", True, "regression"),
        ("runs", "timeout", True, "regression"),
        ("mismatch", "crash", True, "regression"),
        ("crash", "mismatch", True, "other"),
        ("crash", "timeout", True, "other"),
        ("wrapper_fault", "repaired", True, "improvement"),
        ("compile_error", "compiles", True, "improvement"),
        ("repaired", "pass", True, "improvement"),
    ],
)
def test_what_a_regression_is(before, after, same_backend, kind):
    assert classify(outcome(before), outcome(after), same_backend) == kind


def test_a_new_cause_is_a_change_and_a_new_detail_is_not():
    assert classify(outcome("crash"), outcome("crash")._replace(cause="memory")) == "other"
    assert classify(outcome("crash"), outcome("crash")._replace(detail="at 0x7f")) is None


def test_a_regression_fails_the_job(db, program):
    record(db, {"GatedSwish": PASS, "TinyOutput": BROKEN, "absent": REPAIRED, "TwoResults": PASS, "old": PASS})
    lost = replace(REPAIRED, repaired_code=None)
    night = {"GatedSwish": BROKEN, "TinyOutput": PASS, "absent": lost, "TwoResults": PASS}
    record(db, night, replace(GPU, seed=4), NEWER)
    done = program("runs", "diff", "previous", "latest", "--fail-on-regression", "--format", "json")
    assert done.returncode == 1
    assert [(row["change"], row["entry_id"], row["before"], row["after"]) for row in json.loads(done.stdout)] == [
        ("regression", None, "wrapper_fault", "wrapper_fault"),
        ("regression", "sample:0", "pass", "compile_error"),
        ("improvement", "sample:14", "compile_error", "pass"),
    ]
    assert done.stderr.splitlines()[1:] == [
        "  triton: 3.6.0 -> 3.7.0",
        "  seed: 0 -> 4",
        "4 verdicts compared; 1 only before, 0 only after",
        "2 regressions, 1 improvement, 0 other changes",
    ]
    plain = program("runs", "diff")
    assert plain.returncode == 0 and "3.6.0 -> 3.7.0" in plain.stdout and r"no such \x1b[31m" in plain.stdout


def test_rows_that_a_run_skipped_still_count(db, program):
    record(db, {"GatedSwish": PASS})
    record(db, {"TinyOutput": PASS})
    quiet = program("runs", "diff", "--fail-on-regression", "--format", "json")
    assert (quiet.returncode, json.loads(quiet.stdout)) == (0, [])
    record(db, {"GatedSwish": BROKEN, "TinyOutput": PASS}, environment=NEWER)
    assert program("runs", "diff", "--fail-on-regression").returncode == 1


def test_a_row_judged_again_under_one_key_can_regress(db, program):
    record(db, {"GatedSwish": PASS})
    record(db, {"GatedSwish": BROKEN})
    assert program("runs", "diff", "--fail-on-regression").returncode == 1
    assert program("runs", "diff", "latest", "previous", "--fail-on-regression").returncode == 0


def test_a_check_that_compared_nothing_does_not_pass(db, program):
    record(db, {"GatedSwish": PASS})
    record(db, {}, environment=NEWER, finish=False)
    done = program("runs", "diff", "--fail-on-regression")
    assert done.returncode == 2 and "no code in common" in done.stderr and "is unfinished" in done.stdout


def test_naming_a_run(db, program):
    assert "there is no run 'previous': the index has 0" in program("runs", "diff").stderr
    record(db, {"a": PASS}, run_id="2-ab")
    record(db, {"a": PASS}, run_id="2-a")
    assert program("runs", "diff", "2-ab", "2-a").stdout.startswith("From 2-ab to 2-a\n")
    record(db, {"a": PASS}, run_id="3-c")
    assert program("runs", "diff", "previous", "3").stdout.startswith("From 2-a to 3-c\n")
    for name, cause in [("2", "fits 2 runs"), ("x", "no run 'x'"), ("", "no run ''")]:
        done = program("runs", "diff", name, "latest")
        assert done.returncode == 2 and cause in done.stderr and done.stderr.count("\n") == 1


def test_options_stand_before_or_after_the_subcommand(db, program, tmp_path, monkeypatch):
    record(db, {"GatedSwish": PASS})
    record(db, {"GatedSwish": BROKEN})
    shutil.move(db, "moved.duckdb")
    monkeypatch.setenv("KERNELINDEX_DB", "absent.duckdb")
    options = ["--db", "moved.duckdb", "--format", "csv"]
    before, after = program("runs", *options, "diff"), program("runs", "diff", *options)
    assert before.stdout == after.stdout and "regression,sample:0,GatedSwish" in before.stdout
    assert "no index at absent.duckdb" in program("runs", "diff").stderr
    monkeypatch.setenv("KERNELINDEX_DB", "moved.duckdb")
    assert program("runs", "--output", "changes.md", "diff").stdout == ""
    assert "| regression | sample:0 |" in (tmp_path / "changes.md").read_text()


def test_the_list(db, program):
    assert json.loads(program("runs", "--format", "json").stdout) == []
    run = record(db, {"a": PASS, "b": PASS, "c": REPAIRED, "d": BROKEN})
    [listed] = json.loads(program("runs", "--format", "json").stdout)
    expected = {"run_id": run.run_id, "driver": "580.1", "judged": 4, "pass": 2, "repaired": 1, "errors": 1}
    assert expected.items() <= listed.items()
    assert "NVIDIA H100" in program("runs").stdout
