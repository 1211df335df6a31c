"""Builds a line that is one call, or that assigns one, from parts that it shares with other lines.

Far fewer distinct arguments are written than distinct calls. The line is only split here, and the parser checks each
part: so a wrong split, as at a comma in a string, gives no tree and never a wrong one.
"""

import re
from collections.abc import Callable, Sequence
from typing import TypeVar

import libcst as cst

from ..caches import Cache
from ..limits import CACHED_PARTS, MAX_NESTING
from ..lines import STRING
from .brackets import arguments, as_target, rank, subscript
from .expressions import TRAILER, Parser
from .tokens import NO_SPACE, UnusualError, spaces

T = TypeVar("T")
_HEAD = re.compile(r"(?:([\w.]++) = )?+([\w.]++)(\[[^\[\]]*+\]|)\(([ \n]*+)")
_INNER = r"\((?:[^()]++|\((?:[^()]++|\([^()]*+\))*+\))*+\)|\[[^\]]*+\]"
# An argument up to the next, or else all the rest.
_ARGUMENT = re.compile(rf"(?:[^,()\['\"]++|{_INNER}|{STRING})++(?:,[ \n]*+|\Z)|.+", re.DOTALL)
_SPACE = cst.SimpleWhitespace(" ")


def call_statement(text: str) -> cst.Expr | cst.Assign | None:
    """Build the logical line `text` if it is a plain call within all limits. Return None if it may be anything else."""
    if not (text.endswith(")") and (head := _HEAD.match(text))):
        return None
    target, name, index, space = head.groups()
    parts = _ARGUMENT.findall(text, head.end(), len(text) - 1)
    if len(parts) > MAX_NESTING:  # so many parts of so many tokens are within all limits
        return None
    try:
        function = _names[name]
        if index:
            function = cst.Subscript(function, *_indexes[index])
        call = cst.Call(function, _shared_arguments(parts), (), (), NO_SPACE, spaces[space])
        return cst.Assign(_targets[target], call) if target else cst.Expr(call)
    except UnusualError:
        return None


def _shared_arguments(parts: list[str]) -> tuple[cst.Arg, ...]:
    found: list[cst.Arg] = []
    reached = 0
    for part in parts:
        argument, order = _arguments[part]
        if order < reached:
            raise UnusualError
        reached = order
        found.append(_argument(part)[0] if argument in found else argument)  # no node stands twice in a statement
    return tuple(found)


def _whole(text: str, rule: Callable[[Parser], T]) -> T:
    """Return what `rule` reads, which must be all of `text`."""
    parser = Parser(text)
    if len(parser.words) > MAX_NESTING:
        raise UnusualError
    node = rule(parser)
    if parser.words[parser.at]:
        raise UnusualError
    return node


def _argument(text: str) -> tuple[cst.Arg, int]:
    found = _whole(f"({text})", _in_brackets)
    if len(found) != 1:
        raise UnusualError
    return found[0], rank(found[0])


def _in_brackets(parser: Parser) -> tuple[cst.Arg, ...]:
    parser.take("(")
    return arguments(parser)


def _name(text: str) -> cst.BaseExpression:
    return _whole(text, lambda parser: parser.expression(TRAILER))


def _index(text: str) -> tuple[Sequence[cst.SubscriptElement], cst.LeftSquareBracket, cst.RightSquareBracket]:
    node = _whole(text, lambda parser: subscript(parser, cst.Name("_")))
    return node.slice, node.lbracket, node.rbracket


_arguments = Cache(_argument, CACHED_PARTS)
_names = Cache(_name, CACHED_PARTS)
_indexes = Cache(_index, CACHED_PARTS)
_targets = Cache(lambda text: (cst.AssignTarget(as_target(_name(text)), _SPACE, _SPACE),), CACHED_PARTS)
