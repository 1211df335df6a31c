"""One model stays right over many calls on the same tensors, refilled, and leaves its earlier results alone."""

from ..checking.outcome import LARGE
from ..checking.trial import Trial
from ..records import StopJudging
from . import extremes
from .case import SolutionCase
from .feedback import mismatch

NUMBER = 100  # of the second trial that this check uses
_SMALL = {"cuda": 16 * LARGE, "cpu": 1024}  # elements
_HUGE = 256 * LARGE


def _counts(elements: int, device: str) -> tuple[int, int]:
    """How many calls a problem whose largest tensor has `elements` gets, and how many of their results are held."""
    return (48, 8) if elements <= _SMALL[device] else (8, 2) if elements <= _HUGE else (4, 2)


def _fits(case: SolutionCase, trial: Trial) -> bool:
    return all(trial.values[name].shape == case.base.values[name].shape for name in case.reference.eager.side.inputs)


def _is_right_at_extreme(case: SolutionCase, trial: Trial, keep: bool) -> bool:
    """A wrong result could have either check's cause, so it does not count here, and is left for `extremes`."""
    case.begin("extremes")
    call = case.checked(case.runner.run_again(case.inputs(trial), trial.seed, keep))
    case.begin("repeats")
    if not (is_right := case.matches_plainly(trial, call)):
        case.made_ahead[case.pairing, trial.key, 0] = call
    return is_right


def check(case: SolutionCase) -> tuple[str, str]:
    """Alternate between two sets of inputs, in an order that has no period.

    The call of `bounds` counts as the first, and the next three have the inputs of `extremes` and serve that check too.
    """
    reference, first = case.reference, case.base
    second = reference.variant(first, NUMBER, "signed") or reference.variant(first, NUMBER, "own")
    if second is None:
        return "skipped", "the reference accepts no other inputs with these parameters"
    if reference.keeps_state(first, second):
        case.rebuilds = True
        return "skipped", "the reference itself keeps state between calls"
    if not _fits(case, second):
        return "skipped", "the inputs have other shapes each time"
    calls, kept = _counts(max(reference.eager.largest, reference.eager.watch.largest), case.backend.device)
    trials = second, first
    number = right = int(case.guarded_matched)
    extreme = (trial for trial in extremes.first_trials(case) if _fits(case, trial))
    case.runner.hold([case.inputs(trial) for trial in trials])
    while right < calls:
        if number and (trial := next(extreme, None)):
            right += _is_right_at_extreme(case, trial, number < kept)
        else:
            trial = trials[choice := number.bit_count() % 2]
            call = case.checked(case.runner.run_again(choice, trial.seed, number < kept))
            if difference := case.compare(trial, call):
                when = f"on call {number + 2} of one model, with its input tensors refilled"
                raise mismatch(trial, call, difference, "repeated_call", when)
            right += 1
        number += 1
    if case.runner.overwritten():
        detail = "a later call wrote to a result that an earlier one had returned"
        raise StopJudging("mismatch", "result_overwritten", detail, f"Wrong: {detail}. Return a new tensor each time.")
    return "passed", f"{calls} calls"
