"""`analyze` on real index files: groups, benchmarks as people keep them, and an index that is in use."""

import json
import re
import shutil

import duckdb
import pytest

from kernelindex.analysis import analyze as analysis
from kernelindex.analysis.analyze import analyze
from kernelindex.analysis.benchmark_problems import read_benchmark
from kernelindex.analysis.filters import Filters
from kernelindex.indexer.indexing import index
from kernelindex.runtime.errors import KernelIndexError
from kernelindex.store import IndexBusyError, reading
from kernelindex.store.freshness import analysis_is_current

OPS = ["sin", "cos", "exp", "abs", "sqrt", "tanh", "erf", "neg", "floor", "ceil", "log", "relu"]
LONG = "x" + "".join(f".{op}()" for op in OPS * 4)


def module(name, value, before=""):
    return (
        f"import torch\n{before}\nclass {name}(torch.nn.Module):\n    def forward(self, x):\n        return {value}\n"
    )


HELPER = f"def helper(x):\n    return {LONG}\n"
CODE = [
    module("Net", LONG),
    module("Net", f"{LONG} * 2"),
    module("Net", "helper(x)", HELPER),
    module("Net", "helper(x.sin()).cos().exp()", HELPER),
    module("Net", "torch.relu(x)"),
    module("Net", "torch.tanh(x)"),
    "class Net(torch.nn.Module):\n    def forward(self, x",
]
ROWS = [{"uuid": uuid, "entry_point": "Net", "python_code": code} for uuid, code in enumerate(CODE)]
ROWS.append({"uuid": 7, "triton_code": "import triton"})


def select(db, sql):
    with reading(db) as con:
        return con.execute(sql).fetchall()


@pytest.fixture(scope="module")
def indexed(make_index):
    return make_index(ROWS)


@pytest.fixture
def db(indexed, tmp_path):
    return shutil.copy(indexed, tmp_path / "kernelindex.duckdb")


@pytest.fixture
def checkout(tmp_path):
    files = {
        "KernelBench/level1/1_ReLU.py": module("Model", "torch.relu(x)"),
        "KernelBench/level2/2_Long.py": module("Model", f"{LONG} * 3"),
        "KernelBench/level2/3_Cut.py": "class Model(",
        "src/prompts/example.py": module("Model", "torch.tanh(x)"),
    }
    for name, code in files.items():
        (tmp_path / "bench" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "bench" / name).write_text(code, encoding="utf-8-sig", newline="\r\n")
    return tmp_path / "bench"


def test_texts_without_code_are_not_duplicates_and_distinct_keeps_them(make_index):
    texts = ["# def one(): pass", "# def other(): pass", "# def one(): pass", CODE[4], f"# a copy\n{CODE[4]}"]
    rows = [{"uuid": n, "python_code": text, "triton_code": f"import triton\nN = {n}"} for n, text in enumerate(texts)]
    analyze(db := make_index(rows))
    grouped = "SELECT list(uuid ORDER BY uuid) FROM duplicates JOIN entries USING (entry_id) GROUP BY level, group_id"
    assert select(db, grouped) == [([3, 4],)] * 3
    for level in ("exact", "near"):
        kept = Filters(distinct=level, keep_broken=True).sql()
        assert select(db, f"SELECT list(uuid ORDER BY uuid) FROM entries WHERE entry_id IN ({kept})") == [
            ([0, 1, 2, 3],)
        ]


def test_groups_do_not_depend_on_row_order_or_rest_on_shared_helpers(db, make_index):
    other = make_index(ROWS[::-1])
    assert analyze(db)[:2] == analyze(other)[:2] == (8, 7)
    groups = "SELECT entry_id, level, group_id FROM duplicates ORDER BY ALL"
    assert len(select(db, groups)) == 21 and select(db, groups) == select(other, groups)
    shared = """
        SELECT level, list(entry_id ORDER BY is_first DESC) FROM duplicates GROUP BY level, group_id HAVING count(*) > 1
    """
    assert select(db, shared) == [("near", ["rows:0", "rows:1"])]
    assert select(other, shared) == [("near", ["rows:1", "rows:0"])]


def test_the_command_lists_a_checkouts_problems(db, checkout, cli):
    done = cli("analyze", "--against", checkout, "-f", "json")
    assert done.returncode == 0, done.stderr
    hits = {(hit["problem"], hit["entry_id"]): hit for hit in json.loads(done.stdout)}
    assert hits["level1/1_ReLU", "rows:4"]["evidence"] == "the same code but for names; both use relu"
    assert hits["level2/2_Long", "rows:1"]["kind"] == "near"
    assert hits["level2/2_Long", "rows:0"]["evidence"].endswith("only the problem mul")
    assert len(hits) == 3 and "Could not read level2/3_Cut" in done.stderr


def test_benchmarks_stand_side_by_side_and_meet_later_rows(db, checkout, tmp_path):
    (tmp_path / "tanh.py").write_text(module("Model", "torch.tanh(x)"))
    (tmp_path / "more.jsonl").write_text(json.dumps(ROWS[5]))
    analyze(db, [checkout])
    analyze(db, [f"mine={tmp_path / 'tanh.py'}"])
    index([tmp_path / "more.jsonl"], db, name="more", workers=1)
    with reading(db) as con:
        assert not analysis_is_current(con)
    analyze(db)
    with reading(db) as con:
        assert analysis_is_current(con)
    copies = "SELECT benchmark, entry_id FROM contamination WHERE kind = 'copy' ORDER BY ALL"
    assert select(db, copies) == [("bench", "rows:4"), ("mine", "more:5"), ("mine", "rows:5")]
    analyze(db, forget=["mine"])
    assert select(db, copies) == [("bench", "rows:4")]
    with pytest.raises(KernelIndexError, match="no benchmark mine; the index has bench"):
        analyze(db, forget=["mine"])


def test_every_row_of_a_benchmark_file_is_a_problem(tmp_path):
    row = json.dumps({"code": CODE[4], "level": 1, "problem_id": 19, "name": "ReLU"})
    (tmp_path / "b.v2.jsonl").write_text(f"{row}\n{row}\n{{cut\n")
    problems = read_benchmark(tmp_path / "b.v2.jsonl").problems
    assert [problem.problem for problem in problems] == ["level1/19_ReLU", "level1/19_ReLU~2", "row 3"]
    assert (problems[0].benchmark, problems[0].ops) == ("b.v2", ["relu"]) and problems[2].unreadable


@pytest.mark.parametrize(
    ("name", "message"), [("gone", "no such file"), ("notes.txt", "not a kind"), ("rows.jsonl", "holds no problem")]
)
def test_what_is_no_benchmark_is_refused(db, tmp_path, name, message):
    for made in ("notes.txt", "rows.jsonl"):
        (tmp_path / made).write_text('{"text": 1}\n')
    with pytest.raises(KernelIndexError, match=message):
        analyze(db, [tmp_path / name])


def test_a_blocked_write_keeps_the_work(db, monkeypatch):
    with duckdb.connect(db, read_only=True), pytest.raises(IndexBusyError, match="the work is saved"):
        analyze(db, wait=0)
    monkeypatch.delattr(analysis, "_compare")
    analyze(db)
    assert select(db, "SELECT count(*) FROM duplicates") == [(21,)]
    assert not db.with_name(f"{db.name}.work").exists()


def test_every_kernelbench_problem_is_a_copy_of_itself(shared_data, make_index):
    problems = read_benchmark(shared_data / "kernelbench.jsonl").problems
    assert len(problems) == 270 and not any(problem.unreadable for problem in problems)
    rows = [
        {"uuid": p.problem, "entry_point": "Mine", "python_code": re.sub(r"\bModel\b", "Mine", p.python_code)}
        for p in problems[::6]
    ]
    db = make_index(rows)
    analyze(db, [shared_data / "kernelbench.jsonl"])
    found = "SELECT count(*) FROM contamination WHERE kind = 'copy' AND entry_id = 'rows:' || problem"
    assert select(db, found) == [(len(rows),)]
