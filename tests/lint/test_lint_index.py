import json
import shutil

import duckdb
import pytest

from kernelindex.api import Index, lint

KERNEL = """import triton
import triton.language as tl
from .values import SCALE

@triton.jit
def fill(x_ptr, n):
    tl.store(x_ptr + tl.arange(0, n), SCALE)
"""
LAUNCH = "import torch\nfrom .kernels import fill\n\ndef run(x):\n    fill[(1,)](x, x.numel())\n"


def test_the_sample_has_only_the_removed_import(sample_db, program, tmp_path):
    shutil.copy(sample_db, tmp_path / "kernelindex.duckdb")
    assert "28 entries are missing or outdated" in program("query", "FROM findings").stderr
    done = program("lint", "--where", "uuid = 3", "-f", "json")
    assert done.returncode == 1 and [row["entry_id"] for row in json.loads(done.stdout)] == ["sample:3"]
    assert "27 entries" in program("query", "FROM findings").stderr
    assert program("lint", "--ignore", "removed-grid-import").returncode == 0
    stored = Index().query("SELECT rule, count(*) FROM findings GROUP BY ALL")
    assert (stored.rows, stored.notices) == ([("removed-grid-import", 28)], ())


def test_a_project_has_the_findings_of_its_files_until_it_changes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (package := tmp_path / "pkg").mkdir()
    for name, text in {"__init__": "", "kernels": KERNEL, "values": "SCALE = 2.0", "run": LAUNCH}.items():
        (package / f"{name}.py").write_text(text)
    said = []
    index = Index(wait=0, notice=said.append)
    index.add("pkg", workers=1)
    with duckdb.connect(index.path, read_only=True):  # a reader keeps the table from being filled
        first = index.lint().findings
    assert "not brought up to date" in said[-1] and index.query("FROM findings").notices
    assert {"non-constexpr-global", "runtime-size"} <= {each.rule for each in first}
    assert [each._replace(entry_id=None) for each in first] == lint("pkg").findings
    assert index.lint().findings == first == index.lint().findings

    (package / "values.py").write_text("import triton.language as tl\nSCALE = tl.constexpr(2.0)")
    index.add("pkg", workers=1)
    assert index.query("FROM findings").notices
    assert "non-constexpr-global" not in {each.rule for each in index.lint(triton="3.6").findings}
    assert index.query("SELECT DISTINCT triton FROM linted").rows == [("3.6",)]

    assert not index.query("FROM findings").notices
    with duckdb.connect(index.path) as con:
        con.execute("UPDATE sources SET indexer = 'another release'")
    assert index.query("FROM findings").notices


@pytest.mark.parametrize(("argument", "count"), [("x.contiguous()", 0), ("x.contiguous().t()", 1)])
def test_a_caller_counts_though_its_file_imports_neither_torch_nor_triton(tmp_path, monkeypatch, argument, count):
    monkeypatch.chdir(tmp_path)
    (package := tmp_path / "pkg").mkdir()
    ops = KERNEL.replace("tl.arange", "tl.program_id(0) * n + tl.arange") + "def run(x):\n    fill[(4,)](x, 64)\n"
    for name, text in {
        "__init__": "",
        "ops": ops,
        "user": f"from .ops import run\ndef use(x): run({argument})",
    }.items():
        (package / f"{name}.py").write_text(text)
    (index := Index()).add("pkg", workers=1)
    found = [each._replace(entry_id=None) for each in index.lint(select="assumed-contiguous").findings]
    assert found == lint("pkg", select="assumed-contiguous").findings and len(found) == count
