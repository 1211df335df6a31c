"""The PyTorch side: builds it, finds values that it accepts, and says what it gives for them."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from types import ModuleType

import torch

from . import draw
from .compare import compare, scale, wide
from .outcome import Outcome, Values, on_cpu
from .side import Side, build, seed_all, split_inputs
from .watch import Watch

# Inputs and parameters, from the most telling to the most likely to be in the module's domain.
_STYLES = [(inputs, parameters) for inputs in ("signed", "own") for parameters in ("signed", "positive", "own")]
_NOISE_MARGIN = 8
_DROWNED = 0.01  # rounding noise, as a share of the output, beyond which a trial tells nothing


@dataclass
class Trial:
    number: int
    seed: int
    inputs: str
    parameters: str
    values: Values
    expected: Outcome
    slack: list[float] | None = None  # for each leaf, once float64 has been asked

    @property
    def informative(self) -> bool:
        slack = self.slack or [0.0] * len(self.expected.leaves)
        return any(
            bool(leaf.isfinite().any()) and noise <= _DROWNED * _NOISE_MARGIN * scale(leaf)
            for leaf, noise in zip(self.expected.leaves, slack, strict=True)
            if isinstance(leaf, torch.Tensor)
        )


@contextmanager
def _float64() -> Iterator[None]:
    torch.set_default_dtype(torch.float64)
    try:
        yield
    finally:
        torch.set_default_dtype(torch.float32)


class Reference:
    def __init__(self, module: ModuleType, entry_point: str, seed: int, device: str) -> None:
        self.module = module
        model = build(module, entry_point, module, seed)
        self.example = list(module.get_inputs())
        if any(map(torch.nn.parameter.is_lazy, model.parameters())):
            model(*self.example)
        self.side = Side(model, self.example)
        self._own = {name: on_cpu(tensor) for name, tensor in (self.side.parameters | self.side.buffers).items()}
        self._styles = list(_STYLES)
        self.own_values = self._draw(0, seed, "own", "own")
        self.device = device
        try:
            self.watch, first = self._watched(seed)
        except Exception:
            if device == "cpu":
                raise
            torch.cuda.synchronize()  # raises if the device is lost
            self.device = "cpu"  # with `.cuda()` taken out of it, a module may make tensors on the CPU
            self.watch, first = self._watched(seed)
        self.random = first.random_state is not None

    def _watched(self, seed: int) -> tuple[Watch, Outcome]:
        args, inputs = self.side.load(self.own_values, self.device)
        watch = Watch(self.side, inputs)
        return watch, self.side.call(args, inputs, seed, watch)

    def run(self, values: Values, seed: int) -> Outcome:
        if self.watch.can_assert and self.device != "cpu":
            with suppress(_WrongDevice), _only_domain_errors():
                self.side.run(values, seed, "cpu")
        return self.side.run(values, seed, self.device)

    def _draw(self, number: int, seed: int, inputs: str, parameters: str) -> Values:
        seed_all(seed)
        own = {name: on_cpu(tensor) for name, tensor in split_inputs(list(self.module.get_inputs()))[0].items()}
        generator = torch.Generator().manual_seed(seed + 2**40)
        values = draw.inputs(own, inputs, number, generator)
        for name, tensor in self._own.items():
            learnt = name in self.side.parameters or name.endswith(("running_mean", "running_var"))
            values[name] = draw.parameter(name, tensor, parameters, generator) if learnt else tensor
        return values

    def trial(self, number: int, seed: int) -> Trial:
        """The first trial has the row's own inputs. Each takes the most telling values that give a finite result."""
        tried: list[tuple[float, Trial]] = []
        failure: Exception | None = None
        for style in [style for style in self._styles if number or style[0] == "own"]:
            values = self._draw(number, seed, *style)
            try:
                trial = Trial(number, seed, *style, values, self.run(values, seed))
            except Exception as error:
                failure = error
                continue
            tensors = trial.expected.tensors()
            finite = sum(int(tensor.isfinite().sum()) for tensor in tensors)
            share = finite / max(sum(tensor.numel() for tensor in tensors), 1)
            if share == 1 and any(tensor.any() for tensor in tensors):
                return trial
            tried.append((share, trial))
        if not tried:
            raise failure or RuntimeError("no trial could be drawn")
        return max(tried, key=lambda pair: pair[0])[1]

    def measure_noise(self, trial: Trial) -> None:
        """How far rounding alone moves each output: against float64, and with the values nudged in their last bit."""
        others = []
        with suppress(Exception), _float64():  # a module may insist on float32
            doubles = {name: v.double() if v.is_floating_point() else v for name, v in trial.values.items()}
            others.append(self.run(doubles, trial.seed))
        with suppress(Exception):
            others.append(self.run(draw.nudged(trial.values, torch.Generator().manual_seed(trial.seed)), trial.seed))
        leaves = trial.expected.leaves
        columns = zip(leaves, *(other.leaves for other in others if len(other.leaves) == len(leaves)), strict=True)
        trial.slack = [_NOISE_MARGIN * max((_gap(leaf, o) for o in rest), default=0.0) for leaf, *rest in columns]


def _gap(leaf: object, other: object) -> float:
    if not (isinstance(leaf, torch.Tensor) and isinstance(other, torch.Tensor) and leaf.shape == other.shape):
        return 0.0
    return scale(wide(leaf) - wide(other))


class _WrongDevice(Exception):
    pass


@contextmanager
def _only_domain_errors() -> Iterator[None]:
    """A rehearsal on the CPU says nothing about a module that runs only on CUDA."""
    try:
        yield
    except RuntimeError as error:
        if "cuda" in str(error).lower():
            raise _WrongDevice from error
        raise


def is_constant(trials: list[Trial]) -> bool:
    """Whether other inputs and parameters leave the result as it is."""
    first, *others = [Outcome(trial.expected.leaves) for trial in trials]
    return bool(others) and not any(compare(first, other).cause for other in others)
