"""Verdicts reach the index whole and once, whatever happens to the job."""

import json
import random
from dataclasses import replace

import duckdb
import pytest
from runs_tools import GPU, H100, PASS, REPAIRED, db_fixture, record, rows  # noqa: F401

from kernelindex.indexer.indexing import index
from kernelindex.store import IndexBusyError, reading, work_folder
from kernelindex.validator.records import Verdict
from kernelindex.validator.runs import Journal, judged, merge_journals, new_run, unfinished_run
from kernelindex.validator.runs.storage import load_results, load_runs


def journal_file(db):
    [path] = work_folder(db).glob("*/*")
    return path


def test_every_field_comes_back(db):
    run = record(db, {"a": REPAIRED, "b": PASS})
    with reading(db) as con:
        assert load_runs(con) == [run]
        assert [result.verdict for result in load_results(con, run.run_id)] == [REPAIRED, PASS]
    assert rows(db, "SELECT repaired FROM results ORDER BY code_hash") == [(True,), (False,)]
    assert not work_folder(db).exists()


def test_any_text_can_be_a_detail(db):
    draw = random.Random(3)
    texts = ["".join(draw.choices("a'\"\\\n\r\x00\x85\u2028é😀{", k=draw.randrange(20))) for _ in range(50)]
    record(db, {f"{n:02}": Verdict("crash", detail=text) for n, text in enumerate([*texts, "half \ud800"])})
    assert [text for (text,) in rows(db, "SELECT detail FROM results ORDER BY code_hash")] == [*texts, "half ?"]


def test_the_key_follows_all_that_can_change_a_verdict():
    run = new_run(GPU, H100)
    assert new_run(replace(GPU, timeout=120), H100, "uuid < 3").key == run.key
    others = [replace(run, environment=H100._replace(**{name: "other"})) for name in H100._fields[:6]]
    others += [replace(run, settings=replace(GPU, **{name: 9})) for name in vars(GPU)]
    assert len({other.key for other in [run, replace(run, validator="other"), *others]}) == len(others) + 2


def test_a_killed_run_resumes_after_its_cut_line(db):
    run = new_run(GPU, H100, "uuid < 3")
    with Journal(db, run) as journal:
        journal.add("a", PASS, 1)
        journal.merge()
        journal.add("b", PASS, 1)
        journal.add("c", REPAIRED, 1)
        assert unfinished_run(db, run.key, run.where) is None  # it is alive
        assert merge_journals(db) == 0
    journal_file(db).write_bytes(journal_file(db).read_bytes()[:-30])
    assert judged(db, run.key) == {"a", "b"} and judged(db, "other") == judged(db, run.key, "other") == set()
    assert unfinished_run(db, run.key, None) is None
    with Journal(db, unfinished_run(db, run.key, run.where)) as journal:
        journal.add("c", REPAIRED, 1)
        journal.finish()
    assert unfinished_run(db, run.key, run.where) is None
    assert merge_journals(db) == 2
    assert rows(db, "SELECT run_id, finished, judged FROM runs, (SELECT count(*) AS judged FROM results)") == [
        (run.run_id, True, 3)
    ]


def test_a_run_that_was_overtaken_is_not_resumed(db):
    interrupted = record(db, {"a": PASS}, finish=False)
    assert unfinished_run(db, interrupted.key, None) == interrupted
    record(db, {"a": PASS})
    assert unfinished_run(db, interrupted.key, None) is None


def test_a_locked_index_loses_nothing(db, program):
    run = new_run(GPU, H100)
    with duckdb.connect(db, read_only=True), Journal(db, run) as journal:
        journal.add("a", PASS, 1)
        with pytest.raises(IndexBusyError):
            journal.merge(0)
    with duckdb.connect(db):
        assert judged(db, run.key, wait=0) == {"a"}
        assert "verdicts are waiting" in program("runs", "--wait", 0).stderr
    assert json.loads(program("runs", "--format", "json").stdout)[0]["judged"] == 1


def test_a_kill_between_commit_and_cleanup_adds_nothing_twice(db):
    with Journal(db, new_run(GPU, H100)) as journal:
        journal.add("a", REPAIRED, 1)
        path, content = journal_file(db), journal_file(db).read_bytes()
        assert journal.merge() == 1
        path.write_bytes(content)
    assert merge_journals(db) == 0
    assert rows(db, "SELECT count(*) FROM trials") == [(2,)]


def test_a_verdict_follows_the_code_and_not_an_edit(sample_rows, tmp_path):
    source, db, row = tmp_path / "rows.jsonl", tmp_path / "rows.duckdb", sample_rows["GatedSwish"]
    source.write_text(json.dumps(row))
    index([source], db, name="rows", workers=1)
    record(db, {"GatedSwish": Verdict("crash")})
    run = record(db, {"GatedSwish": PASS})
    edited = row | {"triton_code": row["triton_code"] + "\nx = 1\n"}
    source.write_text(f"{json.dumps(edited)}\n{json.dumps(row | {'uuid': 5})}")
    index([source], db, name="rows", workers=1)
    assert rows(db, "SELECT entry_id, run_id, backend, status, detail, repaired FROM verdicts") == [
        ("rows:5", run.run_id, "gpu", "pass", "", False)
    ]


@pytest.mark.parametrize("merged", [False, True])
def test_code_that_met_a_full_disk_is_done_only_for_its_own_run(db, merged):
    with Journal(db, run := new_run(GPU, H100, None)) as journal:
        journal.add("a", PASS, 1)
        journal.add("b", Verdict("unsupported", "disk_full"), 1)
        if merged:
            journal.merge()
    assert judged(db, run.key) == {"a"} and judged(db, run.key, run.run_id) == {"a", "b"}
