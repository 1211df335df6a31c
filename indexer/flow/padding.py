"""Follows what a load gives for its masked lanes through a kernel's arithmetic."""

import math
import operator
from collections.abc import Callable
from functools import lru_cache
from typing import Literal, NamedTuple

from .accesses import Access
from .conditions import Assumed, assume, branches, conjuncts, guards_of, on_last_axis
from .normal_form import polynomial
from .polynomials import Polynomial, applied
from .shapes import is_reduction, reduced_axes
from .values import Value

HUGE = 1e4  # a number of this size is taken to stand for infinity
_SAME = frozenset({"to", "cast", "multiple_of", "max_contiguous", "broadcast_to", "carried", "after"})
_FUNCTIONS: dict[str, Callable[..., float]] = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv, "neg": operator.neg,
    "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "==": operator.eq, "!=": operator.ne,
    "abs": abs, "maximum": max, "minimum": min, "exp": math.exp, "exp2": math.exp2, "fast_expf": math.exp,
    "sqrt": math.sqrt, "tanh": math.tanh, "erf": math.erf, "sin": math.sin, "cos": math.cos, "pow": math.pow,
    "log": lambda x: math.log(x) if x else -math.inf, "log2": lambda x: math.log2(x) if x else -math.inf,
    "sigmoid": lambda x: (1 + math.tanh(x / 2)) / 2,
}  # fmt: skip


class Held(NamedTuple):
    """What a masked lane of a block holds.

    | `kind` | The lane holds |
    |---|---|
    | `number` | `number` |
    | `undefined` | anything, as `load` has no `other` |
    | `mixed` | the padding of `load` combined with real data, as in `0 - mean` |
    | `data` | real data, which does not depend on the lane |
    | `unknown` | something that was not followed |
    """

    kind: Literal["number", "undefined", "mixed", "data", "unknown"]
    number: float = math.nan
    load: Access | None = None  # whose padding it comes from


UNKNOWN, DATA = Held("unknown"), Held("data")
_on_last_axis = lru_cache(maxsize=256)(on_last_axis)  # each mask is asked about for every lane and reduction


def checks(load: Access) -> list[Polynomial]:
    """Return the conditions that all hold where `load` reads memory: those of its mask or its boundary check."""
    if load.mask is not None:
        return conjuncts(polynomial(load.mask))
    checked = load.value.keywords.get("boundary_check")
    listed = [each.integer for each in (checked.args or [checked])] if checked else []
    return [inside for dimension, inside in enumerate(tile_checks(load)) if dimension in listed]


def tile_checks(access: Access) -> list[Polynomial]:
    """Return, for each dimension of a block pointer, the condition that its lanes are within the tensor."""
    tile = access.tile
    if tile is None or tile.name != "make_block_ptr":
        return []
    parts = [tile.argument(1, "shape"), tile.argument(3, "offsets"), tile.argument(4, "block_shape")]
    shape, offsets, block = (
        [polynomial(arg) for arg in part.args] if part and part.op == "tuple" else [] for part in parts
    )
    return [
        applied("<0", (offsets[axis] + applied("lane", (block[axis],), axis) - shape[axis],))
        for axis in range(-len(block), 0)
        if len(shape) == len(offsets) == len(block)
    ]


class MaskedLane:
    """Evaluates a kernel for a lane in which one condition of a mask is false.

    A variable that a loop changes is taken at its first value, as for an input that fits in one block.

    Args:
        loads: The kernel's loads, by their values.
        failed: The false condition, after `on_last_axis`.
        assumed: Conditions of `if` statements that hold.
    """

    def __init__(self, loads: dict[Value, Access], failed: Polynomial, assumed: Assumed) -> None:
        self._loads, self._failed, self._assumed = loads, failed, assumed
        self._known: dict[tuple[Value, int], Held] = {}

    def held(self, value: Value, axis: int) -> Held:
        """Return what `value` holds in that lane of its `axis`."""
        if (value, axis) not in self._known:
            self._known[value, axis] = UNKNOWN
            self._known[value, axis] = self._evaluated(value, axis)
        return self._known[value, axis]

    def _evaluated(self, value: Value, axis: int) -> Held:
        shape, name, args = value.shape, value.name, value.args
        if (number := fill(value)) is not None:
            return Held("number", number)
        if shape is not None and (not 0 < -axis <= len(shape) or shape[axis].integer == 1):
            return DATA
        if value in self._loads:
            return self._loaded(self._loads[value], axis)
        if value.op in ("<", "<=", ">", ">=", "&", "and") and self._fails(conjuncts(polynomial(value)), axis):
            return Held("number", 0)
        if value.op == "choice":
            return self._chosen(value, axis)
        if value.op == "tl.where" and len(args) == 3:
            return _selected(*(self.held(arg, axis) for arg in args))
        if name in _FUNCTIONS and args:
            return combined(name, [self.held(arg, axis) for arg in args])
        return self._moved(value, axis) if args else UNKNOWN

    def _moved(self, value: Value, axis: int) -> Held:
        """Follow the lane through an operation that changes the type or the shape of a block."""
        first, name = value.args[0], value.name
        if name in _SAME:
            return self.held(first.args[-1] if name == "after" else first, axis)
        if name == "expand" and axis in value.data[1]:
            return self.held(first, value.data[1].index(axis) - len(value.data[1]))
        if value.shape and (name == "trans" or (name, value.data) == ("attribute", "T")):
            return self.held(first, -3 - axis)
        if name == "dot" and len(value.args) > 1 and axis > -3:
            product = combined("*", [self.held(value.args[axis == -1], axis), DATA])
            total = value.argument(2, "acc")
            return combined("+", [product, self.held(total, axis)]) if total else product
        if name == "sum" and is_reduction(value) and len(axes := reduced_axes(value) or ()) == 1:
            kept = "keep_dims" in value.keywords or axis > axes[0]
            return combined("*", [self.held(first, axis if kept else axis - 1), DATA])
        return UNKNOWN

    def _fails(self, conditions: list[Polynomial], axis: int) -> bool:
        return any(axis in each.axes and _on_last_axis(each) == self._failed for each in conditions)

    def _loaded(self, load: Access, axis: int) -> Held:
        if not self._fails(checks(load), axis):
            return UNKNOWN
        if load.is_tiled:
            return Held("number", math.nan if load.other and load.other.data == "nan" else 0, load)
        if load.other is None:
            return Held("undefined", load=load)
        number = fill(load.other)
        return UNKNOWN if number is None else Held("number", number, load)

    def _chosen(self, choice: Value, axis: int) -> Held:
        """Where branches differ, take the one that loads the padding. Otherwise the other may be the one that runs."""
        found = [self.held(each, axis) for each in branches(choice, self._assumed)]
        if found[0][:2] == found[-1][:2] or found[0].kind == found[-1].kind != "number":
            return found[0] if found[0].load else found[-1]
        condition = polynomial(choice.args[0])
        inside = (each for each in found if each.load and condition in assume(guards_of(each.load.value)))
        return next((each for each in inside if each.number != 0), UNKNOWN)


def fill(value: Value) -> float | None:
    """Return the number that fills `value`, if it is constant."""
    if value.op == "constant":
        return (
            float(value.data)
            if isinstance(value.data, int | float) and (value.integer or 0).bit_length() < 999
            else None
        )
    if value.op == "external":
        return math.inf if value.data.endswith(".inf") else None
    if value.op in ("tl.zeros", "tl.zeros_like"):
        return 0.0
    inner = value.argument(1, "value") if value.op == "tl.full" else value.args[0] if value.op == "neg" else None
    number = fill(inner) if inner else None
    return -number if number and value.op == "neg" else number


def _selected(condition: Held, chosen: Held, otherwise: Held) -> Held:
    if condition.kind == "number":
        taken = chosen if condition.number else otherwise
        return taken._replace(load=taken.load or chosen.load or otherwise.load) if taken.kind == "number" else taken
    if condition.kind == "undefined" and "undefined" in (chosen.kind, otherwise.kind):
        return condition
    return chosen if chosen[:2] == otherwise[:2] else UNKNOWN


def combined(name: str, operands: list[Held]) -> Held:
    """Return what the function `name` makes of masked lanes. Zero does not cancel the undefined, which may be NaN."""
    kinds, load = {each.kind for each in operands}, next((each.load for each in operands if each.load), None)
    if "undefined" in kinds:
        return next(each for each in operands if each.kind == "undefined")
    if kinds == {"number"}:
        try:
            return Held("number", float(_FUNCTIONS[name](*(each.number for each in operands))), load)
        except (ArithmeticError, ValueError, TypeError):
            return Held("mixed", load=load) if load else UNKNOWN
    for position, each in enumerate(operands):
        if each.number == 0 and (name == "*" or (name, position) == ("/", 0)):
            return each
        if abs(each.number) >= HUGE:  # data does not move an infinity, and scales are taken to be positive
            if name in ("+", "*") or (name in ("-", "/") and position == 0):
                return each
            return each._replace(number=-each.number) if name == "-" else UNKNOWN
    may_cancel = name == "-" and kinds == {"mixed"}
    if "unknown" in kinds or name[0] in "<>=!" or may_cancel:
        return UNKNOWN
    return Held("mixed", load=load) if load else DATA
