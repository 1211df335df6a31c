"""Finds eager's results among those of `call()`, which may put changed inputs first and saved tensors last."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import torch

from .compare import compare_leaf, scale
from .outcome import Outcome
from .reference import Trial

_GLANCE = 4096


class Returns(NamedTuple):
    """For each leaf of the result, and each input that must change, the expressions that give it, best first."""

    leaves: list[list[str]]
    write_backs: dict[str, list[str]]

    @property
    def complete(self) -> bool:
        return all(self.leaves) and all(self.write_backs.values())

    def common(self, other: "Returns") -> "Returns":
        def both(mine: list[str], theirs: list[str]) -> list[str]:
            return [text for text in mine if text in theirs]

        if len(self.leaves) != len(other.leaves):
            return Returns([[]], {})
        merged = {name: both(texts, other.write_backs.get(name, texts)) for name, texts in self.write_backs.items()}
        return Returns(list(map(both, self.leaves, other.leaves)), other.write_backs | merged)


def find_returns(trial: Trial, raw: Outcome) -> Returns:
    expected = trial.expected
    results = {f"output[{k}]": leaf for k, leaf in enumerate(raw.leaves) if isinstance(leaf, torch.Tensor)}
    available = results | trial.values | raw.inputs  # a module may return an input or parameter as it is
    slack = trial.slack or [0.0] * len(expected.leaves)
    leaves = [
        [text for text, value in _readings(leaf, view, available) if _same(leaf, value, noise)]
        for leaf, view, noise in zip(expected.leaves, expected.views, slack, strict=True)
    ]
    write_backs = {
        name: [text for text, value in results.items() if not compare_leaf(after, value).cause]
        for name, after in expected.inputs.items()
        if compare_leaf(after, available[name]).cause
    }
    return Returns(leaves, write_backs)


def _same(leaf: Any, value: Any, noise: float) -> bool:
    """Most readings are far off, which their first elements already show."""
    if isinstance(leaf, torch.Tensor) and leaf.numel() > _GLANCE and leaf.is_floating_point():
        gap = leaf.flatten()[:_GLANCE].cpu() - value.flatten()[:_GLANCE].cpu()
        if scale(gap) > 0.1 * float(leaf.nan_to_num(0, 0, 0).abs().max()) + noise:
            return False
    return not compare_leaf(leaf, value, noise).cause


def _readings(leaf: Any, view: tuple[Any, ...] | None, available: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """torch's own runtime rebuilds a result that is a view from its base, so the base may be all that is returned."""
    if not isinstance(leaf, torch.Tensor):
        if not isinstance(leaf, float) or math.isfinite(leaf):
            yield repr(leaf), leaf
        return
    fitting = {text: value for text, value in available.items() if value.dtype == leaf.dtype}
    yield from ((text, value) for text, value in fitting.items() if value.shape == leaf.shape)
    for text, value in fitting.items():
        if value.shape != leaf.shape and value.numel() == leaf.numel():
            yield f"{text}.reshape({tuple(leaf.shape)})", value.reshape(leaf.shape)
    if view:
        size, stride, offset = view
        reach = offset + sum((length - 1) * step for length, step in zip(size, stride, strict=True))
        for text, value in fitting.items():
            if reach < value.numel() and (value.numel() == leaf.numel() or offset or not leaf.is_contiguous()):
                yield f"{text}.as_strided({size}, {stride}, {offset})", value.as_strided(size, stride, offset)
