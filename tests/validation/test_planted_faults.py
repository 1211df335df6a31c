"""Faults planted in the sample's rows, judged by the real program. KERNELINDEX_TEST_BACKEND=gpu runs them on a GPU."""

import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import duckdb
import pytest

CASES = tomllib.loads(Path(__file__).with_name("planted_faults.toml").read_text())
BACKEND = os.environ.get("KERNELINDEX_TEST_BACKEND", "interpreter")


def planted(name, rows):
    case = CASES[name]
    row = {"entry_point": case["row"], "repo_name": name}
    for side in ("python", "triton"):
        code = rows[case["row"]][f"{side}_code"]
        for old, new in case.get(side, []) + case.get("both", []):
            assert code.count(old) == 1, (name, old)
            code = code.replace(old, new)
        row[f"{side}_code"] = code
    if case.get("status") == "timeout":  # the longest row gets a fresh worker, and so is not tried twice
        row["python_code"] += f"# {'.' * 20_000}\n"
    return row


@pytest.fixture(scope="module")
def verdicts(sample_rows, make_index):
    db = make_index([planted(name, sample_rows) for name in CASES])
    options = ["--db", db, "--backend", BACKEND, "--workers", "2", "--timeout", "20"]
    done = subprocess.run(
        [sys.executable, "-m", "kernelindex.cli", "validate", *options], cwd=db.parent, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    with duckdb.connect(db, read_only=True) as con:
        return (
            con.sql("SELECT repo_name, v.* FROM entries JOIN verdicts v USING (entry_id)")
            .arrow()
            .read_all()
            .to_pylist()
        )


# One test, so that the cases share one run however the tests are spread over processes.
def test_each_case_gets_its_verdict(verdicts):
    assert sorted(verdict["repo_name"] for verdict in verdicts) == sorted(CASES)
    found = {verdict["repo_name"]: verdict for verdict in verdicts}
    wrong = [
        f"{name}: {found[name]['status']}, {found[name]['cause']}: {found[name]['detail']}"
        for name, case in CASES.items()
        if not all(re.fullmatch(case.get(key, ".*"), found[name][key]) for key in ("status", "cause"))
    ]
    assert not wrong, "\n".join(wrong)
    assert {verdict["backend"] for verdict in verdicts} == {BACKEND}
    assert "absent_package" in found["needed_absent_package"]["detail"]
    assert found["control_with_an_unused_absent_package"]["rewrites"] == ["grid", "unused_import"]
    assert found["swapped_parameters"]["repaired"]
