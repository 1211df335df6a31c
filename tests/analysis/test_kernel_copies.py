"""Kernels are compared by their data flow, and grouped without chains."""

import json
import shutil
import textwrap
from itertools import pairwise

import pytest

from kernelindex.analysis.duplicates import batches
from kernelindex.analysis.duplicates.kernels import (
    KERNELS,
    kernel_fingerprint,
    kernel_name,
    kernel_profile,
    likeness,
)
from kernelindex.analysis.duplicates.near import near_groups
from kernelindex.api import Index
from kernelindex.runtime.errors import KernelIndexError
from kernelindex.store import writing

NORM = """@triton.jit
def rms_norm(X, W, Y, R, stride, n, eps, BLOCK: tl.constexpr):
    row = tl.program_id(0)
    cols = tl.arange(0, BLOCK)
    mask = cols < n
    x = tl.load(X + row * stride + cols, mask=mask, other=0.0)
    w = tl.load(W + cols, mask=mask, other=0.0)
    mean_square = tl.sum(x * x, axis=0) / n
    rstd = tl.rsqrt(mean_square + eps)
    tl.store(R + row, rstd)
    y = x * rstd * (1.0 + w)
    tl.store(Y + row * stride + cols, y, mask=mask)
"""
ADD = """@triton.jit
def add(x_ptr, y_ptr, out_ptr, n, BLOCK: tl.constexpr):
    offsets = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    mask = offsets < n
    x = tl.load(x_ptr + offsets, mask=mask)
    y = tl.load(y_ptr + offsets, mask=mask)
    tl.store(out_ptr + offsets, x + y, mask=mask)
"""
WIDENED = NORM.replace("program_id(0)", "program_id(0).to(tl.int64)")


def score(one, other):
    return likeness(kernel_fingerprint(one), kernel_fingerprint(other))


@pytest.mark.parametrize(
    "copy",
    [
        NORM.replace("    row =", '    """Normalise."""\n    # a row each\n    row ='),
        "@triton.autotune(configs, key=['n'])\n" + NORM,
        textwrap.indent(NORM, "    "),
    ],
)
def test_comments_decorators_and_indentation_do_not_count(copy):
    assert kernel_fingerprint(copy).exact == kernel_fingerprint(NORM).exact


def test_likeness_is_one_only_for_the_same_code_but_for_names():
    assert score(NORM, NORM.replace("rstd", "r").replace("rms_norm", "f")) == 1
    assert 0.9 < score(NORM, WIDENED) < score(NORM, NORM.replace("X, W", "W, X")) < 1
    assert score(NORM, ADD) < 0.3


@pytest.mark.parametrize("code", ["", "def f(:", "x = 1"])
def test_what_is_no_function_is_like_nothing_else(code):
    assert (score(code, code), score(code, NORM)) == (1, 0)


def program(*kernels):
    return "import triton\nimport triton.language as tl\n" + "".join(kernels)


def module(value):
    return f"import torch\nclass Net(torch.nn.Module):\n    def forward(self, x):\n        return {value}\n"


def groups(codes):
    profiles = [kernel_profile(kernel_fingerprint(code), [kernel_name(code)]) for code in codes]
    return near_groups(profiles, KERNELS)


CURVE = "torch.tanh(x).exp().sin().cos().abs() * x"
ROWS = [
    {"repo_name": "a/first", "licenses": ["GPL-3.0"], "triton_code": program(NORM, ADD)},
    {"repo_name": "b/renamed", "licenses": ["MIT"], "triton_code": program(NORM.replace("rstd", "r"))},
    {"repo_name": "c/widened", "licenses": ["MIT"], "triton_code": program(WIDENED)},
    *({"repo_name": f"d/{n}", "licenses": ["MIT"], "triton_code": program(ADD, f"n = {n}")} for n in range(3)),
    *({"entry_point": "Net", "python_code": module(value)} for value in (CURVE, f"{CURVE} + 1", "x.erf()")),
]


@pytest.fixture(scope="module")
def indexes(make_index, tmp_path_factory):
    """An index of `ROWS` before `analyze`, and one after."""
    fresh, folder = make_index([row | {"uuid": n} for n, row in enumerate(ROWS)]), tmp_path_factory.mktemp("copies")
    (folder / "bench.jsonl").write_text(json.dumps({"file": "norm.py", "output": program(NORM, ADD)}))
    analysed = Index(shutil.copy(fresh, folder / "analysed.duckdb"))
    analysed.analyze(folder / "bench.jsonl")
    return Index(fresh), analysed


def test_other_arithmetic_in_the_same_addressing_is_no_copy():
    assert groups([NORM, WIDENED, ADD, ADD.replace("x + y", "x * y")]) == [0, 0, 2, 3]


def test_inductors_kernels_for_other_ops_are_not_joined():
    generated = NORM.replace("rms_norm", "triton_per_fused_mul_rsqrt_0")
    edited = generated.replace("y, mask", "tl.exp(y), mask")
    assert groups([generated, edited]) == [0, 0]
    assert groups([generated, edited.replace("fused_mul", "fused_exp_mul")]) == [0, 1]


def test_a_chain_of_small_edits_is_not_one_group():
    chain = [NORM.replace("y, mask", "tl.exp(" * n + "y" + ")" * n + ", mask") for n in range(12)]
    assert all(groups(pair) == [0, 0] for pair in pairwise(chain))
    assert groups(chain)[-1] != groups(chain)[0]


def test_provenance_and_contamination_follow_kernels_but_not_trivial_ones(indexes):
    def ask(query, *columns, **given):
        return [tuple(row[column] for column in columns) for row in indexes[1].query(query, **given)]

    assert ask("repository_copies", "entry_id", "relation", "kernel_names", repo="a/first") == [
        ("rows:0", "own", []),
        ("rows:1", "renamed", ["rms_norm"]),
        ("rows:2", "near", ["rms_norm"]),
    ]
    assert ask("license_conflicts", "matched", "entry_ids") == [("kernel", ["rows:0", "rows:1"])]
    assert ask("duplicate_group_rows", "entry_id", id="", kernel_group=ask("license_conflicts", "group_id")[0][0]) == [
        ("rows:0",),
        ("rows:1",),
    ]
    assert ask("contaminated_rows", "entry_id", "kind") == [("rows:0", "copy"), ("rows:1", "copy"), ("rows:2", "near")]
    assert ask("copied_kernels", "n_rows", "is_distinctive") == [(3, True), (4, False)]


def test_splits_keep_copies_together_except_from_an_older_manifest(indexes, tmp_path):
    def export(name, **options):
        indexes[1].export(tmp_path / name, **options)
        return {path.stem: len(path.read_text().splitlines()) for path in (tmp_path / name).glob("*.jsonl")}

    options = {"layout": "jsonl", "as_published": True, "where": "uuid < 6", "splits": dict.fromkeys("abcdef", 1)}
    assert sorted(export("new", **options).values()) == [1, 1, 1, 3]
    export("old", **options, modules_only=True, decontaminate="near")
    manifest = json.loads((tmp_path / "old" / "manifest.json").read_text())
    del manifest["plan"]["filters"]["modules_only"]
    (tmp_path / "manifest.json").write_text(json.dumps(manifest))
    assert list(export("again", manifest=tmp_path / "manifest.json").values()) == [1] * 6


def test_distinct_drops_equal_rows_without_a_module_except_from_an_older_manifest(make_index, tmp_path):
    def export(name, **options):
        index.export(tmp_path / name, **options)
        return [json.loads(line)["entry_id"] for line in (tmp_path / name / "kept.ndjson").read_text().splitlines()]

    index = Index(make_index([{"uuid": n, "triton_code": program(code)} for n, code in enumerate([ADD, NORM, ADD])]))
    options = {"layout": "jsonl", "as_published": True, "distinct": "exact"}
    assert export("new", **options) == ["rows:0", "rows:1"]
    manifest = json.loads((tmp_path / "new" / "manifest.json").read_text())
    del manifest["plan"]["filters"]["distinct_modules_only"]
    (tmp_path / "manifest.json").write_text(json.dumps(manifest))
    assert export("again", manifest=tmp_path / "manifest.json") == ["rows:0", "rows:1", "rows:2"]


def test_a_second_analysis_parses_nothing_again(indexes, monkeypatch):
    before = indexes[1].query("FROM kernel_copies ORDER BY ALL").rows
    monkeypatch.setattr(batches, "fingerprint_batch", lambda texts: pytest.fail("parsed") if texts else [])
    indexes[1].analyze()
    assert indexes[1].query("FROM kernel_copies ORDER BY ALL").rows == before


def test_slices_give_what_one_pass_gives(indexes, tmp_path, monkeypatch):
    monkeypatch.setattr("kernelindex.analysis.analyze.SLICE", 4)
    index = Index(shutil.copy(indexes[0].path, tmp_path / "sliced.duckdb"))
    index.analyze(indexes[1].path.with_name("bench.jsonl"))
    for table in ("duplicates", "kernel_copies", "patterns", "contamination", "fingerprints"):
        assert index.query(f"FROM {table} ORDER BY ALL").rows == indexes[1].query(f"FROM {table} ORDER BY ALL").rows


def test_similar_leaves_out_code_that_a_module_does_not_use(indexes, tmp_path):
    (file := tmp_path / "mine.py").write_text(module(CURVE) + "def plot(x):\n    return x.cpu().numpy()\n")
    assert [(row["entry_id"], row["differs"][:12]) for row in indexes[1].similar(file, limit=2)] == [
        ("rows:6", "only code th"),
        ("rows:7", "adds `+`, `1"),
    ]


def test_similar_ranks_alike_before_and_after_analyze_and_writes_nothing(indexes, tmp_path):
    (file := tmp_path / "mine.py").write_text(program(NORM) + module(CURVE))
    stored = indexes[1].path.read_bytes()
    before, after = (index.similar(file, limit=3) for index in indexes)
    assert before.rows == after.rows and indexes[1].path.read_bytes() == stored
    assert "run `kernelindex analyze`" in before.notices[0] and "analyze" not in str(after.notices)
    differs = {row["entry_id"]: row["differs"] for row in after}
    assert (differs["rows:1"], differs["rows:7"]) == ("nothing but names", "adds `+`, `1`")
    assert differs["rows:2"] == "adds `.to`, `tl.int64`"
    assert [row["entry_id"] for row in after if row["kind"] == "kernel"] == ["rows:0", "rows:1", "rows:2"]
    assert [row["entry_id"] for row in indexes[1].similar(0, name="rms_norm", limit=2)] == ["rows:1", "rows:2"]


@pytest.mark.parametrize(
    ("text", "message"), [(b"def f(:", "does not parse"), (b"x = 1", "holds no PyTorch"), (b"\xff", "not UTF-8")]
)
def test_similar_refuses_a_file_with_nothing_to_compare(indexes, tmp_path, text, message):
    (tmp_path / "bad.py").write_bytes(text)
    with pytest.raises(KernelIndexError, match=message):
        indexes[1].similar(tmp_path / "bad.py")
    with pytest.raises(KernelIndexError, match="is not a file, and no entry"):
        indexes[1].similar(tmp_path / "gone.py")


def test_similar_gives_verified_examples_with_the_same_ops(indexes, tmp_path):
    index = Index(shutil.copy(indexes[1].path, tmp_path / "judged.duckdb"))
    (file := tmp_path / "mine.py").write_text(module("x.erf().erf()"))
    assert "No other verified row" in index.similar(file).notices[0]
    with writing(index.path) as con:
        con.execute(
            "CREATE OR REPLACE VIEW verdicts AS SELECT entry_id, 'pass' AS status, false AS repaired FROM entries"
        )
    assert [(row["entry_id"], row["verdict"]) for row in index.similar(file) if row["kind"] == "example"] == [
        ("rows:8", "pass")
    ]
