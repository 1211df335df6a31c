"""Evaluates a function's statements in order. Both branches of an `if` are taken, and a loop's body is taken once."""

from collections.abc import Iterable
from typing import NamedTuple

import libcst as cst

from ..syntax import Statement, descend
from ..syntax.imports import imported
from ..syntax.limits import deep_recursion
from ..syntax.nodes import OPERATORS, dotted
from .expressions import assign, evaluate
from .frames import Frame, TooLargeError
from .lookup import imported_value
from .modules import Function, Module, assigned_names
from .operators import choose, operate, truth
from .values import Value, constant

_RANGES = frozenset({"range", "tl.range", "tl.static_range"})
_CONTINUES = frozenset({"elif", "else"})
_LEAVES = frozenset({cst.Return, cst.Raise, cst.Continue, cst.Break})


class Trace(NamedTuple):
    """Everything that one function computes, with what it inlines."""

    values: list[Value]  # in order of evaluation, without constants and names
    result: Value
    complete: bool  # false if it was too large to follow to its end


def trace(code: Function | Module) -> Trace:
    """Evaluate a function, with its `parameters` as arguments, or the top level of a module."""
    if isinstance(code, Module):
        body = code.source.body
        return _traced(Frame(code, None, body[0]), None) if body else Trace([], constant(None), True)
    if "trace" not in code.memo:
        frame = Frame(code.module, code, code.statement, [], dict(code.parameters), code.closure, callers=(code,))
        frame.in_kernel = code.is_jit
        code.memo["trace"] = _traced(frame, code)
    found: Trace = code.memo["trace"]
    return found


def forget(functions: Iterable[Function]) -> None:
    """Free what was worked out about `functions`. The values of their traces must not be used afterwards.

    Those form cycles, which the garbage collector takes several times as long to free.
    """
    for function in functions:
        values = function.memo["trace"].values if "trace" in function.memo else []
        for value in values:
            value.args, value.data, value.memo = (), None, None
        values.clear()
        function.memo.clear()


def _traced(frame: Frame, function: Function | None) -> Trace:
    try:
        with deep_recursion():
            if function:
                return Trace(frame.values, run(frame, function), True)
            execute(frame, frame.module.source.body)
            return Trace(frame.values, constant(None), True)
    except (TooLargeError, RecursionError):
        return Trace(frame.values, Value("unknown"), False)


def run(frame: Frame, function: Function) -> Value:
    """Evaluate the body of `function` in `frame`, which holds its arguments, and return its result."""
    if function.lambda_:
        return evaluate(frame, function.lambda_.body)
    for extra in (function.node.params.star_arg, function.node.params.star_kwarg):
        if type(extra) is cst.Param:
            frame.variables[extra.name.value] = Value("unknown", data=extra.name.value)
    execute(frame, function.statement.body)
    result = frame.returns[-1][1] if frame.returns else constant(None)
    for guards, value in reversed(frame.returns[:-1]):
        condition, holds = guards[-1] if guards else (Value("unknown"), True)
        result = choose(frame, condition, value if holds else result, result if holds else value, None)
    return result


def execute(frame: Frame, body: list[Statement]) -> bool:
    """Evaluate `body`, and return whether control always leaves it early."""
    position = 0
    while position < len(body):
        statement = frame.statement = body[position]
        position += 1
        if not statement.keyword:
            _simple(frame, statement.node)
            if type(statement.node) in _LEAVES:
                return True
        elif statement.keyword == "if":
            first = position - 1
            while position < len(body) and body[position].keyword in _CONTINUES:
                position += 1
            if _branch(frame, body[first:position]):
                return True
        elif statement.keyword in ("for", "while"):
            _loop(frame, statement)
        elif statement.keyword in ("except", "case"):
            _fork(frame, frame.make("unknown"), statement.body, [])
        elif statement.keyword in ("def", "class"):
            _define(frame, statement)
        else:
            _enter(frame, statement)
    return False


def _simple(frame: Frame, node: cst.CSTNode) -> None:
    if type(node) is cst.Assign:
        value = evaluate(frame, node.value)
        for each in node.targets:
            assign(frame, each.target, value)
    elif type(node) is cst.AnnAssign and node.value:
        assign(frame, node.target, evaluate(frame, node.value))
    elif type(node) is cst.AugAssign:
        operands = evaluate(frame, node.target), evaluate(frame, node.value)
        assign(frame, node.target, operate(frame, OPERATORS[type(node.operator)][:-1], operands, node))
    elif type(node) is cst.Expr:
        evaluate(frame, node.value)
    elif type(node) is cst.Return:
        frame.returns.append((frame.guards, evaluate(frame, node.value) if node.value else constant(None)))
    elif type(node) is cst.Assert:
        frame.guards = (*frame.guards, (evaluate(frame, node.test), True))
    elif frame.function:  # a module's own imports are looked up when they are used
        for item in imported(node, frame.module.package):
            frame.variables[item.local] = imported_value(frame.module, item)


def _define(frame: Frame, statement: Statement) -> None:
    function = frame.module.functions.get(statement)
    if function and frame.function:
        if not function.is_jit:
            function = Function(frame.module, statement, None, function.methods, frame, scope=function.scope)
        frame.variables[function.name] = Value("function", data=function)


def _enter(frame: Frame, statement: Statement) -> None:
    """Evaluate a `with`, a `try` or another block that has no condition. Control is taken to continue after it."""
    for item in statement.node.items if type(statement.node) is cst.With else ():
        value = evaluate(frame, item.item)
        if item.asname:
            assign(frame, item.asname.name, value)
    execute(frame, statement.body)


def _branch(frame: Frame, clauses: list[Statement]) -> bool:
    """Evaluate an `if` with its `elif` and `else` clauses."""
    if not clauses:
        return False
    clause = frame.statement = clauses[0]
    if type(clause.node) is not cst.If:
        return execute(frame, clause.body)
    condition = evaluate(frame, clause.node.test)
    if (known := truth(condition)) is not None and frame.call:  # a dead branch of the traced function is still read
        return execute(frame, clause.body) if known else _branch(frame, clauses[1:])
    return _fork(frame, condition, clause.body, clauses[1:])


def _fork(frame: Frame, condition: Value, body: list[Statement], otherwise: list[Statement]) -> bool:
    before, guards, statement = frame.variables, frame.guards, frame.statement
    frame.variables, frame.guards = dict(before), (*guards, (condition, True))
    first_leaves = execute(frame, body)
    first, first_guards = frame.variables, frame.guards
    frame.variables, frame.guards = before, (*guards, (condition, False))
    if _branch(frame, otherwise):
        frame.variables, frame.guards = first, first_guards
        return first_leaves
    if not first_leaves:
        frame.guards, frame.statement = guards, statement
        for name, value in first.items():
            if (other := frame.variables.setdefault(name, value)) is not value:
                value = frame.variables[name] = choose(frame, condition, value, other, None)
            if value.op == "choice":
                value.variable = value.variable or name
    return False


def _loop(frame: Frame, statement: Statement) -> None:
    node, guards, loops = statement.node, frame.guards, frame.loops
    over = evaluate(frame, node.iter) if type(node) is cst.For else None
    bounds = _bounds(over) if over and over.op in _RANGES else ()
    loop = frame.make("loop", bounds, over.node if over else None)
    frame.loops = (*loops, loop)
    changed = [name for name in _changed_names(statement.body) if name in frame.variables]
    carried = {name: frame.make("carried", (frame.variables[name], loop)) for name in changed}
    frame.variables |= carried
    if type(node) is cst.For and over:
        assign(frame, node.target, loop if bounds else frame.make("element", (over,), node.iter))
    elif type(node) is cst.While:
        frame.guards = (*guards, (evaluate(frame, node.test), True))
    execute(frame, statement.body)
    frame.guards, frame.loops, frame.statement = guards, loops, statement
    for name, value in carried.items():
        value.args = (*value.args, frame.variables[name])
        frame.variables[name] = frame.make("after", (value,))


def _bounds(over: Value) -> tuple[Value, ...]:
    first, second, step = over.argument(0, "arg1"), over.argument(1, "arg2"), over.argument(2, "step") or constant(1)
    if first is None or first.op == "star":
        return ()
    return (first, second, step) if second else (constant(0), first, step)


def _changed_names(body: list[Statement]) -> dict[str, None]:
    names: list[str] = []
    for statement in descend(body):
        names += assigned_names(node := statement.node)
        if type(node) is cst.Expr and type(node.value) is cst.Call and dotted(node.value.func).endswith(".append"):
            names.append(dotted(node.value.func).removesuffix(".append"))
    return dict.fromkeys(names)
