"""Follows a tensor back through the host code, to find out whether anything makes it contiguous."""

import re
from typing import NamedTuple

from ..flow import Function, Value, alternatives, trace
from ..flow.launches import decorators, may_launch
from ..flow.modules import memoized
from ..syntax import descend
from .callers import callers_of, calls_in, is_dead, is_exported, mentions, names_of, possible_callers, sees_all_users
from .rule import File
from .view_syntax import may_pass_view
from .views import COPIES, PERMUTES, is_flat, is_strided_view, operation, same_layout

_CHECKS = re.compile(r"(?i)is_contig|assert|check")
_GUARDS = re.compile(r"(?i)contig|input_guard")
_EXEMPTS = r"(no|skip|exclude)\w*="  # the start of a guard's option
_ENTRY_METHODS = ("forward", "backward", "__call__")
_SAVE = "save_for_backward"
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
            if value in seen or (not self.strict and is_flat(value)):
                continue
            seen.add(value)
            if not self.has_strides and (operation(value) in PERMUTES if is_copied else is_strided_view(value)):
                return Origin(value, None)
            if function and depth < _MAX_CALLERS and (found := self._from_outside(value, function, depth + 1)):
                return found
            stack += [(each, is_copied or value.name in COPIES) for each in same_layout(value)]
        return None

    def _from_outside(self, value: Value, function: Function, depth: int) -> Origin | None:
        if saved := _saved(value, function):
            return self.origin(*saved, depth)
        if value.op != "parameter" or function.parameters.get(value.data) is not value or _guards(function, value.data):
            return None
        if value.data not in ("self", "ctx") and self._is_entry(function):
            return Origin(value, function)
        callers = (each for each in possible_callers(self.file, function) if not self._is_safe(each, function))
        passed = ((call.keywords.get(value.data), each) for each in callers for call in calls_in(each, function))
        return next(filter(None, (self.origin(tensor, caller, depth) for tensor, caller in passed if tensor)), None)

    def _is_safe(self, caller: Function, function: Function | None, depth: int = 0) -> bool:
        """Whether `caller` surely gives no strided tensor to `function`, or saves none. Then it need not be traced."""
        if (key := (self, function)) not in caller.memo and depth < _MAX_CALLERS:
            callees = names_of(self.file, function) if function else [_SAVE]
            caller.memo[key] = False  # what a recursive function sees
            caller.memo[key] = not may_pass_view(caller, callees) and self._gets_only_contiguous(caller, depth + 1)
        return bool(caller.memo.get(key))

    def _gets_only_contiguous(self, function: Function, depth: int) -> bool:
        forward = (function.methods or {}).get("forward")  # it may save tensors for `function`
        if forward and forward is not function:
            saves = mentions(forward.statement.body, _SAVE, nested=False)
            saves_itself = any(each.line.text.startswith(f"ctx.{_SAVE}(") for each in saves)  # and not in a helper
            if not (saves_itself and self._is_safe(forward, None, depth)):
                return False
        if (options := _guard_options(function)) is not None:
            return not re.search(_EXEMPTS, options)
        if function.statement.line.text == f"def {function.name}():":  # it has no parameters
            return True
        callers = possible_callers(self.file, function)
        return not self._is_entry(function) and all(self._is_safe(each, function, depth) for each in callers)

    def _is_entry(self, function: Function) -> bool:
        """Whether code outside the project calls `function`. Its callers are read only as far as that is open."""
        if function.methods is not None and function.name not in _ENTRY_METHODS:
            return self.strict
        is_public = not function.name.startswith("_")
        if (function.methods and function.name == "backward") or (is_public and self.strict):
            return True
        if is_public and _lacks_usual_guard(function) and not self._is_only_for_backward(function):
            return True
        if (first := next(callers_of(self.file, function), None)) is None:
            return function.methods is not None or (sees_all_users(self.file) and not is_dead(self.file, function))
        is_helper = first.module is function.module
        return not is_helper and is_exported(self.file, function) and not self._is_behind_guard(function)

    def _is_only_for_backward(self, function: Function) -> bool:
        names = (each.name for each in callers_of(self.file, function))
        return next(names, None) == "backward" and all(name == "backward" for name in names)

    def _is_behind_guard(self, function: Function, depth: int = 0) -> bool:
        """Whether the project calls it from a function that guards its arguments, and so is the one meant for users."""
        return depth < _MAX_CALLERS and any(
            _guards(each, "") or self._is_behind_guard(each, depth + 1) for each in callers_of(self.file, function)
        )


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
    options = _guard_options(function)
    return options is not None and not (options and re.search(rf"{_EXEMPTS}(True|.*['\"]{parameter}['\"])", options))


@memoized
def _guard_options(function: Function) -> str | None:
    """Return the arguments, as written, of the decorator that makes tensors contiguous. None if there is none."""
    for position, statement in enumerate(function.statement.decorators):
        head, _, options = statement.line.text.partition("(")
        # Evaluating the decorators reads the files that define them.
        if _GUARDS.search(head) or (head != "@staticmethod" and _is_guard(decorators(function)[position])):
            return options
    return None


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


def _is_guard(decorator: Value) -> bool:
    """Whether the project's function that is, or makes, `decorator` speaks of contiguity."""
    is_own = decorator.op in ("function", "call") and decorator.data is not None
    return is_own and any(_GUARDS.search(each.line.text) for each in descend(decorator.data.statement.body))


def _saved(value: Value, function: Function) -> tuple[Value, Function] | None:
    """For an item of `ctx.saved_tensors`, return what `forward` saved there, and `forward`."""
    forward = (function.methods or {}).get("forward")
    if forward is None or value.op != "index" or operation(value.args[0]) != "saved_tensors":
        return None
    saves, position = [each for each in trace(forward).values if each.op == f".{_SAVE}"], value.args[1].integer
    tensors = saves[0].args[1:] if len(saves) == 1 and all(arg.op != "star" for arg in saves[0].args) else ()
    return (tensors[position], forward) if position is not None and 0 <= position < len(tensors) else None
