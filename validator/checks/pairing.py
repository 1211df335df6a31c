"""Decides which of a solution's tensors stands for each of the reference's.

A name decides first. Both sides are built under one seed, so a randomly initialised weight is also known by its
values, however it is named, reshaped or transformed afterwards. What is left is guessed by size, role and order.
"""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import torch
from torch.utils.weak import WeakIdKeyDictionary

from ..checking.outcome import Values
from ..solution.records import Place, sample_of

_MOST_SWAPS = 6
_samples = WeakIdKeyDictionary()


class Match(NamedTuple):
    """Where one of the reference's tensors goes."""

    name: str
    places: tuple[Place, ...]
    by: str  # `name`, `values`, or a guess: `constant` among equal constants, `fused` for rows of a tensor, `size`
    transposed: bool = False
    split: bool = False  # each place gets some of the rows, in order

    def pieces(self, tensor: torch.Tensor) -> Sequence[torch.Tensor]:
        """What each place gets of `tensor`."""
        if self.split:
            return list(tensor.split([place.shape[0] for place in self.places]))
        return [tensor.t() if self.transposed else tensor] * len(self.places)


class Pairing(NamedTuple):
    """The matches of one solution, and its tensors that are in none."""

    matches: tuple[Match, ...] = ()
    spare: tuple[Place, ...] = ()
    scrambled: bool = False  # the spare tensors get arbitrary values, to see whether the result depends on them

    @property
    def names(self) -> frozenset[str]:
        """The reference's tensors that have a place."""
        return frozenset(match.name for match in self.matches)

    def assignments(self, values: Values) -> list[tuple[Place, torch.Tensor]]:
        """Each place with its tensor from `values`."""
        scrambled = [place for place in self.spare if self.scrambled and -1 not in place.shape]
        return [(place, torch.linspace(0.3, 0.9, math.prod(place.shape))) for place in scrambled] + [
            pair for match in self.matches for pair in zip(match.places, match.pieces(values[match.name]), strict=True)
        ]


def pairings(wanted: Mapping[str, torch.Tensor], guessable: Sequence[str], places: Sequence[Place]) -> list[Pairing]:
    """Return the plausible pairings, the likeliest first.

    Args:
        wanted: The reference's tensors, with their initial values.
        guessable: Those of them for which a guess is worth trying.
        places: The solution's places.
    """
    first = _pair(wanted, guessable, places, True)
    found = [first, _pair(wanted, guessable, places, False), *_variations(first, wanted)]
    if not first.names.issuperset(guessable) or any(match.by == "fused" for match in first.matches):
        # Equal values can mislead where the layers are cut differently: the first of each side draws the same ones.
        found.append(_pair(wanted, guessable, [place for place in places if place.name], False))
    return list(dict.fromkeys(found))


def initial_sample(initial: torch.Tensor) -> tuple[float, ...]:
    """`sample_of` one of the reference's initial tensors, remembered because each read waits for the GPU."""
    if initial not in _samples:
        _samples[initial] = sample_of(initial)
    return tuple(_samples[initial])


def _fits(place: Place, tensor: torch.Tensor) -> bool:
    return math.prod(place.shape) in (tensor.numel(), -1)


def _is_transposed(place: Place, tensor: torch.Tensor) -> bool:
    return len(place.shape) == 2 and place.shape != tuple(tensor.shape) == place.shape[::-1]


def _pair(
    wanted: Mapping[str, torch.Tensor], guessable: Sequence[str], places: Sequence[Place], trust_values: bool
) -> Pairing:
    """Without `trust_values`, a tensor that has the right name always gets the values, whatever it was made from."""
    named = {p.name: p for p in places if p.name in wanted and _fits(p, wanted[p.name])}
    matches = []
    for name, tensor in wanted.items():
        own, sample = named.get(name), initial_sample(tensor)
        taken = {place.storage for other, place in named.items() if other != name}
        equal = [p for p in places if p.sample == sample and p.lasts and p.storage not in taken and not p.name]
        equal = [place for place in equal if _fits(place, tensor)] if _is_random(sample) else []
        if equal and (trust_values or (own is None and name in guessable)):
            in_own = own is not None and any(place.storage == own.storage for place in equal)
            matches.append(Match(name, tuple(equal), "name" if in_own else "values"))
        elif own:
            matches.append(Match(name, (own,), "name", _is_transposed(own, tensor)))
    used = {place.storage for match in matches for place in match.places}
    spare = [p for p in places if p.name and p.name not in named and p.storage not in used and "float" in p.dtype]
    unmatched = {name: wanted[name] for name in guessable if name not in {match.name for match in matches}}
    guesses = _guesses(unmatched, spare)
    if len(guesses) < len(unmatched):
        guesses = max(guesses, _with_fused(unmatched, spare), _with_split(unmatched, spare), key=len)
    guessed = {place.name for match in guesses for place in match.places}
    return Pairing((*matches, *guesses), tuple(place for place in spare if place.name not in guessed))


def _is_random(sample: tuple[float, ...]) -> bool:
    """Whether these are values that no other tensor would have by chance. A single number counts unless it is round."""
    return len(set(sample)) > 1 or (len(sample) == 2 and sample[0] * 1024 % 1 != 0 and sample[0] != round(sample[0], 5))


def _guesses(unmatched: Mapping[str, torch.Tensor], spare: Sequence[Place]) -> list[Match]:
    """Pair random tensors with random ones and constant with constant, and then whatever is left by its size."""
    matches: dict[str, Match] = {}
    left = list(spare)
    for alike, (name, tensor) in itertools.product((True, False), unmatched.items()):
        if name not in matches and (guess := _guess(name, tensor, left, alike)):
            matches[name] = guess
            left.remove(guess.places[0])
    return list(matches.values())


def _guess(name: str, tensor: torch.Tensor, spare: list[Place], alike: bool) -> Match | None:
    sample = initial_sample(tensor)

    def likeness(place: Place) -> tuple[bool, ...]:
        return place.sample == sample, place.name.endswith(_role(name)), place.shape == tensor.shape

    fitting = [p for p in spare if _fits(p, tensor) and (_is_random(p.sample) == _is_random(sample)) == alike]
    if not fitting:
        return None
    best = max(fitting, key=likeness)
    return Match(name, (best,), "constant" if best.sample == sample else "size", _is_transposed(best, tensor))


def _role(name: str) -> str:
    return name.rpartition(".")[2]


def _with_fused(unmatched: Mapping[str, torch.Tensor], spare: Sequence[Place]) -> list[Match]:
    """Like `_guesses`, but one tensor may hold the rows of several, as one layer for queries, keys and values does."""
    left, fused, others = dict(unmatched), [], []
    for place in spare:
        if place.step is not None and (names := _stacked_in(place.shape, left)):
            offset = place.offset
            for name in names:
                shape = tuple(left.pop(name).shape)
                fused.append(Match(name, (place._replace(shape=shape, offset=offset),), "fused"))
                offset += shape[0] * place.stride[0]
        else:
            others.append(place)
    return fused + _guesses(left, others)


def _with_split(unmatched: Mapping[str, torch.Tensor], spare: Sequence[Place]) -> list[Match]:
    """The reverse of `_with_fused`: several tensors may hold the rows of one, as in an attention layer."""
    left, split, others = {place.name: place for place in spare}, [], {}
    for name, tensor in unmatched.items():
        whole = any(_fits(place, tensor) for place in left.values())
        if not whole and (names := _stacked_in(tuple(tensor.shape), left)):
            split.append(Match(name, tuple(map(left.pop, names)), "fused", split=True))
        else:
            others[name] = tensor
    return split + _guesses(others, list(left.values()))


def _stacked_in(shape: tuple[int, ...], parts: Mapping[str, torch.Tensor | Place]) -> list[str]:
    """The first run of several `parts` with one role whose rows add up to those of `shape`."""
    alike = [name for name, part in parts.items() if part.shape and tuple(part.shape[1:]) == shape[1:]]
    for start in range(len(alike)) if shape else ():
        run = [name for name in alike[start:] if _role(name) == _role(alike[start]) or name.count(".") == 1]
        totals = list(itertools.accumulate(parts[name].shape[0] for name in run))
        if shape[0] in totals[1:]:
            return run[: totals.index(shape[0]) + 1]
    return []


def _variations(pairing: Pairing, wanted: Mapping[str, torch.Tensor]) -> Iterator[Pairing]:
    """The pairings that swap two unnamed layers or tensors of a kind, or in which one guess is transposed."""
    matches = list(pairing.matches)
    unnamed = [number for number, match in enumerate(matches) if match.by != "name"]
    layers: dict[str, list[int]] = {}
    for number in unnamed:
        layers.setdefault(matches[number].name.rpartition(".")[0], []).append(number)

    def kind(group: list[int]) -> list[object]:
        return [(matches[number].by, wanted[matches[number].name].shape) for number in group]

    groups = [group for group in layers.values() if len(group) > 1] + [[number] for number in unnamed]
    swaps = (
        {a: matches[b]._replace(name=matches[a].name) for a, b in zip(one + other, other + one, strict=True)}
        for one, other in itertools.combinations(groups, 2)
        if kind(one) == kind(other)
    )
    flips = (
        {number: match._replace(transposed=not match.transposed)}
        for number, match in enumerate(matches)
        if match.transposed
        or (match.by == "size" and len(set(wanted[match.name].shape)) == 1 and wanted[match.name].dim() == 2)
    )
    for change in itertools.islice(itertools.chain(swaps, flips), _MOST_SWAPS):
        yield pairing._replace(matches=tuple(change.get(number, match) for number, match in enumerate(matches)))
