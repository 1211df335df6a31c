"""Holds a solution's earlier results, to see whether later calls leave them alone."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import torch
from torch.utils._pytree import tree_leaves

from ..checking.outcome import Values


class _Kept(NamedTuple):
    place: int  # among the leaves of its result
    tensor: torch.Tensor
    copy: torch.Tensor


class KeptResults:
    """The results of calls on the tensors `inputs`. A result that is a view of one of those does not count."""

    def __init__(self, inputs: Values) -> None:
        self._inputs = {tensor.untyped_storage().data_ptr() for tensor in inputs.values()}
        self._kept: list[_Kept] = []
        self._reused: set[int] = set()  # the places of kept tensors whose memory a later call has returned

    @contextmanager
    def watching(self, model: torch.nn.Module, keep: bool) -> Iterator[None]:
        """Note the result of the call of `model` in this block, and with `keep` hold on to it."""
        results: list[object] = []
        with model.register_forward_hook(lambda _, __, result: results.append(result)):
            yield
        self._add(results[-1:], keep)

    def _add(self, result: object, keep: bool) -> None:
        leaves = [(place, leaf) for place, leaf in enumerate(tree_leaves(result)) if self._counts(leaf)]
        addresses = {leaf.data_ptr() for _, leaf in leaves}
        self._reused.update(kept.place for kept in self._kept if kept.tensor.data_ptr() in addresses)
        if keep:
            self._kept += [_Kept(place, leaf, leaf.clone()) for place, leaf in leaves]

    def _counts(self, leaf: object) -> bool:
        if not isinstance(leaf, torch.Tensor) or leaf.layout != torch.strided:
            return False
        return leaf.untyped_storage().data_ptr() not in self._inputs

    def overwritten(self) -> bool:
        """Whether a kept result has changed, or has been written again with the same values by chance.

        A result that is the same for all inputs, such as a weight, may be returned again.
        """
        reused = ([kept.copy for kept in self._kept if kept.place == place] for place in self._reused)
        varies = any(_differ(first, other) for first, *others in reused for other in others)
        return varies or any(_differ(kept.tensor, kept.copy) for kept in self._kept)


def _differ(one: torch.Tensor, other: torch.Tensor) -> bool:
    return not (torch.equal(one, other) or torch.equal(one.nan_to_num(), other.nan_to_num()))
