"""One model stays right over many calls on the same tensors, refilled, and leaves its earlier results alone."""

from ..checking.outcome import LARGE
from ..records import StopJudging
from .case import SolutionCase
from .feedback import mismatch

NUMBER = 100  # of the second trial that this check uses
_SMALL = {"cuda": 16 * LARGE, "cpu": 1024}  # elements
_HUGE = 256 * LARGE
_EXTREMES = 3  # calls that follow in `extremes`, which must leave the kept results alone too


def _counts(elements: int, device: str) -> tuple[int, int]:
    """How many calls a problem whose largest tensor has `elements` gets, and how many of their results are held."""
    return (48, 8) if elements <= _SMALL[device] else (8, 2) if elements <= _HUGE else (5, 2)


def check(case: SolutionCase) -> tuple[str, str]:
    """Alternate between two sets of inputs, in an order that has no period. The call of `bounds` is the first."""
    reference, first = case.reference, case.base
    second = reference.variant(first, NUMBER, "signed") or reference.variant(first, NUMBER, "own")
    if second is None:
        return "skipped", "the reference accepts no other inputs with these parameters"
    if reference.keeps_state(first, second):
        case.rebuilds = True
        return "skipped", "the reference itself keeps state between calls"
    if any(first.values[name].shape != second.values[name].shape for name in reference.eager.side.inputs):
        return "skipped", "the inputs have other shapes each time"
    calls, kept = _counts(max(reference.eager.largest, reference.eager.watch.largest), case.backend.device)
    calls -= _EXTREMES * case.has_float_inputs
    trials, made = (second, first), int(case.guarded_matched)
    case.runner.hold([case.inputs(trial) for trial in trials])
    for number in range(made, calls):
        trial = trials[choice := (number - made).bit_count() % 2]
        call = case.checked(case.runner.run_again(choice, trial.seed, number < kept))
        if difference := case.compare(trial, call):
            when = f"on call {number + 2} of one model, with its input tensors refilled"
            raise mismatch(trial, call, difference, "repeated_call", when)
    case.keeps_results = case.has_float_inputs
    check_kept_results(case)
    return "passed", f"{calls} calls"


def check_kept_results(case: SolutionCase) -> None:
    """Stop if a call so far has written to a kept result. They stay kept if `case.keeps_results`."""
    if case.runner.overwritten(case.keeps_results):
        detail = "a later call wrote to a result that an earlier one had returned"
        raise StopJudging("mismatch", "result_overwritten", detail, f"Wrong: {detail}. Return a new tensor each time.")
