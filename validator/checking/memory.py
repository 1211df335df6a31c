"""Estimates the GPU memory that judging a problem takes, from a run of its reference on meta tensors."""

import weakref
from contextlib import suppress
from types import ModuleType
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from .outcome import size_in_bytes
from .reference import KEPT_BYTES
from .side import build

# How many copies the two processes hold at the worst moment: of the inputs, of the weights, and of a call's peak.
_INPUTS, _WEIGHTS, _PEAKS = 5, 5, 3
_TRIALS = 8  # that are remembered, if they fit
_MOST_OPS = 3000  # on meta tensors a recurrent layer runs step by step, which would take longer than judging it


class _Peak(TorchDispatchMode):  # type: ignore[misc]
    """Follows the bytes in the results of ops, for as long as each is alive."""

    def __init__(self) -> None:
        super().__init__()
        self.live = self.peak = self._ops = 0

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        self._ops += 1
        if self._ops > _MOST_OPS:
            raise OverflowError
        result = func(*args, **(kwargs or {}))
        if not (func.is_view or func._schema.is_mutable):
            for tensor in _tensors(result):
                self._add(size := size_in_bytes([tensor]))
                weakref.finalize(tensor, self._add, -size)
        return result

    def _add(self, size: int) -> None:
        self.live += size
        self.peak = max(self.peak, self.live)


def _tensors(value: object) -> list[torch.Tensor]:
    return [leaf for leaf in tree_leaves(value) if isinstance(leaf, torch.Tensor)]


def bytes_needed(module: ModuleType, entry_point: str, seed: int) -> int:
    """The estimate for the class `entry_point` of `module`.

    Code that needs real values, or that runs very many ops, counts as far as it gets.
    """
    inputs = weights = 0
    watch = _Peak()
    with suppress(Exception), torch.device("meta"), torch.no_grad():
        arguments = list(module.get_inputs())
        inputs = size_in_bytes(_tensors(arguments))
        model = build(module, entry_point, module, seed)
        weights = size_in_bytes(model.parameters())
        with watch:
            model(*arguments)
    peak = max(watch.peak, inputs // 2)
    return _INPUTS * inputs + _WEIGHTS * weights + _PEAKS * peak + min(_TRIALS * (inputs + weights + peak), KEPT_BYTES)
