"""The names that a kernel binds and reads, by the rules of Triton's compiler."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

import libcst as cst

from ..flow import Function
from ..flow.modules import assigned_names, memoized
from ..syntax import Statement, descend
from ..syntax.imports import imported
from ..syntax.limits import CACHED_LINES
from ..syntax.nodes import children, dotted, walk

_BINDERS = frozenset({cst.CompFor, cst.NamedExpr, cst.AsName, cst.AssignTarget, cst.AnnAssign, cst.For})
_NOT_ENTERED = frozenset({cst.Name, cst.Integer, cst.Lambda, cst.Import, cst.ImportFrom, cst.Raise, cst.ClassDef})


class Names(NamedTuple):
    """The names in one statement, or in the header of a compound one."""

    read: list[cst.Name]
    bound: frozenset[str]


@lru_cache(maxsize=CACHED_LINES)
def compiled_parts(statement: cst.CSTNode) -> list[cst.CSTNode]:
    """Return the nodes of `statement` that the compiler visits. It needs no message of a `static_assert` that holds."""
    found, stack = [], list[Any]([statement])
    while stack:
        found.append(node := stack.pop())
        if (kind := type(node)) in _NOT_ENTERED:
            continue
        if kind is cst.Attribute or kind is cst.Arg:
            stack.append(node.value)
        elif kind is cst.Call and dotted(node.func).endswith("static_assert"):
            stack += [*node.args[:1], node.func]
        elif kind is cst.FunctionDef:  # defaults may name any global
            stack += [each.annotation for each in reversed(node.params.params) if each.annotation]
        else:
            stack += children(node)[::-1]
    return found


@lru_cache(maxsize=CACHED_LINES)
def names_in(statement: cst.CSTNode) -> Names:
    """Return the names that `statement` reads and binds."""
    parts: list[Any] = compiled_parts(statement)
    binders = [each for each in parts if type(each) in _BINDERS]
    inner = [each.target for each in binders if type(each) is cst.CompFor or type(each) is cst.NamedExpr]
    inner += [each.name for each in binders if type(each) is cst.AsName]
    at_once = {each.value for target in inner for each in walk(target) if type(each) is cst.Name}
    targets = [each.target for each in binders if type(each) in (cst.AssignTarget, cst.AnnAssign, cst.For)]
    plain = (each for each in targets if type(each) in (cst.Name, cst.Tuple, cst.List))
    stored = {each for target in plain for each in walk(target)}
    names = (each for each in parts if type(each) is cst.Name and each not in stored)
    defined = [statement.name.value] if type(statement) is cst.FunctionDef or type(statement) is cst.ClassDef else []
    return Names(
        [each for each in names if each.value not in at_once and each.value not in ("True", "False", "None")],
        frozenset({*assigned_names(statement), *at_once, *defined}),
    )


def local_names(function: Function, imports: bool = True) -> frozenset[str]:
    """Return the parameters of `function` and all that it binds, with or without its `imports`."""
    if ("locals", imports) not in function.memo:
        nodes = [each.node for each in descend(function.statement.body)]
        names = {name for node in nodes for name in names_in(node).bound} | _parameters(function)
        names |= {item.local for node in nodes for item in imported(node)} if imports else set()
        function.memo["locals", imports] = frozenset(names)
    found: frozenset[str] = function.memo["locals", imports]
    return found


@memoized
def free_names(kernel: Function) -> list[tuple[Statement, cst.Name]]:
    """Return each read of a name that no variable in scope has, there or in a function around `kernel`."""
    line = kernel.statement.line.number
    around = (each for each in kernel.module.functions.values() if each.statement.line.number < line)
    outer = {name for each in around if each.statement.last_line >= line for name in local_names(each)}
    free = [(kernel.statement, name) for name in names_in(kernel.node).read]
    free += _unbound(kernel.statement.body, _parameters(kernel))
    return [(statement, name) for statement, name in free if name.value not in outer]


def _parameters(function: Function) -> set[str]:
    extra = (function.node.params.star_arg, function.node.params.star_kwarg)
    return {*function.declared, *(each.name.value for each in extra if isinstance(each, cst.Param))}


def _unbound(body: list[Statement], scope: set[str]) -> Iterator[tuple[Statement, cst.Name]]:
    """What a loop binds ends with it, unless it is unrolled. What a branch binds is taken to be bound after it."""
    for statement in body:
        read, bound = names_in(statement.node)
        yield from ((statement, name) for name in read if name.value not in scope and statement.keyword != "def")
        scope |= bound | {item.local for item in imported(statement.node)}
        if statement.keyword == "for" and "static_range" in statement.line.text:
            scope |= {name for each in descend(statement.body) for name in names_in(each.node).bound}
        if statement.body and statement.keyword not in ("def", "class"):
            ends = statement.keyword in ("for", "while") and "static_range" not in statement.line.text
            yield from _unbound(statement.body, set(scope) if ends else scope)
