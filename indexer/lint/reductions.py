"""Finds the masked lanes that take part in a reduction or a `dot`, for the rules on `other`."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from ..flow import Access, Function, Launch, Polynomial, Value, accesses, polynomial, sources, trace
from ..flow.conditions import assume, guards_of, on_last_axis
from ..flow.padding import UNKNOWN, Held, MaskedLane, checks, combined
from ..flow.ranges import always_holds
from ..flow.shapes import is_reduction, reduced_axes
from .rule import File

SUMS = ("sum", "cumsum", "dot")
_NOT_NEGATIVE = frozenset(
    {"abs", "exp", "exp2", "sqrt", "sigmoid", "zeros", "arange", "<", "<=", ">", ">=", "==", "!="}
)
Operands = list[tuple[Value, int]]  # blocks that are multiplied, each with the axis that is then reduced


class Reduced(NamedTuple):
    """Masked lanes of `load` that hold `held` when they reach `reduction`."""

    kernel: Function
    reduction: Value
    load: Access
    held: Held
    failed: Polynomial  # the condition that masks them

    @property
    def spelling(self) -> str:
        """The reduction's name, quoted for a message."""
        return f"`tl.{self.reduction.name}`"

    @property
    def neutral(self) -> str:
        """The value that the reduction ignores, for a message."""
        name = self.reduction.name
        if "max" in name and _is_never_negative(self.reduction.args[0], {}):  # `tl.abs` would turn -inf into inf
            return "0"
        return "-inf" if "max" in name else "inf" if "min" in name else "0" if name in SUMS else "a neutral value"


class _MasksMet(MaskedLane):
    """Finds the masks that any lane meets on its way. Only those need to be followed one by one."""

    def __init__(self, loads: dict[Value, Access]) -> None:
        super().__init__(loads, Polynomial.of(0), {})
        self._checks = {value: checks(load) for value, load in loads.items()}
        self._met: dict[tuple[Value, int], set[Polynomial]] = {}
        self._latest: set[Polynomial] = set()  # of the value that is being evaluated

    def on(self, operands: Operands) -> set[Polynomial]:
        """Return the conditions, after `on_last_axis`, that mask the axes of `operands` in some load."""
        self._latest = set()
        for block, axis in operands:
            self.held(block, axis)
        return self._latest

    def held(self, value: Value, axis: int) -> Held:
        outer = self._latest
        if (value, axis) not in self._met:
            own = {on_last_axis(each) for each in self._checks.get(value, ()) if axis in each.axes}
            self._latest = self._met[value, axis] = own
            super().held(value, axis)
        self._latest = outer
        outer |= self._met[value, axis]
        return UNKNOWN


def reduced_lanes(file: File) -> Iterator[Reduced]:
    """Yield each way in which masked lanes reach a reduction in the kernels of `file`."""
    for kernel in file.kernels:
        if "reduced lanes" not in kernel.memo:
            kernel.memo["reduced lanes"] = list(_in_kernel(file, kernel))
        yield from kernel.memo["reduced lanes"]


def _in_kernel(file: File, kernel: Function) -> Iterator[Reduced]:
    loads = {each.value: each for each in accesses(kernel) if each.kind == "load"}
    masked_by = {value: [on_last_axis(each) for each in checks(load) if each.axes] for value, load in loads.items()}
    launches: Sequence[Launch | None] = file.launches_of(kernel) or [None]
    lanes: dict[object, MaskedLane] = {}
    masks_met = _MasksMet(loads)
    never_fails = cache(lambda condition: all(always_holds(condition, launch) for launch in launches))
    for reduction in trace(kernel).values if any(masked_by.values()) else ():
        for operands in _operands(reduction):
            met = masks_met.on(operands)
            feeding = sources(*(block for block, _ in operands), stop=loads.__contains__) if met else ()
            for failed in dict.fromkeys(each for value in feeding for each in masked_by.get(value, ()) if each in met):
                key = failed, guards_of(reduction)
                if key not in lanes:
                    lanes[key] = MaskedLane(loads, failed, assume(key[1]))
                factors = [lanes[key].held(block, axis) for block, axis in operands]
                held = combined("*", factors) if len(factors) > 1 else factors[0]
                if held.load and not never_fails(failed):
                    culprits = [each for each in factors if each.kind == "undefined"] or [held]
                    yield from (Reduced(kernel, reduction, each.load, each, failed) for each in culprits if each.load)


def _operands(value: Value) -> list[Operands]:
    if value.op == "tl.dot" and len(value.args) > 1:
        return [[(value.args[0], -1), (value.args[1], -2)]]
    backwards = value.name == "cumsum" and (reverse := value.argument(2, "reverse")) and reverse.integer
    if is_reduction(value) or backwards:  # a forward scan meets the masked lanes last
        axes = reduced_axes(value) or ()
        return [[(value.args[0], axis)] for axis in axes]
    return []


def _is_never_negative(value: Value, known: dict[Value, bool]) -> bool:
    if value not in known:
        known[value] = True  # what a loop's next iteration may assume
        known[value] = _keeps_sign(value, known)
    return known[value]


def _keeps_sign(value: Value, known: dict[Value, bool]) -> bool:
    """Whether `value` is not negative in itself, or because its operands are not."""
    if value.name in _NOT_NEGATIVE:
        return True
    if value.op == "tl.load":  # of booleans
        return (other := value.argument(2, "other")) is not None and other.data is False
    if value.op == "constant":
        return isinstance(value.data, int | float) and value.data >= 0
    if value.op == "*" and polynomial(value.args[0]) == polynomial(value.args[1]):
        return True
    if value.name == "maximum":
        return any(_is_never_negative(arg, known) for arg in value.args if arg.op != "carried")
    if value.op in ("*", "/"):  # a scale is taken to be positive
        parts = tuple(arg for arg in value.args if arg.shape != ())
    elif value.op in ("choice", "tl.where", "+"):
        parts = value.args[-2:]
    elif value.name in ("carried", "after", "to", "cast", "expand", "broadcast_to", "reshape", "sum", "max"):
        parts = value.args[-1:] if value.op == "carried" else value.args[:1]
    else:
        return False
    return all(_is_never_negative(part, known) for part in parts)
