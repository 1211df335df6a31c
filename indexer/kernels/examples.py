"""Follows a hand-written program's own example calls to its launches, which then have known sizes."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import count
from typing import Any

from ..flow import Function, Launch, Module, Value, trace
from ..flow.constants import UNKNOWN
from ..flow.lookup import member
from ..project import source_of
from .host_values import HostValues, Instance, called

_MAX_CALLS = 500


class Examples:
    """The calls that start from a program's top level, from its functions that need no arguments, and from `<Name>New`.

    Args:
        module: The program.
        reference: The PyTorch code whose `get_inputs` and `get_init_inputs` give the arguments of `<Name>New`.
    """

    def __init__(self, module: Module, reference: str | None = None) -> None:
        self._module, self._reference = module, reference

    def parameters(self, launch: Launch) -> list[Mapping[Value, Any]]:
        """Return what the function that has `launch` gets, for each call that may reach it. Without one, nothing."""
        return self._reached.get(launch.value) or [{}]

    @cached_property
    def _reached(self) -> dict[Value, list[Mapping[Value, Any]]]:
        found, calls = defaultdict(list), count()
        try:
            for host in (queue := list(self._starts())):
                for value in host.code.values:
                    if value.op == "launch" and host.reaches(value) is not False:
                        found[value].append(host.given)
                    elif _is_followed(value) and host.reaches(value) is not False:
                        queue.append(host.entered(value))
                if next(calls) > _MAX_CALLS or not host.code.complete:
                    return {}
        except RecursionError:
            return {}
        return found

    def _starts(self) -> Iterator[HostValues]:
        yield HostValues(trace(self._module), {})
        for function in self._module.functions.values():
            if not (function.scope or function.is_jit or function.declared):
                yield called(function, {})
        named = (methods for cls, methods in self._module.classes.items() if _is_solution(cls.line.text, methods))
        for methods in list(named)[-1:]:
            reference = Module(source_of(self._reference)) if self._reference else self._module
            if isinstance(inputs := _returned(reference, "get_inputs"), tuple):
                instance = _instance(methods, _returned(reference, "get_init_inputs"))
                yield _method(methods["forward"], (instance, *inputs), {})


def _is_followed(value: Value) -> bool:
    """Whether it is a call of a host function that the trace has not inlined."""
    return value.op == "call" and value.shape is None and bool(value.data) and not value.data.is_jit


def _is_solution(header: str, methods: Mapping[str, Function]) -> bool:
    return header.partition("(")[0].rstrip(": ").endswith("New") and "forward" in methods


def _returned(module: Module, name: str) -> Any:
    function = member(module, name)
    return (host := called(function.data, {})).of(host.code.result) if function and function.op == "function" else None


def _method(function: Function, args: tuple[Any, ...], keywords: Mapping[str, Any]) -> HostValues:
    return called(function, dict(zip(function.declared, args, strict=False)) | dict(keywords))


def _instance(methods: Mapping[str, Function], arguments: Any) -> Instance:
    """Return the object with the attributes that `__init__` is sure to set, and that no other method sets."""
    instance = Instance()
    if "__init__" not in methods or not isinstance(arguments, tuple):
        return instance
    is_pair = [type(each) for each in arguments] == [tuple, dict]  # KernelBook's `[args, kwargs]`
    args, keywords = arguments if is_pair else (arguments, {})
    host = _method(methods["__init__"], (instance, *args), keywords)
    for value in host.code.values:
        if value.op == ".__setattr__" and host.of(value.args[0]) is instance:
            if (runs := host.reaches(value)) is not False:
                is_sure = runs and not (value.place and value.place.loops)
                instance.attributes[value.data] = host.of(value.args[1]) if is_sure else UNKNOWN
        elif value.op == "attribute":
            host.of(value)  # before a later statement changes it
    others = [value for name, method in methods.items() if name != "__init__" for value in trace(method).values]
    instance.attributes |= {value.data: UNKNOWN for value in others if value.op == ".__setattr__"}
    return Instance() if any(_recasts(value) for value in (*host.code.values, *others)) else instance


def _recasts(value: Value) -> bool:
    """Whether it may change the dtype of a module's parameters."""
    is_cast = value.op in (".to", ".half", ".bfloat16", ".double", ".float", ".type") and value.args[0].data == "self"
    return is_cast or (value.op == ".__setattr__" and value.data == "data")
