"""Groups nearly equal modules or kernels, with a bounded number of comparisons for each."""

from collections.abc import Callable, Iterator
from typing import NamedTuple, Protocol

import numpy as np

from .fingerprint import Features
from .minhash import similar_pairs

MIN_CODE = 0.8  # the share of their features that near modules have in common
MIN_ENTRY = 0.6  # the same for their entry points alone, or a large shared helper would be enough
MIN_OPS = 0.75  # and for their ops
NO_FEATURES: Features = np.empty(0, np.uint32)
_REFUSALS = 300_000  # the most pairs of groups to remember as too far apart, which saves comparing them again


class Profile(NamedTuple):
    """The features and ops by which two modules, or two kernels, are compared."""

    features: Features
    core_features: Features
    ops: frozenset[str] = frozenset()  # of a module
    names: frozenset[str] = frozenset()  # of a kernel and its renamed copies
    generated: bool = False  # whether Inductor named them all


class Profiles(Protocol):
    """A list of profiles, or something that makes them as they are needed."""

    def __len__(self) -> int: ...

    def __getitem__(self, index: int, /) -> Profile: ...


class Rule(NamedTuple):
    """How one kind of code is grouped."""

    are_near: Callable[[Profile, Profile], bool]
    min_code: float  # the least `code_similarity` that `are_near` accepts
    band_size: int  # smaller bands find less similar pairs
    chains: bool  # whether a chain of near pairs makes a group


def code_similarity(one: Features, other: Features) -> float:
    """Return the Jaccard similarity of two feature sets, or 0 if both are empty."""
    shared = len(other) and np.count_nonzero(other.take(other.searchsorted(one), mode="clip") == one)
    return int(shared) / max(len(one) + len(other) - shared, 1)


def op_similarity(one: frozenset[str], other: frozenset[str]) -> float:
    """Return the Jaccard similarity of two op sets, or 1 if both are empty."""
    return 1.0 if one == other else len(one & other) / len(one | other)


def are_near(one: Profile, other: Profile) -> bool:
    """Return whether two modules reach all of `MIN_OPS`, `MIN_CODE` and `MIN_ENTRY`."""
    return (
        op_similarity(one.ops, other.ops) >= MIN_OPS
        and code_similarity(one.features, other.features) >= MIN_CODE
        and (
            len(one.core_features) + len(other.core_features) == 0
            or code_similarity(one.core_features, other.core_features) >= MIN_ENTRY
        )
    )


MODULES = Rule(are_near, MIN_CODE, band_size=5, chains=True)  # a pair at MIN_CODE shares no band once in 14,000 times


def near_groups(profiles: Profiles, rule: Rule) -> list[int]:
    """Return, for each profile, the lowest index in its group.

    The closest pairs are joined first. Unless `rule` allows chains, every member is near its group's centre.
    """
    centres = list(range(len(profiles)))
    members = {index: [index] for index in centres}
    refused = set[tuple[int, int]]()
    for one, other in candidates(profiles, rule):
        large, small = centres[one], centres[other]
        if large == small:
            continue
        if len(members[large]) < len(members[small]):
            large, small = small, large
        if (large, small) in refused:
            continue
        first, others = (profiles[one], [other]) if rule.chains else (profiles[large], members[small])
        if all(rule.are_near(first, profiles[each]) for each in others):
            for member in members[small]:
                centres[member] = large
            members[large] += members.pop(small)
        elif not rule.chains:
            if len(refused) >= _REFUSALS:
                refused.clear()
            refused.add((large, small))
    lowest = {centre: min(group) for centre, group in members.items()}
    return [lowest[centre] for centre in centres]


def candidates(profiles: Profiles, rule: Rule) -> Iterator[tuple[int, int]]:
    """Yield the pairs of indices that are worth comparing, the most similar first."""
    return similar_pairs(lambda index: profiles[index].features, len(profiles), rule.min_code, rule.band_size)
