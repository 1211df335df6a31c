"""Builds the simple statements of a line, or the header of a block."""

from collections.abc import Callable
from typing import Any

import libcst as cst

from ..limits import MAX_NESTING, exceeded
from .brackets import arguments, as_target, elements, loop_target
from .calls import call_statement
from .expressions import Parser
from .parameters import annotation, parameters
from .tokens import ABSENT, NO_SPACE, UnusualError, amend

_AUGMENTED: dict[str, Any] = {
    "+=": cst.AddAssign, "-=": cst.SubtractAssign, "*=": cst.MultiplyAssign, "/=": cst.DivideAssign,
    "//=": cst.FloorDivideAssign, "&=": cst.BitAndAssign, "|=": cst.BitOrAssign,
}  # fmt: skip
_BODY = cst.SimpleStatementSuite((cst.Pass(),))  # of each header, as a line of its own has none


def build(text: str) -> tuple[str, tuple[cst.CSTNode, ...]] | None:
    """Build what libcst would for the logical line `text`.

    Returns:
        The keyword of a header or `@`, with its one node; or an empty string, with the line's simple statements. None
        if the line is unusual, invalid or past a limit.
    """
    try:
        if call := call_statement(text):
            return "", (call,)
        parser = Parser(text)
        if len(parser.words) > MAX_NESTING and exceeded(text):  # a line with fewer tokens is within all limits
            return None
        header = _HEADERS.get(keyword := parser.words[0])
        built = (keyword, (header(parser),)) if header else ("", _simple_statements(parser))
    except (UnusualError, cst.CSTValidationError, RecursionError):
        return None
    return None if parser.words[parser.at] else built


def _simple_statements(parser: Parser) -> tuple[cst.CSTNode, ...]:
    node = _SIMPLE.get(parser.words[parser.at], _assignment)(parser)
    if parser.words[parser.at] != ";":
        return (node,)
    amend(node, "semicolon", cst.Semicolon(*parser.take(";")))
    return node, *_simple_statements(parser)


def _expressions(parser: Parser) -> cst.BaseExpression:
    """Read one expression, or a tuple without brackets."""
    first = parser.expression()
    return cst.Tuple(elements(parser, first), (), ()) if parser.words[parser.at] == "," else first


def _assignment(parser: Parser) -> cst.CSTNode:
    """Read an assignment, or an expression alone."""
    value, targets = _expressions(parser), []
    while (word := parser.words[parser.at]) == "=":
        targets.append(cst.AssignTarget(as_target(value), *parser.take("=")))
        value = _expressions(parser)
    if targets:
        return cst.Assign(tuple(targets), value)
    if word in _AUGMENTED and type(value) is not cst.Tuple:
        return cst.AugAssign(as_target(value), _AUGMENTED[word](*parser.take(word)), _expressions(parser))
    if word == ":" and type(value) is cst.Name and (kind := annotation(parser, ":")):
        equal = cst.AssignEqual(*parser.take("="))
        return cst.AnnAssign(as_target(value), kind, parser.expression(), equal)
    return cst.Expr(value)


def _return(parser: Parser) -> cst.Return:
    _, space = parser.take("return")
    return cst.Return(_expressions(parser), space)


def _del(parser: Parser) -> cst.Del:
    _, space = parser.take("del")
    return cst.Del(parser.name(), space)


def _assert(parser: Parser) -> cst.Assert:
    (_, space), test, comma = parser.take("assert"), parser.expression(), parser.comma()
    return cst.Assert(test, None if comma is ABSENT else parser.expression(), comma, space)


def _raise(parser: Parser) -> cst.Raise:
    _, space = parser.take("raise")
    return cst.Raise(parser.expression(), None, space)


def _if(parser: Parser) -> cst.If:
    (_, space), test = parser.take(parser.words[0]), parser.expression()
    return cst.If(test, _BODY, None, (), space, parser.take(":")[0])


def _for(parser: Parser) -> cst.For:
    (_, space), target = parser.take("for"), loop_target(parser)
    around_in, over = parser.take("in"), parser.expression()
    return cst.For(target, over, _BODY, None, None, (), space, *around_in, parser.take(":")[0])


def _def(parser: Parser) -> cst.FunctionDef:
    (_, space), name, around_bracket = parser.take("def"), parser.name(), parser.take("(")
    declared = parameters(parser, ")")
    parser.take(")")
    returns = annotation(parser, "->")
    return cst.FunctionDef(
        name, declared, _BODY, (), returns, None, (), (), space, *around_bracket, parser.take(":")[0]
    )


def _class(parser: Parser) -> cst.ClassDef:
    (_, space), name, (after_name, inside) = parser.take("class"), parser.name(), parser.take("(")
    bases = arguments(parser)
    if not bases or any(each.keyword or each.star for each in bases):
        raise UnusualError
    brackets = cst.LeftParen(inside), cst.RightParen(bases[-1].whitespace_after_arg)
    amend(bases[-1], "whitespace_after_arg", NO_SPACE)
    return cst.ClassDef(name, _BODY, bases, (), (), *brackets, (), (), space, after_name, parser.take(":")[0])


def _decorator(parser: Parser) -> cst.BaseExpression:
    parser.take("@")
    return parser.expression()


_SIMPLE: dict[str, Callable[[Parser], cst.CSTNode]] = {
    "return": _return, "del": _del, "assert": _assert, "raise": _raise,
}  # fmt: skip
_HEADERS: dict[str, Callable[[Parser], cst.CSTNode]] = {
    "if": _if, "elif": _if, "for": _for, "def": _def, "class": _class, "@": _decorator,
}  # fmt: skip
