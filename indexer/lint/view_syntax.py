"""Tells from a function's text that it makes no strided view, which spares parsing and tracing it."""

import re
from collections.abc import Collection

import libcst as cst

from ..flow import Function, Value, sources
from ..flow.launches import may_launch
from ..flow.lookup import resolve
from ..flow.modules import memoized
from .slices import Slice, behind_calls, behind_result, whole
from .unparsed import is_imported_launcher
from .views import SPLITS, STRIDED_VIEWS, operation

_VIEW_NAMES = STRIDED_VIEWS | SPLITS | {"slice"}
# As in `x[..., 0]`, `x[:, 0]` and `x[::2]`, but not `f(x[:2], y[1:])`.
_SLICES = re.compile(r"\.\.\.|slice\b|:[^]:,[]*+[:,[].*\]", re.DOTALL)
_STORED_INTO = r"\A\w+\[[^][()]*\] = "  # as in `x[:, 0] = 1`
_COPIED = r"(?:\[[\w\s,:.-]*\]|\.\w+\([\d\s,-]*\))\.contiguous\(\)"  # as in `x.transpose(0, 1).contiguous()`
_HARMLESS = re.compile(f"{_STORED_INTO}|{_COPIED}")
_ATTRIBUTE = re.compile(r"\.[\s\\]*(\w+)")


def may_pass_view(function: Function, callees: Collection[str] | None) -> bool:
    """Return False if it is certain that `function`, with all that its trace inlines, makes no view for `callees`.

    None stands for any callee.
    """
    code = whole(function) if callees is None else behind_calls(function, callees)
    reached, pending = set[Function](), [_functions_used(function, code)]
    for used in pending:
        if used is None:
            return True
        pending += [_used_for_result(each) for each in used - reached if _may_be_inlined(each)]
        reached |= used
    return False


@memoized
def _may_be_inlined(function: Function) -> bool:
    """A trace of host code does not enter a kernel, or a function that launches one."""
    return bool(function.lambda_) or not (may_launch(function.statement.body) or function.is_jit)


@memoized
def _used_for_result(function: Function) -> set[Function] | None:
    return None if function.lambda_ else _functions_used(function, behind_result(function))


def _functions_used(function: Function, code: Slice) -> set[Function] | None:
    """Return the functions that `code` of `function` may call, or None if its text or a global may give a view."""
    texts = [_HARMLESS.sub("", text) for text in code.texts if "." in text or ":" in text or "slice" in text]
    if function.closure or any(map(_SLICES.search, texts)):
        return None
    module, words, attributes = function.module, code.words, set(_ATTRIBUTE.findall("\n".join(texts)))
    if attributes & _VIEW_NAMES:
        return None
    if "import" in words and any(len(module.bindings.get(word, ())) > 1 for word in words):
        return None  # a local import may hide the global that `resolve` gives
    names = sorted(words if module.star_imports else words & module.bindings.keys())
    values = list(sources(*(resolve(module, name) for name in names if not is_imported_launcher(module, name))))
    if any(map(_may_give_view, values)):
        return None
    classes = [function.methods or {}, *(each.data for each in values if each.op == "class")]
    methods = {method for each in classes for name, method in each.items() if name in attributes or name == "forward"}
    return methods | {each.data for each in values if each.op == "function"}


def _may_give_view(value: Value) -> bool:
    """Whether a function that uses the global `value` can get a view with no sign of that in its own text."""
    name = value.data.rpartition(".")[2] if value.op == "external" else operation(value)
    return name in _VIEW_NAMES or value.op == "module" or type(value.node) is cst.Ellipsis
