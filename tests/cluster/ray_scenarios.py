"""Runs on real Ray nodes, in this order. `test_cluster.py` starts it in namespaces of its own."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import duckdb
import pyarrow.parquet as pq
import pytest
from derived_index import ROWS
from judge_tools import REFERENCE, RIGHT, WRONG
from recompiling_tools import RECORDED_GPU, to_recompile

from kernelindex.api import Index, Judge
from kernelindex.cli.demo import SAMPLE
from kernelindex.indexer.indexing import index
from kernelindex.runtime.errors import KernelIndexError

if [name for _, name in socket.if_nameindex()] != ["lo"] or os.getppid() != 1:
    pytest.skip("not in namespaces of its own", allow_module_level=True)

ADDRESS = "127.0.0.1:6379"
RAY = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # on any system, this makes the node's address 127.0.0.1
    "RES_OPTIONS": "attempts:0",  # no name server is asked
    "RAY_health_check_period_ms": "500",
    "RAY_health_check_initial_delay_ms": "0",
}
# With the setting above, Ray lets no node join. Without it, Ray looks for this host's address by way of a public one.
JOIN = """
from ray._private import ray_constants, services
from ray.scripts import scripts
ray_constants.ENABLE_RAY_CLUSTER, services.node_ip_address_from_perspective = True, lambda *_: "127.0.0.1"
scripts.main()
"""
GATE = """
import os, time
if not os.path.exists({folder!r} + "/opened"):
    open({folder!r} + f"/reached-{{os.getppid()}}", "w").close()
    while not os.path.exists({folder!r} + "/opened"):
        time.sleep(0.05)
"""


@pytest.fixture(scope="session")
def shared_workers():
    """None are kept here: the scenarios take each worker that they find for one of Ray's."""


@pytest.fixture(scope="module", autouse=True)
def cluster():
    """Its processes end with the namespace."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:  # short, as it holds sockets
        os.environ.update(RAY, RAY_TMPDIR=folder, TMPDIR=folder, TRITON_CACHE_DIR=f"{folder}/cache")
        (home := Path(folder, "home")).mkdir()
        (home / "ray_bootstrap_config.yaml").write_text("{}")  # without one, the head asks clouds' metadata servers
        generate = [sys.executable, "-m", "ray.scripts.scripts", "get-auth-token", "--generate"]
        subprocess.run(generate, check=True, capture_output=True, env=os.environ | {"HOME": str(home)})
        os.environ["RAY_AUTH_TOKEN_PATH"] = str(home / ".ray" / "auth_token")
        head = ("--head", "--port=6379", "--include-dashboard=false", "--num-gpus=0")
        start_node(("-m", "ray.scripts.scripts"), *head, HOME=str(home))
        start_node(("-c", JOIN), f"--address={ADDRESS}", "--num-gpus=0")
        yield


def start_node(program, *options, **variables):
    folder = os.environ["TMPDIR"]
    command = [sys.executable, *program, "start", *options, "--node-ip-address=127.0.0.1", "--num-cpus=1"]
    command += ["--disable-usage-stats", "--object-store-memory=80000000", f"--plasma-directory={folder}"]
    command += ["--no-monitor", "--include-log-monitor=false"]
    subprocess.run(command, check=True, cwd=folder, env=os.environ | variables)


def launch(folder, *args, address=ADDRESS):
    command = [sys.executable, "-P", "-m", "kernelindex.cli", *map(str, args), "--ray", address]
    return subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)


def until(find, job):
    while not (found := find()):
        assert job.poll() is None, job.stderr.read()
        time.sleep(0.05)
    return found


def running(module):
    found = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            found += [int(path.parent.name)] if module.encode() in path.read_bytes().split(b"\0") else []
    return found


def parent(pid):
    return int(Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[1])


def sql(db, query):
    with duckdb.connect(db, read_only=True) as con:
        return con.execute(query).fetchall()


@pytest.mark.parametrize(("address", "message"), [("127.0.0.1:{}", "could not join"), ("local", "--ray takes")])
def test_a_wrong_address_is_refused(tmp_path, address, message):
    with socket.socket() as deaf, pytest.raises(KernelIndexError, match=message):
        deaf.bind(("127.0.0.1", 0))
        index([SAMPLE], tmp_path / "ray.duckdb", ray=address.format(deaf.getsockname()[1]))


@pytest.mark.parametrize("token", [{}, {"RAY_AUTH_TOKEN": "another"}])
def test_a_missing_or_wrong_token_is_named(tmp_path, monkeypatch, token):
    monkeypatch.delenv("RAY_AUTH_TOKEN_PATH")
    for name, value in {**token, "HOME": str(tmp_path)}.items():
        monkeypatch.setenv(name, value)
    job = launch(tmp_path, "index", SAMPLE)
    message = job.communicate()[1].splitlines()[-1]
    assert job.returncode == 2 and message.startswith("Error: could not join") and "token" in message


def test_indexing_gives_the_local_facts_although_a_worker_is_killed(sample_db, tmp_path):
    (tmp_path / "libcst.py").write_text("raise SystemExit('the working folder is not for imports')")
    job = launch(tmp_path, "index", SAMPLE, "--name=sample", "--db=ray.duckdb", address="auto")
    [parser] = until(lambda: running("kernelindex.runtime.worker"), job)
    assert parent(parser) != job.pid
    os.kill(parent(parser), signal.SIGKILL)
    errors = job.communicate()[1]
    assert job.returncode == 0, errors
    tables = [name for (name,) in sql(sample_db, "SELECT table_name FROM duckdb_tables()")]
    assert "kernels" in tables
    for table in tables:
        shared = "WHERE key <> 'index_id'" if table == "meta" else ""
        query = f"SELECT COLUMNS(lambda c: c NOT LIKE '%ed_at') FROM {table} {shared} ORDER BY ALL"
        assert sql(tmp_path / "ray.duckdb", query) == sql(sample_db, query), table


def test_a_killed_job_leaves_nothing_on_the_nodes(sample_db, tmp_path):
    def scratch():
        return list(Path(os.environ["TMPDIR"]).glob("kernelindex-*"))

    before = scratch()
    job = launch(tmp_path, "validate", "--workers=1", "--db", shutil.copy(sample_db, tmp_path))
    until(lambda: running("kernelindex.validator.job.server"), job)
    job.kill()
    job.communicate()
    deadline = time.monotonic() + 90
    while running("kernelindex.validator.job.server") and time.monotonic() < deadline:
        time.sleep(0.1)
    assert scratch() == before and not running("kernelindex.validator.job.server")


def test_a_judge_uses_the_connection_of_its_program_and_frees_the_nodes(monkeypatch):
    import ray

    monkeypatch.chdir("/")
    ray.init(ADDRESS)
    try:
        with Judge(ray=ADDRESS, workers=1) as judge:
            verdicts = judge.judge_batch([(REFERENCE, RIGHT), (REFERENCE, WRONG)])
        assert [verdict.status for verdict in verdicts] == ["pass", "mismatch"]
        assert ray.is_initialized() and not running("kernelindex.validator.job.server")
        assert ray.util.placement_group([{"CPU": 1}] * 2).wait(60)
    finally:
        ray.shutdown()


def test_resizing_gives_the_local_rows(make_index, tmp_path):
    db = make_index(ROWS)
    local = Index(shutil.copy(db, tmp_path / "local.duckdb"))
    job = launch(tmp_path, "resize", "--name=odd", "--sizes=odd", "--db", db)
    local.resize("odd", sizes="odd", workers=1)
    errors = job.communicate()[1]
    assert job.returncode == 0 and "Starting on 2 of" in errors and "4 made + 2 left out" in errors, errors
    for table in ("texts", "lineage", "left_out", "derivations"):
        assert sql(db, f"FROM {table} ORDER BY ALL") == sql(local.path, f"FROM {table} ORDER BY ALL"), table
    assert not running("kernelindex.validator.job.server")


def test_recompiling_needs_a_node_with_a_gpu(sample_db, tmp_path):
    job = launch(tmp_path, "recompile", "--name=new", "--db", shutil.copy(sample_db, tmp_path))
    errors = job.communicate()[1]
    assert job.returncode == 2 and errors.endswith("no node of the Ray cluster offers a GPU and a CPU\n"), errors


def test_validation_gives_the_local_verdicts_although_an_actor_and_a_node_are_killed(make_index, cli, tmp_path):
    rows = pq.read_table(SAMPLE, columns=["entry_point", "python_code", "triton_code"]).to_pylist()[:3]
    cache = Path(os.environ["TRITON_CACHE_DIR"])  # the one shared folder that a worker may write to
    gate = GATE.format(folder=str(cache))
    rows += [rows[0] | {"python_code": f"{rows[0]['python_code']}\n{gate}# {'.' * size}"} for size in (90_000, 90_001)]
    rows += [rows[0] | {"triton_code": rows[0]["triton_code"] + "\nimport os; os._exit(3)"}]
    db = make_index(rows)
    local, options = shutil.copy(db, tmp_path / "local.duckdb"), ["validate", "--trials=2", "--timeout=300"]

    def both_at_the_gate():
        found = list(cache.glob("reached-*"))
        return len(found) == 2 and [parent(int(path.name.partition("-")[2])) for path in found]

    job = launch(tmp_path, *options, "--db", db)
    actors = until(both_at_the_gate, job)
    on_head, on_other = sorted(actors, key=parent)  # the head's raylet started first
    for pid in (parent(on_other), on_other, on_head):
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
    (cache / "opened").touch()
    assert cli(*options, "--db", local, "--backend=interpreter", "--workers=1").returncode == 0
    errors = job.communicate()[1]
    assert job.returncode == 0 and "its row goes to another" in errors, errors
    query = (
        "SELECT run_key, r.* EXCLUDE (run_id, judged_at, seconds) FROM results r JOIN runs USING (run_id) ORDER BY ALL"
    )
    assert sql(db, query) == sql(local, query)
    statuses = [status for (status,) in sql(db, "SELECT status FROM results")]
    assert len(statuses) == 6 and {"pass", "crash"} <= set(statuses)
    assert not running("kernelindex.validator.job.server")


def test_recompiling_runs_on_the_node_that_offers_a_gpu(make_index, tmp_path):
    """It comes last, because `validate` would choose that node. Its workers get Inductor's recorded output."""
    path = os.pathsep.join(filter(None, [str(RECORDED_GPU), os.environ.get("PYTHONPATH")]))
    start_node(("-c", JOIN), f"--address={ADDRESS}", "--num-gpus=1", PYTHONPATH=path)
    rows, texts = to_recompile()
    job = launch(tmp_path, "recompile", "--name=new", "--workers=2", "--db", db := make_index(rows))
    errors = job.communicate()[1]
    assert job.returncode == 0 and "Starting on 1 of" in errors and "4 made + 1 left out" in errors, errors
    made = "SELECT python_code, triton_code, original_triton_code FROM texts JOIN lineage USING (entry_id)"
    assert sql(db, f"{made} ORDER BY parent_id") == texts
    assert sql(db, "SELECT parent_id, cause FROM left_out") == [("rows:4", "AttributeError")]
    assert not running("kernelindex.validator.job.server")
