"""The checks share the calls of a solution, and each still finds its own faults."""

from types import SimpleNamespace

import pytest
import torch

from kernelindex.validator import checks
from kernelindex.validator.checks import bounds, extremes, repeats, values
from kernelindex.validator.records import Settings

REFERENCE = """
import torch
class Model(torch.nn.Module):
    def forward(self, x):
        return {}
def get_inputs():
    return [{}]
"""
SOLUTION = """
import torch
class ModelNew(torch.nn.Module):
    seen = {{}}
    def forward(self, x):
        call = torch.count_call()
        return {}
"""
SMALL, MIDDLE = "torch.rand(250)", "torch.rand(2048)"
POOLED = "torch.mul(x, 2, out=self.seen.setdefault(call % {}, torch.empty_like(x)))"


@pytest.fixture(params=["plain", "guarded"])
def judged(request, solution_case, monkeypatch):
    """Gives the verdict on a solution's expression, and how often it was called. `bounds` may act as on a GPU."""

    def guarded(case):
        with monkeypatch.context() as patch:
            patch.setattr(case, "backend", SimpleNamespace(device="cuda"))
            return bounds.check(case)

    def judge(expression, inputs=SMALL, reference="x * 2"):
        calls, middle = [], SimpleNamespace(__name__="bounds", check=guarded)
        monkeypatch.setattr(torch, "count_call", lambda: calls.append(None) or len(calls), raising=False)
        monkeypatch.setattr(
            checks, "FOR_SOLUTIONS", (values, middle if request.param == "guarded" else bounds, repeats, extremes)
        )
        case = solution_case(REFERENCE.format(reference, inputs), SOLUTION.format(expression), Settings())
        return checks.judge_case(case), len(calls)

    return judge


@pytest.mark.parametrize(
    ("inputs", "reference", "repeated"),
    [
        (SMALL, "x * 2", 48),
        (MIDDLE, "x * 2", 8),
        ("torch.randint(50, (2048,))", "x * 2", 8),
        (SMALL, "x.repeat(8)[:250] * 2", 8),
        (SMALL, "x.expand(8, 250)[0] * 2", 48),
    ],
)
def test_the_number_of_calls_follows_the_largest_tensor(judged, inputs, reference, repeated):
    verdict, calls = judged("x + x", inputs, reference)
    assert (verdict.status, calls) == ("pass", Settings.trials + repeated)


def test_a_wrong_solution_is_called_once(judged):
    verdict, calls = judged("x * 3")
    assert (verdict.cause, calls, len(verdict.trials)) == ("values", 1, 1)


@pytest.mark.parametrize("wrong", [1, 2, 3, *range(5, 12)])  # the fourth may be between guard bands
def test_a_single_wrong_call_is_found(judged, wrong):
    assert judged(f"x * (3 if call == {wrong} else 2)", MIDDLE)[0].status == "mismatch"


@pytest.mark.parametrize("inputs", [MIDDLE, "torch.randint(50, (2048,))"])
@pytest.mark.parametrize("buffers", range(1, 8))
def test_a_pool_of_results_is_found_if_it_is_smaller_than_the_number_of_calls(judged, inputs, buffers):
    assert judged(POOLED.format(buffers), inputs)[0].cause == "result_overwritten"


@pytest.mark.parametrize(
    ("expression", "cause", "check"),
    [
        ("self.seen.setdefault(x.data_ptr(), x * 2) * 1 if call > 3 else x * 2", "repeated_call", "repeats"),
        ("self.seen.setdefault(0, x) * 2 if call > 3 else x * 2", "extreme_values", "extremes"),
        ("x.clamp(max=100) * 2", "extreme_values", "extremes"),
        ("x * 2 if x.max() < 100 else 1 / 0", "ZeroDivisionError", "extremes"),
    ],
)
def test_a_fault_counts_against_the_check_that_shows_it(judged, expression, cause, check):
    verdict = judged(expression)[0]
    assert (verdict.cause, verdict.checks[-1].name) == (cause, check)
