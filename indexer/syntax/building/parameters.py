"""Builds the parameters of a `def` or a lambda."""

from typing import TYPE_CHECKING

import libcst as cst

from .tokens import ABSENT, NO_SPACE, UnusualError

if TYPE_CHECKING:
    from .expressions import Parser


def parameters(parser: "Parser", end: str) -> cst.Parameters:
    """Read plain parameters, then `*args` and `**kwargs`, up to the token `end`. Only before `)` are they annotated."""
    found: list[cst.Param] = []
    while parser.words[parser.at] != end and not (found and found[-1].comma is ABSENT):
        found.append(_parameter(parser, end))
    keywords = found.pop() if found and found[-1].star == "**" else None
    rest = found.pop() if found and found[-1].star == "*" else ABSENT
    has_default = [each.default is not None for each in found]
    if any(each.star for each in found) or has_default != sorted(has_default):
        raise UnusualError
    return cst.Parameters(tuple(found), rest, (), keywords)


def _parameter(parser: "Parser", end: str) -> cst.Param:
    star = word if (word := parser.words[parser.at]) in ("*", "**") else ""
    after_star = parser.take(star)[1] if star else NO_SPACE
    equal: cst.AssignEqual | cst.MaybeSentinel
    name, equal, default = parser.name(), ABSENT, None
    annotated = annotation(parser, ":") if end == ")" else None
    if parser.words[parser.at] == "=" and not star:
        equal, default = cst.AssignEqual(*parser.take("=")), parser.expression()
    comma = parser.comma()
    after = parser.spaces[parser.at] if comma is ABSENT else NO_SPACE
    return cst.Param(name, annotated, equal, default, comma, star, after_star, after)


def annotation(parser: "Parser", indicator: str) -> cst.Annotation | None:
    """Read the `indicator`, which is `:` or `->`, and the type after it, if they are there."""
    if parser.words[parser.at] != indicator:
        return None
    around = parser.take(indicator)
    return cst.Annotation(parser.expression(), *around)
