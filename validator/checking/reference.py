"""Chooses trials that the PyTorch side accepts, and remembers their results for every solution of its problem."""

import itertools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, TypeVar

from .casts import OverflowingCasts
from .compare import Difference, compare
from .eager import Eager, tolerating_errors
from .errors import is_shortage
from .outcome import Outcome, Values, size_in_bytes
from .trial import Trial, finite_share, same_result

T = TypeVar("T")
Executor = Callable[[Callable[[], Any]], Any]
KEPT_BYTES = 3 << 29  # of remembered trials for each row under way; further ones are computed again when needed
_PARAMETER_STYLES = ("signed", "positive", "own")  # from the most informative to the likeliest to be valid
_VARIANT_SEEDS = 500  # a variant's seed lies this far above its trial's


class Reference:
    """The trials of the module `eager`.

    Every use of the module goes through `executor`, which calls the function that it is given. Several threads can
    share a reference whose executor runs one function at a time. Each gets its own copy of a trial's record.
    """

    def __init__(self, eager: Eager, executor: Executor = lambda function: function()) -> None:
        self.eager, self.executor = eager, executor
        self._known: dict[tuple[object, ...], Any] = {}
        self._sizes: dict[tuple[object, ...], int] = {}  # of the known trials, in bytes
        self._rows = 0

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Count a row for the length of a block. Each has reserved `KEPT_BYTES`, so together they remember more."""
        self.executor(lambda: self._count_rows(1))
        try:
            yield
        finally:
            self.executor(lambda: self._count_rows(-1))

    def _count_rows(self, change: int) -> None:
        self._rows += change
        while self._room() < 0:
            del self._known[self._sizes.popitem()[0]]

    def _room(self) -> int:
        return max(self._rows, 1) * KEPT_BYTES - sum(self._sizes.values())

    def once(self, key: tuple[object, ...], compute: Callable[[], T]) -> T:
        """Return what `compute` gives, and remember it under `key` if there is room."""

        def lookup() -> T:
            if key in self._known:
                return self._known[key]  # type: ignore[no-any-return]
            value = compute()
            if not isinstance(value, Trial):
                self._known[key] = value
            elif (size := size_in_bytes([*value.values.values(), *value.expected.tensors()])) <= self._room():
                self._known[key], self._sizes[key] = value, size
            return value

        value: T = self.executor(lookup)
        return replace(value, key=key) if isinstance(value, Trial) else value

    def run(self, values: Values, seed: int) -> Outcome:
        """Call the module with the parameters and inputs `values`, under `seed`."""
        outcome: Outcome = self.executor(lambda: self.eager.run(values, seed))
        return outcome

    @property
    def own_values(self) -> Values:
        """The row's own inputs, and parameters close to their initial values."""
        eager = self.eager
        return self.once(("own",), lambda: eager.draw(0, eager.seed, "own", "own", eager.learned))

    def trials(self, count: int, first_seed: int, redrawn: frozenset[str] | None = None) -> Iterator[Trial]:
        """Yield `count` trials, with seeds from `first_seed` on and new values for the tensors in `redrawn`.

        If all give the same result, as when a module tests for equality, `count` trials with binary inputs follow.
        """
        constant, last = True, None
        for number in range(count):
            trial = self.trial(number, first_seed + number, "signed" if number else "own", redrawn)
            constant, last = constant and (last is None or same_result(last, trial)), trial
            yield trial
        for number in range(count, 2 * count) if constant else ():
            yield self.trial(number, first_seed + number, "binary", redrawn)

    def more_trials(self, last: Trial, count: int) -> list[Trial]:
        """Draw `count` trials that follow `last`, with signed and own inputs in turn."""
        return [self.trial(last.number + n, last.seed + n, "signed" if n % 2 else "own") for n in range(1, count + 1)]

    def trial(self, number: int, seed: int, inputs: str, redrawn: frozenset[str] | None = None) -> Trial:
        """Draw the most informative values that give a finite result, falling back towards the row's own."""
        names = self.eager.learned if redrawn is None else redrawn
        return self.once(("trial", number, seed, inputs, names), lambda: self._best(number, seed, inputs, names))

    def _best(self, number: int, seed: int, inputs: str, redrawn: frozenset[str]) -> Trial:
        best: Trial | None = None
        failure: Exception | None = None
        for style in itertools.product(dict.fromkeys((inputs, "own")), _PARAMETER_STYLES):
            try:
                trial = self._computed(number, seed, *style, self.eager.draw(number, seed, *style, redrawn))
            except Exception as error:
                if is_shortage(error):
                    raise
                failure = error
                continue
            if trial.finite == 1 and any(tensor.any() for tensor in trial.expected.tensors()):
                return trial
            best = trial if best is None or trial.finite > best.finite else best
        if best is None:
            raise failure or RuntimeError("no trial could be drawn")
        return best

    def _computed(self, number: int, seed: int, inputs: str, parameters: str, values: Values) -> Trial:
        expected = self.eager.run(values, seed)
        return Trial(number, seed, inputs, parameters, values, expected, finite=finite_share(expected))

    def variant(self, base: Trial, number: int, inputs: str) -> Trial | None:
        """Trial `number`, with the parameters of `base` and new `inputs`. None unless its whole result is finite."""

        def compute() -> Trial | None:
            seed = base.seed + _VARIANT_SEEDS + number
            with tolerating_errors():
                drawn = self.eager.draw(number, seed, inputs, "own", frozenset())
                values = base.values | {name: drawn[name] for name in self.eager.side.inputs}
                trial = self._computed(number, seed, inputs, base.parameters, values)
                return trial if trial.finite == 1 else None
            return None

        return self.once((*base.key, number, inputs), compute)

    def keeps_state(self, first: Trial, second: Trial) -> bool:
        """Whether a call changes the module's next result. The two trials have the same parameters."""

        def compute() -> bool:
            side, device = self.eager.side, self.eager.device
            side.run(first.values, first.seed, device)
            with tolerating_errors():
                outcome = side.call(*side.arguments(second.values, device), second.seed, None)
                return bool(compare(second.expected, outcome).cause)
            return True

        return self.once((*second.key, "state"), compute)

    def is_undefined(self, trial: Trial) -> bool:
        """Whether the result of `trial` comes from a cast to an integer type that overflows."""

        def compute() -> bool:
            casts = OverflowingCasts()
            with tolerating_errors():
                self.eager.side.run(trial.values, trial.seed, self.eager.device, casts)
            return casts.found

        return self.once((*trial.key, "casts"), compute)

    def measure_noise(self, trial: Trial) -> None:
        """Set `trial.slack` to the error that rounding alone can cause."""
        trial.slack = self.once((*trial.key, "noise"), lambda: self.eager.noise(trial))

    def difference(self, trial: Trial, actual: Outcome) -> Difference:
        """Compare `actual` with the result of `trial`. Other values are put down to rounding if that explains them."""
        difference = compare(trial.expected, actual, trial.slack or ())
        comparable = not self.eager.random or actual.random_state == trial.expected.random_state
        if difference.cause == "values" and trial.slack is None and comparable:
            self.measure_noise(trial)
            difference = compare(trial.expected, actual, trial.slack or ())
        return difference
