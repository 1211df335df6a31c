"""A command's other processes are killed, or lose their parent. `run` checks that none is left."""

from signal import SIGINT, SIGKILL

from faults_tools import DB, check_refused, check_stopped, facts, linux_only, names, run, unpack
from indexing_tools import MODULE, ask, row

from kernelindex.analysis.duplicates.batches import BATCH_SIZE
from kernelindex.runtime.pool import Call
from kernelindex.store import writing

pytestmark = linux_only
SOON = {"step": "process", "delay": 0.03}  # before a worker can have done its imports
COPIES = """
CREATE TEMP TABLE numbers AS SELECT range AS n, 'copy:' || n AS id FROM range({count});
INSERT INTO entries SELECT e.* REPLACE (id AS entry_id, 100 + n AS position) FROM entries e, numbers WHERE uuid = 0;
INSERT INTO texts BY NAME SELECT id AS entry_id, replace(?, '{{}}', 'x * ' || n) AS python_code FROM numbers"""


def test_index_reads_the_batch_of_a_killed_worker_again(scenario, tmp_path):
    case = scenario("index")
    done = run(folder := case.copy(tmp_path / "run"), case.arguments, signal=SIGKILL, workers=True, **SOON)
    assert done.returncode == 0 and "signal" in done.steps, done
    case.check_finished(folder)


def test_analyze_changes_nothing_if_a_worker_or_their_parent_is_killed(tmp_path):
    with writing(db := unpack(tmp_path)) as con:
        con.execute(COPIES.format(count=BATCH_SIZE), [MODULE.replace("{{}}", "dict()")])
    before, arguments = facts(db), ["analyze", "--workers=2"]
    for stop in (SIGKILL, SIGINT):
        check_stopped(run(tmp_path, arguments, signal=stop, **SOON), stop)
    done = run(tmp_path, arguments, signal=SIGKILL, workers=True, **SOON)
    check_refused(done.returncode, done.stderr)
    assert "ended its process" in done.stderr and facts(db) == before
    assert run(tmp_path, arguments).returncode == 0
    assert facts(db)["duplicates"] != before["duplicates"] and names(tmp_path) == [DB]


def test_index_names_a_row_that_stalls_its_worker(make_index, monkeypatch):
    monkeypatch.setattr("kernelindex.indexer.batches.TIMEOUT", 0)
    monkeypatch.setattr("kernelindex.indexer.batches.Call", lambda *given: Call("time:sleep", (1e6,), given[-1]))
    assert ask(make_index([row(7)]), "SELECT entry_id, kind, reason FROM problems") == [
        ("rows:7", "crash", "reading it took over 0 s")
    ]
