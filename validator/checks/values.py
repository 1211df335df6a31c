"""The results equal eager's, with the row's own inputs and with signed ones, and with new parameters each time."""

from collections.abc import Iterable
from dataclasses import replace

import torch

from ..checking.binding import by_use
from ..checking.errors import verdict_for
from ..checking.graphs import count_graphs, graph_break_site
from ..checking.outcome import Outcome
from ..checking.trial import Trial, same_result
from ..records import StopJudging, Verdict
from .case import PASSED, Case, GeneratedCase
from .feedback import mismatch
from .repair import repair

_EXTRA_TRIALS = 12  # for a wrapper whose binding looks swapped
_MODE_DEPENDENT = (torch.nn.modules.batchnorm._BatchNorm, torch.nn.modules.dropout._DropoutNd)


class _Comparison:
    """Runs trials one after the other. It holds only the latest informative one, as their tensors may be large."""

    def __init__(self, case: Case) -> None:
        self._case = case
        self.failure: Verdict | None = None
        self.informative: Trial | None = None
        self.n_informative, self.varies, self.same_draws, self.noisy = 0, False, True, False

    def run(self, trials: Iterable[Trial]) -> None:
        for trial in trials:
            call = self._case.run(trial)
            self._case.calls.append(call._replace(outcome=Outcome()))
            self.same_draws &= trial.expected.random_state in (None, call.outcome.random_state)
            if (difference := self._case.compare(trial, call)) and not self.failure:
                self.failure = mismatch(trial, call, difference).verdict
                if not self._case.wrapping:  # only the search for a repair has a use for later trials
                    return
            self.noisy |= bool(trial.slack)
            if trial.informative:
                self.varies = self.varies or bool(self.informative and not same_result(self.informative, trial))
                self.informative, self.n_informative = trial, self.n_informative + 1

    def inconclusive(self) -> tuple[str, str] | None:
        """A cause and a detail if the match proves nothing."""
        if isinstance(self._case, GeneratedCase) and not all(call.launches for call in self._case.calls):
            return "no_launch", "no Triton kernel was launched"
        if not self.same_draws:
            return "random", "the module draws random numbers, and the two sides draw different ones"
        if not self.informative and self.noisy:
            return "rounding_noise", "rounding alone moves the output as much as a fault would"
        if not self.informative:
            return "no_finite_output", "the module gives no finite tensor for any values that were tried"
        if self.n_informative > 1 and not self.varies:
            return "constant_output", "the output is the same for all inputs and parameters that were tried"
        return None


def check(case: Case) -> tuple[str, str]:
    """Compare the two sides. If Inductor's wrapper is what fails, the verdict is a `wrapper_fault` with its repair."""
    drawn = case.reference.trials(case.settings.trials, case.first_seed, case.redrawn)
    trials = list(drawn) if case.wrapping else []  # the search for a repair needs them all
    comparison = _Comparison(case)
    try:
        comparison.run(trials or drawn)
        if not comparison.failure and not case.round and _looks_swapped(case):
            trials += (more := case.reference.more_trials(trials[-1], _EXTRA_TRIALS))
            comparison.run(more)
    except Exception as error:
        failure = verdict_for(error, case.stage, case.backend)
        repairable = failure.status == "runtime_error" and case.wrapping and case.side.healthy()
        raise StopJudging.of((repairable and repair(case, trials, failure)) or failure) from error
    if failure_found := comparison.failure:
        verdict = repair(case, trials, failure_found) or _explained(case, trials, failure_found, comparison.same_draws)
        raise StopJudging.of(verdict)
    if reason := comparison.inconclusive():
        raise StopJudging("inconclusive", *reason)
    assert comparison.informative
    case.base = comparison.informative
    return PASSED


def _looks_swapped(case: Case) -> bool:
    """Whether the wrapper's binding is an unlikely one. It then gets more trials, as a few can miss a swap."""
    likely = by_use(case.reference, case.wrapping.slots) if case.wrapping else []
    return bool(case.wrapping and likely and case.wrapping.arguments not in likely)


def _explained(case: Case, trials: list[Trial], failure: Verdict, same_draws: bool) -> Verdict:
    """Give a mismatch a more telling cause, if there is one."""
    reference, eager, wrapping = case.reference, case.reference.eager, case.wrapping
    if case.round:
        return failure
    place = next(iter(eager.watch.breaks), None) if wrapping else None
    if wrapping and not place:
        place = reference.executor(lambda: graph_break_site(reference, case.side, wrapping.slots, trials[0]))
    if eager.random and not place and (wrapping or not same_draws):
        detail = "the module draws random numbers, and the two sides cannot be shown to draw the same"
        return Verdict("inconclusive", "random", detail)
    if place or (isinstance(case, GeneratedCase) and count_graphs(reference) > 1):
        where = f" at {place}" if place else ""
        detail = f"only the first graph is there: the module's graph breaks{where}; {failure.detail}"
        return replace(failure, cause="first_graph_only", detail=detail)
    if eager.stateful:
        detail = f"the module changes its own state when it is called, and the Triton code does not; {failure.detail}"
        return replace(failure, cause="stateful", detail=detail)
    if not (wrapping or case.settings.train) and any(
        isinstance(m, _MODE_DEPENDENT) for m in eager.side.model.modules()
    ):
        hint = "The module ran in eval mode. For code that was written for train mode, use --mode train."
        return replace(failure, feedback=f"{failure.feedback}\n{hint}")
    return failure
