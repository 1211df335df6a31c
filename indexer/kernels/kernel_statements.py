"""Reads the statements of a `@triton.jit` function: what each calls, reads and writes."""

import re
from functools import lru_cache
from typing import NamedTuple

import libcst as cst

from ..flow import Function
from ..flow.modules import assigned_names, memoized
from ..syntax import Statement, descend
from ..syntax.limits import CACHED_LINES
from ..syntax.nodes import as_int, canonical, code, dotted, literal, walk

# Calls that may have side effects. A name without a dot is taken to be a device function.
_EFFECT = re.compile(r"store|scatter|atomic|assert|print|barrier|^(?!float$|int$)\w+$")


class KernelStatement(NamedTuple):
    """What one statement calls, reads and writes."""

    text: str  # canonical
    calls: tuple[str, ...]
    keywords: tuple[tuple[str, str, str], ...]  # the function that is called, the keyword, and its value
    names: tuple[str, ...]  # dotted; those that are called, or passed to a call
    assigns: tuple[str, ...]
    reads: frozenset[str]
    writes: str | None
    has_effect: bool
    constant: int | None
    stores_to: frozenset[str]


@lru_cache(maxsize=CACHED_LINES)
def _analyse(node: cst.CSTNode) -> KernelStatement:
    target = node.targets[0].target if type(node) is cst.Assign and len(node.targets) == 1 else None
    target = node.target if type(node) is cst.AnnAssign else target
    value = getattr(node, "value", None) if type(target) is cst.Name or type(node) is cst.Expr else None
    inner = walk(value or node)
    calls = [(dotted(n.func), n) for n in inner if type(n) is cst.Call]
    effects = [call for name, call in calls if _EFFECT.search(name)]
    pointers = [call.args[0] for call in effects if call.args and re.search("store|atomic", dotted(call.func))]
    return KernelStatement(
        " ".join(canonical(node)),
        tuple(name for name, _ in calls if name),
        tuple(
            (name or _method(call), arg.keyword.value, code(arg.value))
            for name, call in calls
            for arg in call.args
            if arg.keyword
        ),
        tuple(filter(None, (dotted(n) for _, call in calls for n in (call.func, *(arg.value for arg in call.args))))),
        tuple(assigned_names(node)),
        frozenset(n.value for n in inner if type(n) is cst.Name),
        target.value if type(target) is cst.Name else None,
        value is None or bool(effects),
        as_int(literal(value)),
        frozenset(n.value for pointer in pointers for n in walk(pointer) if type(n) is cst.Name),
    )


def _method(call: cst.Call) -> str:
    return f".{call.func.attr.value}" if type(call.func) is cst.Attribute else ""


@memoized
def read_statements(function: Function) -> tuple[list[Statement], list[KernelStatement]]:
    """Return the statements of `function`, nested ones included, and what each does."""
    statements = list(descend(function.statement.body))
    return statements, [_analyse(statement.node) for statement in statements]


@memoized
def names_read(function: Function) -> frozenset[str]:
    """Return every name that occurs in the body of `function`, other than as the target of an assignment."""
    return frozenset[str]().union(*[line.reads for line in read_statements(function)[1]])
