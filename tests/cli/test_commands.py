"""`query`, `show` and `demo`, through the program's entry point."""

import csv
import io
import json
import re
import shutil
import sys

import pyarrow.parquet as pq
import pytest

from kernelindex import queries
from kernelindex.cli.filters import FILTERS
from kernelindex.cli.pages import commands

TWO = "SELECT uuid, licenses FROM entries WHERE uuid < 2 ORDER BY uuid"
TEXTS = {
    "csv": 'uuid,licenses\r\n0,"[""MIT""]"\r\n1,"[""MIT""]"\r\n',
    "json": '[{"uuid": 0, "licenses": ["MIT"]},\n {"uuid": 1, "licenses": ["MIT"]}]\n',
    "jsonl": '{"uuid": 0, "licenses": ["MIT"]}\n{"uuid": 1, "licenses": ["MIT"]}\n',
    "markdown": "| uuid | licenses |\n|---|---|\n| 0 | MIT |\n| 1 | MIT |\n",
    "table": "uuid   licenses\n───────────────\n   0   MIT     \n   1   MIT     \n",
}


@pytest.fixture
def run(program, sample_db, monkeypatch):
    """With the sample as its index."""
    monkeypatch.setenv("KERNELINDEX_DB", str(sample_db))
    return program


@pytest.mark.parametrize("kind", TEXTS)
def test_formats_on_stdout_and_in_files(run, tmp_path, kind):
    done = run("query", TWO, "--format", kind)
    assert (done.returncode, done.stdout, done.stderr) == (0, TEXTS[kind], "")
    by_extension = {"markdown": "out.md", "table": "out.txt"}.get(kind, f"out.{kind}")
    assert (
        run("query", TWO, "--output", by_extension).stdout == run("query", TWO, "-f", kind, "-o", "o.csv").stdout == ""
    )
    assert (tmp_path / by_extension).read_bytes() == (tmp_path / "o.csv").read_bytes() == TEXTS[kind].encode()


def test_parquet_and_limit(run, tmp_path):
    run("query", TWO, "--limit", 1, "--output", "out.parquet")
    assert pq.read_table(tmp_path / "out.parquet").to_pylist() == [{"uuid": 0, "licenses": ["MIT"]}]


def test_parameters_stay_values(run):
    done = run("query", "SELECT $a AS a", "--param", "a=x='; DROP TABLE ops", "-f", "json")
    assert json.loads(done.stdout) == [{"a": "x='; DROP TABLE ops"}]


def test_a_file_as_an_editor_saves_it(run, tmp_path):
    text = "\ufeff-- Mine\r\n-- param n = 6: a uuid\r\nSELECT entry_point FROM entries WHERE uuid = $n;\r\n-- end\r\n"
    (tmp_path / "My file.sql").write_bytes(text.encode())
    assert run("query", "My file.sql", "-f", "csv").stdout.split() == ["entry_point", "ConvThenRelu"]
    assert run("query", "My file.sql", "-f", "csv", "-p", "n=0").stdout.split() == ["entry_point", "GatedSwish"]


def test_a_saved_named_query_gives_the_same_rows(run):
    run("query", "fuses_with", "--sql", "--output", "mine.sql")
    for what in ("mine.sql", "fuses-with"):
        rows = run("query", what, "-p", "op=conv2d", "-f", "csv").stdout.split()
        assert rows == ["op,kernels,after_library_call", "relu,0,1"]


def test_the_listing_needs_no_index(run):
    listed = {row["name"]: row for row in json.loads(run("query", "--db", "absent.duckdb", "-f", "json").stdout)}
    assert set(listed) == {name for name, query in queries.named().items() if query.topic != "charts"}
    assert listed["shortest_example"]["parameters"] == "op=... [n=5]"


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["query", "comon_ops"], "did you mean common_ops?"),
        (["query", "SELEC 1"], "syntax error"),
        (["query", "SELECT nope FROM entries"], '"nope" not found'),
        (["query", "--", "-- nothing"], "holds no SQL"),
        (["query", "absent.sql"], "absent.sql: No such file"),
        (["query", "fuses_with"], "needs --param op=VALUE"),
        (["query", "fuses_with", "-p", "op"], "expected KEY=VALUE"),
        (["query", "overview", "-p", "op=relu"], "has no parameter op"),
        (["query", "within_budget", "-p", "max_chars=many"], "'many'"),
        (["query", "overview", "--db", "absent.duckdb"], "there is no index at absent.duckdb"),
        (["query", "DELETE FROM entries"], "read-only"),
        (["query", "overview", "-f", "parquet"], "needs --output"),
        (["query", "overview", "-o", "absent/out.csv"], "there is no folder absent"),
        (["query", "overview", "-o", "."], "Is a directory"),
        (["show", "ConvThenRelu", "-o", "absent/out.txt"], "there is no folder absent"),
        (["show", "No\nSuch"], "no entry has"),
        (["query", "--limt", "3"], "--limit"),
        (["quer"], "No such command 'quer'"),
        (["runs", "diff", "--bogus"], "runs diff --help"),
        (["index"], "Missing argument 'SOURCE'"),
        (["export", "subset", "--layout", "xml"], "'xml' is not one of"),
        (["analyze", "--workers", "0"], "--workers"),
        (["query", "--db"], "requires an argument"),
    ],
)
def test_a_mistake_gets_one_line(run, tmp_path, args, cause):
    done = run(*args)
    [line] = done.stderr.splitlines()
    assert (done.returncode, done.stdout) == (2, "") and cause in line
    assert not list(tmp_path.iterdir())


def test_without_a_command_it_lists_them(run):
    done = run()
    assert "Commands:\n  index " in done.stdout + done.stderr


@pytest.mark.parametrize("args", [["query", "overview"], ["show", "6"]])
@pytest.mark.parametrize("name", ["index.duckdb", "index.db"])
def test_output_never_overwrites_an_index(run, sample_db, tmp_path, args, name):
    shutil.copy(sample_db, tmp_path / name)
    assert "would overwrite an index" in run(*args, "--db", name, "--output", name).stderr
    assert (tmp_path / name).read_bytes() == sample_db.read_bytes()


def test_show_prints_an_entry(run, sample_rows, tmp_path):
    text = run("show", "ConvThenRelu").stdout
    row = sample_rows["ConvThenRelu"]
    assert text == run("show", "sample:6").stdout == run("show", "6").stdout
    assert row["python_code"].rstrip() in text and row["triton_code"].rstrip() in text
    assert "convolution, threshold_backward" in text and "async_compile" not in text
    assert "async_compile" in run("show", "6", "--original").stdout
    run("show", "6", "-o", "entry.txt")
    assert (tmp_path / "entry.txt").read_text() == text


def test_show_in_each_format(run, sample_rows, tmp_path):
    [row] = json.loads(run("show", "6", "-f", "json").stdout)
    assert row["python_code"] == sample_rows["ConvThenRelu"]["python_code"]
    assert [kernel["computes"] for kernel in row["kernels"]] == [["relu"]]
    assert json.loads(run("show", "6", "-f", "jsonl").stdout) == row
    [in_csv] = csv.DictReader(io.StringIO(run("show", "6", "-f", "csv").stdout))
    assert json.loads(in_csv["kernels"]) == row["kernels"]
    assert run("show", "6", "-f", "markdown").stdout.splitlines()[2].startswith("| sample:6 | sample | 6 |")
    run("show", "6", "-o", "entry.parquet")
    assert pq.read_table(tmp_path / "entry.parquet").to_pylist() == [row]


def test_show_of_hostile_and_repeated_rows(run, make_index):
    row = {"entry_point": "M", "repo_name": "[/red]\x1b[2J", "python_code": "class M(  # \x1b[2J", "level": 2}
    db = make_index([row | {"uuid": 1}, row | {"uuid": 2}])
    text = run("show", "1", "--db", db).stdout
    assert r"[/red]\x1b[2J" in text and "\x1b" not in text and "never closed" in text
    assert json.loads(run("show", "1", "--db", db, "-f", "jsonl").stdout)["extra"] == {"level": 2}
    assert "fits 2 entries; give one id, such as rows:1, rows:2" in run("show", "M", "--db", db).stderr


@pytest.mark.parametrize("args", [["--help"], ["query", "--help"]])
def test_help_imports_nothing_heavy(cli, args):
    done = cli(*args, env={"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.split("|")[-1].strip().split(".")[0] for line in done.stderr.splitlines()}
    assert done.returncode == 0 and "typer" in imported
    assert not imported & {"duckdb", "pyarrow", "libcst", "torch", "streamlit"}


def test_demo_twice_gives_one_report(program, tmp_path, monkeypatch):
    which, activate = shutil.which, tmp_path / "venv" / "bin" / "activate"
    activate.parent.mkdir(parents=True)
    activate.touch()
    monkeypatch.setattr(sys, "prefix", str(tmp_path / "venv"))
    monkeypatch.setattr(shutil, "which", lambda name: "found" if name == "kernelindex" else which(name))
    first = program("demo")
    monkeypatch.setattr(shutil, "which", lambda name: None if name == "kernelindex" else which(name))
    second = program("demo")
    assert (first.returncode, second.returncode) == (0, 0)
    assert second.stdout == first.stdout.replace("Next:\n", f"Next:\n  . {activate}\n")
    assert re.search(r"(\d+) read = \1 indexed \+ 0 with problems", first.stderr)
    assert ["sample", "28", "0", "1", "37", "39", "20"] in [line.split() for line in first.stdout.splitlines()]
    assert (tmp_path / "kernelindex.duckdb").is_file()


@pytest.mark.parametrize("command", ["search", "lint", "resize", "recompile", "export"])
def test_a_command_with_filters_has_them_all(command):
    assert FILTERS.keys() <= {parameter.name for parameter in commands()[command].params}


def test_filters_reach_the_command_as_they_were_typed(program, sample_db):
    def entries(*filters):
        done = program("search", "tl.store($$$)", "--db", sample_db, "--format", "json", *filters)
        return {row["entry_id"] for row in json.loads(done.stdout)} if done.returncode == 0 else done.stderr

    assert entries("--op", "sigmoid,mul") == entries("--op", "sigmoid", "--op", "mul") > set()
    assert entries("--max-chars", "0") == set()
    assert "--source a,b: not found" in entries("--source", "a,b")
    assert "run `kernelindex lint`" in entries("--without-findings", "error")
    assert "--min-chars selects entries of an index" in program("lint", ".", "--min-chars", "0").stderr


def test_piped_text_is_utf8_in_any_locale(cli, sample_db):
    done = cli("query", "SELECT chr(20320) AS text", "-f", "csv", "--db", sample_db, env={"PYTHONIOENCODING": "ascii"})
    assert done.stdout.split() == ["text", "\u4f60"]


def test_validate_says_when_its_condition_chooses_nothing(program, sample_db):
    done = program("validate", "--where", "source = 'misspelt'", "--db", shutil.copy(sample_db, "copy.duckdb"))
    assert done.returncode == 0 and "none meets --where" in done.stderr
