"""Polynomials with integer coefficients, whose variables are lanes, program ids, parameters and the like."""

from collections.abc import Callable, Mapping
from functools import lru_cache, reduce
from typing import Any

from .values import Value

Term = frozenset[tuple["Atom", int]]  # a product of atoms, each with its power
_NO_ATOMS: Term = frozenset()
_NO_AXES: frozenset[int] = frozenset()


class Atom:
    """A factor that is not itself a sum or a product. Atoms are equal if they compute the same.

    | `op` | `args` | `data` |
    |---|---|---|
    | `lane`, the position in a block from 0 | the block's size on that axis | the axis |
    | `program`, `programs`: `tl.program_id` and `tl.num_programs` | | the grid's axis |
    | `iteration`, which counts from 0 | start, stop and step, if it has a range | the `loop` |
    | `<0`, true if its argument is negative: any ordering comparison | that argument | |
    | `//`, `%`, `min`, `max`, `cdiv`, `where`, `&`, `~`, `==` and the like | the operands | |
    | on the host, `.size`, `.stride`, `.numel`, `len`, `index`, `attribute` | the operands | an attribute's name |
    | `constant`, if it is no integer | | its `repr` |
    | `opaque`: a parameter, a loaded value or anything else | | the `Value`, and the axes along which it varies |
    """

    __slots__ = ("_hash", "args", "axes", "data", "op", "value", "weight")

    def __init__(
        self, op: str, args: tuple["Polynomial", ...] = (), data: Any = None, value: Value | None = None
    ) -> None:
        self.op, self.args, self.data = op, args, data
        self.value = value  # one of the values that it stands for
        own = (data,) if op == "lane" else data[1] if op == "opaque" else ()
        self.axes: frozenset[int] = frozenset(own)  # of the block, along which it varies
        self.weight: int = 1  # the number of atoms that it would take to write it out in full
        for arg in args:
            if arg.integer is None:
                self.axes |= arg.axes
                self.weight += arg.weight
        self._hash = hash((op, args, data))

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Atom) or self._hash != other._hash:
            return False
        return self is other or (self.op, self.args, self.data) == (other.op, other.args, other.data)

    def __repr__(self) -> str:
        if self.op == "opaque" and self.value:
            return self.value.text or self.value.op
        return f"{self.op}({', '.join(map(repr, self.args if self.op != 'iteration' else ()))})" + (
            f"[{self.data}]" if isinstance(self.data, int | str) else ""
        )


class Polynomial:
    """A sum of terms with integer coefficients. It takes `+`, `-` and `*`, also with an `int` on the right."""

    __slots__ = ("_factors", "_hash", "_weight", "integer", "terms")

    def __init__(self, terms: dict[Term, int] | None = None) -> None:
        terms = terms or {}
        self.terms: Mapping[Term, int] = {t: n for t, n in terms.items() if n} if 0 in terms.values() else terms
        self.integer = None if any(self.terms) else terms.get(_NO_ATOMS, 0)  # its value, if it is constant
        self._factors: tuple[Atom, ...] | None = None
        self._hash: int | None = None
        self._weight: int | None = None

    @staticmethod
    def of(item: "Atom | int | Polynomial") -> "Polynomial":
        """Return an atom or a number as a polynomial."""
        if isinstance(item, int):
            return _number(item)
        if isinstance(item, Polynomial):
            return item
        alone = Polynomial({frozenset({(item, 1)}): 1})
        alone._factors, alone._weight = (item,), item.weight
        return alone

    def __hash__(self) -> int:
        if self._hash is None:
            self._hash = hash(frozenset(self.terms.items()))
        return self._hash

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Polynomial) and self.terms == other.terms

    def __repr__(self) -> str:
        factors = (
            [str(n)] * (n != 1 or not t) + sorted(f"{a}" + f"^{p}" * (p > 1) for a, p in t)
            for t, n in self.terms.items()
        )
        return " + ".join(sorted("*".join(each) for each in factors)) or "0"

    def __add__(self, other: "Polynomial | int") -> "Polynomial":
        other = _number(other) if isinstance(other, int) else other
        if not (self.terms and other.terms):
            return self if self.terms else other
        terms = dict(self.terms)
        for term, factor in other.terms.items():
            terms[term] = terms.get(term, 0) + factor
        return Polynomial(terms)

    def __sub__(self, other: "Polynomial | int") -> "Polynomial":
        terms = dict(self.terms)
        for term, factor in Polynomial.of(other).terms.items():
            terms[term] = terms.get(term, 0) - factor
        return Polynomial(terms)

    def __mul__(self, other: "Polynomial | int") -> "Polynomial":
        other = _number(other) if isinstance(other, int) else other
        if other.integer is not None:
            return self._scaled(other.integer)
        if self.integer is not None:
            return other._scaled(self.integer)
        terms: dict[Term, int] = {}
        for right, second in other.terms.items():
            for left, first in self.terms.items():
                term = _product(left, right) if left and right else left or right
                terms[term] = terms.get(term, 0) + first * second
        return Polynomial(terms)

    def _scaled(self, times: int) -> "Polynomial":
        return self if times == 1 else Polynomial({term: times * factor for term, factor in self.terms.items()})

    @property
    def atom(self) -> Atom | None:
        """The atom that it equals, if it is nothing more."""
        if len(self.terms) == 1:
            [(term, factor)] = self.terms.items()
            if factor == len(term) == 1:
                [(atom, power)] = term
                return atom if power == 1 else None
        return None

    @property
    def axes(self) -> frozenset[int]:
        """The axes of the block along which it varies."""
        axes = _NO_AXES
        for atom in self.factors():
            axes |= atom.axes
        return axes

    @property
    def weight(self) -> int:
        """The number of atoms that it would take to write it out in full."""
        if self._weight is None:
            self._weight = 0
            for term in self.terms:
                for atom, power in term:
                    self._weight += power * atom.weight
        return self._weight

    def factors(self) -> tuple[Atom, ...]:
        """Return the atoms in its terms."""
        if self._factors is None:
            self._factors = tuple({atom: None for term in self.terms for atom, _ in term})
        return self._factors

    def atoms(self) -> list[Atom]:
        """Return its atoms and, once each, all the atoms inside them."""
        seen = set(found := list(self.factors()))
        for atom in found:
            for arg in atom.args:
                found += [each for each in arg.factors() if each not in seen]
                seen.update(arg.factors())
        return found

    def coefficient(self, atom: Atom) -> "Polynomial":
        """Return what `atom`, to the first power, is multiplied by."""
        alone = frozenset({(atom, 1)})
        return Polynomial({term - alone: factor for term, factor in self.terms.items() if alone <= term})

    def substitute(
        self, replacement: Callable[[Atom], "Polynomial | None"], done: dict[Atom, "Polynomial | None"] | None = None
    ) -> "Polynomial":
        """Return it with each atom, at any depth, for which `replacement` gives a polynomial replaced by that.

        Calls with the same `replacement` can share their work through the dictionary `done`.
        """
        return _substituted(self, replacement, {} if done is None else done)


ZERO = Polynomial()


@lru_cache(maxsize=1_000)
def _number(number: int) -> Polynomial:
    return Polynomial({_NO_ATOMS: number})


def _substituted(
    whole: Polynomial, replacement: Callable[[Atom], Polynomial | None], done: dict[Atom, Polynomial | None]
) -> Polynomial:
    """Return `whole` itself if nothing in it is replaced. `done` has what each atom became, or None if it stayed."""
    for atom in whole.factors():
        if atom not in done:
            done[atom] = new = replacement(atom)
            if (
                not new
                and atom.args
                and (args := tuple([_substituted(arg, replacement, done) for arg in atom.args])) != atom.args
            ):
                done[atom] = applied(atom.op, args, atom.data, atom.value)
    if not any(map(done.get, whole.factors())):
        return whole
    terms: dict[Term, int] = {}
    for term, factor in whole.terms.items():
        product, kept = _number(factor), []
        for atom, power in term:
            if new := done[atom]:
                product = reduce(Polynomial.__mul__, [new] * power, product)
            else:
                kept.append((atom, power))
        rest = term if len(kept) == len(term) else frozenset(kept)
        for each, times in product.terms.items():
            each = _product(rest, each) if rest and each else rest or each
            terms[each] = terms.get(each, 0) + times
    return Polynomial(terms)


def _product(left: Term, right: Term) -> Term:
    powers = dict(left)
    for atom, power in right:
        powers[atom] = powers.get(atom, 0) + power
    return frozenset(powers.items())


_FOLDS: dict[str, Callable[..., int]] = {
    "//": lambda a, b: a // b,
    "%": lambda a, b: a % b,
    "cdiv": lambda a, b: -(-a // b),
    "next_power_of_2": lambda a: 1 << max(a - 1, 0).bit_length(),
    "<0": lambda a: a < 0,
    "==": lambda a, b: a == b,
    "!=": lambda a, b: a != b,
    "&": lambda a, b: a & b,
    "|": lambda a, b: a | b,
    "min": min,
    "max": max,
}


def applied(op: str, args: tuple[Polynomial, ...], data: object = None, value: Value | None = None) -> Polynomial:
    """Return the atom with these fields as a polynomial, or its value if the arguments decide that."""
    numbers = [arg.integer for arg in args]
    if op == "where" and len(args) == 3 and (numbers[0] is not None or args[1] == args[2]):
        return args[1 if numbers[0] else 2]
    if op in ("//", "cdiv") and numbers[1:] == [1]:
        return args[0]
    try:
        if op in _FOLDS and None not in numbers:
            return Polynomial.of(int(_FOLDS[op](*numbers)))
    except (ArithmeticError, TypeError):
        pass
    return Polynomial.of(Atom(op, args, data, value))
