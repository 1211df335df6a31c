"""How many elements one launch of a kernel loads and stores, and how much arithmetic it does on them."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

from ..syntax.caches import cached_property
from .accesses import Access, accesses, is_read
from .counting import UncountableError, boolean_conjuncts, count, largest, variables
from .data import COPIES, data_graph, operands, reduces
from .modules import Function
from .normal_form import polynomial
from .polynomials import ZERO, Atom, Polynomial, applied
from .shapes import Shape, broadcast
from .statements import trace
from .values import Guard, Value, sources

_NO_ARITHMETIC = COPIES | {"<", "<=", ">", ">=", "==", "!=", "and", "or", "not", "&", "|", "~", "full", "join", "split"}
_PROGRAMS = tuple(Atom("program", (), axis) for axis in range(3))


class Cost(NamedTuple):
    """What a launch does. A count is None if it depends on data, or on a size that was not given."""

    lanes: Mapping[Access, int | None]  # that masks leave active, over all programs and iterations
    operations: int | None


def cost(kernel: Function, grid: tuple[int, ...], numbers: Mapping[str, int]) -> Cost:
    """Count the work of one launch, without running it.

    Args:
        kernel: A kernel that `is_countable`.
        grid: The number of programs along each axis.
        numbers: The arguments that are known integers, by parameter.
    """
    counter = _Counter(kernel, grid, numbers)
    lanes: dict[Access, int | None] = dict.fromkeys(accesses(kernel))
    for access in lanes:
        with suppress(UncountableError):
            lanes[access] = counter.lanes(access)
    operations = None
    with suppress(UncountableError):
        operations = sum(map(counter.operations, _arithmetic(kernel)))
    return Cost(lanes, operations)


def is_countable(kernel: Function) -> bool:
    """Return whether all the code that `kernel` runs was read. A function that was not might access memory."""
    whole = trace(kernel)
    return whole.complete and all(each.data and each.shape is not None for each in whole.values if each.op == "call")


def _arithmetic(kernel: Function) -> Iterator[Value]:
    """Yield the operations on loaded data, except the merging of a loop's partial results, which tiling adds."""
    graph = data_graph(kernel)
    for value in graph.values:
        merges = reduces(value) and all(each.op == "after" for each in graph.operands(value))
        if value.name not in _NO_ARITHMETIC and value not in graph.loads and not merges:
            yield value


class _Space(NamedTuple):
    """The programs, iterations and lanes of a block at one place in a kernel."""

    extents: dict[Atom, int]
    conditions: list[Polynomial]  # under which that place is reached
    counts: dict[frozenset[Polynomial] | None, int]  # by mask


class _Counter:
    """Counts lanes for one grid and one set of arguments."""

    def __init__(self, kernel: Function, grid: tuple[int, ...], numbers: Mapping[str, int]) -> None:
        self._kernel, self._grid = kernel, (*grid, 1, 1)[:3]
        self._numbers = {value: numbers[name] for name, value in kernel.parameters.items() if name in numbers}
        self._values: dict[Value, Polynomial] = {}
        self._atoms: dict[Atom, Polynomial | None] = {}  # what each atom becomes with these numbers
        self._masks: dict[Value, frozenset[Polynomial]] = {}
        self._spaces: dict[object, _Space] = {}  # by loops, guards and shape, as written and as numbers

    def lanes(self, access: Access) -> int:
        """Return the number of active lanes of `access`."""
        if access.is_tiled and access.masked:
            raise UncountableError
        pointer, mask = access.pointer, access.mask
        shape = broadcast((pointer.shape, mask.shape)) if mask else pointer.shape
        return self._count(access.value, shape, self._mask(mask))

    def operations(self, value: Value) -> int:
        """Return how often `value` is computed, for lanes that are in bounds. A `dot` is a product and a sum."""
        if value.name != "dot":
            shape = broadcast(each.shape for each in operands(value)) if reduces(value) else value.shape
            return self._count(value, shape, None)
        if not (value.args and (left := value.args[0].shape)):
            raise UncountableError
        results, depth, runs = (self._count(value, each, None) for each in (value.shape, left[-1:], ()))
        return runs and 2 * results * depth // runs

    def _count(self, value: Value, shape: Shape, mask: frozenset[Polynomial] | None) -> int:
        """Count the lanes of `shape` in the programs and loops of `value`, under `mask` or else the kernel's bounds."""
        loops, guards = (value.place.loops, value.place.guards) if value.place else ((), ())
        if (key := (loops, guards, shape)) not in self._spaces:
            self._spaces[key] = self._space(*key)
        space = self._spaces[key]
        if mask not in space.counts:
            own = (
                frozenset(part for part, used in self._bounds if used <= space.extents.keys()) if mask is None else mask
            )
            if own not in space.counts:
                conditions = [*space.conditions, *own]
                space.counts[own] = 0 if ZERO in conditions else count(space.extents, conditions)
            space.counts[mask] = space.counts[own]
        return space.counts[mask]

    def _space(self, loops: tuple[Value, ...], guards: tuple[Guard, ...], shape: Shape) -> _Space:
        if shape is None:
            raise UncountableError
        sizes = tuple(_integer(self._of(size)) for size in shape)
        if (key := (loops, guards, sizes)) not in self._spaces:
            extents = dict(zip(_PROGRAMS, self._grid, strict=True))
            conditions = [applied("!=" if holds else "==", (self._of(test), ZERO)) for test, holds in guards]
            if not any(each.integer == 0 for each in conditions):
                conditions += [each for loop in loops for each in self._enter(loop, extents)]
            extents |= {_lane(size, axis): size for axis, size in enumerate(sizes, -len(sizes))}
            self._spaces[key] = _Space(extents, conditions, {})
        return self._spaces[key]

    def _enter(self, loop: Value, extents: dict[Atom, int]) -> list[Polynomial]:
        """Add `loop` to `extents`. If its length varies, return the condition that ends it."""
        if not loop.args:
            raise UncountableError
        start, stop, step = bounds = tuple(map(self._of, loop.args))
        trips, iteration = applied("cdiv", (stop - start, step)), Atom("iteration", bounds, loop)
        extents[iteration] = largest(extents, trips) if trips.integer is None else max(trips.integer, 0)
        return [applied("<0", (Polynomial.of(iteration) - trips,))] if trips.integer is None else []

    def _mask(self, mask: Value | None) -> frozenset[Polynomial]:
        if mask and mask not in self._masks:
            self._masks[mask] = frozenset(boolean_conjuncts(self._of(mask)))
        return self._masks[mask] if mask else frozenset()

    @cached_property
    def _bounds(self) -> list[tuple[Polynomial, frozenset[Atom]]]:
        """The mask conditions that guard every access that varies with their variables, each with those variables."""
        masks = {access: self._mask(access.mask) for access in accesses(self._kernel)}
        parts = {part: variables(part) for part in frozenset[Polynomial]().union(*masks.values())}

        def spans(access: Access) -> frozenset[Atom]:
            own = (variables(self._known(Polynomial.of(atom))) for atom in variables(access.address))
            return frozenset[Atom]().union(*own, *(parts[part] for part in masks[access]))

        return [
            (part, used)
            for part, used in parts.items()
            if not any(map(_is_loaded, part.atoms()))
            if not any(part not in mask and used <= spans(access) for access, mask in masks.items())
        ]

    def _of(self, value: Value) -> Polynomial:
        if value not in self._values:
            self._values[value] = self._known(polynomial(value))
        return self._values[value]

    def _known(self, whole: Polynomial) -> Polynomial:
        return whole.substitute(self._number, self._atoms)

    def _number(self, atom: Atom) -> Polynomial | None:
        if atom.op == "programs" and isinstance(atom.data, int):
            return Polynomial.of(self._grid[atom.data])
        return Polynomial.of(self._numbers[atom.value]) if atom.op == "opaque" and atom.value in self._numbers else None


def _is_loaded(atom: Atom) -> bool:
    return atom.op == "opaque" and atom.value is not None and any(map(is_read, sources(atom.value)))


def _lane(size: int, axis: int) -> Atom:
    return Atom("lane", (Polynomial.of(size),), axis)


def _integer(size: Polynomial) -> int:
    if size.integer is None:
        raise UncountableError
    return size.integer
