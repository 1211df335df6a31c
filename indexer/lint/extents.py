"""Works out where a block of indexes can run past the end of its data, for the rule on masks."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from ..flow import Access, Atom, Function, Launch, Polynomial, Value, accesses, polynomial, trace
from ..flow.conditions import Bound, as_bound, conjuncts, guards_of, lanes, stops_short
from ..flow.modules import memoized
from ..flow.padding import checks, tile_checks
from ..flow.polynomials import applied
from ..flow.ranges import Division, always_holds, grid_divisions, rounded_up
from ..syntax.caches import cached_property
from .places import BLOCK_NAME, INDUCTOR_NAME, SIZE_NAME, parameter_name
from .whole_blocks import fits, is_checked


@dataclass(frozen=True)
class Index:
    """A `tl.arange` in the address of an access."""

    lane: Atom
    step: Polynomial  # of the address, from one lane to the next
    address: Polynomial

    @property
    def axis(self) -> int:
        """The axis of the block that it runs along."""
        return min(self.lane.axes)

    @property
    def size(self) -> Polynomial:
        """The number of its lanes."""
        return self.lane.args[0]

    @cached_property
    def start(self) -> Polynomial:
        """The whole blocks that are added to it, such as `pid * BLOCK`."""
        if len(self.step.terms) != 1 or len(self.size.terms) != 1:
            return Polynomial()
        [(step, stride)], [(size, width)] = self.step.terms.items(), self.size.terms.items()
        whole = (
            each for each in self.address.terms.items() if step | size < each[0] and not each[1] % (stride * width)
        )
        return Polynomial({term - step: factor // stride for term, factor in whole})

    def is_bounded_by(self, bound: Bound) -> bool:
        """Return whether `bound` is a condition on this index."""
        if bound.size != self.size or (not bound.start.terms and self.start.terms):
            return False
        return (bound.start * self.step).terms.items() <= self.address.terms.items()


class Overrun(NamedTuple):
    """Evidence that an index may pass a limit."""

    limit: Polynomial | None  # in the kernel's terms, if it has a name for it
    reason: str  # for a message
    launches: list[Launch]  # in which it may happen; none if none is known


@memoized
def indexes(access: Access) -> list[Index]:
    """Return the ranges that the address of `access` rises with. One under `%` or a clamp stays in bounds."""
    if access.is_tiled:
        bounds = (each.atom.args[0] for each in tile_checks(access) if each.atom)
        addresses = [Polynomial({term: n for term, n in each.terms.items() if n > 0}) for each in bounds]
    else:
        addresses = [access.address]
        for address in addresses:  # a quotient rises with its dividend
            addresses += [atom.args[0] for atom in address.factors() if atom.op == "//"]
    found = (Index(lane, address.coefficient(lane), address) for address in addresses for lane in lanes(address))
    return [each for each in found if each.step.terms and not each.step.axes and min(each.step.terms.values()) > 0]


def overruns(access: Access, index: Index, launches: list[Launch]) -> Iterator[Overrun]:
    """Yield the signs that `index` may leave its data: the kernel's other masks, its loops, and its launches."""
    if _precedes_own_block(index):
        return
    for limit, reason in (*_from_masks(access, index), *_from_loops(index), *_from_while(access, index)):
        inside = applied("<0", (index.start + Polynomial.of(index.lane) - limit,))
        unproven = [each for each in launches if not fits(access, index.size, each.on_host(limit), each)]
        if (unproven or not launches) and not is_checked(access, index.size, limit) and not always_holds(inside, None):
            yield Overrun(limit, reason, unproven)
    for launch in launches:
        for total, reason in _from_launch(index, launch):
            named = (polynomial(each) for each in access.kernel.parameters.values())
            name = next((each for each in named if launch.on_host(each) == total), None)
            if not fits(access, index.size, total, launch) and not (name and is_checked(access, index.size, name)):
                yield Overrun(name, reason, [launch])
    if not launches and (unused := _unused_size(access.kernel)) and _programs(index.start):
        yield Overrun(polynomial(unused), "the kernel never uses that size", [])


def _precedes_own_block(index: Index) -> bool:
    """Whether it runs over the blocks before the program's own, as in `range(0, pid * BLOCK, BLOCK)`: all are whole."""
    for atom in index.start.factors():
        if atom.op == "iteration" and atom.args and index.start == Polynomial.of(atom) * index.size:
            start, stop, step = atom.args
            own = [Polynomial.of(each) * index.size for each in stop.factors() if each.op == "program"]
            if start.integer == 0 and step == index.size and stop in own:
                return True
    return False


def _from_masks(access: Access, index: Index) -> Iterator[tuple[Polynomial, str]]:
    kernel = access.kernel
    if "bounds" not in kernel.memo:
        kernel.memo["bounds"] = list(_bounds(kernel))
    for bound, condition, other in kernel.memo["bounds"]:
        same_range = index.size.integer is None or lanes(condition.atom.args[0])[0].value is index.lane.value
        comparable = (same_range or bound.start.terms) and index.size.atom not in bound.limit.factors()
        if other is not access.value and comparable and index.is_bounded_by(bound) and not stops_short(*bound[1:]):
            yield bound.limit, f"line {other.line} has a mask for the same index"


def _bounds(kernel: Function) -> Iterator[tuple[Bound, Polynomial, Value]]:
    """Yield the bounds that mask an access, or are computed and then forgotten, with condition and place.

    A condition whose opposite masks an access too only divides the lanes, as in a concatenation.
    """
    atoms = {each.atom for access in accesses(kernel) for each in checks(access)}
    opposites = {applied("<0", (atom.args[0] * -1 - 1,)) for atom in atoms if atom and atom.op == "<0"}
    for access in accesses(kernel):
        for condition in (each for each in checks(access) if each not in opposites):
            if (bound := as_bound(condition)) and any(each.is_bounded_by(bound) for each in indexes(access)):
                yield bound, condition, access.value
    used = _used(kernel)
    for value in trace(kernel).values:
        if value.op in ("<", ">", "&") and value.variable and value not in used:
            yield from ((bound, each, value) for each in conjuncts(polynomial(value)) if (bound := as_bound(each)))


@memoized
def _used(kernel: Function) -> set[Value]:
    return {each for value in trace(kernel).values for each in value.inputs}


def swapped_limit(index: Index, limit: Polynomial, launch: Launch) -> bool:
    """Return whether `limit` is the size that another axis of the grid covers, and not the one that `index` does."""
    axes, total = _programs(index.start), launch.on_host(limit)
    if len(axes) != 1 or not parameter_name(limit.atom) or total.integer is not None:
        return False
    own = [each for each, _ in _divisions(launch, axes[0])]
    others = (each for axis in range(3) if axis != axes[0] for each, _ in _divisions(launch, axis))
    return len(own) == 1 and total not in own and total in others


def _divisions(launch: Launch, axis: int) -> list[Division]:
    """Return the `grid_divisions`, which are the same for every access."""
    if (key := ("divisions", launch, axis)) not in launch.kernel.memo:
        launch.kernel.memo[key] = grid_divisions(launch, axis)
    found: list[Division] = launch.kernel.memo[key]
    return found


def _from_loops(index: Index) -> Iterator[tuple[Polynomial, str]]:
    for atom in index.start.factors():
        if atom.op == "iteration" and atom.args and atom.value and index.start.coefficient(atom) == index.size:
            start, stop, step = atom.args
            totals = [total for total, block in rounded_up(atom.value.args[1]) if block == index.size]
            totals += [stop] if step == index.size and start.integer == 0 else []
            for total in totals:
                if total.integer or parameter_name(total.atom):
                    yield total, "the loop's last block may be partial"


def _from_while(access: Access, index: Index) -> Iterator[tuple[Polynomial, str]]:
    """As in `while start < n`, where `start` advances by whole blocks."""
    for condition, holds in guards_of(access.value):
        if holds and condition.op == "<" and condition.args[0].op == "carried" and index.start.terms:
            start, total = map(polynomial, condition.args)
            if start == index.start and (total.integer or parameter_name(total.atom)):
                yield total, "the loop's last block may be partial"


def _from_launch(index: Index, launch: Launch) -> Iterator[tuple[Polynomial, str]]:
    size, where = launch.on_host(index.size), f"the launch on line {launch.value.line}"
    for axis in _programs(index.start):
        for total, block in _divisions(launch, axis):
            if block == size:
                yield total, f"{where} rounds the grid up"
    from_the_end = (index.size * index.step * -1).terms.items() <= index.address.terms.items()
    if not index.start.terms and not from_the_end and size.atom and size.atom.op == "next_power_of_2":
        yield size.atom.args[0], f"{where} rounds the block up to a power of two"


def _programs(start: Polynomial) -> list[int]:
    return [atom.data for atom in start.atoms() if atom.op == "program" and isinstance(atom.data, int)]


def _unused_size(kernel: Function) -> Value | None:
    """Return a parameter that is named like a size and never read, if the kernel masks nothing."""
    if any(each.masked for each in accesses(kernel)) or INDUCTOR_NAME.fullmatch(kernel.name):
        return None
    unused = kernel.parameters.keys() - {each.data for each in _used(kernel) if each.op == "parameter"}
    sizes = (name for name in kernel.parameters if SIZE_NAME.fullmatch(name) and not BLOCK_NAME.fullmatch(name))
    return next((kernel.parameters[name] for name in sizes if name in unused), None)
