"""Tells from a function's text that it makes no strided view, which spares parsing and tracing it."""

import re

import libcst as cst

from ..flow import Function, Value, sources
from ..flow.launches import may_launch
from ..flow.lookup import resolve
from ..flow.modules import memoized
from ..syntax import Statement, descend
from ..syntax.lines import STRING
from .views import SPLITS, STRIDED_VIEWS, operation

_VIEW_NAMES = STRIDED_VIEWS | SPLITS | {"slice"}
# As in `x[..., 0]`, `x[:, 0]` and `x[::2]`, but not `f(x[:2], y[1:])`.
_SLICES = re.compile(r"\.\.\.|slice\b|:[^]:,[]*+[:,[].*\]", re.DOTALL)
_STORED_INTO = r"\A\w+\[[^][()]*\] = "  # as in `x[:, 0] = 1`
_COPIED = r"(?:\[[\w\s,:.-]*\]|\.\w+\([\d\s,-]*\))\.contiguous\(\)"  # as in `x.transpose(0, 1).contiguous()`
_HARMLESS = re.compile(rf"{STRING}|{_STORED_INTO}|{_COPIED}", re.DOTALL)
_ATTRIBUTE = re.compile(r"\.[\s\\]*(\w+)")
_WORD = re.compile(r"\w+")
_DEFAULT = re.compile(r"=\s*([\w.+-]*(?=\s*[,)])|.*)", re.DOTALL)  # a name or a number, or else all that follows


def may_make_view(function: Function) -> bool:
    """Return False if it is certain that `function`, with all that its trace inlines, passes on no strided view."""
    for each in (reached := [function]):
        if (used := _functions_used(each)) is None:
            return True
        reached += [other for other in used if other not in reached and _may_be_inlined(other)]
    return False


@memoized
def _may_be_inlined(function: Function) -> bool:
    """A trace of host code does not enter a kernel, or a function that launches one."""
    return bool(function.lambda_) or not (may_launch(function.statement.body) or function.is_jit)


@memoized
def _functions_used(function: Function) -> set[Function] | None:
    """Return the functions that `function` may call, or None if its own text or one of its globals may give a view."""
    texts = list(map(_relevant_text, descend([function.statement])))
    if function.closure or function.lambda_ or any(map(_SLICES.search, texts)):
        return None
    module, text = function.module, "\n".join(texts)
    words, attributes = set(_WORD.findall(text)), set(_ATTRIBUTE.findall(text))
    if attributes & _VIEW_NAMES:
        return None
    if "import" in words and any(len(module.bindings.get(word, ())) > 1 for word in words):
        return None  # a local import may hide the global that `resolve` gives
    names = sorted(words if module.star_imports else words & module.bindings.keys())
    values = list(sources(*(resolve(module, name) for name in names)))
    if any(map(_may_give_view, values)):
        return None
    classes = [function.methods or {}, *(each.data for each in values if each.op == "class")]
    methods = {method for each in classes for name, method in each.items() if name in attributes or name == "forward"}
    return methods | {each.data for each in values if each.op == "function"}


def _relevant_text(statement: Statement) -> str:
    """Return the text of `statement` without the parts that give no view. Of a `def`, only defaults can."""
    text = _HARMLESS.sub("", statement.line.text)
    return ", ".join(_DEFAULT.findall(text)) if statement.keyword == "def" else text


def _may_give_view(value: Value) -> bool:
    """Whether a function that uses the global `value` can get a view with no sign of that in its own text."""
    name = value.data.rpartition(".")[2] if value.op == "external" else operation(value)
    return name in _VIEW_NAMES or value.op == "module" or type(value.node) is cst.Ellipsis
