"""The checks share the calls of a solution, and each still finds its own faults."""

import pytest
import torch

from kernelindex.validator import checks
from kernelindex.validator.checks import extremes, repeats, values
from kernelindex.validator.records import Settings

REFERENCE = """
import torch
class Model(torch.nn.Module):
    def forward(self, x):
        return {}
def get_inputs():
    return [torch.rand(250)]
"""
SOLUTION = """
import torch
class ModelNew(torch.nn.Module):
    seen = {{}}
    def forward(self, x):
        call = torch.count_call()
        return {}
"""


@pytest.fixture
def judged(solution_case, monkeypatch):
    """Gives the verdict of three checks on a solution's expression, and how often it was called."""

    def judge(expression, reference="x * 2"):
        calls = []
        monkeypatch.setattr(torch, "count_call", lambda: calls.append(None) or len(calls), raising=False)
        monkeypatch.setattr(checks, "FOR_SOLUTIONS", (values, repeats, extremes))
        case = solution_case(REFERENCE.format(reference), SOLUTION.format(expression), Settings())
        return checks.judge_case(case), len(calls)

    return judge


def test_the_trials_of_extremes_are_among_the_repeated_calls(judged):
    verdict, calls = judged("x + x")
    assert (verdict.status, calls) == ("pass", 3 + 48)
    assert [trial.inputs for trial in verdict.trials if trial.trial > 100] == ["1000x", "tiny", "negative"]


def test_a_large_intermediate_makes_for_fewer_repeats(judged):
    assert judged("x + x", "x.repeat(8)[:250] * 2")[1] == 3 + 8


def test_a_wrong_solution_is_called_once(judged):
    verdict, calls = judged("x * 3")
    assert (verdict.cause, calls, len(verdict.trials)) == ("values", 1, 1)


@pytest.mark.parametrize("wrong", range(1, 10))
def test_a_single_wrong_call_is_never_forgiven(judged, wrong):
    assert judged(f"x * (3 if call == {wrong} else 2)")[0].status == "mismatch"


@pytest.mark.parametrize(
    ("expression", "cause", "check"),
    [
        ("self.seen.setdefault(x.data_ptr(), x * 2) * 1 if call > 3 else x * 2", "repeated_call", "repeats"),
        ("x.clamp(max=100) * 2", "extreme_values", "extremes"),
        ("x * 2 if x.max() < 100 else 1 / 0", "ZeroDivisionError", "extremes"),
        ("x * 2 if call != 8 else 1 / 0", "ZeroDivisionError", "repeats"),
    ],
)
def test_a_fault_counts_against_its_own_check(judged, expression, cause, check):
    verdict = judged(expression)[0]
    assert (verdict.cause, verdict.checks[-1].name) == (cause, check)


def test_the_guarded_calls_result_must_stay_as_it_is_too(solution_case, monkeypatch):
    monkeypatch.setattr(torch, "count_call", int, raising=False)
    pooled = SOLUTION.format("torch.mul(x, 2, out=self.seen.setdefault(0, torch.empty(250)))")
    case = solution_case(REFERENCE.format("x * 2"), pooled, Settings())
    first, second = (case.inputs(case.reference.trial(1, 1, "signed")), {"input_0": torch.ones(250)})
    call, stray = case.runner.run_guarded(first, 0)
    case.runner.hold([second])
    case.runner.run_again(0, 0, False)
    assert torch.equal(call.outcome.leaves[0], first["input_0"] * 2) and not stray and case.runner.overwritten()
