"""Works out the numbers and tensors of one call of a host function, from its data flow. It executes nothing."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from ..flow import Function, Trace, Value, trace
from ..flow.calls import default
from ..flow.constants import UNKNOWN
from ..flow.operators import fold, is_whole
from .tensors import Dtype, Tensor, tensor_attribute, torch_result

_MAX_DEPTH = 6  # of calls
_DTYPE = re.compile(r"torch\.(b?float\w*|u?int\d*|half|double|long|bool)")
_CHANGES = frozenset(
    {".pop", ".insert", ".remove", ".extend", ".reverse", ".sort", ".update"}
    | {".squeeze_", ".unsqueeze_", ".resize_", ".resize_as_", ".t_", ".transpose_"}
)
_IGNORING_ERRORS = suppress(ArithmeticError, LookupError, RecursionError, TypeError, ValueError)
_PLAIN = (int, float, str, type(None))


@dataclass(eq=False)
class Instance:
    """An object, such as the `self` of a module, with the attributes that are known."""

    attributes: dict[str, Any] = field(default_factory=dict)


class HostValues:
    """The values in `code`: each is a constant, a tuple, a dict, a `Tensor`, an `Instance` or `UNKNOWN`.

    Args:
        code: The trace of a function or of a file's top level.
        given: What some values are, such as the function's parameters.
        depth: The number of calls that led here.
    """

    def __init__(self, code: Trace, given: Mapping[Value, Any], depth: int = 0) -> None:
        self.code, self.given, self._depth = code, given, depth
        changed = {each.args[0]: UNKNOWN for each in code.values if each.op in _CHANGES}
        self._assigned_into = {each.args[0] for each in code.values if each.op == ".__setitem__"}
        self._done = {**given, **changed}
        self._calls: dict[Value, HostValues] = {}

    def of(self, value: Value) -> Any:
        """Return what `value` is."""
        if value not in self._done:
            self._done[value] = UNKNOWN
            with _IGNORING_ERRORS:
                self._done[value] = self._worked_out(value)
        found = self._done[value]
        return UNKNOWN if value in self._assigned_into and not isinstance(found, Tensor) else found

    def reaches(self, value: Value) -> bool | None:
        """Return whether the statement that computes `value` runs, or None if that is not known."""
        tests = [(self._truth(condition), holds) for condition, holds in (value.place.guards if value.place else ())]
        if any(truth is (not holds) for truth, holds in tests):
            return False
        return None if any(truth is None for truth, _ in tests) else True

    def entered(self, call: Value) -> "HostValues":
        """Return the values inside the function that `call` calls. Raises `RecursionError` beyond `_MAX_DEPTH`."""
        if self._depth >= _MAX_DEPTH:
            raise RecursionError
        if call not in self._calls:
            arguments = {name: self.of(each) for name, each in call.keywords.items()}
            self._calls[call] = called(call.data, arguments, self._depth + 1)
        return self._calls[call]

    def _truth(self, condition: Value) -> bool | None:
        found = self.of(condition)
        return bool(found) if isinstance(found, _PLAIN) else None

    def _worked_out(self, value: Value) -> Any:
        if value.op == "constant":
            return value.data
        if value.op == "external":
            return Dtype(match[1]) if (match := _DTYPE.fullmatch(value.data)) else UNKNOWN
        if value.op == "choice":
            if (holds := self._truth(value.args[0])) is not None:
                return self.of(value.args[1 if holds else 2])
            return first if (first := self.of(value.args[1])) == self.of(value.args[2]) else UNKNOWN
        if value.op in ("and", "or") and (holds := self._truth(value.args[0])) is not None:
            return self.of(value.args[holds == (value.op == "and")])
        if value.op == "call":
            return (inner := self.entered(value)).of(inner.code.result) if value.data else UNKNOWN
        if value.op in ("loop", "carried", "after", "element", "unknown", "parameter", "launch"):
            return UNKNOWN
        args = [
            item for each in value.args for item in (self.of(each.args[0]) if each.op == "star" else [self.of(each)])
        ]
        return _result(value, args, {name: self.of(each) for name, each in value.keywords.items()})


def called(function: Function, arguments: Mapping[str, Any], depth: int = 0) -> HostValues:
    """Return the values in a call of `function`. `arguments` are by parameter, with `*` if some are hidden."""
    outside = HostValues(Trace([], Value("unknown"), True), {}, depth)
    defaults = {name: outside.of(found) for name in function.declared if (found := default(function, name))}
    known = dict(arguments) if "*" in arguments else defaults | dict(arguments)
    given = {parameter: known.get(name, UNKNOWN) for name, parameter in function.parameters.items()}
    return HostValues(trace(function), given, depth)


def _result(value: Value, args: list[Any], keywords: dict[str, Any]) -> Any:
    """Return the result of an operation on values that have been worked out."""
    op, first = value.op, args[0] if args else UNKNOWN
    if op == "tuple":
        return tuple(args) if is_whole(value) or not _is_comprehension(value) else UNKNOWN
    if op == "dict":
        return UNKNOWN if args else keywords
    if op == "slice":
        return slice(*args)
    if op == "attribute" and isinstance(first, Instance):
        return first.attributes.get(value.data, UNKNOWN)
    if op == "attribute":
        return tensor_attribute(first, value.data) if isinstance(first, Tensor) else UNKNOWN
    if isinstance(first, tuple) and op in ("index", "len", "+"):
        return len(first) if op == "len" else first + args[1] if op == "+" else first[args[1]]
    if op in ("is", "is not") and args[1] is None and first is not UNKNOWN:
        return (first is None) == (op == "is")
    is_plain = args and not keywords and all(isinstance(each, _PLAIN) for each in args)
    if is_plain and (folded := fold(value.name, args)) is not None:
        return folded
    return torch_result(op, args, keywords)


def _is_comprehension(items: Value) -> bool:
    return any(each.op == "star" and each.node is items.node for each in items.args)
