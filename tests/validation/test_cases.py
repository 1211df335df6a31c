"""Solutions that a simpler judge gets wrong, in `cases/`. Each row has the status that it must get, and maybe a cause.

The files whose names end in `leaks` or start with `patch-leaks` begin with a row that changes global state.
"""

import json
import os
from pathlib import Path

import pytest

from kernelindex.api import Index

BACKEND = os.environ.get("KERNELINDEX_TEST_BACKEND", "interpreter")
CASES = {
    f"{path.stem}/{row['uuid']}": row
    for path in sorted(Path(__file__).with_name("cases").glob("*.jsonl"))
    for row in map(json.loads, path.read_text().splitlines())
    if row.get("backend", BACKEND) == BACKEND
}
COLUMNS = "row_key, status, cause, detail, feedback, torch_ops"


@pytest.fixture(scope="module")
def index(make_index):
    index = Index(make_index([row | {"uuid": name} for name, row in CASES.items()]))
    workers = 8 if BACKEND == "gpu" else 2
    index.validate(BACKEND, where="row_key NOT LIKE 'train-mode/%'", workers=workers)
    index.validate(BACKEND, where="row_key LIKE 'train-mode/%'", workers=workers, mode="train")
    return index


@pytest.fixture(scope="module")
def verdicts(index):
    return {row["row_key"]: row for row in index.query(f"SELECT {COLUMNS} FROM entries JOIN verdicts USING (entry_id)")}


@pytest.mark.parametrize("name", CASES)
def test_a_case_gets_its_verdict(verdicts, name):
    case, found = CASES[name], verdicts[name]
    if case["expect"] == "not pass":
        assert found["status"] != "pass", found
    elif case["expect"] != "any":
        assert found["status"] == case["expect"].removesuffix(" in train mode"), found
    assert found["cause"] == case.get("cause", found["cause"]), found
    assert case.get("feedback", "") in found["feedback"], found
    assert found["torch_ops"] == case.get("torch_ops", found["torch_ops"]), found


def test_every_check_of_a_right_solution_is_recorded(index):
    checks = index.query("SELECT name, outcome FROM checks WHERE entry_id = 'rows:weights-not-paired/bias-flat-shape'")
    names = {"weights", "values", "launches", "bounds", "repeats", "extremes", "contribution"}
    assert dict(checks.rows) == dict.fromkeys(names | ({"build"} if BACKEND == "interpreter" else set()), "passed")


def test_the_weights_are_not_blamed_for_other_faults(index, verdicts):
    failed = "SELECT name FROM checks WHERE entry_id = 'rows:feedback/error-while-pairing' AND outcome = 'failed'"
    assert index.query(failed).rows == [("values",)]
    assert "weights" not in verdicts["feedback/extreme-with-weights"]["feedback"]
