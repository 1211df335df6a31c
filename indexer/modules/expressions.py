"""Evaluates expressions to symbolic values, and records the operators that act on tensors."""

from collections.abc import Callable
from functools import partial
from typing import Any

import libcst as cst

from ..catalog import api
from ..syntax.nodes import OPERATORS, NotLiteral, children, literal
from . import containers, displays, tensors
from .assignments import assign, subscript_key
from .attributes import attribute
from .calls import invoke
from .frame import Call, Frame
from .functions import define_lambda
from .names import look_up
from .operators import binary, unary
from .values import (
    DATA,
    NONE,
    TENSOR,
    UNKNOWN,
    Bound,
    Const,
    Function,
    Method,
    OneOf,
    PartialStr,
    Tensor,
    Value,
    contents,
    is_tensor,
    join,
)


def evaluate(frame: Frame, node: cst.CSTNode) -> Value:
    """Return the symbolic value of the expression `node`, and record its ops in the frame's trace."""
    return _HANDLERS.get(type(node), _evaluate_children)(frame, node)


def _evaluate_children(frame: Frame, node: cst.CSTNode) -> Value:
    for child in children(node):
        evaluate(frame, child)
    return UNKNOWN


def _constant(frame: Frame, node: cst.CSTNode) -> Value:
    value = literal(node)
    return DATA if value is NotLiteral else Const(value)


def _formatted(frame: Frame, node: cst.FormattedString) -> Value:
    _evaluate_children(frame, node)
    return PartialStr(node.parts[0].value if node.parts and type(node.parts[0]) is cst.FormattedStringText else "")


def _attribute(frame: Frame, node: cst.Attribute, called: bool = False) -> Value:
    owner = evaluate(frame, node.value)
    if type(owner) is not OneOf:
        return _read_attribute(frame, node, called, owner)
    return frame.map_options(owner, partial(_read_attribute, frame, node, called))


def _read_attribute(frame: Frame, node: cst.Attribute, called: bool, owner: Value) -> Value:
    found = attribute(owner, name := node.attr.value)
    if type(found) is Bound and type(found.function) is Function and found.function.decorator == "property":
        return invoke(found, Call(frame, node.attr, None, [], {}))
    if type(found) is not Method or called:
        return found
    if type(owner) is Tensor and name in ("T", "mT"):
        frame.record_op(api().methods[name], f"Tensor.{name}", "method", node.attr)
        return TENSOR
    return DATA if owner is DATA else found if type(owner) is Tensor or name in ("apply", "forward") else UNKNOWN


def _call(frame: Frame, node: cst.Call) -> Value:
    func = node.func
    callee = _attribute(frame, func, called=True) if type(func) is cst.Attribute else evaluate(frame, func)
    call = Call(frame, func.attr if type(func) is cst.Attribute else func, node, [], {})
    for arg in node.args:
        value = evaluate(frame, arg.value)
        if arg.star == "**":
            call.kwargs.update((key, item) for key, item in containers.pairs(value).items() if isinstance(key, str))
        elif arg.star:
            call.args.extend(contents(value))
        elif arg.keyword:
            call.kwargs[arg.keyword.value] = value
        else:
            call.args.append(value)
    return invoke(callee, call)


def _subscript(frame: Frame, node: cst.Subscript) -> Value:
    container, key = evaluate(frame, node.value), subscript_key(frame, node)

    def read(option: Value) -> Value:
        if type(option) is not Tensor:
            return containers.subscript(option, key)
        frame.record_op("getitem", "[]", "operator", node.slice[0])
        return TENSOR

    return frame.map_options(container, read)


def _binary(frame: Frame, node: cst.BinaryOperation) -> Value:
    return binary(frame, node.operator, evaluate(frame, node.left), evaluate(frame, node.right))


def _unary(frame: Frame, node: cst.UnaryOperation) -> Value:
    return unary(frame, node.operator, evaluate(frame, node.expression))


def _comparison(frame: Frame, node: cst.Comparison) -> Value:
    left = evaluate(frame, node.left)
    result: Value = DATA
    for target in node.comparisons:
        right, symbol = evaluate(frame, target.comparator), OPERATORS.get(type(target.operator))
        if symbol and (is_tensor(left) or is_tensor(right)) and NONE not in (left, right):
            result = tensors.operator(frame, symbol, target.operator)
        left = right
    return result


def _boolean(frame: Frame, node: cst.BooleanOperation) -> Value:
    left = evaluate(frame, node.left)
    with frame.branch():
        return join([left, evaluate(frame, node.right)])


def _if_expression(frame: Frame, node: cst.IfExp) -> Value:
    evaluate(frame, node.test)
    with frame.branch():
        return join([evaluate(frame, node.body), evaluate(frame, node.orelse)])


def _named_expression(frame: Frame, node: cst.NamedExpr) -> Value:
    assign(frame, node.target, value := evaluate(frame, node.value))
    return value


_HANDLERS: dict[type, Callable[[Frame, Any], Value]] = {
    cst.Name: look_up,
    cst.Integer: _constant,
    cst.Float: _constant,
    cst.SimpleString: _constant,
    cst.FormattedString: _formatted,
    cst.Attribute: _attribute,
    cst.Call: _call,
    cst.Subscript: _subscript,
    cst.BinaryOperation: _binary,
    cst.UnaryOperation: _unary,
    cst.Comparison: _comparison,
    cst.BooleanOperation: _boolean,
    cst.IfExp: _if_expression,
    cst.Tuple: displays.sequence,
    cst.List: displays.sequence,
    cst.Set: displays.sequence,
    cst.Dict: displays.dictionary,
    cst.ListComp: displays.comprehension,
    cst.SetComp: displays.comprehension,
    cst.GeneratorExp: displays.comprehension,
    cst.DictComp: displays.comprehension,
    cst.NamedExpr: _named_expression,
    cst.Lambda: define_lambda,
}
