"""No output replaces an input, an indexed source, an index or an export. It is refused before any work is done."""

import shlex
import shutil

import pytest
from indexing_tools import MODULE, released_index, row, save

from kernelindex.api import Index, KernelIndexError
from kernelindex.cli.commands import GuardedCommand
from kernelindex.cli.pages import commands

REFUSED = {
    "an input of this command": [
        "index in.jsonl -o in.jsonl",
        "index link.jsonl -o ./pkg/../in.jsonl",
        "index in.jsonl -o hard.jsonl",
        "index new -o new/deep/rows.jsonl",
        "index 'new/**/*.jsonl' -o new/deep/rows.jsonl",
        "analyze --against in.jsonl -o link.jsonl",
        "analyze --against b=new -o new/deep/rows.jsonl",
        "coverage ops.txt -o ops.txt",
        "similar new/net.py -o new/net.py",
        "export again --layout chat --template ops.txt -o ops.txt",
        "export again --max-tokens 9 --tokenizer copy.json -o copy.json",
        "query q.sql -o q.sql",
        "query q.sql --sql -o q.sql",
        """query "FROM 'in.jsonl'" -o in.jsonl""",
        "runs import runs.jsonl -o runs.jsonl",
        "runs -o runs.jsonl import runs.jsonl",
        "export again --manifest copy.json -o copy.json",
    ],
    "the indexed source": [
        "runs export indexed.jsonl",
        "runs -o indexed.jsonl",
        "validate -o indexed.jsonl",
        "origins -o indexed.jsonl",
        "reproduce GatedSwish -o pkg/sub/net.py",
        "show GatedSwish -o scripts/net.py",
        "export read --as-published",
        """query "COPY (SELECT 1) TO 'indexed.jsonl'" """,
        """query "SELECT 1; copy sources to $file (FORMAT json)" -p file=indexed.jsonl""",
        """query "COPY entries TO 'read' (FORMAT parquet, PARTITION_BY source, OVERWRITE)" """,
    ],
    "the benchmark": ["analyze -o bench.jsonl", "query overview -o problems/net.py"],
    "a git repository": ["query overview -o pkg/.git/HEAD"],
    "an index": [
        "reproduce GatedSwish -o other.db",
        "query overview -o other.db.wal",
        "query overview -o kernelindex.duckdb.wal",
        "query overview -o other.db.work/saved.json",
        "index in.jsonl --db fresh.db -o fresh.db",
        "runs export other.db",
        """query "COPY entries TO 'kernelindex.duckdb'" """,
        "export kernelindex.duckdb.work",
    ],
    "export": [
        "export fresh -o fresh/train.parquet",
        "export fresh -o fresh",
        "query overview -o subset/NOTICE",
        "runs export subset/manifest.json",
    ],
    "the Hub's cache": ["query overview -o hub/datasets--a--b/snapshots/1/rows.jsonl"],
    "the current folder": ["export ."],
    "files: the formats are table, csv, json, jsonl, markdown, parquet.": [
        "query overview -o out.xlsx",
        "query overview -o out.FEATHER",
        "index in.jsonl -o out.csv.gz",
        "validate -o out.xls",
        "export fresh -o out.arrow",
        "runs -o out.xlsx",
        "runs -o out.xlsx diff",
        "lint new -o out.xlsx",
        "lint -o out.xlsx",
    ],
    "there is no folder": ["index in.jsonl -o nowhere/totals.csv"],
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("guard")
    index = Index(released_index(folder))
    for name in (
        "in.jsonl",
        "bench.jsonl",
        "indexed.jsonl",
        "new/deep/rows.jsonl",
        "hub/datasets--a--b/snapshots/1/rows.jsonl",
    ):
        save(folder / name, [row(100, f"x + {len(name)}")])
    texts = {"ops.txt": "relu", "q.sql": "SELECT 1", "pkg/__init__.py": "", "pkg/sub/__init__.py": ""}
    texts |= {"other.db.work/saved.json": "{}", "pkg/.git/HEAD": "ref"} | dict.fromkeys(
        ("new/net.py", "pkg/sub/net.py", "scripts/net.py", "problems/net.py"), MODULE.format("x")
    )
    for name, text in texts.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    (folder / "link.jsonl").symlink_to("in.jsonl")
    (folder / "hard.jsonl").hardlink_to(folder / "in.jsonl")
    for name in ("subset", "read"):
        index.export(folder / name, as_published=True, where="uuid = 1")
    shutil.copy(folder / "subset/manifest.json", folder / "copy.json")
    index.runs.export(folder / "runs.jsonl")
    index.add([folder / name for name in ("indexed.jsonl", "pkg/sub", "scripts/*.py", "read/train.parquet")], workers=1)
    index.analyze([folder / "bench.jsonl", folder / "problems"], workers=1)
    shutil.copy(index.path, folder / "other.db")
    return folder


def state(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*")}


@pytest.mark.parametrize(("cause", "command"), [(cause, line) for cause, lines in REFUSED.items() for line in lines])
def test_it_is_refused_and_nothing_changes(folder, program, monkeypatch, cause, command):
    monkeypatch.chdir(folder)
    before, done = state(folder), program(*shlex.split(command))
    assert done.returncode == 2 and cause in done.stderr and done.stderr.count("\n") == 1, done.stderr
    assert state(folder) == before


def test_the_api_refuses_too(folder):
    index = Index(folder / "kernelindex.duckdb")
    for write in (lambda: index.runs.export(folder / "indexed.jsonl"), lambda: index.export(folder / "read")):
        with pytest.raises(KernelIndexError, match="the indexed source"):
            write()


def test_an_earlier_output_is_written_again(program, tmp_path):
    save(tmp_path / "data" / "rows.jsonl", [row(1)])
    (tmp_path / "data" / "net.py").write_text(MODULE.format("x"))
    for line in (
        "index data -o data/totals.csv",
        "index data -o data/totals.md",
        "query overview -o overview",
        "analyze --against data -o data/copies.csv",
        """query "COPY entries TO 'entries.csv'" """,
    ):
        for _ in range(2):
            assert (done := program(*shlex.split(line))).returncode == 0, done.stderr
    assert program("export", "subset", "--as-published", "-o", "subset/funnel.csv").returncode == 0


@pytest.mark.parametrize(
    ("line", "start"),
    [
        ("query 'SELECT 1 AS n' -f csv -o out.xlsx", b"n\n1"),
        ("query 'SELECT 1 AS n' -o out.log", b"n\n"),
        ("runs export -o runs.jsonl.gz", b"\x1f\x8b"),
    ],
)
def test_a_named_format_or_a_text_extension_is_written(folder, program, tmp_path, line, start):
    done = program(*(words := shlex.split(line)), "--db", folder / "other.db")
    assert done.returncode == 0 and (tmp_path / words[-1]).read_bytes().replace(b"\r", b"").startswith(start)


def test_every_command_is_guarded():
    unguarded = {name for name, command in commands().items() if not isinstance(command, GuardedCommand)}
    assert {name.removeprefix("kernelindex").split()[0] for name in unguarded - {"kernelindex", ""}} == {"runs"}
