"""Evaluates the expressions that build a collection: tuples, lists, sets, dicts and comprehensions."""

import libcst as cst

from . import containers
from .assignments import assign
from .frame import Frame
from .values import Const, DictValue, ListValue, Scope, Value, contents, element


def sequence(frame: Frame, node: cst.Tuple | cst.List | cst.Set) -> Value:
    """Return the value of a tuple, list or set that is written out."""
    items = ListValue([])
    for item in node.elements:
        value, starred = frame.evaluate(item.value), type(item) is cst.StarredElement
        containers.extend(starred, items, contents(value) if starred else [value])
    return items


def dictionary(frame: Frame, node: cst.Dict) -> Value:
    """Return the value of a dict that is written out."""
    table = DictValue({})
    for item in node.elements:
        if type(item) is cst.DictElement:
            key = frame.evaluate(item.key)
            table.values[key.value if type(key) is Const else object()] = frame.evaluate(item.value)
        else:
            table.values |= containers.pairs(frame.evaluate(item.value))
    return table


def comprehension(frame: Frame, node: cst.ListComp | cst.SetComp | cst.GeneratorExp | cst.DictComp) -> Value:
    """Return a collection of unknown length, whose one item stands for all that `node` computes."""
    outer = frame.scope
    frame.scope = Scope({}, outer)
    loop: cst.CompFor | None = node.for_in
    filtered = False
    while loop:
        assign(frame, loop.target, element(frame.evaluate(loop.iter)))
        for test in loop.ifs:
            frame.evaluate(test.test)
        filtered, loop = filtered or bool(loop.ifs), loop.inner_for_in
    with frame.branch(filtered, looping=True):
        if isinstance(node, cst.DictComp):
            frame.evaluate(node.key)
            result: Value = DictValue({object(): frame.evaluate(node.value)})
        else:
            result = ListValue([frame.evaluate(node.elt)], exact=False)
    frame.scope = outer
    return result
