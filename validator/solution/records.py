"""What the judge and a solution's process exchange."""

from collections.abc import Sequence
from typing import NamedTuple

import torch

from ..checking.outcome import Outcome

_SAMPLE = 8  # values from each end of a tensor


class Program(NamedTuple):
    """A solution, and what its process needs to know of the problem."""

    answer: str  # as its author wrote it, for the line numbers in feedback
    code: str  # extracted and ported
    reference: str  # the reference's code, for its init arguments
    entry_point: str
    inputs: bytes  # the pickled inputs, without their tensors' data
    weights: tuple[str, ...]  # those that the reference uses
    train: bool
    screens: bool = False  # whether to spare builds as `screening` does


class Place(NamedTuple):
    """A tensor at some moment of a solution's construction, where a trial's values can be put."""

    step: int | None  # the torch op that has just written it, counted from 0; None for after the construction
    storage: int  # the same for places that share memory
    name: str  # the expression that reaches it in the finished module; empty for a temporary
    shape: tuple[int, ...]
    stride: tuple[int, ...]
    offset: int
    dtype: str
    sample: tuple[float, ...]  # of its values at that moment
    lasts: bool  # no later op overwrites it


class Call(NamedTuple):
    """One call of a solution. The outcome's inputs are only those that it changed."""

    outcome: Outcome
    launches: int
    swallowed: str  # the error of a launch that failed although the call returned
    configs: int  # the most configurations that one of its autotuned kernels has
    config: str  # those in use


Work = dict[str, tuple[int, int]]  # for each of torch's ops that makes a tensor: its calls, and the elements they made


class Trace(NamedTuple):
    """What a solution's kernels contribute to one result."""

    torch_ops: tuple[str, ...]  # the computing ops that torch ran
    only_copies: bool  # no launch did more than fill a tensor with a constant, or copy one element by element
    only_moves: bool  # the same, but a launch may also have put the elements in another order
    intact: float  # the smallest share of an output that stays right when no kernel runs; rough if it is low
    held: bool  # when no kernel runs, the whole result still turns up in some tensor
    written: float  # what the kernels write, as a share of the result's size; measured only if most of it is intact
    work: Work


def sample_of(tensor: torch.Tensor) -> tuple[float, ...]:
    """The first and last values of `tensor`, which tell randomly initialised tensors apart. NaN counts as 0."""
    flat = tensor.detach().reshape(-1)
    flat = flat.real if flat.is_complex() else flat
    return tuple(torch.cat([flat[:_SAMPLE], flat[-_SAMPLE:]]).double().nan_to_num(0.0).tolist())


def listed(names: Sequence[str]) -> str:
    """The first four of `names`, for a message."""
    shown = ", ".join(name.removeprefix("self.") for name in names[:4])
    return f"{shown} and {len(names) - 4} more" if names[4:] else shown
