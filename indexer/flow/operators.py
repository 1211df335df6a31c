"""Operators, attributes and subscripts on symbolic values. Constants are folded."""

import operator
from collections.abc import Callable, Sequence
from typing import Any

import libcst as cst

from .frames import Frame
from .lookup import external, member
from .values import Value

_FOLDS: dict[str, Callable[..., Any]] = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv, "//": operator.floordiv,
    "%": operator.mod, "**": operator.pow, "<<": operator.lshift, ">>": operator.rshift, "&": operator.and_,
    "|": operator.or_, "^": operator.xor, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge,
    "==": operator.eq, "!=": operator.ne, "neg": operator.neg, "not": operator.not_, "min": min, "max": max,
    "is": operator.eq, "is not": operator.ne, "float": float, "int": int, "cdiv": lambda a, b: -(-a // b),
    "next_power_of_2": lambda a: 1 << max(a - 1, 0).bit_length(),
}  # fmt: skip
_ON_ANY_CONSTANT = frozenset({"==", "!=", "is", "is not", "not", "float"})


def truth(value: Value) -> bool | None:
    """Return whether `value` is true, or None if that depends on the input."""
    return bool(value.data) if value.op == "constant" else None


def operate(frame: Frame, op: str, args: tuple[Value, ...], node: cst.CSTNode) -> Value:
    """Apply the operator or built-in function `op`."""
    if args[0].op not in ("constant", "tuple"):
        return frame.make(op, args, node)
    if all(arg.op == "constant" for arg in args) and (folded := fold(op, [arg.data for arg in args])) is not None:
        return Value("constant", data=folded, node=node)
    if op in ("and", "or") and (known := truth(args[0])) is not None:
        return args[1] if known == (op == "and") else args[0]
    if op == "+" and all(arg.op == "tuple" for arg in args):
        return frame.make("tuple", args[0].args + args[1].args, node)
    return frame.make(op, args, node)


def fold(op: str, constants: Sequence[Any]) -> Any:
    """Return the result of the operator or function `op` on `constants`, or None if it cannot be worked out."""
    try:
        return _FOLDS[op](*constants) if op in _FOLDS and _can_fold(op, constants) else None
    except (ArithmeticError, AttributeError, TypeError, ValueError):
        return None


def _can_fold(op: str, numbers: Sequence[Any]) -> bool:
    """Text is never multiplied, and no result is huge."""
    if op in _ON_ANY_CONSTANT:
        return True
    small = all(isinstance(number, int | float) and abs(number) < 2**128 for number in numbers)
    return small and (op not in ("**", "<<") or abs(numbers[1]) <= 128)


def choose(frame: Frame, condition: Value, chosen: Value, otherwise: Value, node: cst.CSTNode | None) -> Value:
    """Return the value that is `chosen` if `condition` holds."""
    if (known := truth(condition)) is not None or chosen is otherwise:
        return chosen if known else otherwise
    if chosen.op == otherwise.op == "tuple" and len(chosen.args) == len(otherwise.args) and frame.in_kernel:
        pairs = zip(chosen.args, otherwise.args, strict=True)
        return frame.make("tuple", tuple(choose(frame, condition, *pair, node) for pair in pairs), node)
    return frame.make("choice", (condition, chosen, otherwise), node)


def attribute(frame: Frame, owner: Value, name: str, node: cst.CSTNode | None) -> Value:
    """Return `owner.name`."""
    if owner.op == "external":
        return Value("external", data=f"{owner.data}.{name}", node=node)
    if owner.op == "module":
        inner = f"{owner.data.name}.{name}"
        other = owner.data.load(inner)
        return member(owner.data, name) or (Value("module", data=other) if other else external(inner))
    if owner.op == "class" and name in owner.data:
        return Value("function", data=owner.data[name])
    if (owner.op == "function" and name == "fn") or (owner.op == "constant" and name == "value"):
        return owner
    return frame.make("attribute", (owner,), node, name)


def subscript(frame: Frame, owner: Value, indexes: tuple[Value, ...], node: cst.CSTNode | None) -> Value:
    """Return `owner[indexes]`."""
    key = indexes[0].data if len(indexes) == 1 and indexes[0].op == "constant" else None
    if owner.op == "dict" and isinstance(key, str) and key in owner.keywords:
        return owner.keywords[key]
    if owner.op == "tuple" and isinstance(key, int) and -len(owner.args) <= key < len(owner.args) and is_whole(owner):
        return owner.args[key]
    if owner.op == "choice" and key is not None and any(arg.op in ("tuple", "dict") for arg in owner.args[1:]):
        chosen, otherwise = (subscript(frame, arg, indexes, node) for arg in owner.args[1:])
        return choose(frame, owner.args[0], chosen, otherwise, node)
    if frame.in_kernel and owner.op == "attribute" and owner.data == "shape" and isinstance(key, int):
        shape = owner.args[0].shape or ()
        if -len(shape) <= key < len(shape):
            return shape[key]
    if frame.in_kernel and all(each.op == "slice" or (each.op, each.data) == ("constant", None) for each in indexes):
        return expand(frame, owner, [index.op == "slice" for index in indexes], node)
    return frame.make("index", (owner, *indexes), node)


def expand(frame: Frame, block: Value, kept: list[bool], node: cst.CSTNode | None) -> Value:
    """Give `block` a new axis of size 1 wherever `kept` is false."""
    kept = kept + [True] * (len(block.shape or ()) - sum(kept))
    targets = tuple(position - len(kept) for position, is_old in enumerate(kept) if is_old)
    return frame.make("expand", (block,), node, (len(kept), targets))


def is_whole(items: Value) -> bool:
    """Return whether the tuple `items` has a known length."""
    return all(item.op != "star" for item in items.args)
