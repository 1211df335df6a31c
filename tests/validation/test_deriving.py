"""The job behind `resize` and `recompile`, through `resize`, which needs no GPU."""

import json
import shutil

import pyarrow.parquet as pq
import pytest
from derived_index import PROVENANCE, ROWS, TERMS
from indexing_tools import ask, row, save

from kernelindex.api import Filters, Index, KernelIndexError
from kernelindex.cli.demo import SAMPLE
from kernelindex.store import reading, writing
from kernelindex.validator.deriving import job, parents
from kernelindex.validator.deriving.records import Choice, Terms
from kernelindex.validator.deriving.source import combined

ODD = {"sizes": "odd", "workers": 1}
LINEAGE = "SELECT entry_id, parent_id FROM lineage ORDER BY ALL"
ALL_MADE = [(f"odd:rows:{n}", f"rows:{n}") for n in (0, 1, 2, 5)]


@pytest.fixture
def index(derived_db, tmp_path):
    """A copy of the shared index, which is also a moved one."""
    return Index(shutil.copy(derived_db, tmp_path))


@pytest.fixture
def ran(monkeypatch):
    """The modules that jobs send to their workers."""
    sent, judge_all = [], job.judge_all
    monkeypatch.setattr(job, "judge_all", lambda judge, feeds: judge_all(lambda t: sent.append(t) or judge(t), feeds))
    return sent


def test_the_new_source_is_an_ordinary_one(index):
    assert ask(index.path, LINEAGE) == ALL_MADE
    [child] = index.query("FROM entries WHERE entry_id = 'odd:rows:0'")
    assert {name: child[name] for name in PROVENANCE} == PROVENANCE and child["triton_chars"] is None
    assert ask(index.path, "SELECT op FROM module_ops WHERE entry_id = 'odd:rows:0'")[0] == ("relu",)
    assert "[4, 4]" not in index.query("source_rows", source="odd").dicts()[0]["python_code"]
    assert ask(index.path, "SELECT DISTINCT license, license_text FROM sources") == [("research", TERMS)]
    assert index.entry("odd:rows:0").sections["lineage"].rows[0][:2] == ("parent", "rows:0")
    assert index.query("vanished_sources").rows == []
    assert ask(index.path, "SELECT cause FROM left_out WHERE parent_id = 'rows:4'") == [("no_inputs",)]


def test_it_outlives_its_parents_and_an_upgrade(index):
    index.remove("rows")
    with writing(index.path) as con:
        con.execute("UPDATE sources SET parser = 'older'; DELETE FROM module_ops")
    index.upgrade(workers=1)
    assert ask(index.path, LINEAGE) == ALL_MADE and ask(index.path, "FROM module_ops")
    index.remove("odd")
    for table in ("entries", "lineage", "left_out", "derivations", "parent_sources"):
        assert ask(index.path, f"FROM {table}") == []


def test_a_second_run_does_only_what_is_missing(index, ran, tmp_path):
    with writing(index.path) as con:
        con.execute("""INSERT INTO origin_lookups BY NAME SELECT repo_name, sha, code_hash, 'found' AS status,
            'link' AS permalink FROM entries WHERE entry_id = 'rows:0'""")
    index.add(save(tmp_path / "more.jsonl", [row(0), row(1, "x.tanh()"), row(2, "x.tanh()")]), name="more", workers=1)
    report = index.resize("odd", where="uuid < 4", **ODD)
    assert [task.python_code for task in ran] == [row(1, "x.tanh()")["python_code"]]
    assert report[1:5] == (6, 1, 5, 7)  # rows:5 was not chosen, and stays
    assert ask(index.path, "SELECT permalink FROM origins WHERE entry_id = 'odd:rows:0'") == [("link",)]
    assert ask(index.path, "SELECT license FROM sources WHERE source = 'odd'") == [("research, unknown",)]
    assert not index.path.with_suffix(".duckdb.work").exists()


def test_other_options_need_replace(index, ran):
    with pytest.raises(KernelIndexError, match=r"the source odd was made with seed 0, not 1: .* --replace"):
        index.resize("odd", seed=1, **ODD)
    assert ask(index.path, LINEAGE) == ALL_MADE and not ran
    index.resize("odd", seed=1, limit=1, replace=True, **ODD)
    assert ask(index.path, LINEAGE) == ALL_MADE[:1] and ask(index.path, "FROM left_out") == [] and len(ran) == 1


def test_it_resumes_after_ctrl_c(index, ran, program, tmp_path):
    def interrupt(label, done, total):
        if done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Index(index.path, progress=interrupt).resize("again", where="uuid IN (0, 5)", **ODD)
    options = ("--sizes=odd", "--workers=1", "--where=uuid IN (0, 5)", "--output=again.parquet")
    done = program("resize", "--name=again", *options)
    assert done.returncode == 0 and "2 chosen = 2 made + 0 left out, 1 of them by an earlier run" in done.stderr
    written, before = pq.read_table(tmp_path / "again.parquet"), index.query("source_rows", source="odd").dicts()
    assert written.column_names[:12] == pq.read_schema(SAMPLE).names
    assert written.to_pylist() == [each | {"entry_id": f"again:{each['parent_id']}"} for each in (before[0], before[3])]
    first = written.to_pylist()[0]
    assert (first["parent_id"], first["source_license"], first["source_license_text"]) == ("rows:0", "research", TERMS)
    assert "(batch)" in first["lineage_note"]
    index.add(tmp_path / "again.parquet", name="copy", workers=1)
    assert ask(index.path, "SELECT extra->>'parent_id' FROM entries WHERE source = 'copy'") == [
        ("rows:0",),
        ("rows:5",),
    ]


def test_a_renamed_parent_keeps_its_children(index, derived_db):
    index.add(derived_db.with_name("rows.jsonl"), name="other", workers=1)
    assert ask(index.path, LINEAGE) == [(child, parent.replace("rows", "other")) for child, parent in ALL_MADE]


def test_an_export_names_the_parents_and_keeps_families_together(index, tmp_path):
    index.analyze(workers=1)
    with writing(index.path) as con:  # so that only the lineage ties rows
        con.execute("UPDATE duplicates SET group_id = hash(entry_id) % 1000003")
    for seed in range(3):
        index.export(out := tmp_path / f"out{seed}", splits={"a": 1, "b": 1}, seed=seed, as_published=True)
        split = {row["entry_id"]: row["split"] for row in map(json.loads, (out / "kept.ndjson").open())}
        assert all(split[child] == split[parent] for child, parent in ALL_MADE) and len(set(split.values())) == 2
    index.export(out := tmp_path / "children", sources="odd", as_published=True)
    notice = (out / "NOTICE").read_text()
    assert "Made by kernelindex resize from the modules of rows. Its own licence: research" in notice
    assert "a/b at ccc" in notice and (out / "LICENSE").read_text() == TERMS


def chosen(db, command="resize", filters=Filters(keep_broken=True), **choice):  # noqa: B008
    with reading(db) as con:
        found, _ = parents.chosen_parents(con, Choice(lambda _: filters.sql(), **choice), command)
    return [parent.parent_id for parent in found]


def test_which_entries_are_chosen(derived_db):
    assert chosen(derived_db) == [f"rows:{n}" for n in (0, 1, 2, 3, 5, 4)]  # no child beside its parent
    assert len(chosen(derived_db, "recompile")) == len(ROWS) + len(ALL_MADE)
    assert chosen(derived_db, filters=Filters(sources=("odd",)), limit=2) == ["odd:rows:0", "odd:rows:1"]
    samples = [chosen(derived_db, limit=3, seed=seed) for seed in range(4)]
    assert len(set(map(tuple, samples))) > 1 and chosen(derived_db, limit=2, seed=0) == samples[0][:2]


def test_the_terms_of_several_sources_all_apply():
    terms = [Terms("a", None, "mit", "LICENSE", "A's text"), Terms("b", None, "own", "https://b.example", None)]
    license, link, text = combined(terms)
    assert (license, link) == ("mit, own", None) and "A's text" in text and "https://b.example" in text


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--name=rows", "--replace"), "--name rows belongs to the source that was indexed from"),
        (("--name= ",), "--name takes a name"),
        (("--name=x", "--where=uuid > 9"), "no entry is chosen"),
        (("--name=x", "--where=nothing"), "--where is not a condition"),
        (("--name=x", "--source=row"), "did you mean rows?"),
        (("--name=x", "--sample=1", "--limit=1"), "either --sample or --limit"),
        (("--name=x", "--max-memory=0"), "above 0"),
        (("--name=x", "--output=kernelindex.duckdb"), "index"),
    ],
)
def test_mistakes_are_named(index, program, arguments, message):
    done = program("resize", *arguments)
    assert done.returncode == 2 and message in done.stderr.splitlines()[-1]


def test_recompile_needs_a_gpu(index, program, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    done = program("recompile", "--name=x")
    assert done.returncode == 2 and done.stderr.endswith("torch sees no CUDA GPU here: recompile needs one\n")
