"""Removes the kernels, functions, classes, constants and imports that a program never uses."""

import re
import sys
import typing
from itertools import takewhile

import libcst as cst

from ...indexer.syntax import Statement
from ...indexer.syntax.imports import Imported, imported
from .dead_statements import is_pure
from .names import free_names, free_paths, names_in, own_statements
from .script import Edits, Script

_ENTRY = re.compile(r"\w*New|Model|get_inputs|get_init_inputs|__\w+__")
_PLAIN_DECORATOR = re.compile(r"@(triton\.|torch\.(jit\.script|no_grad)|jit\b)")
_CUSTOM_OP = re.compile(r"torch\.ops\.(?!aten\b|prims\b|inductor\b|_quantized\b)")
_LIBDEVICE = re.compile(r"torch\._inductor\.[\w.]+\.libdevice")


def dead_definitions(script: Script) -> Edits:
    """Remove what the class `<Name>New` does not reach. Without that class, only Inductor's definitions can go."""
    is_closed = not script.is_dynamic and "__all__" not in script.globals
    is_closed &= any(type(s.node) is cst.ClassDef and s.node.name.value.endswith("New") for s in script.body)
    unreached = {each for each in script.body if _is_definition(script, each, is_closed)}
    reached = [each for each in script.body if each not in unreached]
    while reached:
        names = set().union(*map(free_names, reached))
        reached = [each for each in unreached if names_in(each.node).binds & names]
        unreached.difference_update(reached)
    return dict.fromkeys(unreached, "")


def _is_definition(script: Script, statement: Statement, is_closed: bool) -> bool:
    """Whether `statement` does nothing but bind names that no caller from outside needs."""
    node, binds = statement.node, names_in(statement.node).binds
    if not script.is_alone(statement) or imported(node) or any(map(_ENTRY.fullmatch, binds)):
        return False
    if binds and all(script.globals[name] for name in binds):
        return True
    if type(node) is cst.Expr:
        return type(node.value) is cst.Name
    if type(node) is cst.Assign:
        plain = all(type(each.target) is cst.Name for each in node.targets)
        return is_closed and plain and is_pure(script, statement, node)
    is_plain = type(node) is cst.FunctionDef or (type(node) is cst.ClassDef and not node.keywords)
    return is_closed and is_plain and all(_PLAIN_DECORATOR.match(each.line.text) for each in statement.decorators)


def imports(script: Script) -> Edits:
    """Remove the top-level imports that are unused or repeated, and make others public where that is possible."""
    paths = set().union(*map(free_paths, script.body))
    prefixes = {".".join(path.split(".")[:length]) for path in paths for length in (1, 2)}
    header = [item for each in takewhile(lambda s: imported(s.node), script.body) for item in imported(each.node)]
    latest = {item.local: item.target for item in header}
    edits, seen = {}, {item for item in header if latest[item.local] != item.target and item.name not in (None, "*")}
    for statement in own_statements(script.body):
        if not ((given := imported(statement.node)) and script.is_alone(statement)):
            continue
        kept = list(map(_from_its_home, given))
        if not statement.line.indent:
            needed = (found for item in kept if (found := _needed(script, item, prefixes)))
            kept = [item for item in dict.fromkeys(needed) if item not in seen or _is_rebound(script, item, header)]
            seen.update(kept)
        if kept != given:
            edits[statement] = _text(kept)
    return edits


def _from_its_home(item: Imported) -> Imported:
    """Import `item` from its public home, if a private module of torch only re-exports it."""
    if _LIBDEVICE.fullmatch(item.target):
        return Imported("triton.language.extra", "libdevice", item.alias)
    if item.module == "torch._jit_internal" and item.name in typing.__all__:
        return Imported("typing", item.name, item.alias)
    return item


def _is_rebound(script: Script, item: Imported, header: list[Imported]) -> bool:
    """Whether a statement below the leading imports, `header`, may give the name of `item` another meaning."""
    bindings = sum(item.local in names_in(each.node).binds for each in own_statements(script.body))
    return not script.globals.get(item.local) and bindings > sum(each.local == item.local for each in header)


def _needed(script: Script, item: Imported, prefixes: set[str]) -> Imported | None:
    """As much of the import `item` as the program needs: `import torch` for an unused `import torch.onnx`."""
    package = item.module.partition(".")[0]
    is_known = package in ("torch", "triton", "numpy") or package in sys.stdlib_module_names
    may_be_needed = (
        script.is_dynamic or "__all__" in script.globals or (not is_known and _CUSTOM_OP.search(script.text))
    )
    if item.name == "*" or item.module == "__future__" or (may_be_needed and "._" not in f"{item.module}.{item.name}"):
        return item
    if item.local not in prefixes:
        return None
    is_spare = (
        package == "torch" and not item.name and not item.alias and ".".join(item.module.split(".")[:2]) not in prefixes
    )
    return Imported(package, None, None) if is_spare else item


def _text(items: list[Imported]) -> str:
    lines: dict[str, list[str]] = {}
    for item in items:
        start = f"from {item.module} import" if item.name else "import"
        lines.setdefault(start, []).append((item.name or item.module) + (f" as {item.alias}" if item.alias else ""))
    return "\n".join(f"{start} {', '.join(names)}" for start, names in lines.items())
