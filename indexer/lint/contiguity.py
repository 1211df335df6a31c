"""Follows a tensor back through the host code, to find out whether anything makes it contiguous."""

import re
from typing import NamedTuple

from ..flow import Function, Value, alternatives, trace
from ..flow.launches import decorators, may_launch
from ..flow.modules import memoized
from ..syntax import descend
from .callers import calls_of, is_dead, is_exported, sees_all_users
from .rule import File

_COPIES = frozenset({"clone", "empty_like", "zeros_like", "ones_like", "full_like"})  # these keep only the axes' order
_KEEPS_STRIDES = _COPIES.union(
    ("to", "cuda", "float", "half", "bfloat16", "double", "type_as", "detach", "data", "requires_grad_", "rearrange"),
    ("view", "reshape", "view_as", "reshape_as", "flatten", "unflatten", "squeeze", "unsqueeze"),
)
_PERMUTES = frozenset({"t", "T", "mT", "transpose", "permute", "swapaxes", "movedim"})
_STRIDED_VIEWS = _PERMUTES | {"expand", "expand_as", "broadcast_to", "diagonal"}
_CHECKS = re.compile(r"(?i)is_contig|assert|check")
_GUARDS = re.compile(r"(?i)contig|input_guard")
_ENTRY_METHODS = ("forward", "backward", "__call__")
_MAX_CALLERS = 6  # how far up a tensor is followed


class Origin(NamedTuple):
    """Where a tensor that may not be contiguous comes from."""

    value: Value  # a strided view, or a parameter of `entry`
    entry: Function | None


class Tracker(NamedTuple):
    """Finds the origins of tensors.

    Args:
        file: The file that is being checked.
        has_strides: Whether the kernel takes some of the tensor's strides, so that a view may be just what it expects.
        strict: Whether every public function may get any tensor, whatever the project's own callers pass.
    """

    file: File
    has_strides: bool
    strict: bool

    def origin(self, tensor: Value, function: Function | None, depth: int = 0) -> Origin | None:
        """Return why `tensor`, a value of `function`, may be strided. What cannot be followed counts as contiguous."""
        checked = _checked(function) if function else frozenset()
        stack, seen = [(tensor, False)], set(checked)
        for value, is_copied in stack:
            if value in seen or (not self.strict and _is_flat(value)):
                continue
            seen.add(value)
            if not self.has_strides and (_operation(value) in _PERMUTES if is_copied else _is_strided_view(value)):
                return Origin(value, None)
            if function and depth < _MAX_CALLERS and (found := self._from_outside(value, function, depth + 1)):
                return found
            stack += [(each, is_copied or value.name in _COPIES) for each in _same_layout(value)]
        return None

    def _from_outside(self, value: Value, function: Function, depth: int) -> Origin | None:
        if saved := _saved(value, function):
            return self.origin(*saved, depth)
        if value.op != "parameter" or function.parameters.get(value.data) is not value or _guards(function, value.data):
            return None
        if value.data not in ("self", "ctx") and self._is_entry(function):
            return Origin(value, function)
        passed = ((call.keywords.get(value.data), call.place) for call in calls_of(self.file, function))
        found = (self.origin(tensor, place.function, depth) for tensor, place in passed if tensor and place)
        return next(filter(None, found), None)

    def _is_entry(self, function: Function) -> bool:
        """Whether code outside the project calls `function`. Its callers are read only as far as that is open."""
        if function.methods is not None and function.name not in _ENTRY_METHODS:
            return self.strict
        is_public = not function.name.startswith("_")
        if (function.methods and function.name == "backward") or (is_public and self.strict):
            return True
        if is_public and _lacks_usual_guard(function) and self._caller_names(function) != {"backward"}:
            return True
        if (first := next(calls_of(self.file, function), None)) is None:
            return function.methods is not None or (sees_all_users(self.file) and not is_dead(self.file, function))
        is_helper = first.place and first.place.module is function.module
        return not is_helper and is_exported(self.file, function) and not self._is_behind_guard(function)

    def _caller_names(self, function: Function) -> set[str]:
        places = (call.place for call in calls_of(self.file, function))
        return {place.function.name for place in places if place and place.function}

    def _is_behind_guard(self, function: Function, depth: int = 0) -> bool:
        """Whether the project calls it from a function that guards its arguments, and so is the one meant for users."""
        callers = {call.place.function for call in calls_of(self.file, function) if call.place}
        return depth < _MAX_CALLERS and any(
            each and (_guards(each, "") or self._is_behind_guard(each, depth + 1)) for each in callers
        )


def _operation(value: Value) -> str:
    return str(value.data) if value.op == "attribute" else value.name


def _same_layout(value: Value) -> list[Value]:
    """Return the tensors whose strides `value` may have taken over."""
    if _is_placeholder(value):
        return [value.args[0].args[0]]
    if value.op in ("choice", "element"):
        return alternatives(value)
    keeps = _operation(value) in _KEEPS_STRIDES and "memory_format" not in value.keywords
    return list(value.args[:1]) if keeps or _is_strided_view(value) else []


def _is_placeholder(value: Value) -> bool:
    """Whether it is as in `x if bias is None else bias`, where the kernel gets `x` only to have some pointer."""
    if value.op != "choice" or value.args[0].op not in ("is", "is not"):
        return False
    absent, present = value.args[1:] if value.args[0].op == "is" else value.args[:0:-1]
    return present is value.args[0].args[0] and absent.op == "parameter"


def _is_flat(value: Value) -> bool:
    """Flattening copies nearly every strided tensor, or refuses it."""
    if value.name not in ("view", "reshape") or len(value.args) != 2:
        return value.name == "flatten" and len(value.inputs) == 1
    shape = value.args[1]
    return len(shape.args) == 1 if shape.op == "tuple" else shape.op != "star"


def _is_strided_view(value: Value) -> bool:
    if value.op != "index":
        return _operation(value) in _STRIDED_VIEWS and bool(value.args)
    owner, *indexes = value.args
    if owner.name in ("chunk", "split", "unbind"):
        axis = owner.argument(1 if owner.name == "unbind" else 2, "dim")
        return axis is not None and axis.integer != 0
    after_slice = indexes[
        next((n + 1 for n, each in enumerate(indexes) if each.op == "slice" or each.text == "..."), 99) :
    ]
    stepped = any(each.op == "slice" and each.args[2].integer not in (None, 1) for each in indexes)
    return stepped or any(map(_narrows, after_slice))


def _narrows(index: Value) -> bool:
    bounds = index.args if index.op == "slice" else ()
    return index.integer is not None or any((each.op, each.data) != ("constant", None) for each in bounds)


@memoized
def _checked(function: Function) -> frozenset[Value]:
    """Return the tensors whose layout `function` tests, in an assertion or in any other way."""
    values = trace(function).values
    compared = (arg for value in values if value.op in ("==", "!=", ">") for arg in value.args)
    strides = (each.args[0] if each.op == "index" else each for each in compared)
    tests = [*(each for each in strides if each.op == ".stride"), *(v for v in values if _CHECKS.search(v.op))]
    return frozenset(each for test in tests for arg in test.args for each in alternatives(arg))


def _guards(function: Function, parameter: str) -> bool:
    """Whether a decorator makes `parameter` contiguous. One that is given its name, or True, exempts it."""
    for statement, value in zip(function.statement.decorators, decorators(function), strict=True):
        head, _, options = statement.line.text.partition("(")
        if _GUARDS.search(head) or any(map(_GUARDS.search, _definition(value))):
            return not re.search(rf"(no|skip|exclude)\w*=(True|.*['\"]{parameter}['\"])", options)
    return False


@memoized
def _lacks_usual_guard(function: Function) -> bool:
    """Whether it launches a kernel, in a file where at least half of such functions guard their own arguments."""
    if not _is_launcher(function):
        return False
    launchers = list(filter(_is_launcher, function.module.functions.values()))
    guarded = sum(_guards(each, "") for each in launchers)
    return function in launchers and guarded > 1 and 2 * guarded >= len(launchers)


@memoized
def _is_launcher(function: Function) -> bool:
    return function.methods is None and not function.is_jit and may_launch(function.statement.body)


def _definition(decorator: Value) -> list[str]:
    """Return the lines of the project's function that is, or makes, `decorator`."""
    is_own = decorator.op in ("function", "call") and decorator.data is not None
    return [each.line.text for each in descend(decorator.data.statement.body)] if is_own else []


def _saved(value: Value, function: Function) -> tuple[Value, Function] | None:
    """For an item of `ctx.saved_tensors`, return what `forward` saved there, and `forward`."""
    forward = (function.methods or {}).get("forward")
    if forward is None or value.op != "index" or _operation(value.args[0]) != "saved_tensors":
        return None
    saves, position = [each for each in trace(forward).values if each.op == ".save_for_backward"], value.args[1].integer
    tensors = saves[0].args[1:] if len(saves) == 1 and all(arg.op != "star" for arg in saves[0].args) else ()
    return (tensors[position], forward) if position is not None and 0 <= position < len(tensors) else None
