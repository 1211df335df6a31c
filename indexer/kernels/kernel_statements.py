"""Reads the statements of a `@triton.jit` function: what each calls, reads and writes."""

import re
from dataclasses import dataclass
from functools import lru_cache

import libcst as cst

from ..flow.modules import assigned_names
from ..syntax.limits import CACHED_LINES
from ..syntax.nodes import as_int, canonical_walk, code, dotted, literal, walk

# Calls that may have side effects. A name without a dot is taken to be a device function.
_EFFECT = re.compile(r"store|scatter|atomic|assert|print|barrier|^(?!float$|int$)\w+$")


@dataclass(slots=True, eq=False)
class KernelStatement:
    """What one statement calls, reads and writes."""

    text: str  # canonical
    calls: tuple[str, ...]
    keywords: tuple[tuple[str, str, str], ...]  # the function that is called, the keyword, and its value
    names: tuple[str, ...]  # dotted; those that are called, or passed to a call
    assigns: tuple[str, ...]
    reads: tuple[str, ...]
    writes: str | None
    has_effect: bool
    constant: int | None
    stores_to: tuple[str, ...]


@lru_cache(maxsize=CACHED_LINES)
def read_statement(node: cst.CSTNode) -> KernelStatement:
    """Return what the statement `node` does."""
    target = node.targets[0].target if type(node) is cst.Assign and len(node.targets) == 1 else None
    target = node.target if type(node) is cst.AnnAssign else target
    value = getattr(node, "value", None) if type(target) is cst.Name or type(node) is cst.Expr else None
    tokens, nodes = canonical_walk(node)
    inner = nodes[nodes.index(value) :] if value else nodes  # the value comes last
    calls: list[str] = []
    names: list[str] = []
    keywords: list[tuple[str, str, str]] = []
    pointers: list[cst.CSTNode] = []
    for call in [each for each in inner if type(each) is cst.Call]:
        if name := dotted(call.func):
            calls.append(name)
            names.append(name)
        for arg in call.args:
            if passed := dotted(arg.value):
                names.append(passed)
            if arg.keyword:
                keywords.append((name or _method(call), arg.keyword.value, code(arg.value)))
        if call.args and ("store" in name or "atomic" in name):
            pointers += walk(call.args[0])
    return KernelStatement(
        " ".join(tokens),
        tuple(calls),
        tuple(keywords),
        tuple(names),
        tuple(assigned_names(node)),
        _names(inner),
        target.value if type(target) is cst.Name else None,
        value is None or any(map(_EFFECT.search, calls)),
        as_int(literal(value)),
        _names(pointers),
    )


def _names(nodes: list[cst.CSTNode]) -> tuple[str, ...]:
    return tuple([node.value for node in nodes if type(node) is cst.Name])


def _method(call: cst.Call) -> str:
    return f".{call.func.attr.value}" if type(call.func) is cst.Attribute else ""
