"""Screening configurations with TF32 spares builds and changes no verdict."""

import os
import subprocess
import sys
from collections import Counter

import pytest

from kernelindex.api import Judge

REFERENCE = """
import torch
class Model(torch.nn.Module):
    def forward(self, a, b):
        return a @ b
def get_inputs():
    return [torch.randn(256, 512), torch.randn(512, 256)]
def get_init_inputs():
    return []
"""
ANSWER = """
import torch, triton, triton.language as tl
@triton.autotune([triton.Config({{"B": b, "K": k}}, num_stages=s) for b, k, s in {configs}], key=[])
@triton.jit
def {name}(a, b, c, table, B: tl.constexpr, K: tl.constexpr):
    m, n, k = tl.program_id(0) * B + tl.arange(0, B), tl.program_id(1) * B + tl.arange(0, B), tl.arange(0, K)
    total = tl.zeros((B, B), tl.float32)
    for start in range(0, 512, K):
        x, y = tl.load(a + m[:, None] * 512 + start + k), tl.load(b + (start + k[:, None]) * 256 + n)
        total += tl.dot(x, y{options})
    tl.{store}({target} + m[:, None] * 256 + n, {result})
    {more}
class ModelNew(torch.nn.Module):
    def forward(self, a, b):
        c = a.new_zeros(256, 256)
        {name}[lambda meta: (256 // meta["B"],) * 2](a.contiguous(), b.contiguous(), c, {table})
        {after}
        return c
"""
SMALL = [(32, 32, 2), (64, 32, 2), (32, 16, 2), (64, 16, 2)]  # the third is the quickest to build
TOO_LARGE = (64, 64, 12)  # for any GPU's shared memory
RIGHT, WRONG = ("pass", ""), ("mismatch", "autotune_config")
OUTSIDE, STRAY = "tl.store(c + 256 * 256, 1.0, mask=B + K == 64)", ("runtime_error", "illegal_access")
TABLE = {
    "target": "tl.load(table).to(tl.pointer_type(tl.float32))",
    "table": "torch.tensor([c.data_ptr()], device=c.device)",
}
CASES = {
    "right": ({}, RIGHT),
    "own_precision": ({"options": ", input_precision='ieee'"}, RIGHT),
    "forbids_tf32": ({"options": ", allow_tf32=False"}, RIGHT),
    "asserts_its_precision": (
        {"after": "assert (c[0] - (a[0, :, None] * b).sum(0)).abs().max() <= 2e-5 * c[0].abs().max()"},
        RIGHT,
    ),
    "one_too_large": ({"configs": [*SMALL, TOO_LARGE]}, RIGHT),
    "first_too_large": ({"configs": [TOO_LARGE, *SMALL]}, RIGHT),
    "off_by_less_than_tf32": ({"result": "total * (1.0005 if K == 16 else 1.0)"}, WRONG),
    "wrong_like_the_first_which_is_too_large": (
        {"configs": [TOO_LARGE, SMALL[0], (32, 64, 2)], "result": "total + (K == 64)"},
        WRONG,
    ),
    "only_the_first_is_wrong": ({"result": "total + (B == 32) * (K == 32)"}, ("mismatch", "values")),
    "only_the_smallest_is_wrong": ({"result": "total + (B == 32) * (K == 16)"}, WRONG),
    "only_the_first_writes_outside": ({"more": OUTSIDE}, STRAY),
    "the_same_at_its_own_precision": ({"more": OUTSIDE, "options": ", input_precision='ieee'"}, STRAY),
    "wrong_through_a_table_of_pointers": (TABLE | {"result": "total + (B == 32) * (K == 32)"}, ("mismatch", "values")),
    "accumulates": ({"store": "atomic_add"}, ("mismatch", "autotune_side_effect")),
}


def answer(name, **changes):
    usual = {"configs": SMALL, "store": "store", "target": "c", "table": 0, "result": "total"}
    return ANSWER.format(name=name, **usual | dict.fromkeys(("options", "more", "after"), "") | changes)


def builds_in(cache):
    """The number of builds, by kernel and by whether they use TF32."""
    return Counter((path.stem, "inputPrecision = tf32" in path.read_text()) for path in cache.rglob("*.ttir"))


def tuned(folder, codes, spares_builds, calls):
    """Build `codes` into `folder`, for each choice and screening in `calls`. Return the configurations in use."""
    script = f"""
import torch
from kernelindex.validator import judge, records
judge.preload("compile")
backend = judge.start_backend(records.Settings("compile"))
from kernelindex.validator.solution import launches, tuning
tuner = tuning.Tuning(launches.Launches())
tuner.spares_builds = {spares_builds}
with backend.host_mode():
    for code in {codes!r}:
        model = backend.load(code).ModelNew()
        for tuner.choice, tuner.screens in {calls}:
            model(torch.empty(256, 512), torch.empty(512, 256))
            print(tuner.in_use.popitem()[1].partition(", num_warps")[0])
"""
    environment = os.environ | {"TRITON_CACHE_DIR": str(folder)}
    return subprocess.check_output([sys.executable, "-c", script], cwd=folder, env=environment, text=True).splitlines()


def test_builds_with_and_without_tf32_are_kept_apart(tmp_path):
    codes = answer("free", options=", allow_tf32=False"), answer("fixed", options=", input_precision='ieee'")
    tuned(tmp_path, codes, True, [(0, False), (0, True), (1, True), (2, True), (1, False)])
    assert builds_in(tmp_path) == {("free", False): 2, ("free", True): 3, ("fixed", False): 3}


@pytest.mark.parametrize(("spares_builds", "order"), [(True, [2, 3, 0, 1]), (False, [0, 1, 2, 3])])
def test_every_configuration_has_its_turn_and_the_smallest_begins_if_builds_are_spared(tmp_path, spares_builds, order):
    code = answer("wrapped").replace("@triton.jit", "@triton.heuristics({})\n@triton.jit")
    used = tuned(tmp_path, [code], spares_builds, [(choice, False) for choice in range(4)])
    assert used == ["B: {}, K: {}".format(*SMALL[place]) for place in order]


@pytest.fixture(scope="module", params=[True, False], ids=["screened", "plain"])
def judged(request, tmp_path_factory):
    """Whether screening is on, the verdicts, and the builds."""
    if os.environ.get("KERNELINDEX_TEST_BACKEND") != "gpu":
        pytest.skip("it needs a GPU")
    cache = tmp_path_factory.mktemp("builds")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TRITON_CACHE_DIR", str(cache))
        with Judge("gpu", workers=4, speed_patches=request.param) as judge:
            verdicts = judge.judge_batch((REFERENCE, answer(name, **case[0])) for name, case in CASES.items())
    return request.param, dict(zip(CASES, verdicts, strict=True)), builds_in(cache)


@pytest.mark.parametrize("name", CASES)
def test_the_verdict(judged, name):
    verdict = judged[1][name]
    assert (verdict.status, verdict.cause) == CASES[name][1], verdict.detail


def test_only_one_configuration_of_a_right_kernel_is_built_without_tf32(judged):
    screened, _, builds = judged
    assert (builds["right", False], builds["right", True]) == ((1, 4) if screened else (4, 0))


def test_a_kernel_that_sets_its_own_precision_is_built_once_for_each_configuration(judged):
    assert (judged[2]["own_precision", False], judged[2]["own_precision", True]) == (4, 0)
