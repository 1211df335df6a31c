"""Replaces Inductor's helpers, `extern_kernels` and ATen ops by calls of the public API of torch and Triton."""

import ast
import inspect
import re
from collections.abc import Callable
from functools import cache

import libcst as cst

from ...indexer.syntax import Statement
from ...indexer.syntax.clauses import parse_clause
from ...indexer.syntax.imports import imported
from ...indexer.syntax.nodes import dotted
from . import device_calls, host_calls
from .names import names_in
from .script import Edits, Script, text_of

_IMPORTS = {"torch": "torch", "triton": "triton", "tl": "triton.language"}  # what the replacements are written with
_REPLACED = ("torch._", "torch.ops.")
_NO_CALL_INSIDE = (cst.Name, cst.Integer, cst.Comma, cst.AssignEqual, cst.SimpleWhitespace, cst.BaseBinaryOp)


def public_calls(script: Script) -> Edits:
    """Replace each call that has a public equivalent, and define the device functions that those use."""
    if any(script.globals.get(name, module) != module for name, module in _IMPORTS.items()):
        return {}
    functions = device_calls.DeviceFunctions(script.text)
    edits = {}
    for top, statement in script.statements():
        meanings = (script.meaning(path, top) for path in names_in(statement.node).paths)
        if not statement.keyword and any(each.startswith(_REPLACED) or each == "torch.device" for each in meanings):
            new = statement.node.visit(_Replacer(script, top, statement, functions))
            if isinstance(new, cst.CSTNode) and (text := text_of(new)) != statement.line.text:
                edits[statement] = ast.unparse(ast.parse(text)) if "\n" in text else text
    if definitions := functions.definitions(edits.values()):
        last = _header(script)[-1]
        edits[last] = f"{edits.get(last, last.line.text)}\n\n\n{definitions}"
    return edits


def missing_imports(script: Script, original: Script) -> Edits:
    """Import the modules that `script` needs and its `original` did not."""
    new = [name for name in _IMPORTS if name not in script.globals and _reads(script, name) > _reads(original, name)]
    if not new:
        return {}
    last = [*_header(script)[:1], *(each for each in _header(script) if imported(each.node))][-1]
    lines = (f"import {_IMPORTS[name]}" + " as tl" * (name == "tl") for name in new)
    return {last: "\n".join([last.line.text, *lines])}


def _reads(script: Script, name: str) -> bool:
    return any(name in names_in(each.node).reads for _, each in script.statements())


def without_gradients(script: Script) -> Edits:
    """Turn autograd off in `call()` if it writes into tensors, which autograd refuses where parameters take part."""
    writes = any(re.search(r"\bout=|\.[a-z]\w*_[.(]", each.line.text) for each in script.host)
    if script.call and writes and not script.call.decorators and script.globals.get("torch") == "torch":
        return {script.call: f"@torch.no_grad()\n{script.call.line.text}"}
    return {}


def _header(script: Script) -> list[Statement]:
    """Return the one-line statements above the first function or class, ignoring definitions from porting."""
    found = []
    for statement in script.body:
        if not statement.keyword and script.is_alone(statement) and "\n" not in statement.line.text:
            found.append(statement)
        elif statement.keyword in ("def", "class") and not any(map(script.globals.get, names_in(statement.node).binds)):
            break
    if not found:
        raise ValueError("it has no import above its first definition")
    return found


_signature = cache(inspect.signature)


class _Replacer(cst.CSTTransformer):
    """Replaces the calls in `statement`, which is inside the top-level statement `top`."""

    def __init__(
        self, script: Script, top: Statement, statement: Statement, functions: device_calls.DeviceFunctions
    ) -> None:
        self._script, self._top, self._statement, self._functions = script, top, statement, functions

    def on_visit(self, node: cst.CSTNode) -> bool:
        is_shape = type(node) is cst.Tuple and all(type(each.value) is cst.Integer for each in node.elements)
        return not (isinstance(node, _NO_CALL_INSIDE) or is_shape or dotted(node))

    def on_leave(self, original_node: cst.CSTNodeT, updated_node: cst.CSTNodeT) -> cst.CSTNodeT:
        text = None
        if isinstance(original_node, cst.Call) and isinstance(updated_node, cst.Call):
            text = self._call(self._script.meaning(dotted(original_node.func), self._top), updated_node)
        elif type(original_node) is cst.Attribute:
            name = device_calls.public_name(self._script.meaning(dotted(original_node), self._top))
            text = name and self._functions.renamed(name)
        if not text:
            return updated_node
        return cst.ensure_type(parse_clause(text).simple[0], cst.Expr).value  # type: ignore[return-value]

    def _call(self, meaning: str, call: cst.Call) -> str | None:
        in_kernel = device_calls.replacement(meaning)
        replace: Callable[..., str | None] | None = in_kernel or host_calls.replacement(meaning)
        if not replace or any(arg.star for arg in call.args):
            return None
        if meaning == "torch.device" and self._top is not self._script.call:
            return None
        if (limit := host_calls.n_results(meaning)) and not self._uses_first(limit):
            return None
        args = [text_of(arg.value) for arg in call.args if not arg.keyword]
        keywords = {arg.keyword.value: text_of(arg.value) for arg in call.args if arg.keyword}
        try:
            _signature(replace).bind(*args, **keywords)
        except TypeError:  # another release's parameters
            return None
        text = replace(*args, **keywords)
        if meaning.endswith("._reinterpret_tensor") and text and self._is_new_buffer(args[0]):
            return text.replace(f"{args[0]}.storage_offset() + ", "")
        return self._functions.renamed(text) if text and in_kernel else text

    def _is_new_buffer(self, name: str) -> bool:
        makers = [each.line.text for each in self._script.host if name in names_in(each.node).binds]
        return self._top is self._script.call and len(makers) == 1 and makers[0].startswith(f"{name} = empty_strided")

    def _uses_first(self, count: int) -> bool:
        """Whether the statement's result is only ever indexed, and only for its first `count` items."""
        binds = names_in(self._statement.node).binds
        if self._top is not self._script.call or len(binds) != 1:
            return False
        pattern = re.compile(rf"\b{next(iter(binds))}\b(?!\[[0-{count - 1}]\])")
        return not any(pattern.search(each.line.text) for each in self._script.host if each is not self._statement)
