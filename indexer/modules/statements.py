"""Traces statements. Both sides of a branch are traced, and the body of a loop is traced once."""

from collections.abc import Callable
from typing import Any

import libcst as cst

from ..syntax import Statement
from ..syntax.imports import imported
from . import containers
from .assignments import assign
from .calls import invoke
from .expressions import evaluate
from .frame import Call, Frame
from .functions import define
from .operators import binary
from .values import NONE, UNKNOWN, Class, Function, ListValue, Method, Ref, Scope, Value, contents, element

_BRANCHES = frozenset({"if", "elif", "else", "while", "except", "case"})
_JUMPS = (cst.Return, cst.Continue, cst.Break)


def execute(frame: Frame, body: list[Statement]) -> bool:
    """Trace the statements of `body`, and return whether they may return, break or continue.

    The statements after such a jump are traced as conditional.
    """
    conditional, jumps = frame.conditional, False
    for statement in body:
        frame.trace.step()
        frame.statement = statement
        if statement.keyword:
            jumps |= _clause(frame, statement)
        else:
            _HANDLERS.get(type(statement.node), evaluate)(frame, statement.node)
            jumps |= type(statement.node) in _JUMPS
        frame.conditional = conditional or jumps
    frame.conditional = conditional
    return jumps


def _clause(frame: Frame, statement: Statement) -> bool:
    node, keyword = statement.node, statement.keyword
    if keyword == "lambda":
        frame.returned.append(evaluate(frame, statement.body[0].node))
    elif type(node) is cst.FunctionDef:
        _function(frame, statement, node)
    elif type(node) is cst.ClassDef:
        _class(frame, statement, node)
    elif type(node) is cst.For:
        assign(frame, node.target, element(evaluate(frame, node.iter)))
        returns = len(frame.returned)
        with frame.branch(False, looping=True):
            execute(frame, statement.body)
        return len(frame.returned) > returns
    else:
        with frame.branch(keyword == "elif"):
            _header(frame, node)
        with frame.branch(keyword in _BRANCHES, looping=keyword == "while"):
            return execute(frame, statement.body)
    return False


def _header(frame: Frame, node: cst.CSTNode) -> None:
    if type(node) is not cst.With:
        evaluate(frame, node)
        return
    for item in node.items:
        evaluate(frame, item.item)
        if item.asname:
            assign(frame, item.asname.name, UNKNOWN)


def _function(frame: Frame, statement: Statement, node: cst.FunctionDef) -> None:
    name = node.name.value
    function = define(frame, name if frame.name == "<module>" else f"{frame.name}.{name}", node.params, statement.body)
    frame.trace.functions.setdefault(statement, function)
    value: Value = function
    for line in reversed(statement.decorators):
        frame.statement = line
        if type(line.node) is cst.Attribute and line.node.attr.value in ("setter", "deleter"):
            return
        decorator = evaluate(frame, line.node)
        if type(decorator) is Ref and decorator.name in ("staticmethod", "classmethod", "property"):
            function.decorator = decorator.name
        elif type(decorator) is Ref and decorator.name.endswith("triton.jit"):
            function.body = []  # Triton's code, not PyTorch's
        elif type(decorator) is Function:
            wrapped = invoke(decorator, Call(frame, line.node, None, [value], {}))
            value = wrapped if type(wrapped) is Function else value
    frame.store(frame.scope.names, name, value)


def _class(frame: Frame, statement: Statement, node: cst.ClassDef) -> None:
    cls = Class(node.name.value, statement.line.number, [evaluate(frame, base.value) for base in node.bases], {})
    local = [base for base in cls.bases if type(base) is Class]
    ancestors = [ancestor for base in local for ancestor in base.mro]
    cls.mro = [cls, *reversed(dict.fromkeys(reversed(ancestors)))]  # a shared ancestor comes last
    external = [base.name for base in cls.bases if type(base) is Ref]
    cls.external = tuple(dict.fromkeys([*external, *(name for base in local for name in base.external)]))
    execute(Frame(frame.trace, Scope(cls.members, frame.scope), statement, cls.name, defining=cls), statement.body)
    frame.trace.classes.setdefault(statement, cls)
    frame.scope.names[cls.name] = cls


def _import(frame: Frame, node: cst.Import | cst.ImportFrom) -> None:
    for item in imported(node, frame.trace.package):
        if item.name == "*":
            frame.trace.star_imports.append(item.module)
        else:
            frame.scope.names[item.local] = Ref(item.target)


def _assign(frame: Frame, node: cst.Assign) -> None:
    value = evaluate(frame, node.value)
    for target in node.targets:
        assign(frame, target.target, value)


def _annotated(frame: Frame, node: cst.AnnAssign) -> None:
    if node.value:
        assign(frame, node.target, evaluate(frame, node.value))


def _augmented(frame: Frame, node: cst.AugAssign) -> None:
    old, value = evaluate(frame, node.target), evaluate(frame, node.value)
    if type(node.operator) is cst.AddAssign and type(old) is ListValue:
        containers.extend(frame.may_skip or type(value) is not ListValue or not value.exact, old, contents(value))
    elif type(node.operator) is cst.AddAssign and type(value) is ListValue:  # a ModuleList
        invoke(Method(old, "extend"), Call(frame, node.operator, None, [value], {}))
    else:
        assign(frame, node.target, binary(frame, node.operator, old, value))


def _return(frame: Frame, node: cst.Return) -> None:
    frame.returned.append(evaluate(frame, node.value) if node.value else NONE)


def _expression(frame: Frame, node: cst.Expr) -> None:
    if type(node.value) is cst.Yield and node.value.value:
        frame.returned.append(ListValue([evaluate(frame, node.value.value)], exact=False))
    elif type(node.value) is not cst.SimpleString:
        evaluate(frame, node.value)


_HANDLERS: dict[type, Callable[[Frame, Any], object]] = {
    cst.Import: _import,
    cst.ImportFrom: _import,
    cst.Assign: _assign,
    cst.AnnAssign: _annotated,
    cst.AugAssign: _augmented,
    cst.Return: _return,
    cst.Expr: _expression,
}
