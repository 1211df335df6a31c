"""The shape of each block in a kernel."""

from collections.abc import Iterable

from ..syntax.nodes import OPERATORS
from .values import Value, constant

Shape = tuple[Value, ...] | None
ONE = constant(1)
REDUCTIONS = frozenset(
    {"sum", "max", "min", "argmax", "argmin", "xor_sum", "reduce", "reduce_or", "max2", "min2", "prod", "any"}
)
_OPERATORS = frozenset(OPERATORS.values())
_SHAPE_ARGUMENT = {"zeros": 0, "full": 0, "broadcast_to": 1, "reshape": 1, "view": 1, "make_block_ptr": 4}
_SAME_AS_FIRST = frozenset(
    {"to", "cast", "multiple_of", "max_contiguous", "max_constancy", "advance", "cumsum", "cumprod", "carried", "after"}
    | {"softmax", "sort", "flip", "zeros_like", "associative_scan"}
)
_SCALARS = frozenset({"program_id", "num_programs", "loop", "tuple", "dict", "slice", "call", "launch", "element"})
# Inductor's helpers that reduce several blocks at once, with the position of their axis.
JOINT_REDUCTIONS = {"welford": 3, "max_with_index": 2, "min_with_index": 2, "online_softmax_reduce": 2}
# These may give several blocks, all of the shape that is worked out for the call.
_GIVE_TUPLES = frozenset(
    {"max", "min", "welford_reduce", "maximum_with_index", "minimum_with_index", "online_softmax_combine"}
    | JOINT_REDUCTIONS.keys()
)
_NOT_FOLLOWED = frozenset({"permute", "join", "split", "cat", "interleave", "ravel", "gather", "histogram"})


def shape_of(value: Value) -> Shape:
    """Work out the shape of a new `value` from those of its inputs."""
    if value.op in _OPERATORS:
        left, right = value.args[0].shape, value.args[-1].shape
        return left if right == () or left is right else right if left == () else broadcast((left, right))
    name, first = value.name, value.args[0].shape if value.args else ()
    if name in _SCALARS or not (value.args or value.keywords):
        return ()
    if name in _SAME_AS_FIRST:
        return first
    if name == "arange":
        return _range_shape(value)
    if name in _SHAPE_ARGUMENT:
        return _stated(value, _SHAPE_ARGUMENT[name], "block_shape" if name == "make_block_ptr" else "shape")
    if name == "expand":
        rank, targets = value.data
        sizes = dict(zip(reversed(targets), reversed(first or ()), strict=False))
        return None if first is None else tuple(sizes.get(axis, ONE) for axis in range(-rank, 0))
    if name == "trans" or (name == "attribute" and value.data == "T"):
        return first[::-1] if first and len(first) == 2 else None
    if name == "dot":
        second = value.args[1].shape if len(value.args) > 1 else None
        return (*first[:-1], second[-1]) if first and second else None
    if is_reduction(value) or name in JOINT_REDUCTIONS:
        return _reduced_shape(value)
    if name == "index" and value.args[0].name in _GIVE_TUPLES:
        return first
    if name in ("attribute", "index"):
        return () if first == () or value.data in ("dtype", "type", "shape", "numel") else None
    return None if name in _NOT_FOLLOWED or value.op == ".load" else broadcast([each.shape for each in value.inputs])


def is_reduction(value: Value) -> bool:
    """Return whether `value` reduces a block along an axis. Python's own `max` and `min` do not."""
    return value.name in REDUCTIONS and "." in value.op and ".math." not in value.op and "libdevice" not in value.op


def reduced_axes(value: Value) -> tuple[int, ...] | None:
    """Return the axes of its input that the reduction `value` removes, or None if they are not known."""
    shape, position = value.args[0].shape if value.args else None, JOINT_REDUCTIONS.get(value.name, 1)
    axis = value.argument(position, "axis") or value.argument(position, "dim")
    if shape is None or (axis is not None and axis.integer is None):
        return None
    if axis is None or axis.integer is None:
        return tuple(range(-len(shape), 0))
    return (axis.integer if axis.integer < 0 else axis.integer - len(shape),)


def broadcast(shapes: Iterable[Shape]) -> Shape:
    """Return the shape that blocks of these `shapes` have together."""
    result: tuple[Value, ...] = ()
    for shape in shapes:
        if shape is None:
            return None
        if not result:
            result = shape
        elif shape and shape != result:
            longer, shorter = (result, shape) if len(result) >= len(shape) else (shape, result)
            extra = len(longer) - len(shorter)
            pairs = zip(longer[extra:], shorter, strict=True)
            result = (*longer[:extra], *(second if first.integer == 1 else first for first, second in pairs))
    return result


def _range_shape(value: Value) -> Shape:
    start, end = value.argument(0, "start"), value.argument(1, "end")
    if start is None or end is None:
        return None
    if start.integer is not None and end.integer is not None:
        return (end if start.integer == 0 else constant(end.integer - start.integer),)
    return (end if start.integer == 0 else Value("-", (end, start)),)


def _stated(value: Value, position: int, keyword: str) -> Shape:
    stated = value.argument(position, keyword)
    if stated is None or stated.op == "tuple":
        return stated.args if stated else None
    if stated.op == "attribute":
        return stated.args[0].shape if stated.data == "shape" else None
    return value.args[1:] if position == 1 else None  # as in `x.reshape(M, N)`


def _reduced_shape(value: Value) -> Shape:
    axes, shape = reduced_axes(value), value.args[0].shape if value.args else None
    if axes is None or shape is None:
        return None
    keep = value.keywords.get("keep_dims")
    sizes = list(zip(range(-len(shape), 0), shape, strict=True))
    if keep and keep.integer:
        return tuple(ONE if axis in axes else size for axis, size in sizes)
    return tuple(size for axis, size in sizes if axis not in axes)
