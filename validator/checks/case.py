"""A row under test: its two sides, and what the checks have found out so far."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from ..backends.base import Backend
from ..checking.binding import Compiled
from ..checking.candidate import Candidate
from ..checking.compare import Difference, compare
from ..checking.outcome import Outcome, Values
from ..checking.reference import Reference
from ..checking.side import Side, build
from ..checking.trial import Trial
from ..records import CompiledKernel, Stage, StopJudging, Supervisor, Timing, TrialResult
from ..rewrap import Wrapping, read_wrapping
from ..solution.records import Call, Program
from ..timing.calls import TimedCall
from ..timing.claims import Claims
from ..timing.stopwatch import Stopwatch, Timed
from .pairing import Pairing

PASSED = ("passed", "")
REPAIR_ATTEMPTS = 2
_SEEDS = 1_000  # for each round of trials, so that a repair is verified on seeds that did not find it


class Case(ABC):
    """What both kinds of row offer to a check. `enter` is told whose code is about to run."""

    side: Compiled  # the Triton side, for the search for a repair
    base: Trial  # an informative trial that matched, whose parameters the later checks use

    def __init__(
        self, backend: Backend, reference: Reference, code: str, enter: Callable[[Stage], None], supervisor: Supervisor
    ) -> None:
        self._supervisor = supervisor
        self.backend, self.settings, self.reference, self._enter = backend, backend.settings, reference, enter
        self.stage: Stage = "reference"
        self.round = 0  # from 1 on, this is the verification of a repair
        self.wrapping: Wrapping | None = None
        with suppress(SyntaxError, ValueError):
            self.wrapping = read_wrapping(code)
        self.redrawn = reference.eager.learned  # the module's tensors that each trial draws anew
        self.results: list[TrialResult] = []
        self.calls: list[Call] = []  # of the first trials, without their outcomes
        self.timing: Timing | None = None
        self.torch_ops: tuple[str, ...] | None = None
        self.compiled: tuple[CompiledKernel, ...] = ()

    @property
    def first_seed(self) -> int:
        """The seed of the first trial."""
        return (self.settings.seed * (REPAIR_ATTEMPTS + 1) + self.round) * _SEEDS

    def enter(self, stage: Stage) -> None:
        """Say whose code runs from now on."""
        self.stage = stage
        self._enter(stage)

    def begin(self, check: str) -> None:  # noqa: B027
        """Say that the check of this name starts."""

    def take_gpu(self, stage: Stage | None) -> None:
        """See `Supervisor.take_gpu`."""
        self._supervisor.take_gpu(stage)

    def compare(self, trial: Trial, call: Call) -> Difference | None:
        """Record how `call` compares in `trial`, and return the difference if it shows a fault."""
        difference = self.reference.difference(trial, self._outcome(trial, call))
        if trial.number not in [result.trial for result in self.results] or trial.is_fault(difference):
            self.results.append(trial.result("repaired" if self.round else "published", difference))
        return difference if trial.is_fault(difference) else None

    def matches(self, trial: Trial, call: Call) -> bool:
        """Whether `call` is right in `trial`. Unlike `compare`, this neither records it nor measures rounding noise."""
        return not compare(trial.expected, self._outcome(trial, call), trial.slack or ()).cause

    @property
    def has_float_inputs(self) -> bool:
        """Whether some input holds floating-point numbers."""
        return any(self.base.values[name].is_floating_point() for name in self.reference.eager.side.inputs)

    def _outcome(self, trial: Trial, call: Call) -> Outcome:
        """A solution may leave alone an input that the reference changes in place. Inductor's code must change it."""
        unchanged = {
            name: trial.values[name] if self.wrapping else after for name, after in trial.expected.inputs.items()
        }
        return replace(call.outcome, inputs=unchanged | call.outcome.inputs)

    @abstractmethod
    def run(self, trial: Trial) -> Call:
        """Call the Triton side with the parameters and inputs of `trial`."""

    @abstractmethod
    def timed_call(self, stopwatch: Stopwatch) -> TimedCall:
        """Get the Triton side ready to be timed, and return the function that times it. `stopwatch` is the judge's."""

    @abstractmethod
    def lay_out(self, layout: str) -> None:
        """Give the Triton side its inputs in this one of `LAYOUTS` from now on."""

    @abstractmethod
    def with_code(self, code: str) -> "Case":
        """The same row with other Triton code."""


class GeneratedCase(Case):
    """Inductor's output, which runs in this process."""

    def __init__(
        self,
        backend: Backend,
        reference: Reference,
        code: str,
        enter: Callable[[Stage], None],
        entry_point: str,
        supervisor: Supervisor,
    ) -> None:
        super().__init__(backend, reference, code, enter, supervisor)
        self._entry_point, eager = entry_point, reference.eager
        self.enter("triton")
        self.side = self._candidate = Candidate(backend, code)
        model = build(self._candidate.module, f"{entry_point}New", eager.module, eager.seed)
        self._model = Side(model, eager.example, keeps_state=True)
        self.enter("reference")

    def run(self, trial: Trial) -> Call:
        before = self.backend.launches
        self.enter("triton")
        outcome = self._model.run(trial.values, trial.seed, self.backend.device, self._candidate.running(trial.seed))
        self.enter("reference")
        self.compiled = tuple(self.backend.compiled)
        return Call(outcome, self.backend.launches - before, "", 1, "")

    def timed_call(self, stopwatch: Stopwatch) -> TimedCall:
        def call(trial: Trial) -> Timed:
            args = self._model.load(trial.values, self.backend.device)[0]
            self.enter("triton")
            with self._candidate.as_written():
                timed = stopwatch.time(lambda: self._model.model(*args), trial.seed)
            self.enter("reference")
            return timed

        return call

    def lay_out(self, layout: str) -> None:
        self._model.layout = layout

    def with_code(self, code: str) -> Case:
        return GeneratedCase(self.backend, self.reference, code, self._enter, self._entry_point, self._supervisor)


class SolutionCase(Case):
    """A hand-written solution. `runner` is a `Runner`, or a `RemoteRunner` for one in another process."""

    def __init__(
        self,
        backend: Backend,
        reference: Reference,
        program: Program,
        enter: Callable[[Stage], None],
        runner: Any,
        supervisor: Supervisor,
    ) -> None:
        super().__init__(backend, reference, program.code, enter, supervisor)
        self.side = self.runner = runner
        self._program = program
        self.pairing = Pairing()
        self.guarded_matched = False  # moving the tensors between guard bands breaks a table of pointers, say
        self.keeps_results = False  # from `repeats`, for `extremes` to look at again
        self.rebuilds = False  # the reference keeps state between calls, so each call needs a new model
        self.made_ahead: dict[tuple[object, ...], Call] = {}  # by pairing, trial and configuration; each used once
        self._built: tuple[object, ...] | None = None
        runner.load(program)

    def begin(self, check: str) -> None:
        self._supervisor.begin(check)

    def inputs(self, trial: Trial) -> Values:
        """The inputs of `trial`. The solution is built with its parameters first, unless it has them already."""
        weights = (self.pairing, *trial.key[:5])  # a variant's key starts with that of the trial that it comes from
        if self._built != weights or self.rebuilds:
            self.runner.build(self.pairing.assignments(trial.values))
            self._built = weights
        return {name: trial.values[name] for name in self.reference.eager.side.inputs}

    def run(self, trial: Trial, config: int = 0) -> Call:
        made = self.made_ahead.pop((self.pairing, trial.key, config), None)
        return made or self.checked(self.runner.run(self.inputs(trial), trial.seed, config))

    @staticmethod
    def checked(call: object) -> Call:
        """Return `call`, which comes from the solution's process, if it has the form of one."""
        if not (isinstance(call, Call) and isinstance(getattr(call.outcome, "leaves", None), list)):
            raise StopJudging("crash", "noise", "the Triton side wrote to its process's connection")
        return call

    def timed_call(self, stopwatch: Stopwatch) -> TimedCall:
        self.runner.warm_up(self.inputs(self.base), self.base.seed)
        return Claims(self.runner, self.inputs, stopwatch.clock, not self.rebuilds)

    def lay_out(self, layout: str) -> None:
        self.runner.lay_out(layout)
        self._built, self.made_ahead = None, {}

    def with_code(self, code: str) -> Case:
        program = self._program._replace(code=code)
        return SolutionCase(self.backend, self.reference, program, self._enter, self.runner, self._supervisor)
