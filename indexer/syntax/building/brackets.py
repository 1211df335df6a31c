"""Builds what stands in brackets: calls, subscripts, tuples, lists and dicts."""

from typing import TYPE_CHECKING, Any

import libcst as cst

from .tokens import ABSENT, CONSTANTS, NO_SPACE, UnusualError, amend

if TYPE_CHECKING:
    from .expressions import Parser

_ENDS_ITEMS = frozenset({")", "]", "}", "=", ":", ";", "in", ""})
_ENDS_BOUND = frozenset({":", ",", "]"})
_ORDER = {"": 0, "*": 0, "=": 1, "**": 2}  # in which the kinds of arguments must come


def call(parser: "Parser", function: cst.BaseExpression) -> cst.Call:
    """Read the brackets after `function`."""
    before, after = parser.take("(")
    return cst.Call(function, arguments(parser), (), (), before, after)


def arguments(parser: "Parser") -> tuple[cst.Arg, ...]:
    """Read arguments, and the bracket that closes them."""
    words, found, reached = parser.words, [], 0
    star: Any
    equal: cst.AssignEqual | cst.MaybeSentinel
    while (word := words[parser.at]) != ")":
        keyword, equal, star, after_star = None, ABSENT, "", NO_SPACE
        if word in ("*", "**"):
            star, after_star = word, parser.take(word)[1]
        elif word and words[parser.at + 1] == "=":
            keyword, equal = parser.name(), cst.AssignEqual(*parser.take("="))
        if (order := _ORDER["=" if keyword else star]) < reached:
            raise UnusualError
        reached, value, comma = order, parser.expression(), parser.comma()
        is_last = comma is ABSENT
        after = parser.spaces[parser.at] if is_last else NO_SPACE
        found.append(cst.Arg(value, keyword, equal, comma, star, after_star, after))
        if is_last:
            break
    parser.take(")")
    return tuple(found)


def rank(argument: cst.Arg) -> int:
    """Return a number for the kind of `argument`. It must not fall from one argument to the next."""
    return _ORDER["=" if argument.keyword else str(argument.star)]


def subscript(parser: "Parser", owner: cst.BaseExpression) -> cst.Subscript:
    """Read the square brackets after `owner`."""
    before, after = parser.claim("[")
    found = []
    while True:
        index = _index(parser)
        comma = cst.Comma(*parser.claim(",")) if parser.words[parser.at] == "," else ABSENT
        found.append(cst.SubscriptElement(index, comma))
        if comma is ABSENT:
            break
    left, right = cst.LeftSquareBracket(after), cst.RightSquareBracket(parser.take("]")[0])
    return cst.Subscript(owner, tuple(found), left, right, (), (), before)


def _index(parser: "Parser") -> cst.Index | cst.Slice:
    lower = None if parser.words[parser.at] == ":" else parser.expression()
    if lower and parser.words[parser.at] != ":":
        return cst.Index(lower)
    first, upper = _bound(parser)
    second, step = _bound(parser) if parser.words[parser.at] == ":" else (ABSENT, None)
    return cst.Slice(lower, upper, step, first, second)


def _bound(parser: "Parser") -> tuple[cst.Colon, cst.BaseExpression | None]:
    colon = cst.Colon(*parser.claim(":"))
    return colon, None if parser.words[parser.at] in _ENDS_BOUND else parser.expression()


def elements(parser: "Parser", first: cst.BaseExpression) -> tuple[cst.Element, ...]:
    """Read the items of a tuple or list, whose `first` expression has been read."""
    found, value = [], first
    while parser.words[parser.at] == "," and parser.words[parser.at + 1] not in _ENDS_ITEMS:
        comma = parser.comma()
        found.append(cst.Element(value, comma))
        value = parser.expression()
    return (*found, cst.Element(value, _last_comma(parser)))


def _last_comma(parser: "Parser") -> cst.Comma | cst.MaybeSentinel:
    """Read a comma after the last item, if there is one. The whitespace after it belongs to what follows."""
    return cst.Comma(parser.take(",")[0], NO_SPACE) if parser.words[parser.at] == "," else ABSENT


def parenthesized(parser: "Parser") -> cst.BaseExpression:
    """Read a tuple, or one expression in brackets."""
    left = cst.LeftParen(parser.claim("(")[1])
    node = None if parser.words[parser.at] == ")" else parser.expression()
    items = elements(parser, node) if node and parser.words[parser.at] == "," else ()
    right = cst.RightParen(parser.take(")")[0])
    if items or not node:
        return cst.Tuple(items, (left,), (right,))
    amend(node, "lpar", (left, *node.lpar))
    amend(node, "rpar", (*node.rpar, right))
    return node


def list_display(parser: "Parser") -> cst.List | cst.ListComp:
    """Read a list, or a list comprehension."""
    left = cst.LeftSquareBracket(parser.claim("[")[1])
    first = None if parser.words[parser.at] == "]" else parser.expression()
    if first and parser.words[parser.at] == "for":
        return cst.ListComp(first, _loop(parser), left, cst.RightSquareBracket(parser.take("]")[0]))
    return cst.List(elements(parser, first) if first else (), left, cst.RightSquareBracket(parser.take("]")[0]))


def _loop(parser: "Parser") -> cst.CompFor:
    around_for, target = parser.take("for"), loop_target(parser)
    around_in, over, tests = parser.take("in"), parser.disjunction(), []
    while parser.words[parser.at] == "if":
        around_if = parser.take("if")
        tests.append(cst.CompIf(parser.disjunction(), *around_if))
    inner = _loop(parser) if parser.words[parser.at] == "for" else None
    return cst.CompFor(target, over, tuple(tests), inner, None, *around_for, *around_in)


def loop_target(parser: "Parser") -> Any:
    """Read what stands between `for` and `in`."""
    found, value = [], parser.operand()
    while parser.words[parser.at] == ",":
        found.append(cst.Element(value, parser.comma()))
        value = parser.operand()
    return as_target(cst.Tuple((*found, cst.Element(value)), (), ()) if found else value)


def as_target(node: cst.BaseExpression) -> Any:
    """Return `node` if a value can be assigned to it."""
    if type(node) is cst.Tuple and node.elements:
        for each in node.elements:
            as_target(each.value)
    elif node.lpar or not (node.value not in CONSTANTS if type(node) is cst.Name else _is_part(node)):
        raise UnusualError
    return node


def _is_part(node: cst.BaseExpression) -> bool:
    return type(node) is cst.Attribute or type(node) is cst.Subscript


def dict_display(parser: "Parser") -> cst.Dict:
    """Read a dict whose items are written out."""
    left, found = cst.LeftCurlyBrace(parser.claim("{")[1]), []
    while parser.words[parser.at] != "}":
        key, around, value = parser.expression(), parser.take(":"), parser.expression()
        is_last = parser.words[parser.at] != "," or parser.words[parser.at + 1] == "}"
        found.append(cst.DictElement(key, value, _last_comma(parser) if is_last else parser.comma(), *around))
        if is_last:
            break
    return cst.Dict(tuple(found), left, cst.RightCurlyBrace(parser.take("}")[0]))
