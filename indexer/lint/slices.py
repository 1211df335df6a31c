"""Finds from a function's text the code that its result, or the arguments of some calls, may depend on."""

import re
from collections.abc import Callable, Collection
from typing import NamedTuple

from ..flow import Function
from ..flow.modules import memoized
from ..syntax import Statement, descend
from ..syntax.lines import STRING

_WORD = re.compile(r"\w+")
_STRING = re.compile(STRING, re.DOTALL)
_DEFAULT = re.compile(r"=\s*([\w.+-]*(?=\s*[,)])|.*)", re.DOTALL)  # a name or a number, or else all that follows
_CALLEE = re.compile(r"(\b\w++|[])])[\s\\]*+\(")
_COMPUTED = ("]", ")")  # how a callee such as `table[key]` ends
_FIRST_CALLEE = re.compile(r"\A(?!with\b|async\b)[\w\s,.=]*+(?=\()")  # as `y = f` in `y = f(g(x))`
_BRACKET_OR_EQUALS = re.compile(r"\([^()]*+\)|[][(){}=]")  # an innermost pair of parentheses is passed over


class Slice(NamedTuple):
    """Some of a function's code, without its strings. Of a `def`, it has only the defaults."""

    texts: list[str]
    words: set[str]


class _Step(NamedTuple):
    """A statement, or the header of a compound one."""

    text: str
    binds: list[str]  # all variables that it may give a value
    defines: bool  # it makes a function


def whole(function: Function) -> Slice:
    """Return all code of `function`."""
    texts = [each.text for each in _steps(function)]
    return Slice(texts, set(_WORD.findall(" ".join(texts))))


def behind_result(function: Function) -> Slice:
    """Return the code that may affect what `function` returns."""
    return _behind(function, lambda text: text if "return" in text else "")


def behind_calls(function: Function, names: Collection[str]) -> Slice:
    """Return the code that may affect what `function` passes to one of `names`, or to a callee that it computes."""
    callees = {*names, *_COMPUTED}.union(*(each.binds for each in _steps(function)[1:]))

    def arguments(text: str) -> str:
        return "" if "(" not in text or callees.isdisjoint(_CALLEE.findall(text)) else _FIRST_CALLEE.sub("", text)

    return _behind(function, arguments)


def _behind(function: Function, wanted_part: Callable[[str], str]) -> Slice:
    """A trace takes each statement once and in order, so one pass backwards finds all that a part depends on."""
    header, *body = _steps(function)
    texts, needed = [header.text], set[str]()
    for step in reversed(body):
        if text := wanted_part(step.text) if needed.isdisjoint(step.binds) else step.text:
            if step.defines:  # that function may read a variable that is assigned after it
                return whole(function)
            texts.append(text)
            needed.update(_WORD.findall(text))
    return Slice(texts, needed.union(_WORD.findall(header.text)))


@memoized
def _steps(function: Function) -> list[_Step]:
    return list(map(_step, descend([function.statement])))


def _step(statement: Statement) -> _Step:
    text = statement.line.text
    if '"' in text or "'" in text:
        text = _STRING.sub("", text)
    if statement.keyword == "def":
        return _Step(f"({', '.join(_DEFAULT.findall(text))})", [statement.name], True)
    return _Step(text, _WORD.findall(_targets(statement.keyword, text)), "lambda" in text)


def _targets(keyword: str, text: str) -> str:
    """Return a part of the statement `text` that has all the variables which it may bind."""
    if keyword in ("for", "with") or ":=" in text or "append" in text or "import" in text:
        return text
    if keyword:
        return ""
    depth = end = 0
    for found in _BRACKET_OR_EQUALS.finditer(text):
        depth += (found[0] in ("(", "[", "{")) - (found[0] in (")", "]", "}"))
        if found[0] == "=" and not depth:
            end = found.start()
    return text[:end]
