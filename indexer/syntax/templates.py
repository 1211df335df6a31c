"""Statements that differ only in their names, numbers and strings share one parse.

`buf3 = f(x, 16)` has the shape `a = a(a, 1)`. libcst parses the shape once, and each statement's tree is a copy of that
tree with the statement's own words in its leaves.
"""

import dataclasses
import keyword
import re
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any, NamedTuple

import libcst as cst

from .limits import CACHED_SHAPES, CACHED_WORDS, LONGEST_CACHED, deep_recursion
from .lines import STRING

PARSE_ERRORS = (cst.ParserSyntaxError, cst.CSTValidationError, cst.CSTLogicError, UnicodeError)
_WORD = re.compile(rf"(\.?\d[\w.]*+(?:(?<=[eE])[-+][\w.]++)?|\w++(?:{STRING})?|{STRING})", re.DOTALL)
_KINDS = {
    "a": re.compile(r"[A-Za-z_]\w*", re.ASCII),
    "1": re.compile(r"0|[1-9][0-9]*"),
    "1.": re.compile(r"(\d+\.\d*|\.\d+|\d+(?=[eE]))([eE][-+]?\d+)?", re.ASCII),
    "''": re.compile(r"[rRuU]?['\"][^\ud800-\udfff]*"),
}
_NUMBERED = {"a": "a{}", "1": "{}", "1.": "{}.0", "''": "'{}'"}  # so that each leaf says which word it is
_GRAMMAR = frozenset([*keyword.kwlist, "match", "case", "type", "lazy", "_"])
_LEAVES = (cst.Name, cst.Integer, cst.Float, cst.SimpleString)


Setters = tuple[Callable[[object, object], None], ...]


class _Template(NamedTuple):
    """How to build a tree, leaves first, in a list that holds the words and then `values`."""

    values: list[object]  # the parts that every copy shares, and room for the others
    steps: list[tuple[int, Any, Setters, tuple[int, ...]]]  # a place, its class, the fields and their values' places

    def fill(self, words: list[str]) -> Any:
        """The nodes' constructors are left out: what they check, they have checked for the shape."""
        values = [*words, *self.values]
        for place, kind, setters, parts in self.steps:
            if setters:
                values[place] = node = object.__new__(kind)
                for setter, part in zip(setters, parts):  # noqa: B905
                    setter(node, values[part])
            else:
                values[place] = kind([values[part] for part in parts])
        return values[-1]


def parse_statement(before: str, text: str, after: str) -> cst.CSTNode:
    """What libcst gives, or raises, for the three parts together. The text must be within the limits."""
    parts = _WORD.split(text)
    words = parts[1::2]
    parts[1::2] = map(_stand_in if len(text) > LONGEST_CACHED else _cached_stand_in, words)
    shape = "\0".join(parts)
    template = _template(before, shape, after) if len(shape) <= LONGEST_CACHED and "\0" not in text else None
    return template.fill(words) if template else cst.parse_statement(f"{before}{text}{after}")


def _stand_in(word: str) -> str:
    """Keywords, f-strings, bytes and unusual spellings can change the tree, so they stand for themselves."""
    if word in _GRAMMAR:
        return word
    return next((stand_in for stand_in, pattern in _KINDS.items() if pattern.fullmatch(word)), word)


_cached_stand_in = lru_cache(maxsize=CACHED_WORDS)(_stand_in)


@lru_cache(maxsize=CACHED_SHAPES)
def _template(before: str, shape: str, after: str) -> _Template | None:
    """None unless the shape is valid, and the parser takes each of its words for one leaf."""
    parts = shape.split("\0")
    words = parts[1::2]
    slots = {_NUMBERED[word].format(place): place for place, word in enumerate(words) if word in _NUMBERED}
    if not slots or "" in parts[2:-1:2]:  # the parser may cut words that touch in another way
        return None
    for word, place in slots.items():
        parts[2 * place + 1] = word
    try:
        tree = cst.parse_statement(before + "".join(parts) + after)
    except PARSE_ERRORS:
        return None
    planner = _Planner(slots, len(words), _Template([], []), [])
    with deep_recursion():
        planner.plan(tree)
    return planner.template if sorted(planner.found) == list(slots.values()) else None


class _Planner(NamedTuple):
    slots: dict[str, int]  # for each numbered word, its place
    n_words: int
    template: _Template
    found: list[int]

    def plan(self, value: Any) -> int | None:
        """Add the steps that build a value, and give its place. None if it holds no word, so that copies share it."""
        kind: Any = type(value)
        if kind is tuple or kind is list:
            setters: Setters = ()
            parts, places = value, [self.plan(part) for part in value]
        elif layout := _layout(kind):
            names, setters = layout
            parts = [getattr(value, name) for name in names]
            places = [self.plan(part) for part in parts]
            if kind in _LEAVES and value.value in self.slots:
                places[names.index("value")] = self.slots[value.value]
                self.found.append(self.slots[value.value])
        else:
            return None
        if places.count(None) == len(places):
            return None
        filled = tuple(self._add(part) if place is None else place for part, place in zip(parts, places, strict=True))
        self.template.steps.append((place := self._add(None), kind, setters, filled))
        return place

    def _add(self, value: object) -> int:
        self.template.values.append(value)
        return self.n_words + len(self.template.values) - 1


@cache
def _layout(kind: type) -> tuple[tuple[str, ...], Setters] | None:
    """The fields of a node that may hold a word."""
    if not issubclass(kind, cst.CSTNode) or issubclass(kind, cst.BaseParenthesizableWhitespace):
        return None
    names = tuple(field.name for field in dataclasses.fields(kind))
    return names, tuple(getattr(kind, name).__set__ for name in names)
