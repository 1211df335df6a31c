"""Recognises the usual form of a call, which shows without a trace that one function calls another."""

import re
from collections.abc import Iterator

import libcst as cst

from ..flow import Function
from ..flow.lookup import resolve
from ..syntax import Statement, descend
from ..syntax.nodes import dotted
from ..syntax.words import word_ends

_LEAVES = re.compile(r"\b(return|raise|break|continue)\b")


def plainly_calls(caller: Function, function: Function) -> bool:
    """Return whether `caller` has a statement such as `y = function(x)` that its trace is sure to evaluate."""
    name, module = function.name, caller.module
    bindings = module.bindings.get(name, [])
    if len(bindings) != 1 or bindings[0].fallback or _may_be_local(caller, name):
        return False
    meant = resolve(module, name)
    if meant.op != "function" or meant.data is not function:
        return False
    return any(_called(each.node) == name for each in _reached(caller.statement.body) if name in each.line.text)


def _may_be_local(function: Function, name: str) -> bool:
    """Whether the text of `function` has `name` anywhere but before a parenthesis or inside a longer name."""
    texts = (each.line.text for each in descend([function.statement]) if name in each.line.text)
    return any(not text.startswith("(", end) for text in texts for end in word_ends(text, name))


def _reached(body: list[Statement]) -> Iterator[Statement]:
    """Yield the statements of `body`, up to the first after which a trace may not go on."""
    for statement in (each for each in body if each.keyword not in ("def", "class")):
        yield statement
        yield from _reached(statement.body)
        if statement.keyword in ("", "else") and any(_LEAVES.search(each.line.text) for each in descend([statement])):
            return


def _called(statement: cst.CSTNode) -> str:
    """Return the name that `statement` calls for its value or for a part of the result, or an empty string."""
    value = statement.value if isinstance(statement, cst.Assign | cst.Expr | cst.Return) else None
    while isinstance(value, cst.Subscript | cst.Attribute):
        value = value.value
    return dotted(value.func) if isinstance(value, cst.Call) else ""
