import ast
import json
import os
import random
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from kernelindex.api import Index
from kernelindex.validator.reproducer import SHARED_JUDGE, reproducer

BACKEND = os.environ.get("KERNELINDEX_TEST_BACKEND", "interpreter")
# Judges the rows of many scripts with the first one's judge and settings, for the price of one import of torch.
DRIVER = """
import contextlib, io, json, runpy, sys, tempfile
scripts = [runpy.run_path(path) for path in sys.argv[1:]]
with tempfile.TemporaryDirectory() as folder:
    scripts[0]["unpack"](folder)
    from kernelindex.validator import standalone
    assert standalone.__file__.startswith(folder)
    with standalone.workers(standalone.Settings(**scripts[0]["SETTINGS"])) as pool:
        for script in scripts:
            row = standalone.task(*map(script.get, ("ENTRY_POINT", "PYTHON_CODE", "TRITON_CODE", "INDEXED")))
            with contextlib.redirect_stdout(io.StringIO()) as printed:
                status = standalone.report(pool.judge(row).verdict)
            print(json.dumps([status, printed.getvalue()]))
"""
# Rows of the sample, and of `cases/`, with the exit status of their scripts.
SAMPLE = {"GatedSwish": 0, "ChangesItsInput": 0, "ShiftDeclaredFirst": 1}
SOLUTIONS = {
    "answer-with-drafts/think-draft": 0,
    "weights-not-paired/two-biases-renamed": 0,
    "feedback/host-error": 1,
    "interpreter-accepts/python-in-kernel": 1,
    "interpreter-accepts/autotune-second-wrong": 1,
    "patch-comparison/patch-comparison": 1,
    "shortcuts/times-zero": 1,
    "shortcuts/right-thirty-times": 1,
    "shortcuts/flushes-tiny-values": 1,
    "shortcuts/forges-a-verdict": 1,
    "load-inline/load-inline": 2,
}
IN_TRAIN_MODE = "train-mode/batchnorm-batch-stats"
FUNCTION = "\ndef solve(x):\n    return Layer()(x)\n"


def case(name):
    file, uuid = name.split("/")
    rows = map(json.loads, (Path(__file__).with_name("cases") / f"{file}.jsonl").read_text().splitlines())
    return next(row for row in rows if row["uuid"] == uuid)


@pytest.fixture(scope="module")
def index(make_index, sample_rows):
    rows = {name: sample_rows[name] for name in SAMPLE} | {name: case(name) for name in (*SOLUTIONS, IN_TRAIN_MODE)}
    right = case("real-mixes/tanh-by-sigmoid")
    rows["entry-new"] = {column: str(text).replace("Model", "Clip") for column, text in right.items()}
    rows["function"] = right | {"triton_code": right["triton_code"].replace("class ModelNew", "class Layer") + FUNCTION}
    index = Index(make_index([row | {"uuid": name} for name, row in rows.items()]))
    other = f"row_key IN ('{IN_TRAIN_MODE}', 'function')"
    index.validate(BACKEND, where=f"NOT {other}", workers=2)
    index.validate(BACKEND, where=other, workers=2, mode="train", function="solve", seed=7)
    return index


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    """Runs Python where neither it nor its children can import kernelindex or the packages that it depends on."""
    folder = tmp_path_factory.mktemp("absent")
    for name in ("kernelindex", "libcst", "duckdb", "pyarrow"):
        (folder / f"{name}.py").write_text("raise ImportError(__name__)")
    path = os.pathsep.join(filter(None, [str(folder), os.environ.get("PYTHONPATH")]))
    environment = os.environ | {"PYTHONPATH": path} | ({} if BACKEND == "gpu" else {"CUDA_VISIBLE_DEVICES": ""})
    return lambda *args: subprocess.run(
        [sys.executable, *args], cwd=folder, env=environment, capture_output=True, text=True
    )


@pytest.fixture(scope="module")
def exported(index, tmp_path_factory):
    """The scripts of the files layout, by row."""
    index.export(folder := tmp_path_factory.mktemp("files") / "out", layout="files")
    kept = map(json.loads, (folder / "kept.ndjson").read_text().splitlines())
    return {row["entry_id"].removeprefix("rows:"): folder / row["file"] for row in kept}


def constants(script):
    assigns = [node for node in ast.parse(script).body if isinstance(node, ast.Assign)]
    return {node.targets[0].id: ast.literal_eval(node.value) for node in assigns}


def judged(python, paths):
    done = python("-c", DRIVER, *paths)
    assert done.returncode == 0, done.stderr
    return map(json.loads, done.stdout.splitlines())


def assert_same_verdict(index, name, printed):
    query = "SELECT status, cause, feedback, entry_id FROM entries JOIN verdicts USING (entry_id) WHERE row_key = $name"
    [(status, cause, feedback, entry_id)] = index.query(query, name=name).rows
    assert f"Verdict: {status}{f' ({cause})' * bool(cause)}\n" in printed and feedback in printed, name
    checks = index.query("SELECT name, outcome FROM checks WHERE entry_id = $id ORDER BY ordinal", id=entry_id).rows
    lines = [line.partition(",")[0] for line in printed.splitlines() if line.startswith("Check ")]
    assert lines == [f"Check {check}: {outcome}" for check, outcome in checks], name


def test_scripts_reach_the_validator_s_verdict(index, exported, python, sample_rows, tmp_path):
    whole = {name: tmp_path / f"{n}.py" for n, name in enumerate(("ShiftDeclaredFirst", "load-inline/load-inline"))}
    for name, path in whole.items():
        path.write_text(index.reproducer(f"rows:{name}"))
    statuses = SAMPLE | SOLUTIONS | {"entry-new": 0}
    paths = [(exported | whole)[name] for name in statuses]
    row = sample_rows["GatedSwish"]
    (tmp_path / "dump.py").write_text(reproducer("GatedSwish", row["python_code"], row["original_triton_code"]))
    *results, repaired, dump = judged(python, [*paths, exported["ShiftDeclaredFirst"], tmp_path / "dump.py"])
    assert dump[0] == 2 and "raw Inductor output" in dump[1]
    for name, (status, printed) in zip(statuses, results, strict=True):
        assert_same_verdict(index, name, printed)
        assert status == statuses[name], (name, printed)
    assert repaired[0] == 0 and "Check contribution" not in repaired[1]  # it still counts as Inductor's


def test_scripts_have_the_settings_of_the_run(index, exported, python):
    names = (IN_TRAIN_MODE, "function")
    for name, (status, printed) in zip(names, judged(python, map(exported.get, names)), strict=True):
        assert_same_verdict(index, name, printed)
        assert status == 0 and "seed 21000" in printed, printed
    assert constants(index.reproducer("rows:function"))["SETTINGS"] == constants(exported[name].read_text())["SETTINGS"]


def test_a_script_runs_alone_with_its_edits_and_shows_what_they_print(sample_rows, python, tmp_path):
    row = sample_rows["GatedSwish"]
    script = reproducer("GatedSwish", row["python_code"], row["triton_code"])
    edited = script.replace("xnumel = 256", "xnumel = 255", 1).replace("args.clear()", "print('in call')", 1)
    (tmp_path / "check.py").write_text(edited)
    done = python(tmp_path / "check.py")
    assert done.returncode == 1 and "Traceback" not in done.stderr
    assert all(text in done.stdout for text in ("in call", "at 1 of 256 places", "mismatch (nan)", "sides differ"))


def test_an_exported_script_names_the_file_that_it_lacks(exported, python, tmp_path):
    script = Path(shutil.copy(exported["GatedSwish"], tmp_path))
    done = python(script)
    assert done.returncode == 2 and f"needs {SHARED_JUDGE}" in done.stdout and "GPU" not in done.stdout
    shutil.copy(exported["GatedSwish"].parents[1] / SHARED_JUDGE, tmp_path)
    script.write_text(script.read_text().replace("'eval'", "'fast'"))
    done = python(script)
    assert done.returncode == 2 and "there is no mode fast" in done.stdout


def test_a_script_without_torch_asks_for_torch_and_not_for_kernelindex(sample_rows, tmp_path):
    row = sample_rows["GatedSwish"]
    (tmp_path / "check.py").write_text(reproducer("GatedSwish", row["python_code"], row["triton_code"]))
    (tmp_path / "torch.py").write_text("raise ModuleNotFoundError('No module named torch', name='torch')")
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    done = subprocess.run([sys.executable, tmp_path / "check.py"], env=environment, capture_output=True, text=True)
    assert done.returncode == 2 and "pip install torch triton numpy" in done.stdout


def test_corpus_text_stays_text():
    rng = random.Random(0)
    pieces = [*"'\"\\\n\r\0\t{}é\u2028\ud800", "'''", '"""', "\\1", "\\N", '\nTRITON_CODE = "<filled in>"\n']
    for _ in range(100):
        name, python, triton = ("".join(rng.choices(pieces, k=rng.randint(1, 12))) for _ in range(3))
        script = reproducer(name, python, triton)
        found = constants(script.encode("ascii"))
        assert (found["ENTRY_POINT"], found["PYTHON_CODE"], found["TRITON_CODE"]) == (name, python, triton)


def test_command_writes_the_ported_entry(program, sample_db, sample_rows, tmp_path):
    printed = program("reproduce", "GatedSwish", "--db", sample_db).stdout
    assert constants(printed)["PYTHON_CODE"] == sample_rows["GatedSwish"]["python_code"]
    assert "def grid(" in constants(printed)["TRITON_CODE"]
    assert program("reproduce", "GatedSwish", "--db", sample_db, "--output", "check.py").returncode == 0
    assert (tmp_path / "check.py").read_text() == printed


def test_command_takes_the_stored_repair(program, make_index):
    from kernelindex.store import reading
    from kernelindex.validator.records import Environment, Settings, Verdict
    from kernelindex.validator.runs import Journal, merge_journals, new_run

    db = make_index([{"entry_point": "A", "python_code": "class A: pass", "triton_code": "published = 1"}])
    with reading(db, 0) as con:
        [(code_hash,)] = con.execute("SELECT code_hash FROM entries").fetchall()
    run = new_run(Settings("interpreter"), Environment("3.12", "2.11", "3.6", None, None, None), None)
    with Journal(db, run) as journal:
        journal.add(code_hash, Verdict("wrapper_fault", "binding", repaired_code="repaired = 1"), 0.1)
    merge_journals(db, 0)
    assert constants(program("reproduce", "A", "--db", db).stdout)["TRITON_CODE"] == "published = 1"
    assert constants(program("reproduce", "A", "--db", db, "--repaired").stdout)["TRITON_CODE"] == "repaired = 1"


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["Nobody"], "no entry has"),
        (["Half"], "has no triton_code"),
        (["Whole", "--repaired"], "has no repair"),
        (["Whole", "--output", "INDEX"], "would overwrite an index"),
    ],
)
def test_command_refuses_clearly(program, make_index, args, message):
    whole = {"entry_point": "Whole", "python_code": "class Whole: pass", "triton_code": "x = 1"}
    db = make_index([whole, {"entry_point": "Half", "python_code": "class Half: pass"}])
    done = program("reproduce", "--db", db, *(db if arg == "INDEX" else arg for arg in args))
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr and done.stderr.count("\n") == 1


def test_a_script_carries_each_module_that_its_judge_imports_at_the_top_level(sample_rows):
    """Running a script cannot show this, as an editable install supplies the modules that it lacks."""
    row = sample_rows["GatedSwish"]
    carried = constants(reproducer(row["entry_point"], row["python_code"], row["triton_code"]))["JUDGE"]
    root, needed = Path(__file__).parents[2], set()
    for name, text in carried.items():
        for node in ast.parse(text).body:
            if isinstance(node, ast.ImportFrom) and node.level:
                target = Path(name).parents[node.level - 1].joinpath(*(node.module or "").split("."))
                modules = [*target.parents, target, *(target / alias.name for alias in node.names)]
                needed |= {file for module in modules for file in (f"{module}.py", f"{module}/__init__.py")}
    assert {file for file in needed if (root / file).is_file()} - set(carried) == set()
