"""Counts the points of a grid, its loops and a block's lanes at which some conditions hold."""

import math
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache, reduce
from operator import add, mul
from typing import Any

import numpy as np

from .polynomials import Atom, Polynomial

Extents = Mapping[Atom, int]  # each variable runs from 0 to below its extent
MAX_POINTS = 2**16  # a larger space that has no closed form is sampled at this many points
_VARIABLES = frozenset({"program", "iteration", "lane"})
_NO_VARIABLES: frozenset[Atom] = frozenset()
_CONDITIONS = frozenset({"<0", "==", "!=", "~"})
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "//": lambda a, b: (a - np.fmod(a, b)) // b,  # Triton rounds towards zero
    "%": np.fmod,
    "cdiv": lambda a, b: -(-a // b),
    "<0": lambda a: a < 0,
    "~": np.logical_not,
    "==": np.equal,
    "!=": np.not_equal,
    "&": np.bitwise_and,
    "|": np.bitwise_or,
    ">>": np.right_shift,
    "min": lambda *args: reduce(np.minimum, args),
    "max": lambda *args: reduce(np.maximum, args),
    "where": np.where,
}


class UncountableError(Exception):
    """The count depends on loaded data, or on a size that is not known."""


def boolean_conjuncts(condition: Polynomial) -> list[Polynomial]:
    """Split `a & b & c` into its parts, without those that always hold.

    Unlike `conditions.conjuncts`, it leaves a bitwise `&` of integers whole, as splitting that would change a count.
    """
    atom = condition.atom
    if atom and atom.op == "&" and _is_boolean(condition):
        return [part for arg in atom.args for part in boolean_conjuncts(arg)]
    return [] if condition.integer else [condition]


def _is_boolean(whole: Polynomial) -> bool:
    if atom := whole.atom:
        return atom.op in _CONDITIONS or (atom.op in ("&", "|") and all(map(_is_boolean, atom.args)))
    return whole.integer in (0, 1)


def variables(whole: Polynomial) -> frozenset[Atom]:
    """Return the programs, iterations and lanes that `whole` depends on."""
    return frozenset(atom for atom in whole.atoms() if atom.op in _VARIABLES)


def count(extents: Extents, conditions: Iterable[Polynomial]) -> int:
    """Return at how many combinations of the variables in `extents` all `conditions` hold.

    Conditions that share no variable are counted apart, and the usual `offset + lane < size` has a closed form.

    Raises:
        UncountableError: A condition depends on something else than these variables.
    """
    groups: dict[frozenset[Atom], frozenset[Polynomial]] = {}
    for condition in conditions:
        own = variables(condition)
        if not own <= extents.keys():
            raise UncountableError
        joined = [group for group in groups if group & own or group == own]
        groups[own.union(*joined)] = frozenset({condition}).union(*(groups.pop(group) for group in joined))
    bound = _NO_VARIABLES.union(*groups)
    total = math.prod([extent for atom, extent in extents.items() if atom not in bound])
    for group in sorted(groups, key=len):  # a branch that is not taken comes first, and settles it
        total = total and total * _count_group(
            {atom: extents[atom] for atom in extents if atom in group}, groups[group]
        )
    return total


def largest(extents: Extents, whole: Polynomial) -> int:
    """Return the largest value that `whole` takes."""
    points = _points({atom: extent for atom, extent in extents.items() if atom in variables(whole)})
    with np.errstate(all="ignore"):
        return int(np.max(_evaluate(whole, points), initial=0))


def _count_group(extents: Extents, conditions: frozenset[Polynomial]) -> int:
    size = math.prod(extents.values())
    if not size:
        return 0
    if len(conditions) == 1 and (limit := _limit(next(iter(conditions)), extents)) is not None:
        return min(max(limit, 0), size)
    points = _points(extents)
    with np.errstate(all="ignore"):
        holds = np.asarray(reduce(np.logical_and, (_evaluate(each, points) != 0 for each in conditions)))
    return int(np.count_nonzero(holds)) * size // holds.size


def _limit(condition: Polynomial, extents: Extents) -> int | None:
    """Return `n` if `condition` is `i < n`, where `i` numbers all the points of `extents` from 0."""
    atom = condition.atom
    if atom is None or atom.op != "<0":
        return None
    rest, stride = dict(atom.args[0].terms), 1
    steps = {each: rest.pop(frozenset({(each, 1)}), 0) for each in extents}
    for each in sorted(extents, key=lambda each: (steps[each], extents[each])):
        if extents[each] > 1 and steps[each] != stride:
            return None
        stride *= extents[each]
    return None if any(rest) else -rest.get(frozenset(), 0)


def _points(extents: Extents) -> dict[Atom, Any]:
    """Return each variable's value at every point, or at a fixed random sample of the points."""
    if math.prod(extents.values()) <= MAX_POINTS:
        return dict(zip(extents, np.indices(tuple(extents.values()), sparse=True), strict=True))
    return dict(zip(extents, _sample(*extents.values()), strict=True))


@lru_cache(maxsize=4)
def _sample(*extents: int) -> list[Any]:
    random = np.random.RandomState(0)  # unlike `default_rng`, it draws the same in every NumPy release
    return [random.randint(extent, size=MAX_POINTS) for extent in extents]


def _evaluate(whole: Polynomial, known: dict[Atom, Any]) -> Any:
    """Evaluate `whole` on arrays. `known` has the variables, and gains each atom that is worked out."""
    for atom in whole.factors():
        if atom not in known:
            if atom.op not in _FUNCTIONS or (atom.op == "~" and not _is_boolean(atom.args[0])):
                raise UncountableError
            known[atom] = np.int64(_FUNCTIONS[atom.op](*[_evaluate(arg, known) for arg in atom.args]))
    products = []
    for term, factor in whole.terms.items():
        factors = [known[atom] for atom, power in term for _ in range(power)]
        products.append(reduce(mul, factors if factors and factor == 1 else [factor, *factors]))
    return reduce(add, products) if products else 0
