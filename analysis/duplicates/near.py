"""Finds nearly equal modules by MinHash and banding, with a bounded number of comparisons for each."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .fingerprint import Features

MIN_CODE = 0.8  # the share of their features that near modules have in common
MIN_ENTRY = 0.6  # the same for their entry points alone, or a large shared helper would be enough
MIN_OPS = 0.75  # and for their ops
_BANDS, _ROWS = 24, 5  # a pair at MIN_CODE shares no band once in 14,000 times
_NEIGHBOURS = 8  # how far along a crowded bucket a module is compared
_SLACK = 0.15  # four standard errors of the signatures' estimate


class Shape(NamedTuple):
    """What modules are compared by."""

    features: Features
    entry_features: Features
    ops: frozenset[str]


def code_similarity(one: Features, other: Features) -> float:
    shared = len(np.intersect1d(one, other, assume_unique=True))
    return shared / max(len(one) + len(other) - shared, 1)


def op_similarity(one: frozenset[str], other: frozenset[str]) -> float:
    return 1.0 if one == other else len(one & other) / len(one | other)


def are_near(one: Shape, other: Shape) -> bool:
    return (
        op_similarity(one.ops, other.ops) >= MIN_OPS
        and code_similarity(one.features, other.features) >= MIN_CODE
        and (
            len(one.entry_features) + len(other.entry_features) == 0
            or code_similarity(one.entry_features, other.entry_features) >= MIN_ENTRY
        )
    )


def near_groups(shapes: Sequence[Shape]) -> list[int]:
    """For each shape, the lowest index that a chain of near pairs joins it to."""
    parents = list(range(len(shapes)))

    def root(index: int) -> int:
        while parents[index] != index:
            parents[index] = parents[parents[index]]
            index = parents[index]
        return index

    for one, other in candidates(shapes):
        low, high = sorted((root(one), root(other)))
        if low != high and are_near(shapes[one], shapes[other]):
            parents[high] = low
    return [root(index) for index in range(len(shapes))]


def candidates(shapes: Sequence[Shape]) -> Iterator[tuple[int, int]]:
    """The pairs that are worth comparing, each once."""
    filled = [index for index, shape in enumerate(shapes) if len(shape.features)]
    if len(filled) < 2:
        return
    salts = _mixed(np.arange(1, _BANDS * _ROWS + 1, dtype=np.uint64))[:, None]
    signatures = np.array([_mixed(salts ^ shapes[index].features).min(axis=1) for index in filled])
    keys = _mixed(signatures).reshape(-1, _BANDS, _ROWS).sum(axis=2)
    short = signatures.astype(np.uint16)
    pairs = np.unique(np.concatenate([found for band in range(_BANDS) for found in _band_pairs(keys, band, short)]))
    for pair in pairs.tolist():
        yield filled[pair // len(filled)], filled[pair % len(filled)]


def _band_pairs(keys: NDArray[np.uint64], band: int, signatures: NDArray[np.uint16]) -> Iterator[NDArray[np.intp]]:
    order = np.lexsort((keys[:, band - 1], keys[:, band]))  # the most alike stand side by side in a bucket
    for distance in range(1, _NEIGHBOURS + 1):
        one, other = order[:-distance], order[distance:]
        together = keys[one, band] == keys[other, band]
        one, other = one[together], other[together]
        alike = (signatures[one] == signatures[other]).mean(axis=1) >= MIN_CODE - _SLACK
        yield (np.minimum(one, other) * len(keys) + np.maximum(one, other))[alike]


def _mixed(values: NDArray[np.uint64]) -> NDArray[np.uint64]:
    values = values * np.uint64(0x9E3779B97F4A7C15)
    return (values ^ (values >> np.uint64(32))) * np.uint64(0xBF58476D1CE4E5B9)
