"""The Triton side, against Inductor's own account of its output."""

import gc
import json
import random
import re
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from kernelindex.cli.demo import SAMPLE
from kernelindex.indexer.catalog import api, op_name, registry_name, without_inplace
from kernelindex.indexer.flow import Module
from kernelindex.indexer.kernels import triton_facts
from kernelindex.indexer.kernels.fused import from_name
from kernelindex.indexer.modules import module_facts

CONV = "triton_poi_fused_convolution_relu_threshold_backward_0"
CUSTOM = """\
import triton
import triton.language as T
from triton.language.extra import libdevice
@triton.jit
def square(x):
    return x * x
@triton.jit
def total(source, out, n, BLOCK: T.constexpr):
    for start in range(0, n, BLOCK):
        x = T.load(source + start)
        T.atomic_add(out, T.sum(T.cumsum(square(libdevice.erf(x)))))
def run(x, out):
    total[(1,)](x, out, 64, BLOCK=32, num_warps=2)
"""


@pytest.fixture(scope="module", params=["sample", "rebuilt"])
def corpus(request):
    """Rows, each with its truth."""
    rows, truth = SAMPLE, Path(__file__).parents[1] / "sample.truth.jsonl"
    if request.param == "rebuilt":
        folder = request.getfixturevalue("shared_data")
        rows, truth = folder / "rebuilt.parquet", folder / "rebuilt.truth.jsonl"
    truths = {record["uuid"]: record for record in map(json.loads, truth.read_text().splitlines())}
    return [(row, truths[row["uuid"]]) for row in pq.read_table(rows).to_pylist()]


@pytest.fixture
def read(sample_rows):
    return lambda name: triton_facts(sample_rows[name]["triton_code"], sample_rows[name]["original_triton_code"])


@pytest.mark.parametrize(("clean", "original"), [(True, True), (True, False), (False, True)])
def test_kernels_and_library_calls_equal_the_truth(corpus, clean, original):
    for row, truth in corpus:
        facts = triton_facts(row["triton_code"] if clean else None, row["original_triton_code"] if original else None)
        assert facts.problems == ()
        assert [(k.name, k.category, k.n_launches) for k in facts.kernels] == [
            (k["name"], k["heuristic"], k["launches"]) for k in truth["kernels"]
        ]
        assert {(op.kernel_name, op.op) for op in facts.ops} == {
            (k["name"], registry_name(op)) for k in truth["kernels"] for op in k["aten_ops"]
        }
        assert {k.ops_from for k in facts.kernels} <= {"comment" if original else "name"}
        assert [call.op for call in facts.library_calls if call.kind == "extern"] == truth["extern_calls"]
        fallbacks = [without_inplace(op) for op in truth["aten_fallbacks"]]
        assert [call.op for call in facts.library_calls if call.kind == "aten"] == fallbacks


def test_module_ops_are_accurate_enough(corpus):
    found = called = confirmed = claimed = 0
    for row, truth in corpus:
        ops = {op_name(call.removesuffix(".__get__")) or op_name(f"torch.{call}") for call in truth["torch_calls"]}
        reached = [use for use in module_facts(row["python_code"], row["entry_point"]).ops if use.in_forward]
        certain = {use.op for use in reached if not use.conditional}
        found, called = found + len(ops & {use.op for use in reached}), called + len(ops - {None})
        confirmed, claimed = confirmed + len(ops & certain), claimed + len(certain)
    assert found / called >= 0.97
    assert confirmed / claimed >= 0.95


def test_both_columns_give_one_hash_and_one_set_of_buffers(corpus):
    for row, _ in corpus:
        clean, original = triton_facts(row["triton_code"]), triton_facts(None, row["original_triton_code"])
        assert [k.body_hash for k in clean.kernels] == [k.body_hash for k in original.kernels]
        assert clean.buffers == original.buffers


def test_a_kernel_after_a_library_convolution(read):
    facts = read("ConvThenRelu")
    (kernel,) = facts.kernels
    assert (kernel.n_loads, kernel.n_stores, kernel.n_fused_ops, kernel.n_computed_ops) == (2, 2, 3, 1)
    assert not kernel.backward_only
    assert {op[1:] for op in facts.ops} == {
        ("convolution", False, False),
        ("relu", True, False),
        ("threshold_backward", False, True),
    }
    assert [arg[2:] for arg in facts.args] == [
        ("in_out_ptr0", "in_out", "float32"),
        ("in_ptr0", "in", "float32"),
        ("out_ptr0", "out", "bool"),
        ("xnumel", "size", "int32"),
        ("XBLOCK", "constexpr", None),
    ]
    assert {call[1:4] for call in facts.calls} >= {("tl", "tl.load", 2), ("helper", "triton_helpers.maximum", 1)}
    cost = 256 * (4 + 4), 256 * (4 + 1), 256 * 2, 2 / 13  # it adds a bias, takes a maximum, and also stores a mask
    assert facts.launches == ((1, CONV, "grid(256)", 256, None, None, 256, None, None, 4, 1, "call", None, *cost),)
    assert [(step.kind, step.name, step.reads, step.writes, step.depends_on) for step in facts.steps] == [
        ("extern", "convolution", ("primals_3", "primals_1"), ("buf0",), ()),
        ("launch", CONV, ("buf0", "primals_2"), ("buf0", "buf2"), (0,)),
    ]
    assert facts.buffers == (("buf2", (4, 4, 4, 4), "bool", 256),)
    assert facts.slots == (
        (0, "primals_1", (4, 4, 3, 3), "self.conv.weight", False, None),
        (1, "primals_2", (4,), "self.conv.bias", False, None),
        (2, "primals_3", (4, 4, 4, 4), "input_0", False, None),
    )
    assert facts.counts == (1, 1, 1, 1, 256, 0, 1, False, (0,))


def test_a_padded_buffer_counts_its_padding(sample_rows):
    text = sample_rows["ConvThenRelu"]["triton_code"]
    text = text.replace("(4, 4, 4, 4), (64, 16, 4, 1), torch.bool", "(2, 3), (8, 1), torch.float16")
    assert triton_facts(text).buffers == (("buf2", (2, 3), "float16", 22),)


def test_a_kernel_whose_result_is_only_saved_is_backward_only(sample_rows):
    text = sample_rows["ConvThenRelu"]["triton_code"].replace("return buf1,", "return primals_2,")
    assert triton_facts(text).kernels[0].backward_only


def test_equal_shaped_slots_are_a_risk(read):
    facts = read("SymmetricGap")
    assert facts.counts.binding_at_risk
    assert [slot.shares_shape for slot in facts.slots] == [True, True]


def test_a_hand_written_kernel_includes_its_device_functions():
    facts = triton_facts(CUSTOM)
    (kernel,) = facts.kernels
    assert (kernel.name, kernel.category, kernel.n_launches, kernel.ops_from) == ("total", "custom", 1, None)
    assert (kernel.n_loads, kernel.n_atomics, kernel.n_reductions, kernel.n_scans, kernel.n_loops) == (1, 1, 1, 1, 1)
    assert {call[1:3] for call in facts.calls} >= {("helper", "square"), ("libdevice", "libdevice.erf")}
    assert (facts.launches[0].num_warps, facts.counts.n_library_calls) == (2, None)
    assert triton_facts(CUSTOM.replace("x * x", "x + x")).kernels[0].body_hash != kernel.body_hash


@pytest.mark.parametrize("column", ["triton_code", "original_triton_code"])
def test_cut_off_code_has_a_problem_and_no_counts(sample_rows, column):
    rng = random.Random(0)
    for row in sample_rows.values():
        text = row[column]
        end = text.index("    return ", text.index("def call("))
        for cut in [end, *(rng.randrange(1, end) for _ in range(5))]:
            facts = triton_facts(text[:cut]) if column == "triton_code" else triton_facts(None, text[:cut])
            assert [problem.field for problem in facts.problems] == [column]
            assert set(facts.counts) == {None}
            assert all(kernel.n_launches is None for kernel in facts.kernels)


def test_the_original_stands_in_for_cut_off_code(sample_rows):
    row = sample_rows["ConvThenRelu"]
    facts = triton_facts(row["triton_code"][:900], row["original_triton_code"])
    assert [problem.field for problem in facts.problems] == ["triton_code"]
    assert facts.counts[:3] == (1, 1, 1)


def hashes(name, lines):
    body = "".join(f"    {line}\n" for line in lines)
    (kernel,) = triton_facts(f"import triton\n@triton.jit\ndef {name}(p):\n{body}").kernels
    return kernel.body_hash, kernel.sizeless_hash


@pytest.mark.parametrize("seed", range(25))
def test_the_hash_sees_what_is_computed_and_nothing_else(seed):
    rng = random.Random(seed)
    steps = [f"t{n + 1} = t{n} {rng.choice('+-*')} {rng.randint(1, 99)}" for n in range(rng.randint(1, 8))]
    lines = ["t0 = tl.load(p)", *steps, f"tl.store(p, t{len(steps)})"]
    at = rng.randint(1, len(steps))
    exact, sizeless = hashes("k", lines)

    def edited(*replacement):
        return hashes("k", [*lines[:at], *replacement, *lines[at + 1 :]])

    assert hashes(f"other{seed}", lines) == (exact, sizeless)
    assert edited(lines[at].replace(" = ", "=(\n") + ")  # why", "", "unused = t0 + 1") == (exact, sizeless)
    assert edited(lines[at] + "0")[0] != exact
    assert edited(lines[at] + "0")[1] == sizeless
    assert {exact, sizeless}.isdisjoint(edited(re.sub("[-+*]", "/", lines[at])))


@pytest.mark.parametrize(
    ("name", "ops"),
    [
        ("triton_poi_fused_add_native_layer_norm_2", ("add", "native_layer_norm")),
        ("triton_red_fused__log_softmax__softmax_0", ("_log_softmax", "_softmax")),
        ("triton_poi_fused_max_pool2d_with_indices_relu_11", ("max_pool2d_with_indices", "relu")),
        ("triton_per_fused_log_sigmoid_forward_mean_0", ("log_sigmoid_forward", "mean")),
        ("triton_red_fused_native_layer_norm_no_welford", ("native_layer_norm",)),
        ("triton_poi_fused_3", ()),
        ("softmax_kernel", None),
    ],
)
def test_a_name_splits_into_ops(name, ops):
    assert from_name(name) == ops


def test_a_name_made_of_any_ops_splits_back():
    rng = random.Random(0)
    names = [name for name in api().registered if not name.endswith("_")]
    draws = [tuple(sorted(rng.sample(names, rng.randint(1, 6)))) for _ in range(300)]
    for ops in draws:
        found = from_name(f"triton_poi_fused_{'_'.join(ops)}_{rng.randrange(20)}")
        assert found == ops


def test_no_cache_keeps_an_entrys_data_flow(sample_rows):
    """Workers collect only young garbage, so what outlives its entry is never freed."""

    def modules():
        gc.collect()
        return sum(type(each) is Module for each in gc.get_objects())

    before, text = modules(), sample_rows["GatedSwish"]["triton_code"].replace("xnumel = ", "xnumel = 7 + ")
    assert triton_facts(text).launches[0].bytes_written
    assert modules() <= before
