"""Evaluates an expression to a `Value`."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import libcst as cst

from ..syntax.nodes import OPERATORS, NotLiteral, literal
from .frames import Frame
from .lookup import global_value
from .modules import Function
from .operators import attribute, choose, is_whole, operate, subscript, truth
from .values import Value, constant

_SYMBOLS = OPERATORS | {
    cst.And: "and",
    cst.Or: "or",
    cst.Is: "is",
    cst.IsNot: "is not",
    cst.In: "in",
    cst.NotIn: "not in",
}
_UNARY = {cst.Minus: "neg", cst.Not: "not", cst.BitInvert: "~"}


def evaluate(frame: Frame, node: cst.CSTNode) -> Value:
    """Return the value of the expression `node`. Syntax that has no meaning here gives an `unknown`."""
    return _RULES.get(type(node), _unknown)(frame, node)


def assign(frame: Frame, target: cst.CSTNode, value: Value) -> None:
    """Bind `value` to `target`. A store into an object is recorded as a call of `.__setitem__` or `.__setattr__`."""
    if type(target) is cst.Name:
        frame.variables[target.value] = value
        if value.place and value.place.statement is frame.statement:
            value.variable = value.variable or target.value
    elif type(target) is cst.Tuple or type(target) is cst.List:
        starred = next((n for n, each in enumerate(target.elements) if type(each) is cst.StarredElement), None)
        for position, each in enumerate(target.elements):
            index = position if starred is None or position < starred else position - len(target.elements)
            item = frame.make("star", (value,)) if position == starred else None
            assign(frame, each.value, item or subscript(frame, value, (constant(index),), each.value))
    elif type(target) is cst.Attribute:
        frame.make(".__setattr__", (evaluate(frame, target.value), value), target, target.attr.value)
    elif type(target) is cst.Subscript:
        owner, indexes = evaluate(frame, target.value), _indexes(frame, target)
        frame.make(".__setitem__", (owner, *indexes, value), target)
        if owner.op == "dict" and type(target.value) is cst.Name:
            named = indexes[0].op == "constant" and isinstance(indexes[0].data, str)
            keywords = {**owner.keywords, indexes[0].data: value} if named else owner.keywords
            others = owner.args if named else (*owner.args, value)
            assign(frame, target.value, frame.make("dict", others, target, None, keywords))


def items(frame: Frame, elements: Sequence[cst.BaseElement | cst.Arg]) -> tuple[Value, ...]:
    """Evaluate the items of a display or the positional arguments of a call. A known tuple behind `*` is spread."""
    found: list[Value] = []
    for element in elements:
        value = evaluate(frame, element.value)
        if type(element) is cst.StarredElement or getattr(element, "star", "") == "*":
            found += value.args if value.op == "tuple" and is_whole(value) else [frame.make("star", (value,), element)]
        else:
            found.append(value)
    return tuple(found)


def _unknown(frame: Frame, node: cst.CSTNode) -> Value:
    return frame.make("unknown", (), node)


def _name(frame: Frame, node: cst.Name) -> Value:
    if found := frame.variables.get(name := node.value):
        return found
    if name in ("True", "False", "None"):
        return _literal(frame, node)
    return (frame.outer and frame.outer.local(name)) or global_value(frame.module, name)


def _literal(frame: Frame, node: cst.CSTNode) -> Value:
    data = literal(node)
    return frame.make("unknown", (), node) if data is NotLiteral else Value("constant", (), data, node=node)


def _binary(frame: Frame, node: cst.BinaryOperation | cst.BooleanOperation) -> Value:
    operands = evaluate(frame, node.left), evaluate(frame, node.right)
    return operate(frame, _SYMBOLS[type(node.operator)], operands, node)


def _unary(frame: Frame, node: cst.UnaryOperation) -> Value:
    operand, op = evaluate(frame, node.expression), _UNARY.get(type(node.operator))
    return operate(frame, op, (operand,), node) if op else operand


def _comparison(frame: Frame, node: cst.Comparison) -> Value:
    left, result = evaluate(frame, node.left), None
    for each in node.comparisons:
        right = evaluate(frame, each.comparator)
        compared = operate(frame, _SYMBOLS[type(each.operator)], (left, right), node)
        left, result = right, operate(frame, "and", (result, compared), node) if result else compared
    return result or left


def _conditional(frame: Frame, node: cst.IfExp) -> Value:
    condition, guards, branches = evaluate(frame, node.test), frame.guards, []
    if (known := truth(condition)) is not None:
        return evaluate(frame, node.body if known else node.orelse)
    for holds, branch in ((True, node.body), (False, node.orelse)):
        frame.guards = (*guards, (condition, holds))
        branches.append(evaluate(frame, branch))
    frame.guards = guards
    return choose(frame, condition, branches[0], branches[1], node)


def _indexes(frame: Frame, node: cst.Subscript) -> tuple[Value, ...]:
    return tuple([evaluate(frame, each.slice) for each in node.slice])


def _slice(frame: Frame, node: cst.Slice) -> Value:
    parts = (node.lower, node.upper, node.step)
    return frame.make("slice", tuple([evaluate(frame, part) if part else constant(None) for part in parts]), node)


def _dict(frame: Frame, node: cst.Dict) -> Value:
    keywords: dict[str, Value] = {}
    others: list[Value] = []
    for each in node.elements:
        key = evaluate(frame, each.key) if type(each) is cst.DictElement else None
        value = evaluate(frame, each.value)
        if key and key.op == "constant" and isinstance(key.data, str):
            keywords[key.data] = value
        elif key is None and value.op == "dict":
            keywords |= value.keywords
            others += value.args
        else:
            others.append(value)
    return frame.make("dict", tuple(others), node, None, keywords)


def _comprehension(frame: Frame, node: cst.ListComp | cst.GeneratorExp | cst.SetComp | cst.DictComp) -> Value:
    """A comprehension is a tuple of unknown length, whose one `star` repeats what it computes."""
    before, guards = frame.variables, frame.guards
    frame.variables = dict(before)
    clause: cst.CompFor | None = node.for_in
    while clause:
        assign(frame, clause.target, frame.make("element", (evaluate(frame, clause.iter),), clause.iter))
        for condition in clause.ifs:
            frame.guards = (*frame.guards, (evaluate(frame, condition.test), True))
        clause = clause.inner_for_in
    item = evaluate(frame, node.value if isinstance(node, cst.DictComp) else node.elt)
    frame.variables, frame.guards = before, guards
    return frame.make("tuple", (frame.make("star", (frame.make("tuple", (item,), node),), node),), node)


def _named(frame: Frame, node: cst.NamedExpr) -> Value:
    assign(frame, node.target, value := evaluate(frame, node.value))
    return value


@cache
def _call_rule() -> Callable[[Frame, cst.Call], Value]:
    from .calls import call  # it imports this module

    return call


_RULES: dict[type, Callable[[Frame, Any], Value]] = {
    cst.Name: _name,
    cst.Call: lambda frame, node: _call_rule()(frame, node),
    cst.UnaryOperation: _unary,
    cst.Comparison: _comparison,
    cst.IfExp: _conditional,
    cst.Slice: _slice,
    cst.Dict: _dict,
    cst.NamedExpr: _named,
    cst.Index: lambda frame, node: evaluate(frame, node.value),
    cst.Attribute: lambda frame, node: attribute(frame, evaluate(frame, node.value), node.attr.value, node),
    cst.Subscript: lambda frame, node: subscript(frame, evaluate(frame, node.value), _indexes(frame, node), node),
    cst.Lambda: lambda frame, node: Value(
        "function", data=Function(frame.module, frame.statement, node, closure=frame), node=node
    ),
    **dict.fromkeys((cst.Integer, cst.Float, cst.SimpleString), _literal),
    **dict.fromkeys((cst.BinaryOperation, cst.BooleanOperation), _binary),
    **dict.fromkeys((cst.ListComp, cst.GeneratorExp, cst.SetComp, cst.DictComp), _comprehension),
    **dict.fromkeys(
        (cst.Tuple, cst.List, cst.Set), lambda frame, node: frame.make("tuple", items(frame, node.elements), node)
    ),
}
