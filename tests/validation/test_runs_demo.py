"""The bundled sample and its recorded results, as `demo` loads them."""

import os
import subprocess
import sys
from typing import NamedTuple

import pytest
from runs_tools import db_fixture, rows  # noqa: F401

from kernelindex.api import Index
from kernelindex.cli.sample import GPU_RUN
from kernelindex.validator.runs import import_runs

V1, V2 = "sample-solutions-v1", "sample-solutions-v2"


class Demo(NamedTuple):
    index: Index
    report: str

    def rows(self, sql):
        return rows(self.index.path, sql)


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """The demo's index and report, made where torch and Triton cannot be imported."""
    folder = tmp_path_factory.mktemp("demo")
    for name in ("torch", "triton"):
        (folder / f"{name}.py").write_text("raise ImportError('not installed')")
    env = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, [str(folder), os.getenv("PYTHONPATH")]))}
    command = [sys.executable, "-m", "kernelindex.cli", "demo", "--db", folder / "demo.duckdb"]
    done = subprocess.run(command, capture_output=True, text=True, env=env, cwd=folder)
    assert done.returncode == 0, done.stderr
    return Demo(Index(folder / "demo.duckdb"), done.stdout)


def test_the_recorded_run_fits_the_whole_sample(db):
    [imported] = import_runs(db, [GPU_RUN])
    assert (imported.verdicts, imported.entries) == (28, 28)
    assert rows(db, "SELECT backend, finished, gpu IS NOT NULL FROM runs") == [("gpu", True, True)]


def test_every_row_has_a_recorded_verdict(demo):
    assert demo.rows("SELECT entry_id FROM entries ANTI JOIN verdicts USING (entry_id)") == [], "run `make sample`"
    assert "wrapper_fault" in demo.report and "not validated" not in demo.report


def test_the_report_names_the_environment_of_the_verdicts(demo):
    [(gpu, torch, triton)] = demo.rows("SELECT DISTINCT gpu, torch, triton FROM runs JOIN verdicts USING (run_id)")
    assert f"gpu back end, {gpu}, torch {torch}, Triton {triton}" in demo.report


def test_a_roofline_has_solutions_and_recompiled_rows(demo):
    placed = [row["entry_id"] for row in demo.index.query("timed_rows") if row["gflops"] and not row["launch_bound"]]
    assert {V1, V2, "sample-recompiled"} <= {entry_id.partition(":")[0] for entry_id in placed}


def test_the_commands_that_the_report_proposes_work(demo, program):
    lines = demo.report.partition("Next:\n")[2].splitlines()  # the first may activate the environment
    proposed = [line.split("  ")[1].split()[1:] for line in lines if line.startswith("  kernelindex ")]
    listing, shown, diff = (program(*words, "--db", demo.index.path).stdout for words in proposed)
    assert "shortest_example" in listing and "+++ repaired" in shown and "softmax_kernel" in diff


def test_the_solutions_fail_as_they_are_meant_to(demo):
    failed = "SELECT entry_id, status, cause FROM verdicts WHERE entry_id LIKE 'sample-solutions%' AND status <> 'pass'"
    assert sorted(demo.rows(failed)) == [
        (f"{V1}:gelu", "bypassed", "decoy"),
        (f"{V1}:row_max", "mismatch", "extreme_values"),
        (f"{V1}:softmax", "mismatch", "extreme_values"),
    ]


def test_the_findings_are_the_planted_ones(demo):
    assert demo.rows("SELECT DISTINCT entry_id, rule FROM findings WHERE entry_id LIKE 'sample-%' ORDER BY ALL") == [
        (f"{V1}:gelu", "unused-result"),
        (f"{V1}:linear_relu", "unavailable-name"),
        (f"{V1}:row_max", "wrong-other"),
        (f"{V2}:linear_relu", "unavailable-name"),
    ]


def test_the_second_version_has_a_near_copy(demo):
    groups = "SELECT list_sort(list(DISTINCT kernel_name)) FROM kernel_copies WHERE level = '{}' GROUP BY group_id"
    pair = (["half_norm_kernel", "layer_norm_kernel"],)
    assert pair in demo.rows(groups.format("near")) and pair not in demo.rows(groups.format("renamed"))


def test_the_resized_rows_have_their_parents(demo):
    resized = demo.rows("SELECT entry_id, parent_id FROM lineage WHERE entry_id LIKE 'sample-resized:%'")
    assert set(resized) == {(f"sample-resized:sample:{uuid}", f"sample:{uuid}") for uuid in (0, 1, 2, 7, 9, 25)}
    pairs = demo.rows("SELECT source, earlier_source, count(*) FROM recompiled_pairs GROUP BY ALL")
    assert pairs == [("sample-recompiled", "sample", 6)]


def test_every_row_is_attributed_to_this_project(demo):
    found = "SELECT DISTINCT repo_name, licenses, license, sha, stars FROM entries JOIN sources USING (source)"
    assert sorted(demo.rows(found)) == [
        ("kernelindex", ["MIT"], "MIT", None, None),
        ("kernelindex-sample/copies", [], "MIT", None, None),
        ("kernelindex-sample/solutions", ["MIT"], "MIT", None, None),
    ]


def test_the_first_version_is_traced_to_the_commits_that_mended_it(demo):
    outdated = {(row["entry_id"], row["upstream"], *row["commits"]) for row in demo.index.query("outdated_copies")}
    assert outdated == {
        (f"{V1}:row_max", "changed", "f35a9dd15f Change row_max"),
        (f"{V1}:softmax", "changed", "29482d634b Change softmax"),
        (f"{V1}:gelu", "removed", "3aaaf68fe5 (removed) Remove gelu"),
    }
    assert demo.rows("SELECT status, permalink LIKE 'kernelindex://local/%', count(*) FROM origins GROUP BY ALL") == [
        ("found", True, 14)
    ]


def test_the_copies_lack_their_licence(demo):
    conflicts = {(row["entry_ids"][0], *row["licenses"]) for row in demo.index.query("license_conflicts")}
    assert conflicts == {(f"sample-copies:{key}", "(unknown)", "MIT") for key in ("layer_norm", "softmax")}
