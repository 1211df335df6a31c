"""Imports libcst with plain classes for its nodes. As frozen dataclasses, they are slow to define and to create."""

import dataclasses
from functools import cache, lru_cache
from importlib import import_module
from typing import Any

_DATACLASS = dataclasses.dataclass
# Common nodes whose checks are for trees that are built by hand. What the parser makes always passes them.
_ALWAYS_VALID = frozenset(
    {"SimpleWhitespace", "Newline", "TrailingWhitespace", "SimpleStatementLine", "Assign", "Param", "Name", "Integer"}
    | {"Float", "SimpleString", "Attribute", "Subscript", "Call", "Arg", "BinaryOperation", "Tuple", "List"}
)
# Half of a tree's nodes are of these classes, which have few distinct values. Equal ones are one object.
_SHARED = frozenset(
    {"SimpleWhitespace", "ParenthesizedWhitespace", "Newline", "TrailingWhitespace", "Comma", "Dot", "AssignEqual"}
    | {"LeftParen", "RightParen", "LeftSquareBracket", "RightSquareBracket"}
)


def unfreeze_nodes() -> None:
    """Import libcst so that its nodes are not frozen. The parser's trees stay the same.

    It changes libcst for the whole process, so call it only in a process that kernelindex owns. It does nothing if
    libcst has been imported already.
    """
    vars(dataclasses)["dataclass"] = _dataclass
    try:
        import_module("libcst")
    finally:
        vars(dataclasses)["dataclass"] = _DATACLASS


def _dataclass(kind: Any = None, /, **options: Any) -> Any:
    """Act as `dataclasses.dataclass`, but generate no methods for a class of nodes."""
    if kind is None:
        return lambda kind: _dataclass(kind, **options)
    if not any((base.__module__, base.__name__) == ("libcst._nodes.base", "CSTNode") for base in kind.__mro__):
        return _DATACLASS(kind, **options)
    kind = _DATACLASS(kind, init=False, repr=False, eq=False)
    if kind.__name__ in _SHARED:
        kind.__new__, kind.__init__, kind.__reduce__ = staticmethod(_shared_node), object.__init__, _reduced
    else:
        kind.__init__ = _first_use
    kind.__eq__, kind.__hash__ = object.__eq__, object.__hash__  # libcst's also go by identity, but in Python
    return kind


def _first_use(node: Any, *arguments: object, **keywords: object) -> None:
    """Give the class of `node` its `__init__`, and call that. A short command needs few of the classes."""
    kind: Any = type(node)
    kind.__init__ = _constructor(kind)
    kind.__init__(node, *arguments, **keywords)


@lru_cache(maxsize=2_000)
def _shared_node(kind: Any, *arguments: object, **keywords: object) -> Any:
    _constructor(kind)(node := object.__new__(kind), *arguments, **keywords)
    return node


def _reduced(node: Any) -> tuple[type, tuple[object, ...]]:
    """Have `copy` and `pickle` pass the fields to the class. They would otherwise assign them to a shared node."""
    return type(node), tuple(getattr(node, field.name) for field in dataclasses.fields(node))


@cache
def _constructor(kind: Any) -> Any:
    """Compile an `__init__` that assigns the fields of `kind`. A default is made once, as nothing changes a node."""
    fields = dataclasses.fields(kind)
    is_checked = kind.__name__ not in _ALWAYS_VALID and kind._validate.__qualname__ != "CSTNode._validate"
    lines = [f"def __init__(self, {', '.join(field.name for field in fields)}):"]
    lines += [f"self.{field.name} = {field.name}" for field in fields]
    lines.append("self._validate()" if is_checked else "pass")
    scope: dict[str, Any] = {}
    exec("\n    ".join(lines), scope)
    defaults = (each.default_factory() if callable(each.default_factory) else each.default for each in fields)
    scope["__init__"].__defaults__ = tuple(each for each in defaults if each is not dataclasses.MISSING)
    return scope["__init__"]
