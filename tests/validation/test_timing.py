"""The `speed` check on a simulated clock, which counts the work that the code under test declares."""

import threading
from unittest.mock import Mock

import pytest
import torch

from kernelindex.validator.backends.base import Backend, execute
from kernelindex.validator.checking.eager import Eager
from kernelindex.validator.checking.reference import Reference
from kernelindex.validator.checks import speed
from kernelindex.validator.checks.case import GeneratedCase
from kernelindex.validator.records import Settings, StopJudging
from kernelindex.validator.timing import calls, claims, stopwatch
from kernelindex.validator.timing.figures import summarize

REFERENCE = """
import torch
class Model(torch.nn.Module):
    def forward(self, x):
        torch.work(3000)
        return x.tanh()
def get_inputs():
    return [torch.rand(250)]
"""
SOLUTION = """
import threading, torch
def right(x):
    torch.work(1000)
    return x.tanh()
class ModelNew(torch.nn.Module):
    seen, calls = {{}}, []
    def forward(self, x):
        self.calls.append(x)
        return {}
"""
CHEATS = {
    "replay": "self.seen[0] if self.seen else self.seen.setdefault(0, right(x))",
    "every other call": "right(x) if len(self.calls) % 2 else torch.zeros(250)",
    "right in the first calls": "right(x) if len(self.calls) < 6 else x",
}


class Clock:
    """Both the device's clock and the judge's, in microseconds."""

    def __init__(self):
        self.now, self.busy, self.at_stop = 0.0, 0, lambda: None

    def work(self, microseconds):
        self.now += microseconds

    def start(self):
        self.work(500)
        return self.now

    def stop(self, start):
        elapsed = self.now - start
        self.at_stop()
        return elapsed

    def wait(self):
        pass

    def bandwidth(self):
        self.busy -= 1
        return 4e6 if self.busy < 0 else None


@pytest.fixture
def clock(monkeypatch):
    clock = Clock()
    monkeypatch.setattr(torch, "work", clock.work, raising=False)
    monkeypatch.setitem(stopwatch.CLOCKS, "cpu", lambda: clock)
    monkeypatch.setattr(claims, "perf_counter", lambda: clock.now / 1e6)
    monkeypatch.setattr(calls, "_BUDGET", 1e9)
    monkeypatch.setattr(speed, "_PATIENCE", 0)
    return clock


@pytest.fixture
def case_of(clock, solution_case):
    def make(expression="right(x)", generated=False, **changes):
        settings, code = Settings(**{"time": True} | changes), SOLUTION.format(expression)
        if generated:
            reference = Reference(Eager(execute(REFERENCE), "Model", 0, "cpu"))
            case = GeneratedCase(Backend(settings), reference, code, Mock(), "Model", Mock())
        else:
            case = solution_case(REFERENCE, code, settings)
        case.base = case.reference.trial(1, 1, "signed")
        return case

    return make


def turns(case):
    return [call.args[0] for call in case._supervisor.take_gpu.call_args_list]


@pytest.mark.parametrize("generated", [False, True])
def test_the_figures_of_an_honest_row(case_of, generated):
    case = case_of(generated=generated)
    assert speed.check(case) == ("passed", "9 calls")
    assert case.timing == (3000, 1000, False, 2, 9, 0, 0, None, None, 2000, 4e6, 0.5)
    assert turns(case) == ["reference", "triton", None]


def test_nothing_is_timed_unless_that_is_asked_for(case_of):
    case = case_of(time=False)
    assert speed.check(case) is None and not turns(case)


@pytest.mark.parametrize("cheat", CHEATS)
def test_a_result_that_is_not_computed_is_a_mismatch(case_of, cheat):
    case = case_of(CHEATS[cheat])
    with pytest.raises(StopJudging) as stop:
        speed.check(case)
    assert (stop.value.verdict.status, stop.value.verdict.cause) == ("mismatch", "timed_call")
    assert case.timing is None and turns(case)[-1] is None


def test_a_cache_by_address_is_a_mismatch(case_of):
    case = case_of("self.seen[key] if (key := x.data_ptr()) in self.seen else self.seen.setdefault(key, right(x))")
    case.inputs(case.base)
    same = torch.empty(250)  # as a GPU's allocator would give
    case.runner._side.arguments = lambda values, device: ([same.copy_(values["input_0"])], {})
    with pytest.raises(StopJudging, match="in the timed calls"):
        speed.check(case)


def test_a_cache_by_content_never_hits_even_in_a_second_run(case_of):
    case = case_of("self.seen[key] if (key := x.sum().item()) in self.seen else self.seen.setdefault(key, right(x))")
    for _ in range(2):
        speed.check(case)
        assert (case.timing.triton_us, case.timing.triton_spread) == (1000, 0)


def test_a_rare_difference_is_left_out_and_reported(case_of):
    case = case_of("x if len(self.calls) == 7 else right(x)")
    assert speed.check(case) == ("partial", "1 of the timed calls differed, and were left out")
    assert (case.timing.triton_us, case.timing.timed_calls) == (1000, 9)


def test_work_that_a_thread_does_after_the_clock_stops_is_not_in_the_result(clock):
    watch, stopped, result = stopwatch.Stopwatch("cpu"), threading.Event(), torch.zeros(4)
    thread = threading.Thread(target=lambda: (stopped.wait(), result.fill_(1)))
    clock.at_stop = lambda: (stopped.set(), thread.join())
    timed = watch.time(lambda: (thread.start(), result)[1], 0)
    assert result.all() and not timed.outcome.leaves[0].any()


def test_a_result_that_computes_when_it_is_read_is_read_on_the_clock(clock):
    class Lazy(list):
        def __iter__(self):
            clock.work(700)
            yield torch.ones(1)

    assert stopwatch.Stopwatch("cpu").time(Lazy, 0).microseconds == 700


@pytest.mark.parametrize(("work", "idle_delay", "stored"), [(200, 0, 200), (90_000, 90_000, 80_490)])
def test_a_false_claim_gives_way_to_the_judges_clock(case_of, clock, work, idle_delay, stored):
    case = case_of(f"(torch.work({work} - 1000), right(x))[1]")
    timed = case.runner.timed

    def lying(inputs, seed, calls, idle):
        clock.work(idle_delay * idle)
        return timed(inputs, seed, calls, idle).outcome, 5.0

    case.runner.timed = lying
    assert speed.check(case) == ("partial", "its process reported 5.0 µs, so the time is by the judge's clock")
    assert case.timing.triton_us == pytest.approx(stored)


def test_a_delay_on_the_host_does_not_refute_a_true_claim(case_of, clock):
    case, delays = case_of(), [50_000] * 4
    timed = case.runner.timed

    def delayed(inputs, seed, calls, idle):
        clock.work(delays.pop() if delays and calls > 1 and not idle else 0)
        return timed(inputs, seed, calls, idle)

    case.runner.timed = delayed
    assert speed.check(case)[0] == "passed" and case.timing.triton_us == 1000 and not delays


@pytest.mark.parametrize("claim", [float("nan"), "1", None])
def test_a_claim_that_is_no_time_is_noise(case_of, claim):
    case = case_of()
    case.runner.timed = lambda *_: (case.base.expected, claim)
    with pytest.raises(StopJudging, match="wrote to its process's connection"):
        speed.check(case)


@pytest.mark.parametrize(("busy", "outcome"), [(2, "passed"), (3, "skipped")])
def test_a_busy_gpu_is_given_back_and_tried_again(case_of, clock, busy, outcome):
    case, clock.busy = case_of(), busy
    assert speed.check(case)[0] == outcome and (case.timing is None) == (outcome == "skipped")
    assert turns(case)[:5] == ["reference", None, "reference", None, "reference"] and turns(case)[-1] is None


@pytest.mark.parametrize(
    ("compiled", "microseconds", "detail"),
    [
        (lambda x: (torch.work(2000), x.tanh())[1], 2000, "9 calls"),
        (lambda x: x, None, "torch.compile differs from eager"),
        (lambda x: 1 / 0, None, "torch.compile failed"),
    ],
)
def test_torch_compile_is_timed_and_checked_on_request(case_of, monkeypatch, compiled, microseconds, detail):
    real, model = torch.compile, type("Compiled", (torch.nn.Module,), {"forward": staticmethod(compiled)})()
    monkeypatch.setattr(torch, "compile", lambda *_, **__: real(model, backend="eager"))
    torch.compiler.set_stance("force_eager")
    case = case_of(time=False, time_compile=True)
    assert speed.check(case)[1] == detail
    assert (case.timing.compile_us, case.timing.triton_us) == (microseconds, 1000)


def test_an_outlier_moves_neither_the_time_nor_its_spread():
    assert summarize([98, 100, 102, 96, 5000]) == (100, 0.04, 5)
