"""`kernelindex validate` as a user runs it, on rows that misbehave. Each run imports torch, so tests share them."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import duckdb
import pytest

from kernelindex.runtime.errors import KernelIndexError
from kernelindex.store import IndexBusyError
from kernelindex.validator.job import validate
from kernelindex.validator.patches import TESTED_VERSIONS
from kernelindex.validator.records import Settings
from kernelindex.validator.runs import merge_journals

PYTHON = """
import torch

class Double(torch.nn.Module):
    def forward(self, x):
        return x * 2

def get_inputs():
    return [torch.rand([4, 4])]

def get_init_inputs():
    return [[], {}]
"""
TRITON = """
import torch
import triton
import triton.language as tl

@triton.jit
def double(source, target):
    index = tl.arange(0, 16)
    tl.store(target + index, tl.load(source + index) * 2)

class DoubleNew(torch.nn.Module):
    def forward(self, x):
        out = torch.empty_like(x)
        double[(1,)](x, out)
        return out
"""
SPY = """
import json, os, socket, sys, tempfile
print("CORPUS SAYS"); print("CORPUS SAYS", file=sys.stderr, flush=True)
with socket.socket() as client:
    reached = client.connect_ex(("127.0.0.1", {port})) == 0
open("litter.txt", "w").close()
seen = dict(environment=dict(os.environ), reached=reached, cwd=os.getcwd(), temporary=tempfile.gettempdir())
with open({report!r}, "w") as file:
    json.dump(seen, file)
"""
GATE = """
import os, subprocess, time
if not os.path.exists({opened!r}):
    child = subprocess.Popen(["sleep", "100"])
    with open({reached!r} + ".partial", "w") as file:
        print(os.getpid(), os.getppid(), child.pid, file=file)
    os.rename({reached!r} + ".partial", {reached!r})
    while not os.path.exists({opened!r}):
        time.sleep(0.05)
"""
COMMAND = [sys.executable, "-m", "kernelindex.cli", "validate", "--workers=1", "--format=json"]


def row(name, python="", triton="", rank=0):
    """Rows of higher rank are longer, so they run first."""
    padding = f"# {name} {'.' * 1500 * (2**rank - 1)}\n"
    return {
        "uuid": name,
        "entry_point": "Double",
        "python_code": PYTHON + python + padding,
        "triton_code": TRITON + triton,
    }


def sql(db, query):
    with duckdb.connect(db, read_only=True) as con:
        return con.execute(query).fetchall()


def run(db, *args, env=None):
    env = os.environ | {"CUDA_VISIBLE_DEVICES": ""} | (env or {})
    return subprocess.run([*COMMAND, f"--db={db}", *args], env=env, cwd=db.parent, capture_output=True, text=True)


def until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


@pytest.fixture(scope="module", autouse=True)
def own_cache(tmp_path_factory):
    """The one folder that both a test and corpus code can write to."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TRITON_CACHE_DIR", str(cache := tmp_path_factory.mktemp("cache")))
        yield cache


@pytest.fixture(scope="module")
def rough(make_index, own_cache, tmp_path_factory):
    report, own = own_cache / "seen.json", tmp_path_factory.mktemp("own") / "corpus_utils.py"
    own.write_text("")
    with socket.create_server(("127.0.0.1", 0)) as server:
        db = make_index(
            [
                row("spy", SPY.format(port=server.getsockname()[1], report=str(report)), rank=7),
                row("litters", "import sys\nsys.left_behind = True\n", rank=6),
                row("trips", triton="import os, sys\nif hasattr(sys, 'left_behind'):\n    os._exit(1)\n", rank=5),
                row("kills", triton="import os\nos.kill(os.getpid(), 9)\n", rank=4),
                row("exits", "import os\nos._exit(0)\n", rank=3),
                row("hoards", triton="import time\nheld = b'x' * 1_200_000_000\ntime.sleep(60)\n", rank=2),
                row("hangs", triton="import time\ntime.sleep(600)\n", rank=1),
                row("imports", "import corpus_utils\nassert corpus_utils\n"),
                row("good"),
                row("good") | {"uuid": "twin"},
                row("bare") | {"triton_code": None},
                row("cut", triton="def call(args"),
            ]
        )
        secrets = {"HF_TOKEN": "hush", "DATABASE_URL": "hush", "NVIDIA_API_KEY": "hush", "CUDA_LAUNCH_BLOCKING": "0"}
        done = run(
            db,
            "--timeout=8",
            "--memory-limit=1.1",
            env=secrets | {"PYTHONPATH": os.pathsep.join([str(own.parent), *sys.path])},
        )
    assert done.returncode == 0, done.stderr
    rows = sql(db, "SELECT row_key, status, cause FROM entries JOIN verdicts USING (entry_id)")
    verdicts = {name: (status, cause) for name, status, cause in rows}
    return SimpleNamespace(db=db, done=done, verdicts=verdicts, own=own, seen=json.loads(report.read_text()))


@pytest.mark.parametrize(
    ("name", "verdict"),
    [
        ("kills", ("crash", "signal")),
        ("exits", ("reference_error", "exit")),
        ("hoards", ("crash", "memory_limit")),
        ("hangs", ("timeout", "timeout")),
    ],
)
def test_a_row_that_costs_its_worker_is_blamed_by_stage(rough, name, verdict):
    assert rough.verdicts[name] == verdict


def test_no_row_spoils_another(rough):
    assert {rough.verdicts[name][0] for name in ("spy", "litters", "trips", "good", "twin")} == {"pass"}


def test_a_users_own_module_is_imported_and_left_alone(rough):
    assert rough.verdicts["imports"][0] == "pass" and rough.own.exists()


def test_each_entry_has_one_verdict_and_equal_code_is_judged_once(rough):
    assert sql(rough.db, "SELECT (FROM verdicts SELECT count(*)), (FROM results SELECT count(*))") == [(12, 11)]
    assert rough.verdicts["bare"][0] == "runs" and rough.verdicts["cut"][0] != "pass" and rough.verdicts["cut"][1]
    counts = [(count["status"], count["entries"]) for count in json.loads(rough.done.stdout)]
    assert counts == sql(rough.db, "SELECT status, count(*) FROM verdicts GROUP BY 1 ORDER BY 2 DESC, 1")


def test_it_says_what_it_does_and_the_corpus_says_nothing(rough):
    assert "executes the corpus's code" in rough.done.stderr
    assert "Back end: interpreter" in rough.done.stderr
    assert "CORPUS SAYS" not in rough.done.stdout + rough.done.stderr


def test_workers_get_no_secrets(rough):
    assert "hush" not in rough.seen["environment"].values()
    assert rough.seen["environment"]["CUDA_LAUNCH_BLOCKING"] == "0"


def test_workers_live_in_a_scratch_folder_that_is_removed(rough):
    places = rough.seen["cwd"], rough.seen["temporary"], rough.seen["environment"]["HOME"]
    [folder] = {Path(place).resolve() for place in places}
    assert not folder.parent.exists()
    assert not (rough.db.parent / "litter.txt").exists()


def test_the_network_is_as_the_command_says(rough):
    assert ("have no network" in rough.done.stderr) is not rough.seen["reached"]
    if shutil.which("unshare") and not subprocess.run(["unshare", "-rn", "true"], capture_output=True).returncode:
        assert not rough.seen["reached"]


def test_judged_rows_are_skipped_unless_asked(rough, tmp_path):
    db = Path(shutil.copy(rough.db, tmp_path))
    settings, where = Settings("interpreter", timeout=8), "status = 'pass' AND row_key IN ('good', 'twin', 'kills') --"
    skipped = validate(db, settings, where=where, workers=1)
    assert (skipped.run_id, skipped.judged, skipped.skipped, skipped.counts) == (None, 0, 2, (("pass", 2),))
    again = validate(db, settings, where=where, workers=1, again=True)
    assert (again.judged, again.skipped, again.counts) == (2, 0, (("pass", 2),))
    assert sql(db, f"SELECT count(*) FROM verdicts WHERE run_id = '{again.run_id}'") == [(2,)]


def test_an_untested_version_gets_a_notice(rough, tmp_path, monkeypatch):
    monkeypatch.setitem(TESTED_VERSIONS, "Triton", ((2, 0), (2, 1)))
    notices, db = [], shutil.copy(rough.db, tmp_path)
    validate(db, Settings("interpreter", timeout=8), where="row_key = 'good'", workers=1, notice=notices.append)
    [notice] = [text for text in notices if "untested" in text]
    assert "Triton 2.0 to 2.1" in notice


def test_an_interrupted_run_leaves_no_process_and_resumes(make_index, own_cache):
    opened, reached, log = own_cache / "opened", own_cache / "reached", own_cache / "log"
    first = row("first", f"with open({str(log)!r}, 'a') as file:\n    file.write('.')\n", rank=2)
    db = make_index([first, row("gate", GATE.format(opened=str(opened), reached=str(reached)), rank=1), row("last")])
    sizes = set()
    for stop, code in ((signal.SIGKILL, -9), (signal.SIGINT, 130)):
        reached.unlink(missing_ok=True)
        command = [*COMMAND, f"--db={db}", "--backend=compile"]  # it imports torch once, and the interpreter twice
        # Tests that run as a background job would hand on an ignored SIGINT.
        with subprocess.Popen(command, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as job:
            until(lambda: reached.exists() or job.poll() is not None)
            if stop == signal.SIGKILL:  # the journal has its heading and the first verdict
                until(lambda: any(path.read_text().count("\n") > 1 for path in db.parent.glob("*.work/*/*")))
            job.send_signal(stop)
        assert job.returncode == code
        until(lambda: not any(map(alive, reached.read_text().split())))
        sizes.add(log.stat().st_size)
    opened.touch()
    done = run(db, "--backend=compile")
    assert "Resuming run" in done.stderr and "3 chosen = 2 judged" in done.stderr
    assert sizes == {log.stat().st_size}
    assert sql(db, "SELECT finished, status, count(*) FROM runs JOIN results USING (run_id) GROUP BY ALL") == [
        (True, "compiles", 3)
    ]


def test_a_locked_index_keeps_the_work_and_names_the_holder(make_index):
    db, holders = make_index([row("good")]), []
    hold = "import duckdb, sys; con = duckdb.connect(sys.argv[1]); print(flush=True); sys.stdin.read()"

    def lock(text, done, total):
        if done == 0:
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
            holders.append(subprocess.Popen([sys.executable, "-c", hold, db], **pipes))
            holders[0].stdout.readline()

    with pytest.raises(IndexBusyError, match="verdicts are kept") as caught:
        validate(db, Settings("interpreter"), wait=0.2, progress=lock)
    holders[0].communicate()
    assert f"PID {holders[0].pid}" in str(caught.value)
    assert merge_journals(db) == 1
    assert sql(db, "SELECT status FROM verdicts") == [("pass",)]


@pytest.mark.parametrize(
    ("settings", "where", "message"),
    [
        (Settings(trials=1), None, "--trials must be at least 2"),
        (Settings(timeout=0), None, "--timeout must be above 0"),
        (Settings(timeout=float("nan")), None, "--timeout must be above 0"),
        (Settings(arch="hopper"), None, "unknown architecture 'hopper'"),
        (Settings("tpu"), None, "no back end tpu"),
        (Settings(), "colour = 1", "--where .*colour"),
        (Settings(), "stars >", "--where .*syntax"),
    ],
)
def test_bad_input_is_named(sample_db, settings, where, message):
    with pytest.raises(KernelIndexError, match=message):
        validate(sample_db, settings, where=where)


def test_an_empty_choice_is_not_an_error(sample_db):
    done = run(sample_db, "--where=false")
    assert (done.returncode, json.loads(done.stdout)) == (0, [])


def test_a_missing_gpu_is_one_line(sample_db):
    done = run(sample_db, "--backend=gpu")
    assert done.returncode == 2
    assert done.stderr.splitlines()[1:] == [
        "Error: torch sees no CUDA GPU here: use --backend interpreter or --backend compile"
    ]


def test_missing_torch_is_one_line(sample_db, tmp_path):
    (tmp_path / "torch.py").write_text("raise ModuleNotFoundError('No module named torch', name='torch')")
    done = run(sample_db, env={"PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path])})
    assert done.returncode == 2
    assert done.stderr.splitlines()[1:] == ["Error: executing code needs torch: pip install 'kernelindex[validate]'"]
