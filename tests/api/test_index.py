"""`Index`, as a program or a notebook uses it."""

import subprocess
import sys
from dataclasses import fields
from functools import partial

import duckdb
import pytest
from indexing_tools import released_index, row, save

from kernelindex.api import Filters, Index, IndexBusyError, KernelIndexError, SourceError
from kernelindex.api.options import FilterOptions, SettingsOptions
from kernelindex.validator.records import Settings

MARKUP = "<img src=x onerror=alert(1)>\x1b[2J"


@pytest.fixture
def index(tmp_path):
    return Index(released_index(tmp_path))


def test_a_session_prints_nothing_and_does_not_import_torch(tmp_path):
    pytest.importorskip("triton")
    script = """if True:
        import sys
        from kernelindex.api import Index
        from kernelindex.cli.demo import SAMPLE
        index = Index("a.duckdb")
        index.add(SAMPLE, workers=1)
        index.analyze()
        assert index.validate("interpreter", where="uuid = 0", workers=1, trials=2).counts == (("pass", 1),)
        assert index.export("out", verified=True).splits == {"train": 1}
        assert "torch" not in sys.modules"""
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


def test_a_bad_source_raises_and_the_others_are_added(tmp_path):
    index = Index(tmp_path / "new.duckdb")
    with pytest.raises(SourceError, match=r"missing\.jsonl: no such file") as failure:
        index.add([save(tmp_path / "rows.jsonl", [row(1)]), tmp_path / "missing.jsonl"], workers=1)
    assert [totals.indexed for totals in failure.value.report.sources] == [1]
    assert index.entry(1).as_dict()["ops_in_forward"][0]["op"] == "relu"


def test_a_result_converts(index):
    result = index.query("SELECT sum(n_kernels) AS n, $query AS text FROM entries", query="x")
    assert result.dicts() == list(result) == result.arrow().to_pylist() == [{"n": 37, "text": "x"}]
    assert type(result.rows[0][0]) is int and len(result) == 1
    assert result.pandas().to_dict("records") == result.dicts()
    assert index.query("shortest_example", op="softmax").dicts()[0]["entry_id"].startswith("sample:")


def test_a_result_shows_as_text_and_as_html(index):
    result = index.query("SELECT $text AS text, range AS n FROM range(1000)", text=MARKUP)
    for shown in (repr(result), result._repr_html_()):
        assert "The first 30 of 1,000 rows" in shown and "\x1b" not in shown and "999" not in shown
    assert "<img" not in result._repr_html_() and "&lt;img" in result._repr_html_()
    assert "<summary>repaired_code</summary>" in index.entry("ShiftDeclaredFirst")._repr_html_()


def test_the_file_is_free_between_calls(index):
    index.query("overview")
    with duckdb.connect(index.path), pytest.raises(IndexBusyError):
        Index(index.path, wait=0).query("overview")


def test_export_takes_filters_as_a_record_or_as_keywords(index, tmp_path):
    one = index.export(tmp_path / "a", Filters(ops=("relu",)), verified=True, as_published=True)
    other = index.export(tmp_path / "b", ops="relu", verified=True, as_published=True)
    assert one == other and 0 < one.splits["train"] < 28
    with pytest.raises(KernelIndexError, match="expected NAME=SHARE"):
        index.export(tmp_path / "c", splits={"../up": 1})


def test_the_keywords_are_the_records_fields():
    assert list(FilterOptions.__annotations__) == [field.name for field in fields(Filters)]
    assert ["backend", *SettingsOptions.__annotations__] == [field.name for field in fields(Settings)]


def test_coverage_takes_a_list(index):
    assert [row["status"] for row in index.coverage(["relu", "nonsense"]).rows] == ["covered", "unknown"]


def test_the_listing_leaves_out_the_charts():
    listed, every = Index.named_queries(), Index.named_queries(charts=True)
    assert {row["topic"] for row in every} - {row["topic"] for row in listed} == {"charts"}


@pytest.mark.parametrize("query", ["contamination_summary", "distinct_modules", "FROM entry_license_categories"])
def test_an_answer_from_stale_analysis_says_so(index, tmp_path, program, query):
    assert not index.query(query).notices
    index.add(save(tmp_path / "more.jsonl", [row(1, licenses=["GPL-3.0"])]), workers=1)
    assert "run `kernelindex analyze`" in repr(index.query(query))
    assert "run `kernelindex analyze`" in program("query", query).stderr
    assert "run `kernelindex analyze`" in program("show", "more.jsonl:1").stderr
    assert not index.query("overview").notices
    index.analyze()
    assert not index.query(query).notices


def test_a_failure_of_the_file_system_is_our_error(sample_db, tmp_path):
    (tmp_path / "file").touch()
    index = Index(sample_db)
    for call in (lambda: index.coverage(tmp_path), lambda: index.export(tmp_path / "file" / "subset")):
        with pytest.raises(KernelIndexError, match=tmp_path.name):
            call()


def test_a_negative_number_of_workers_is_named(index, tmp_path):
    rows = save(tmp_path / "rows.jsonl", [row(1)])
    for call in (partial(index.add, rows), index.lint, partial(index.search, "$A + $B")):
        with pytest.raises(KernelIndexError, match="workers must be a whole number above 0, not -1"):
            call(workers=-1)
