"""Traces assignments to names, attributes and items."""

import libcst as cst

from . import containers
from .attributes import set_attribute
from .frame import Frame
from .values import (
    UNKNOWN,
    Const,
    DictValue,
    Instance,
    ListValue,
    OneOf,
    Value,
    contents,
    element,
    is_tensor,
    join,
    options,
)


def assign(frame: Frame, target: cst.CSTNode, value: Value) -> None:
    """Trace the assignment of `value` to `target`: a name, an attribute, a subscript, or a tuple or list of them."""
    if type(target) is cst.Name:
        frame.store(frame.scope.names, target.value, value)
    elif type(target) is cst.Attribute:
        for owner in options(frame.evaluate(target.value)):
            set_attribute(frame, owner, Const(target.attr.value), value)
    elif type(target) is cst.Subscript:
        _assign_item(frame, target, value)
    elif type(target) is cst.Tuple or type(target) is cst.List:
        for index, item in enumerate(target.elements):
            if type(item) is cst.StarredElement:
                assign(frame, item.value, ListValue([element(value)], exact=False))
            else:
                parts = [_unpacked_item(option, index, len(target.elements)) for option in options(value)]
                assign(frame, item.value, join(parts, type(value) is not OneOf or value.each))


def _unpacked_item(value: Value, index: int, length: int) -> Value:
    fits = type(value) is ListValue and len(value.values) == length
    return contents(value)[index] if fits else element(value)


def _assign_item(frame: Frame, target: cst.Subscript, value: Value) -> None:
    container, key = frame.evaluate(target.value), subscript_key(frame, target)
    if is_tensor(container):
        frame.record_op("setitem", "[]=", "operator", target.slice[0])
    elif type(container) is DictValue:
        container.values[key.value if type(key) is Const else object()] = value
    elif type(container) is ListValue:
        containers.extend(True, container, [value])
    elif type(container) is Instance:
        set_attribute(frame, container, key or UNKNOWN, value)


def subscript_key(frame: Frame, node: cst.Subscript) -> Value | None:
    """Evaluate all that stands in the brackets of `node`. Return the first index, or None if that is a slice."""
    parts = [part.slice for part in node.slice]
    keys = [frame.evaluate(part.value if type(part) is cst.Index else part) for part in parts]
    return None if type(parts[0]) is cst.Slice else keys[0]
