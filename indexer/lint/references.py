"""Finds where a file names something of Triton's."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import libcst as cst

from ..flow import Function, Module
from ..flow.names import short_name
from ..syntax import Statement
from ..syntax.imports import imported
from ..syntax.limits import CACHED_LINES
from ..syntax.nodes import children, dotted
from .scopes import local_names
from .written import Written, line_of

_ASSUMED = {"tl": "triton.language", "triton": "triton"}  # for a fragment, or after `from .compat import tl`
# Other makers' builds of Triton add modules in these places.
_OF_A_VENDOR = re.compile(r"triton\.(backends|language\.extra)\.(?!(cuda|hip|libdevice|nvidia|amd|compiler|driver)\b)")
_VENDOR_NAME = re.compile(r"(?<![a-z])(ascend|npu|mlu|cambricon|musa|kunlunxin)(?![a-z])")


class Reference(NamedTuple):
    """One use of a name of Triton's."""

    name: str  # qualified, as in `triton.language.load`
    kernel: Function | None
    statement: Statement
    node: cst.CSTNode | None = None  # None for an import
    keywords: Sequence[cst.Name] = ()  # if it is called
    repeats: str = ""  # the start of `name` that an import or assignment has already named

    def line(self, keyword: cst.Name | None = None) -> int:
        """Return the line of the name, or that of one of its `keywords`."""
        node = keyword or self.node
        return line_of(self.statement, node) if node else self.statement.line.number


def references(module: Module, statements: list[Written]) -> Iterator[Reference]:
    """Yield the imports and uses of Triton's names in `statements`, except for those under `try`."""
    roots = _roots(module)
    mentioned = re.compile(rf"\b(?:{'|'.join(map(re.escape, {*roots, 'triton'}))})\b")
    for statement, function, tried in statements:
        if tried or not mentioned.search(statement.line.text):
            continue
        kernel = function if function and function.is_jit else None
        for item in imported(statement.node):
            name = item.module if item.name in (None, "*") else item.target
            if name.partition(".")[0] == "triton":
                yield Reference(name, kernel, statement)
        for root, rest, node, call in _chains(statement.node):
            if root in roots and not (function and root in local_names(function, imports=False)):
                keywords = [arg.keyword for arg in call.args if arg.keyword] if call else []
                yield Reference(roots[root] + rest, kernel, statement, node, keywords, roots[root])


def spelling(name: str) -> str:
    """Return the qualified `name` as it is usually written."""
    return f"tl{name.removeprefix('triton.language')}" if name.startswith("triton.language.") else short_name(name)


def is_of_a_vendor(name: str) -> bool:
    """Return whether the qualified `name` is in a module that another maker's build of Triton may add."""
    return _OF_A_VENDOR.match(name) is not None


def is_for_a_fork(module: Module, statements: list[Written]) -> bool:
    """Return whether the module's name, or an import that it cannot do without, names another maker's build."""
    needed = (each.statement for each in statements if not each.tried and not each.function)
    names = [module.name, *(item.module for statement in needed for item in imported(statement.node))]
    return _VENDOR_NAME.search(" ".join(names)) is not None


def _roots(module: Module) -> dict[str, str]:
    """Return the globals that stand for one thing of Triton's. One with a fallback of another meaning is left out."""
    roots = {name: target for name, target in _ASSUMED.items() if name not in module.bindings}
    for name, bindings in module.bindings.items():
        meanings = {_meaning(each.statement.node, each.source and each.source.target, roots) for each in bindings}
        meanings.discard("None")
        if len(meanings) == 1 and (meaning := meanings.pop()).partition(".")[0] == "triton":
            roots[name] = meaning
    return roots


def _meaning(node: cst.CSTNode, target: str | None, roots: dict[str, str]) -> str:
    if target:
        return "triton.language" if target.endswith(".tl") else target
    root, dot, rest = (dotted(node.value) if type(node) is cst.Assign else "").partition(".")
    return roots.get(root, root) + dot + rest


@lru_cache(maxsize=CACHED_LINES)
def _chains(statement: cst.CSTNode) -> list[tuple[str, str, cst.CSTNode, cst.Call | None]]:
    """Return each dotted name that is read: its first part, the rest, its node, and the call if it is called."""
    found = []
    stack = [] if type(statement) in (cst.Import, cst.ImportFrom) else [statement]
    while stack:
        node = stack.pop()
        call = node if type(node) is cst.Call else None
        if name := dotted(call.func if call else node):
            root, dot, rest = name.partition(".")
            found.append((root, dot + rest, call.func if call else node, call))
            stack += call.args if call else ()
        elif type(node) is cst.Attribute or type(node) is cst.Arg:
            stack.append(node.value)
        elif type(node) is not cst.AssignTarget:
            stack += children(node)
    return found
