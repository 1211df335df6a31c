"""The recorded GPU run that `demo` imports."""

from runs_tools import db_fixture, rows  # noqa: F401

from kernelindex.cli.demo import GPU_RUN
from kernelindex.validator.runs import import_runs


def test_the_recorded_run_fits_the_whole_sample(db):
    [imported] = import_runs(db, [GPU_RUN])
    assert (imported.verdicts, imported.entries) == (28, 28)
    assert rows(db, "SELECT backend, finished, gpu IS NOT NULL FROM runs") == [("gpu", True, True)]


def test_demo_reports_the_verdicts_with_their_environment(program, tmp_path):
    report = program("demo").stdout
    [(gpu, torch, triton)] = rows(tmp_path / "kernelindex.duckdb", "SELECT gpu, torch, triton FROM runs")
    assert f"gpu back end, {gpu}, torch {torch}, Triton {triton}" in report
    assert "wrapper_fault" in report and "not validated" not in report
    assert "+++ repaired" in program("show", "ShiftDeclaredFirst").stdout
