"""Finds the pairs of feature sets that may be similar, by MinHash and banding.

The number of pairs for each set is bounded, so the work grows linearly even among many near copies.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from .fingerprint import Features

Numbers = NDArray[np.intp]
_HASHES = 120  # in a signature
_NEIGHBOURS = 8  # the most neighbours in a sorted bucket that a set is paired with
_SLACK = 0.15  # four standard errors of the signatures' estimate
_AT_A_TIME = 8_192  # sets or pairs


def similar_pairs(
    features: Callable[[int], Features], count: int, least: float, band_size: int
) -> Iterator[tuple[int, int]]:
    """Yield once each pair of indices whose signatures share a band and are similar, the most similar first.

    Args:
        features: Returns the set at an index.
        count: The number of sets.
        least: The lowest Jaccard similarity that is of interest.
        band_size: Hashes in a band. Smaller bands find less similar pairs.
    """
    nonempty = np.flatnonzero([len(features(index)) for index in range(count)])
    by_distance = _pairs(*_signatures(features, nonempty, band_size), (1 - (least - _SLACK)) * _HASHES)
    for distance in sorted(by_distance):
        pairs = by_distance.pop(distance)
        for start in range(0, len(pairs), _AT_A_TIME):
            one, other = np.divmod(pairs[start : start + _AT_A_TIME], len(nonempty))
            yield from zip(nonempty[one].tolist(), nonempty[other].tolist(), strict=True)


def _signatures(
    features: Callable[[int], Features], chosen: Numbers, band_size: int
) -> tuple[NDArray[np.uint64], NDArray[np.uint16]]:
    """Return the key of each band of the `chosen` sets' signatures, and the low bits of the signatures."""
    salts = _mix_bits(np.arange(1, _HASHES + 1, dtype=np.uint64))[:, None]
    keys, short = np.empty((len(chosen), _HASHES // band_size), np.uint64), np.empty((len(chosen), _HASHES), np.uint16)
    for start in range(0, len(chosen), _AT_A_TIME):
        part = slice(start, start + _AT_A_TIME)
        whole = np.array([_mix_bits(salts ^ features(index)).min(axis=1) for index in chosen[part].tolist()])
        keys[part], short[part] = _mix_bits(whole).reshape(len(whole), -1, band_size).sum(axis=2), whole
    return keys, short


def _pairs(keys: NDArray[np.uint64], signatures: NDArray[np.uint16], most: float) -> dict[int, Numbers]:
    """Return the pairs of all bands by the number of hashes that differ, up to `most`, sorted and without repeats."""
    found: dict[int, Numbers] = defaultdict(lambda: np.empty(0, np.intp))
    every = len(keys) ** 2
    for band in range(keys.shape[1]):
        parts = [np.empty(0, np.intp)]
        for one, other in _neighbours(keys, band):
            distances = (signatures[one] != signatures[other]).sum(axis=1, dtype=np.uint8).astype(np.intp)
            numbers = distances * every + np.minimum(one, other) * len(keys) + np.maximum(one, other)
            parts.append(numbers[distances <= most])
        numbers = np.sort(np.concatenate(parts))
        bounds = np.searchsorted(numbers, np.arange(int(most) + 2) * every)
        for distance, (start, end) in enumerate(pairwise(bounds)):
            found[distance] = _union(found[distance], numbers[start:end] - distance * every)
    return found


def _neighbours(keys: NDArray[np.uint64], band: int) -> Iterator[tuple[Numbers, Numbers]]:
    """Yield, in parts, the indices of each two sets that stand close together in a bucket of `band`."""
    order = np.lexsort((keys[:, band - 1], keys[:, band]))  # within a bucket, similar code sorts together
    buckets = keys[order, band]
    for step in range(1, _NEIGHBOURS + 1):
        places = np.flatnonzero(buckets[:-step] == buckets[step:])
        for start in range(0, len(places), _AT_A_TIME):
            yield order[some := places[start : start + _AT_A_TIME]], order[some + step]


def _union(one: Numbers, other: Numbers) -> Numbers:
    """Merge two sorted arrays without repeats. It is several times quicker than `np.union1d`."""
    both = np.concatenate([one, other])
    both.sort(kind="stable")
    return both.compress(np.append(True, both[1:] != both[:-1])[: len(both)])


def _mix_bits(values: NDArray[np.uint64]) -> NDArray[np.uint64]:
    values = values * np.uint64(0x9E3779B97F4A7C15)
    return (values ^ (values >> np.uint64(32))) * np.uint64(0xBF58476D1CE4E5B9)
