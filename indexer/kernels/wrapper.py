"""Reads KernelBook's wrapper class `<Name>New`: what it passes to each slot of `call()`, and what it returns."""

import re
from typing import NamedTuple

import libcst as cst

from ..syntax import Source, Statement
from ..syntax.nodes import as_int, code, dotted, literal, walk


class Wrapper(NamedTuple):
    """The arguments that a wrapper's `forward` passes to `call()`, and the indexes of the outputs that it returns."""

    arguments: list[str]  # such as `self.fc.0.weight` and `input_0`, in the order of the slots
    outputs: tuple[int, ...] | None


def find_wrapper(source: Source) -> Wrapper | None:
    """Read the `forward` of the last class in `source` whose name ends in `New`. Return None if there is none."""
    for cls in reversed(source.body):
        if type(cls.node) is cst.ClassDef and cls.node.name.value.endswith("New"):
            for method in reversed(cls.body):
                if type(method.node) is cst.FunctionDef and method.node.name.value == "forward":
                    return _read(method)
    return None


def _read(forward: Statement) -> Wrapper:
    bound: dict[str, str] = {}
    arguments: list[str] = []
    outputs = None
    for statement in forward.body:
        if type(node := statement.node) is cst.Assign:
            if passed := _passed_to_call(node.value):
                arguments = [bound.get(dotted(item.value)) or _path(item.value) for item in passed.elements]
            elif len(node.targets) == 1:
                bound[dotted(node.targets[0].target)] = _path(node.value)
        elif type(node) is cst.Return:
            indexes = (as_int(literal(inner.value)) for inner in walk(node) if type(inner) is cst.Index)
            outputs = tuple(index for index in indexes if index is not None)
    return Wrapper(arguments, outputs)


def _passed_to_call(node: cst.CSTNode) -> cst.List | None:
    """Return the list if `node` is `call([...])`."""
    args = node.args if type(node) is cst.Call and dotted(node.func) == "call" else ()
    return passed if len(args) == 1 and type(passed := args[0].value) is cst.List else None


def _path(node: cst.CSTNode) -> str:
    """Return a parameter's name as `named_parameters` spells it: `fc.0.weight` for `fc[0].weight`."""
    return dotted(node) or re.sub(r"\[(\d+)\]", r".\1", code(node).replace(" ", ""))
