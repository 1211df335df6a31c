"""Statements that differ only in their names, numbers and strings share one parse.

`buf3 = f(x, 16)` has the shape `a = a(a, 1)`. When a shape recurs, libcst parses it into a template, and each further
statement's tree is a copy of that with the statement's own words in its leaves.
"""

import dataclasses
import keyword
import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache, lru_cache
from itertools import count
from typing import Any, NamedTuple

import libcst as cst

from .limits import CACHED_SHAPES, CACHED_WORDS, LONGEST_CACHED
from .lines import STRING
from .nodes import field_getter, is_layout

PARSE_ERRORS = (cst.ParserSyntaxError, cst.CSTValidationError, cst.CSTLogicError, UnicodeError)
_WORD = re.compile(rf"(\.?\d[\w.]*+(?:(?<=[eE])[-+][\w.]++)?|\w++(?:{STRING})?|{STRING})", re.DOTALL | re.ASCII)
_REPLACED = re.compile(
    r"([A-Za-z_]\w*)|(0|[1-9]\d*)|((?:\d+\.\d*|\.\d+|\d+(?=[eE]))(?:[eE][-+]?\d+)?)|([rRuU]?['\"][^\ud800-\udfff]*)",
    re.ASCII,
)
_PLACEHOLDERS = ("a", "1", "1.", "''")  # for the groups of `_REPLACED`
_NUMBERED = {"a": "a{}", "1": "{}", "1.": "{}.0", "''": "'{}'"}  # numbered, to match each leaf to its word
_KEYWORDS = frozenset([*keyword.kwlist, "match", "case", "type", "lazy", "_"])
_LEAVES = frozenset({cst.Name, cst.Integer, cst.Float, cst.SimpleString})


class _Template(NamedTuple):
    """A tree in flat form, from which copies with other words are built."""

    parts: list[Any]  # the root, then the fields of each node and the items of each sequence
    # For each leaf with a word: its place in `parts`, the index of the word, its class, and its parentheses.
    leaves: list[tuple[int, int, Any, Any, Any]]
    # For each node or sequence above them, from the inside: its place, its class, whether it is a node, its parts.
    steps: list[tuple[int, Any, bool, slice]]

    def fill(self, words: list[str]) -> Any:
        """Build the tree for `words`."""
        parts = self.parts.copy()
        for place, word, kind, lpar, rpar in self.leaves:
            parts[place] = kind(words[word], lpar, rpar)
        for place, kind, is_node, content in self.steps:
            parts[place] = kind(*parts[content]) if is_node else kind(parts[content])
        return parts[0]


def parse_statement(before: str, text: str, after: str) -> cst.CSTNode:
    """Parse `before + text + after` with the same result or exception as `libcst.parse_statement`.

    Args:
        before: Fixed code that precedes the line.
        text: The logical line. It must be within the limits that `limits.exceeded` checks.
        after: Fixed code that follows the line.
    """
    parts = _WORD.split(text)
    words = parts[1::2]
    parts[1::2] = map(_placeholder if len(text) > LONGEST_CACHED else _cached_placeholder, words)
    shape = "\0".join(parts)
    recurs = len(shape) <= LONGEST_CACHED and "\0" not in text and next(_sightings(shape))
    template = _template(before, shape, after) if recurs else None
    return template.fill(words) if template else cst.parse_statement(f"{before}{text}{after}")


def _placeholder(word: str) -> str:
    """Return the placeholder for a word in a shape.

    Keywords, f-strings, bytes and unusual spellings can change the tree, so they are not replaced.
    """
    found = None if word in _KEYWORDS else _REPLACED.fullmatch(word)
    return _PLACEHOLDERS[found.lastindex - 1] if found and found.lastindex else word


_cached_placeholder = lru_cache(maxsize=CACHED_WORDS)(_placeholder)


@lru_cache(maxsize=4 * CACHED_SHAPES)
def _sightings(shape: str) -> Iterator[int]:
    """Count how often `shape` was seen before. Most shapes in hand-written code occur once, and need no template."""
    return count()


@lru_cache(maxsize=CACHED_SHAPES)
def _template(before: str, shape: str, after: str) -> _Template | None:
    """Build the template for a shape. Return None if it is invalid, or if a word does not parse as exactly one leaf."""
    parts = shape.split("\0")
    words = parts[1::2]
    slots = {_NUMBERED[word].format(index): index for index, word in enumerate(words) if word in _NUMBERED}
    if not slots or "" in parts[2:-1:2]:  # the parser may tokenise adjacent words differently
        return None
    for word, index in slots.items():
        parts[2 * index + 1] = word
    try:
        tree = cst.parse_statement(before + "".join(parts) + after)
    except PARSE_ERRORS:
        return None
    template = _flattened(tree, slots)
    return template if sorted(leaf[1] for leaf in template.leaves) == list(slots.values()) else None


def _flattened(tree: cst.CSTNode, slots: dict[str, int]) -> _Template:
    """Make a template of `tree`. `slots` has the index of each numbered placeholder among the words."""
    parts, leaves, steps = template = _Template([tree], [], [])
    for place in (queue := [0]):
        part, start = parts[place], len(parts)
        kind: type = type(part)
        if kind in _LEAVES and part.value in slots:
            leaves.append((place, slots[part.value], kind, part.lpar, part.rpar))
        elif (kind is tuple or kind is list) and part:
            parts += part
            queue += range(start, len(parts))
            steps.append((place, kind, False, slice(start, len(parts))))
        elif kind not in _LEAVES and (fields := _fields(kind)):
            parts += fields.values(part)
            queue += [start + index for index in fields.with_words]
            steps.append((place, kind, True, slice(start, len(parts))))
        else:
            continue  # it has no word in it, so the copies share it
        parts[place] = None
    steps.reverse()
    return template


class _Fields(NamedTuple):
    values: Callable[[object], Iterable[Any]]  # in the order of the constructor's arguments
    with_words: list[int]  # the indexes of those that can have a word in them


@cache
def _fields(kind: type) -> _Fields | None:
    """Describe the fields of `kind`, if it is a class of nodes that can have a word in them."""
    names = [field.name for field in dataclasses.fields(kind)] if issubclass(kind, cst.CSTNode) else []
    with_words = [index for index, name in enumerate(names) if not is_layout(name)]
    return _Fields(field_getter(names), with_words) if with_words else None
