"""Speeds up the making of libcst's nodes, whose constructors are slow because the nodes are frozen and checked."""

import dataclasses
from functools import cache
from typing import Any

import libcst as cst

# Common nodes whose checks are for trees that are built by hand. What the parser makes always passes them.
_ALWAYS_VALID = (
    *(cst.SimpleWhitespace, cst.Newline, cst.TrailingWhitespace, cst.SimpleStatementLine, cst.Assign, cst.Param),
    *(cst.Name, cst.Integer, cst.Float, cst.SimpleString, cst.Attribute, cst.Subscript, cst.Call, cst.Arg),
    *(cst.BinaryOperation, cst.Tuple, cst.List),
)


@cache
def unfreeze_nodes() -> None:
    """Give each of libcst's node classes the constructor of a plain class. The parser's trees stay the same.

    It changes libcst for the whole process, so call it only in a process that kernelindex owns.
    """
    exported: list[Any] = [each for each in vars(cst).values() if isinstance(each, type)]
    for kind in exported:
        if issubclass(kind, cst.CSTNode) and "__dataclass_fields__" in vars(kind):
            _unfreeze(kind)


def _unfreeze(kind: Any) -> None:
    def first_use(*arguments: object, **keywords: object) -> None:
        kind.__init__ = _constructor(kind)  # compiling all of them at once would slow a short command
        kind.__init__(*arguments, **keywords)

    kind.__init__, kind.__setattr__, kind.__delattr__ = first_use, object.__setattr__, object.__delattr__
    kind.__eq__, kind.__hash__ = object.__eq__, object.__hash__  # libcst's also go by identity, but in Python


def _constructor(kind: Any) -> object:
    """Compile an `__init__` that assigns the fields of `kind`. A default is made once, as nothing changes a node."""
    fields = dataclasses.fields(kind)
    lines = [f"def __init__(self, {', '.join(field.name for field in fields)}):"]
    lines += [f"self.{field.name} = {field.name}" for field in fields]
    lines.append("pass" if kind in _ALWAYS_VALID or kind._validate is cst.CSTNode._validate else "self._validate()")
    scope: dict[str, Any] = {}
    exec("\n    ".join(lines), scope)
    defaults = (each.default_factory() if callable(each.default_factory) else each.default for each in fields)
    scope["__init__"].__defaults__ = tuple(each for each in defaults if each is not dataclasses.MISSING)
    return scope["__init__"]
