"""Times a solution in its own process, and holds what that process reports against the judge's clock."""

import math
from collections.abc import Callable
from time import perf_counter
from typing import Any

from ..checking.outcome import Outcome, Values, size_in_bytes
from ..checking.trial import Trial
from ..records import StopJudging
from .figures import is_refuted, longest_exchange
from .stopwatch import Clock, Timed

_SHORTEST = 0.1  # microseconds; no device clock gives less
_BURST_CALLS, _BURST_US = 12, 40_000  # the most calls in one exchange, and the most time for them
_BURSTS = 5  # that must all refute a claim, since a busy host can delay any one


class Claims:
    """The timed call of the solution behind `runner`.

    Args:
        runner: A `Runner`, or a `RemoteRunner` for one.
        inputs: Gives the inputs of a trial.
        clock: The judge's own.
        repeatable: Whether the solution can be called again without being built anew.
    """

    def __init__(self, runner: Any, inputs: Callable[[Trial], Values], clock: Clock, repeatable: bool) -> None:
        self._runner, self._inputs, self._clock, self._repeatable = runner, inputs, clock, repeatable
        self._round_trips: list[float] = []

    def __call__(self, trial: Trial) -> Timed:
        timed, round_trip = self._exchange(trial, 1, False)
        self._round_trips.append(round_trip)
        return timed

    def _exchange(self, trial: Trial, calls: int, idle: bool) -> tuple[Timed, float]:
        """The judge's clock runs from before the process can see the inputs until it has handed over the result."""
        inputs = self._inputs(trial)
        self._clock.wait()
        start = perf_counter()
        answer = self._runner.timed(inputs, trial.seed, calls, idle)
        self._clock.wait()  # until the result has left the shared buffer
        round_trip = 1e6 * (perf_counter() - start)
        match answer:
            case (Outcome(leaves=list()) as outcome, float(claimed)) if math.isfinite(claimed):
                return Timed(outcome, max(claimed, _SHORTEST)), round_trip
        raise StopJudging("crash", "noise", "the Triton side wrote to its process's connection")

    def correction(self, claimed: float, base: Trial, bandwidth: float) -> float | None:
        """The time of a call by the judge's clock, if that shows `claimed` to be too short.

        Args:
            claimed: The median of the reported microseconds.
            base: The trial that the calls' inputs were modelled on.
            bandwidth: That of the GPU, in bytes a second.
        """
        shortest = min(self._round_trips[1:])  # the first call's inputs were known
        size = size_in_bytes([*self._inputs(base).values(), *base.expected.tensors()])
        bound = shortest - longest_exchange(size, self._runner.shares_memory, bandwidth)  # whatever the process does
        calls = min(max(int(_BURST_US / shortest), 1), _BURST_CALLS) if self._repeatable else 1
        busy, idle = math.inf, self._exchange(base, calls, True)[1]
        for _ in range(_BURSTS):  # a delay only ever adds time, so the shortest of each kind counts
            busy = min(busy, self._exchange(base, calls, False)[1])
            idle = min(idle, self._exchange(base, calls, True)[1])
            if not is_refuted(claimed, observed := max((busy - idle) / calls, bound), calls):
                return None
        return observed
