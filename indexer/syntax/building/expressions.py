"""Builds expressions by precedence climbing. A table has the rule for each token that starts or continues one."""

from collections.abc import Callable
from functools import partial
from typing import Any

import libcst as cst

from . import brackets
from .parameters import parameters
from .tokens import ABSENT, NO_SPACE, Tokens, UnusualError, leaves

# How tightly the operators bind.
ANY, OR, AND, NOT, COMPARISON, BIT_OR, BIT_XOR, BIT_AND, SHIFT, SUM, PRODUCT, SIGN, POWER, TRAILER = range(14)
_BINARY: dict[str, tuple[int, Any]] = {
    "|": (BIT_OR, cst.BitOr), "^": (BIT_XOR, cst.BitXor), "&": (BIT_AND, cst.BitAnd),
    "<<": (SHIFT, cst.LeftShift), ">>": (SHIFT, cst.RightShift), "+": (SUM, cst.Add), "-": (SUM, cst.Subtract),
    "*": (PRODUCT, cst.Multiply), "/": (PRODUCT, cst.Divide), "//": (PRODUCT, cst.FloorDivide),
    "%": (PRODUCT, cst.Modulo), "@": (PRODUCT, cst.MatrixMultiply), "**": (POWER, cst.Power),
}  # fmt: skip
_UNARY: dict[str, tuple[int, Any]] = {
    "-": (SIGN, cst.Minus), "+": (SIGN, cst.Plus), "~": (SIGN, cst.BitInvert), "not": (NOT, cst.Not),
}  # fmt: skip
_BOOLEAN: dict[str, tuple[int, Any]] = {"or": (OR, cst.Or), "and": (AND, cst.And)}
_COMPARISONS: dict[str, Any] = {
    "<": cst.LessThan, ">": cst.GreaterThan, "<=": cst.LessThanEqual, ">=": cst.GreaterThanEqual, "==": cst.Equal,
    "!=": partial(cst.NotEqual, "!="), "in": cst.In, "is": cst.Is, "not": cst.NotIn,
}  # fmt: skip


class Parser(Tokens):
    """Reads expressions from the tokens of a line."""

    __slots__ = ()

    def expression(self, least: int = ANY) -> cst.BaseExpression:
        """Move past an expression whose operators bind at least as tightly as `least`, and return it."""
        words = self.words
        kind, word = leaves[words[self.at]]
        node: cst.BaseExpression
        if kind:
            node = kind(word)
            self.at += 1
        elif (start := _STARTS.get(word)) and start[0] >= least:
            node = start[1](self)
        else:
            raise UnusualError
        while (rule := _CONTINUATIONS.get(words[self.at])) and rule[0] >= least:
            node = rule[1](self, node)
        return node

    def disjunction(self) -> cst.BaseExpression:
        """Read an expression that ends before an `if`."""
        return self.expression(OR)

    def operand(self) -> cst.BaseExpression:
        """Read an expression that ends before an `in`."""
        return self.expression(BIT_OR)


def _unary(parser: Parser) -> cst.UnaryOperation:
    level, kind = _UNARY[word := parser.words[parser.at]]
    return cst.UnaryOperation(kind(parser.take(word)[1]), parser.expression(level))


def _ellipsis(parser: Parser) -> cst.Ellipsis:
    parser.take("...")
    return cst.Ellipsis()


def _lambda(parser: Parser) -> cst.Lambda:
    _, space = parser.take("lambda")
    is_bare = parser.words[parser.at] == ":"
    declared = parameters(parser, ":")
    before, after = parser.take(":")
    if before.value if type(before) is cst.SimpleWhitespace else True:
        raise UnusualError
    colon = cst.Colon(NO_SPACE, after)
    return cst.Lambda(declared, parser.expression(), colon, whitespace_after_lambda=ABSENT if is_bare else space)


def _binary(parser: Parser, left: cst.BaseExpression) -> cst.BinaryOperation:
    level, kind = _BINARY[word := parser.words[parser.at]]
    operator = kind(*parser.take(word))
    return cst.BinaryOperation(left, operator, parser.expression(SIGN if level == POWER else level + 1))


def _boolean(parser: Parser, left: cst.BaseExpression) -> cst.BooleanOperation:
    level, kind = _BOOLEAN[word := parser.words[parser.at]]
    return cst.BooleanOperation(left, kind(*parser.take(word)), parser.expression(level + 1))


def _comparison(parser: Parser, left: cst.BaseExpression) -> cst.Comparison:
    targets = []
    while kind := _COMPARISONS.get(word := parser.words[parser.at]):
        spaces: tuple[Any, ...] = parser.take(word)
        if word == "not":
            spaces = (*spaces, parser.take("in")[1])
        elif word == "is" and parser.words[parser.at] == "not":
            kind, spaces = cst.IsNot, (*spaces, parser.take("not")[1])
        targets.append(cst.ComparisonTarget(kind(*spaces), parser.operand()))
    return cst.Comparison(left, tuple(targets))


def _conditional(parser: Parser, body: cst.BaseExpression) -> cst.IfExp:
    around_if, test, around_else = parser.take("if"), parser.disjunction(), parser.take("else")
    return cst.IfExp(test, body, parser.expression(), (), (), *around_if, *around_else)


def _attribute(parser: Parser, owner: cst.BaseExpression) -> cst.Attribute:
    dot = cst.Dot(*parser.take("."))
    return cst.Attribute(owner, parser.name(), dot)


# By token: how tightly it binds, and the function that reads on from it.
_STARTS: dict[str, tuple[int, Callable[[Parser], cst.BaseExpression]]] = {
    "(": (TRAILER, brackets.parenthesized),
    "[": (TRAILER, brackets.list_display),
    "{": (TRAILER, brackets.dict_display),
    "...": (TRAILER, _ellipsis),
    "lambda": (ANY, _lambda),
    **{word: (level, _unary) for word, (level, _) in _UNARY.items()},
}
_CONTINUATIONS: dict[str, tuple[int, Callable[[Parser, cst.BaseExpression], cst.BaseExpression]]] = {
    ".": (TRAILER, _attribute),
    "(": (TRAILER, brackets.call),
    "[": (TRAILER, brackets.subscript),
    "if": (ANY, _conditional),
    **{word: (level, _binary) for word, (level, _) in _BINARY.items()},
    **{word: (level, _boolean) for word, (level, _) in _BOOLEAN.items()},
    **dict.fromkeys(_COMPARISONS, (COMPARISON, _comparison)),
}
