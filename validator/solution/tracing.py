"""Finds out what a solution's kernels contribute to a watched call: it is called again with no kernel running."""

from contextlib import nullcontext, suppress
from typing import Any

import torch

from ..checking.compare import chunks, compare_leaf, differing, scale
from ..checking.outcome import Outcome
from .launches import Launch, Launches, Relocation, unobserved
from .records import Trace
from .watching import Caller, TorchOps, Watched, recording

MOSTLY = 0.75  # of a result
_PREFIX = 256  # elements that are compared first, which rules most tensors out


class _Search:
    """Looks for the tensors of a result among those that it is shown."""

    def __init__(self, wanted: list[torch.Tensor]) -> None:
        self.missing = list(wanted)

    def __call__(self, tensor: torch.Tensor) -> None:
        if tensor.layout == torch.strided and not tensor.is_meta:
            self.missing = [leaf for leaf in self.missing if not _holds(tensor, leaf)]

    def instead_of(self, launch: Launch) -> Any:
        """Look at the arguments of `launch`, and do not run it."""
        with unobserved():
            for tensor in launch.tensors():
                self(tensor)
        return launch.skip()


def _holds(tensor: torch.Tensor, leaf: torch.Tensor) -> bool:
    if tensor.numel() != leaf.numel() or tensor.is_complex() != leaf.is_complex():
        return False
    want, got = leaf.reshape(-1), tensor.reshape(-1).to(leaf.dtype)
    return not (compare_leaf(want[:_PREFIX].cpu(), got[:_PREFIX]).cause or compare_leaf(want, got).cause)


def _intact(result: Outcome, without: Outcome) -> float:
    """The share of its elements that `without` has too, for the tensor of `result` where that is smallest.

    The counting stops once the share is known to be below `MOSTLY`.
    """
    shares = []
    for leaf, other in zip(result.tensors(), without.tensors(), strict=True):
        largest, changed, size = scale(leaf), 0, max(leaf.numel() * (1 + leaf.is_complex()), 1)
        for want, got in zip(chunks(leaf), chunks(other.to(leaf.device)), strict=True):
            changed += int(differing(want, got, leaf.dtype, largest, 0.0).sum())
            if 1 - changed / size < MOSTLY:
                break
        shares.append(1 - changed / size)
    return min(shares)


class _Coverage:
    """Counts the elements that the launches write, by running each on wide random values first."""

    def __init__(self) -> None:
        self.elements = 0

    def __call__(self, launch: Launch) -> Any:
        with unobserved():
            arguments = Relocation(launch).arguments
            tensors = [value for value in arguments if isinstance(value, torch.Tensor) and value.is_floating_point()]
            before = [tensor.copy_(100 * torch.randn_like(tensor)).clone() for tensor in tensors]
        launch.run(arguments)
        with unobserved():
            self.elements += sum(int((new != old).sum()) for new, old in zip(tensors, before, strict=True))
        return launch.run(launch.arguments)


def trace(watched: Watched, call: Caller, inputs: list[torch.Tensor], launches: Launches) -> Trace:
    """Call a solution with no kernel running, and see what is left of its result.

    Args:
        watched: An ordinary call on the same inputs. Another call must have followed, or a buffer that the solution
            keeps could still hold the result.
        call: Calls it on those inputs.
        inputs: The inputs themselves. A result that equals one of them needs no computing.
        launches: The hooks into Triton.
    """
    result = watched.result
    computed = _Search(result.tensors())
    for tensor in inputs:
        computed(tensor)
    search, intact, written = _Search(computed.missing), 0.0, 1.0
    with suppress(Exception), launches.intercepted(search.instead_of):  # it may rely on what its kernels write
        intact = _intact(result, call(recording(TorchOps(search))))
    if MOSTLY <= intact < 1:
        with suppress(Exception), launches.intercepted(coverage := _Coverage()):
            call(nullcontext())
            written = coverage.elements / sum(leaf.numel() for leaf in result.tensors())
    held = bool(computed.missing) and not search.missing
    return Trace(watched.torch_ops, watched.only_copies, watched.only_moves, intact, held, written, watched.work)
