"""A kernel's loads, stores and atomics."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from ..syntax.caches import cached_property
from .modules import Function, memoized
from .normal_form import polynomial
from .polynomials import ZERO, Atom, Polynomial
from .statements import trace
from .values import Value, alternatives, sources

_Steps = dict[tuple[Atom, int], Polynomial | None]  # by atom and axis
_ACCESS = re.compile(
    r"(?:tl)?\.(?:_experimental_descriptor_)?(load|store|gather|scatter|atomic_\w+?)(_tensor_descriptor)?"
)
_KINDS = {"load": "load", "gather": "load", "store": "store", "scatter": "store"}
_TILED = {"make_block_ptr": "base", "make_tensor_descriptor": "base", "_experimental_make_tensor_descriptor": "base"}
_ON_NUMBERS = frozenset({"*", "//", "%", "<", "<=", ">", ">=", "cdiv"})
_PASSES_POINTER = frozenset(
    {"-", "expand", "to", "cast", "multiple_of", "max_contiguous", "broadcast_to", "advance", "carried", "after"}
    | {"reshape", "view", "trans", "index", "element", *_TILED}
)


@dataclass(frozen=True, eq=False)
class Access:
    """One place where `kernel`, or a device function that it calls, reads or writes memory."""

    kernel: Function
    value: Value  # the call
    kind: str  # `load`, `store` or `atomic`
    pointer: Value

    @cached_property
    def memo(self) -> dict[object, Any]:
        """The results of `memoized` analyses."""
        return {}

    @property
    def tile(self) -> Value | None:
        """The call that made the block pointer or descriptor that it goes through, if any."""
        value = self.pointer
        while value.name not in _TILED and value.args and (value.name in _PASSES_POINTER or value.op == "choice"):
            value = value.args[value.op == "choice"]
        return value if value.name in _TILED else None

    @cached_property
    def is_tiled(self) -> bool:
        """Whether it goes through a block pointer or a descriptor, and not through a block of addresses."""
        return self.tile is not None or self._has_descriptor or "boundary_check" in self.value.keywords

    @property
    def _has_descriptor(self) -> bool:
        return self.value.op[0] == "." or "descriptor" in self.value.op

    @cached_property
    def mask(self) -> Value | None:
        """Its mask, if it has one."""
        return None if self.is_tiled else self.value.argument(1 if self.kind == "load" else 2, "mask")

    @property
    def other(self) -> Value | None:
        """What a load gives for lanes that are masked off or out of bounds, if it says."""
        return self.value.keywords.get("padding_option") or (
            self.value.argument(2, "other") if self.kind == "load" and not self.is_tiled else None
        )

    @property
    def masked(self) -> bool:
        """Whether a mask, a boundary check or a descriptor keeps it in bounds."""
        if self.value.name == "atomic_cas":
            return False
        check = self.value.keywords.get("boundary_check")
        checked = check is not None and (
            check.op not in ("tuple", "constant") or bool(check.args or check.integer == 0)
        )
        return self.mask is not None or checked or self._has_descriptor

    @property
    def stored(self) -> Value | None:
        """What a store or an atomic writes."""
        if self.kind == "load":
            return None
        return self.value.argument(2 if self.value.op[0] == "." else 1, "value" if self.kind == "store" else "val")

    @property
    def loops(self) -> tuple[Value, ...]:
        """The loops around it, outermost first."""
        return self.value.place.loops if self.value.place else ()

    @cached_property
    def arguments(self) -> tuple[str, ...]:
        """The kernel's parameters that it may address. There are several if a branch chooses the pointer."""
        found = _bases(self.pointer, _numbers(self.kernel), {})
        return tuple(dict.fromkeys(value.data for value in found if value.op == "parameter"))

    @cached_property
    def indirect(self) -> bool:
        """Whether its address depends on a value that was loaded."""
        return not _from_memory(self.kernel).isdisjoint(self.address_parts)

    @property
    def address_parts(self) -> list[Value]:
        """Its pointer and, with a descriptor, its offsets."""
        offsets = self.value.argument(1, "offsets") if self._has_descriptor else None
        return [self.pointer, offsets] if offsets else [self.pointer]

    @cached_property
    def address(self) -> Polynomial:
        """Its pointer in normal form, with the parameter that it addresses as one of the terms."""
        return polynomial(self.pointer)

    @cached_property
    def layout(self) -> str | None:
        """How neighbouring lanes lie in memory: `contiguous`, `strided`, `broadcast`, or None if data decides."""
        if self.is_tiled:
            strides = self.tile.argument(2, "strides") if self.tile else None
            unit = strides is None or any(stride.integer == 1 for stride in strides.args)
            return "contiguous" if unit else "strided"
        steps = [_step(self.address, axis, _atom_steps(self.kernel)) for axis in self.address.axes]
        if any(step is not None and step.integer in (1, -1) for step in steps):
            return "contiguous"
        if None in steps:
            return None
        if any(step != ZERO for step in steps):
            return "strided"
        return "broadcast" if steps or self.kind == "load" else "contiguous"


def is_read(value: Value) -> bool:
    """Return whether `value` comes from memory."""
    return _kind(value.op) in ("load", "atomic") and value.op != "tl.gather"


@lru_cache(maxsize=1_000)
def _kind(op: str) -> str | None:
    """Return the kind of access that a call of `op` is, if it is one."""
    found = _ACCESS.fullmatch(op)
    return _KINDS.get(found[1], "atomic") if found else None


@memoized
def accesses(kernel: Function) -> list[Access]:
    """Return the accesses of `kernel` in order. A device function's are there once for each call."""
    return [
        Access(kernel, value, kind, pointer)
        for value in trace(kernel).values
        if (kind := _kind(value.op)) and (pointer := value.argument(0, "pointer"))
        if "gather" not in value.op or (value.op != "tl.gather" and not pointer.shape)  # of a block, not of memory
    ]


@memoized
def address_sources(kernel: Function) -> list[Value]:
    """Return all that the addresses of the accesses of `kernel` are computed from."""
    return list(sources(*[part for access in accesses(kernel) for part in access.address_parts]))


@memoized
def _from_memory(kernel: Function) -> set[Value]:
    """Return the values in the addresses of `kernel` that were loaded, or that depend on one that was."""
    if not any(map(_kind, {value.op for value in address_sources(kernel)})):
        return set()
    users: dict[Value, list[Value]] = {part: [] for access in accesses(kernel) for part in access.address_parts}
    loaded = []
    for value in (queue := list(users)):
        if is_read(value):
            loaded.append(value)
        elif value.op != "attribute" or value.data not in ("dtype", "type", "shape"):
            for source in value.args[::2] if value.op == "loop" else value.inputs:  # a loop's stop moves no address
                if source not in users:
                    users[source] = []
                    queue.append(source)
                users[source].append(value)
    for value in loaded:
        loaded += users.pop(value, ())
    return set(loaded)


@memoized
def _numbers(kernel: Function) -> frozenset[Value]:
    """Return the parameters that cannot be pointers, as they are constant, multiplied or compared."""
    used = [arg for value in trace(kernel).values if value.name in _ON_NUMBERS for arg in value.args]
    return frozenset([*used, *(kernel.parameters[name] for name in kernel.constexprs)])


def _bases(value: Value, numbers: frozenset[Value], done: dict[Value, list[Value]]) -> list[Value]:
    """Return the parameters, or the loaded pointers, that offsets were added to. In a sum the leftmost is taken."""
    if value not in done:
        done[value] = []
        if value.op == "parameter" or (value.name in ("to", "cast") and "pointer_type" in value.text):
            done[value] = [] if value in numbers else [value]
        elif value.op == "+":
            done[value] = _bases(value.args[0], numbers, done) or _bases(value.args[1], numbers, done)
        elif value.op == "carried" and (initial := _bases(value.args[0], numbers, done)):
            done[value] = initial  # what the next iteration's value sees
            done[value] = list(dict.fromkeys([*initial, *_bases(value.args[-1], numbers, done)]))
        elif value.op in ("choice", "tl.where"):
            branches = [each for arg in value.args[1:] for each in alternatives(arg)]
            done[value] = list(dict.fromkeys(base for each in branches for base in _bases(each, numbers, done)))
        elif value.name in _PASSES_POINTER and (first := value.argument(0, _TILED.get(value.name, "input"))):
            done[value] = _bases(first, numbers, done)
    return done[value]


@memoized
def _atom_steps(kernel: Function) -> _Steps:
    """Return an empty cache, which the accesses of `kernel` share."""
    return {}


def _step(address: Polynomial, axis: int, known: _Steps) -> Polynomial | None:
    """Return how `address` usually changes from one lane to the next along `axis`, or None if that is not known."""
    total = ZERO
    for atom in address.factors():
        if axis in atom.axes:
            if (key := (atom, axis)) not in known:
                known[key] = _atom_step(atom, axis, known)
            inner, factor = known[key], address.coefficient(atom)
            if inner is None or not factor.terms:
                return None
            if inner.terms:
                total += inner * factor
    return total


def _atom_step(atom: Atom, axis: int, known: _Steps) -> Polynomial | None:
    if atom.op == "lane":
        return Polynomial.of(1)
    if atom.op not in ("%", "//", ">>", "min", "max", "where"):
        return None
    steps = [_step(arg, axis, known) for arg in (atom.args[1:] if atom.op == "where" else atom.args)]
    if None in steps:
        return None
    if atom.op in ("//", ">>"):  # most neighbours share a quotient
        return ZERO
    return next((step for step in steps if step and step.terms), ZERO)
