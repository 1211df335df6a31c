"""Reads libcst nodes without libcst's visitors, which copy every node and overflow the stack on long chains."""

import dataclasses
import re
import warnings
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from itertools import accumulate, count, repeat
from operator import attrgetter
from typing import Any

import libcst as cst

from .limits import CACHED_EXPRESSIONS, CACHED_LINES, TOKEN

_LAYOUT = frozenset(
    {"lpar", "rpar", "lbracket", "rbracket", "lbrace", "rbrace", "comma", "semicolon", "dot", "equal", "colon"}
    | {"first_colon", "second_colon", "leading_lines", "lines_after_decorators", "footer", "indent", "asynchronous"}
)
_BLOCKS = frozenset({"body", "orelse", "handlers", "finalbody", "cases", "decorators"})
_SOURCE_ORDER: dict[type, tuple[str, ...]] = {
    cst.IfExp: ("body", "test", "orelse"),
    cst.Lambda: ("params", "body"),
}
# The children of the commonest nodes. Those of the others are found by a slower search of their fields.
_CHILDREN: dict[type, Callable[[Any], Sequence[cst.CSTNode]]] = {
    cst.Arg: lambda node: (node.keyword, node.value) if node.keyword else (node.value,),
    cst.Assign: lambda node: (*node.targets, node.value),
    cst.AssignTarget: lambda node: (node.target,),
    cst.Attribute: attrgetter("value", "attr"),
    cst.BinaryOperation: attrgetter("left", "operator", "right"),
    cst.Call: lambda node: (node.func, *node.args),
    cst.Comparison: lambda node: (node.left, *node.comparisons),
    cst.ComparisonTarget: attrgetter("operator", "comparator"),
    cst.UnaryOperation: attrgetter("operator", "expression"),
    cst.Slice: lambda node: [part for part in (node.lower, node.upper, node.step) if part],
    cst.Subscript: lambda node: (node.value, *node.slice),
    cst.SubscriptElement: lambda node: (node.slice,),
    **dict.fromkeys((cst.Element, cst.Expr, cst.Index), lambda node: (node.value,)),
    **dict.fromkeys((cst.Tuple, cst.List), attrgetter("elements")),
}
OPERATORS: dict[type, str] = {
    cst.Add: "+", cst.Subtract: "-", cst.Multiply: "*", cst.Divide: "/", cst.FloorDivide: "//", cst.Modulo: "%",
    cst.Power: "**", cst.MatrixMultiply: "@", cst.BitAnd: "&", cst.BitOr: "|", cst.BitXor: "^", cst.LeftShift: "<<",
    cst.RightShift: ">>", cst.Minus: "-", cst.Plus: "+", cst.BitInvert: "~", cst.LessThan: "<", cst.GreaterThan: ">",
    cst.LessThanEqual: "<=", cst.GreaterThanEqual: ">=", cst.Equal: "==", cst.NotEqual: "!=", cst.AddAssign: "+=",
    cst.SubtractAssign: "-=", cst.MultiplyAssign: "*=", cst.DivideAssign: "/=", cst.FloorDivideAssign: "//=",
    cst.ModuloAssign: "%=", cst.PowerAssign: "**=", cst.MatrixMultiplyAssign: "@=", cst.BitAndAssign: "&=",
    cst.BitOrAssign: "|=", cst.BitXorAssign: "^=", cst.LeftShiftAssign: "<<=", cst.RightShiftAssign: ">>=",
}  # fmt: skip
_LITERALS = frozenset({cst.Integer, cst.Float, cst.SimpleString})
_CHILDLESS = frozenset({cst.Name, *_LITERALS, *OPERATORS})
_MARKED = frozenset({cst.Slice, cst.Arg, cst.Param, cst.FormattedStringText, cst.Imaginary})
_SINGLETONS = {"True": True, "False": False, "None": None}
_TOKEN_OR_BREAK = re.compile(rf"{TOKEN.pattern}|\n", TOKEN.flags)
_PRINTER = cst.Module([])


class NotLiteral:
    """The sentinel that `literal` returns for an expression that is not a literal."""


def _is_layout(field: str) -> bool:
    """Return whether a node's `field` holds only whitespace or punctuation."""
    return field in _LAYOUT or "whitespace" in field


def _field_getter(names: Sequence[str]) -> Callable[[object], tuple[Any, ...]]:
    """Return a function that gives the fields `names` of a node as a tuple."""
    return attrgetter(*names) if len(names) > 1 else lambda node: tuple([getattr(node, name) for name in names])


@cache
def _fields(kind: type[cst.CSTNode]) -> Callable[[object], tuple[Any, ...]]:
    names = [field.name for field in dataclasses.fields(kind)]
    return _field_getter(
        _SOURCE_ORDER.get(kind) or [name for name in names if not (name in _BLOCKS or _is_layout(name))]
    )


def children(node: cst.CSTNode) -> Sequence[cst.CSTNode]:
    """Return the child nodes in source order, without whitespace, punctuation and nested blocks."""
    return _CHILDREN.get(type(node), _any_children)(node)


def _any_children(node: cst.CSTNode) -> list[cst.CSTNode]:
    found: list[cst.CSTNode] = []
    for value in _fields(type(node))(node):
        kind = type(value)
        if kind is tuple or kind is list:
            found += value
        elif value is not None and kind is not str and kind is not cst.MaybeSentinel:
            found.append(value)
    return found


def walk(node: cst.CSTNode) -> list[cst.CSTNode]:
    """Return `node` and, recursively, its `children`, in source order."""
    found, stack = [], [node]
    while stack:
        found.append(node := stack.pop())
        if (kind := type(node)) not in _CHILDLESS:
            stack += _CHILDREN.get(kind, _any_children)(node)[::-1]
    return found


def dotted(node: cst.CSTNode | None) -> str:
    """Return `a.b.c` for a plain chain of names, or else an empty string."""
    suffix = ""
    while type(node) is cst.Attribute:
        suffix = f".{node.attr.value}{suffix}"
        node = node.value
    return node.value + suffix if type(node) is cst.Name else ""


def literal(node: cst.CSTNode | None) -> object:
    """Return the value of a number, string, True, False or None, or of a tuple or list of them.

    A list is returned as a tuple. Any other expression gives `NotLiteral`.
    """
    if type(node) is cst.Integer or type(node) is cst.Float or type(node) is cst.SimpleString:
        return _evaluate(node)
    if type(node) is cst.Name:
        return _SINGLETONS.get(node.value, NotLiteral)
    if type(node) is cst.Tuple or type(node) is cst.List:
        items = tuple([literal(e.value) if type(e) is cst.Element else NotLiteral for e in node.elements])
        return NotLiteral if NotLiteral in items else items
    if type(node) is cst.UnaryOperation and type(node.operator) is cst.Minus:
        value = literal(node.expression)
        return -value if isinstance(value, int | float) else NotLiteral
    return NotLiteral


def _evaluate(node: cst.Integer | cst.Float | cst.SimpleString) -> object:
    text = node.value
    try:
        if type(node) is cst.Integer:
            return int(text, 0)
        if type(node) is cst.Float:
            return float(text)
        if type(node) is cst.SimpleString and text[0] in "'\"" and "\\" not in text:
            return text[3:-3] if text.startswith(("'''", '"""')) else text[1:-1]
        with warnings.catch_warnings(action="ignore"):  # corpus strings are full of invalid escapes
            return node.evaluated_value
    except (ValueError, SyntaxError):
        return NotLiteral


def as_int(value: object) -> int | None:
    """Return `value` if it is an integer that fits a BIGINT column, or else None."""
    return value if type(value) is int and abs(value) < 2**63 else None


def as_shape(value: object) -> tuple[int, ...] | None:
    """Return `value` if it is a tuple of integers that fit a BIGINT column, or else None."""
    return value if isinstance(value, tuple) and all(as_int(size) is not None for size in value) else None


@lru_cache(maxsize=CACHED_LINES)
def written_shape(node: cst.CSTNode) -> tuple[int, ...] | None:
    """Return `as_shape(literal(node))`, once for all the lines that share `node`."""
    return as_shape(literal(node))


def code(node: cst.CSTNode) -> str:
    """Return the source text of `node` on one line."""
    if (type(node) is cst.Integer or type(node) is cst.Float or type(node) is cst.SimpleString) and not node.lpar:
        return " ".join(node.value.split())
    return dotted(node) or _printed(node)


@lru_cache(maxsize=CACHED_EXPRESSIONS)
def _printed(node: cst.CSTNode) -> str:
    return " ".join(_PRINTER.code_for_node(node).split())


def canonical(root: cst.CSTNode) -> list[str]:
    """Return `root` as tokens in prefix order, which do not depend on spacing, brackets, quotes or number format."""
    return canonical_walk(root)[0]


def canonical_walk(root: cst.CSTNode) -> tuple[list[str], list[cst.CSTNode]]:
    """Return what `canonical` and `walk` do, in one pass."""
    words, nodes = [], []
    stack: list[Any] = [root]
    while stack:
        nodes.append(node := stack.pop())
        if (kind := type(node)) is cst.Name:
            words.append(node.value)
        elif kind in _LITERALS:
            value = _evaluate(node)
            words.append(node.value if value is NotLiteral else repr(value))
        else:
            inner = () if kind in _CHILDLESS else _CHILDREN.get(kind, _any_children)(node)
            label = _label(node.__class__, len(inner))
            words.append(label + _marks(node) if kind in _MARKED else label)
            stack += inner[::-1]
    return words, nodes


@lru_cache(maxsize=CACHED_EXPRESSIONS)
def _label(kind: Any, n_children: int) -> str:
    return f"<{kind.__name__}{n_children}"


def _marks(node: cst.CSTNode) -> str:
    """Encode the parts of a node's meaning that are in neither its type nor its children."""
    if type(node) is cst.Slice:
        return f":{node.lower is None:d}{node.upper is None:d}"
    if type(node) is cst.Arg or type(node) is cst.Param:
        return node.star if isinstance(node.star, str) else ""
    return node.value if type(node) is cst.FormattedStringText or type(node) is cst.Imaginary else ""


def line_offset(root: cst.CSTNode, text: str, node: cst.CSTNode | None) -> int:
    """Return the line of `node` in its statement, counted from 0.

    A name or an operator has its own line. Any other node has the line of the last one of those before it.

    Args:
        root: The statement's tree.
        text: The statement's text.
        node: A part of `root`.
    """
    if node is None or "\n" not in text or (type(node) is cst.Call and node is _whole_value(root)):
        return 0
    return _line_offsets(root, text).get(node, 0)


def _whole_value(root: cst.CSTNode) -> cst.CSTNode | None:
    """Return the expression that the statement `root` consists of, or that it assigns to one variable."""
    if type(root) is cst.Assign:
        return root.value if [type(each.target) for each in root.targets] == [cst.Name] else None
    return root.value if type(root) is cst.Expr else None


@lru_cache(maxsize=CACHED_EXPRESSIONS)
def _line_offsets(root: cst.CSTNode, text: str) -> dict[cst.CSTNode, int]:
    words = _TOKEN_OR_BREAK.findall(text)
    lines = list(accumulate(map(str.count, words, repeat("\n")), initial=0))  # on which each word starts
    last = dict(zip(words, count(), strict=False))
    offsets, cursor, line = {}, 0, 0
    stack: list[Any] = [root]
    opening = set()  # the nodes that follow a `[`
    while stack:
        kind = type(node := stack.pop())
        word = node.value if kind is cst.Name else "[" if node in opening else OPERATORS.get(kind)
        if kind is cst.Subscript:
            opening.add(node.slice[0])
        if kind not in _CHILDLESS and kind is not cst.FormattedString:  # its fields are inside one token
            stack += _CHILDREN.get(kind, _any_children)(node)[::-1]
        if word and last.get(word, -1) >= cursor:
            cursor = words.index(word, cursor) + 1
            line = lines[cursor - 1]
        offsets[node] = line
    return offsets
