"""Statements that differ only in their names, numbers and strings share one parse.

`buf3 = f(x, 16)` has the shape `a = a(a, 1)`. libcst parses the first statement of a shape, and its tree is the shape's
template. A further statement gets new leaves for the words that differ, and new nodes above those. It shares the rest.
"""

import dataclasses
import keyword
import re
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any, NamedTuple, cast

import libcst as cst

from .caches import Cache
from .limits import CACHED_SHAPES, CACHED_WORDS, LONGEST_CACHED, LimitError, deep_recursion, exceeded
from .lines import STRING
from .nodes import field_getter, is_layout

PARSE_ERRORS = (cst.ParserSyntaxError, cst.CSTValidationError, cst.CSTLogicError, UnicodeError)
_NUMBER = r"\.?\d[\w.]*+(?:(?<=[eE])[-+][\w.]++)?"
_WORD = re.compile(
    rf"""((?=[\w.'"])(?:[A-Za-z_]\w*+(?!['"])|{_NUMBER}|\w++(?:{STRING})?|{STRING}))""", re.DOTALL | re.ASCII
)
_REPLACED = re.compile(
    r"([A-Za-z_]\w*\Z)|(0\Z|[1-9]\d*\Z)|((?:\d+\.\d*|\.\d+|\d+(?=[eE]))(?:[eE][-+]?\d+)?\Z)|([rRuU]?['\"])", re.ASCII
)
_KEPT_STRING = re.compile(r"(?:[bf]r?|r[bf])['\"]", re.IGNORECASE)
_SURROGATE = re.compile("[\ud800-\udfff]")
_PLACEHOLDERS = ("a", "1", "1.", "''")  # for the groups of `_REPLACED`
_PLAIN_BRACKETS = re.compile(r"a?\((?:[a1], )*+[a1]?\)")  # in a shape: a call or a tuple
_KEYWORDS = frozenset([*keyword.kwlist, "match", "case", "type", "lazy", "_"])
_LEAVES = frozenset({cst.Name, cst.Integer, cst.Float, cst.SimpleString})
# The fields with words in the order in which they are written, where libcst declares them in another.
_WRITTEN_ORDER: dict[type, tuple[str, ...]] = {
    cst.Arg: ("keyword", "value"),
    cst.ClassDef: ("decorators", "name", "type_parameters", "bases", "keywords", "body"),
    cst.FormattedString: (),  # it is one word, which is not replaced
    cst.FunctionDef: ("decorators", "name", "type_parameters", "params", "returns", "body"),
    cst.IfExp: ("body", "test", "orelse"),
    cst.MatchCase: ("pattern", "guard", "body"),
    cst.Parameters: ("posonly_params", "params", "star_arg", "kwonly_params", "star_kwarg"),
    cst.TypeAlias: ("name", "type_parameters", "value"),
    **dict.fromkeys((cst.ExceptHandler, cst.ExceptStarHandler), ("type", "name", "body")),
}


class _Parsed(NamedTuple):
    """The first statement of a shape. Most shapes in hand-written code occur once, and need no template."""

    tree: cst.CSTNode
    words: list[str]


class _Template:
    """A tree in flat form, from which trees with other words are built.

    Args:
        tree: The tree.
        slots: Each word that another can replace, with its index among all words, from the last to the first. Those
            that are found as leaves are removed.
    """

    __slots__ = ("_leaves", "_parts", "_steps")

    def __init__(self, tree: cst.CSTNode, slots: list[tuple[int, str]]) -> None:
        self._parts: list[Any] = [tree]  # the root, then the fields of each node and the items of each sequence
        # For each leaf with a word: its place in `_parts`, the index of the word, the word, and a bit of its own.
        self._leaves: list[tuple[int, int, str, int]] = []
        # For each node or sequence above them, from the inside: its place, its class, its parts, its leaves' bits.
        self._steps: list[tuple[int, Any, slice, int]] = []
        with deep_recursion():
            self._add(0, slots)

    def _add(self, place: int, slots: list[tuple[int, str]]) -> int:
        """Flatten the part at `place`, and return the bits of the leaves in it."""
        parts, bits = self._parts, 0
        part, start = parts[place], len(parts)
        kind: type = type(part)
        if kind in _LEAVES:
            if slots and part.value == slots[-1][1]:
                self._leaves.append((place, *slots.pop(), bits := 1 << len(self._leaves)))
            return bits
        if kind is tuple:
            parts += part
            with_words: Iterable[int] = range(len(part))
        elif fields := _fields(kind):
            parts += fields.values(part)
            with_words = fields.with_words
        else:
            return 0
        content = slice(start, len(parts))
        for index in with_words:
            if parts[start + index]:
                bits |= self._add(start + index, slots)
        if bits:
            self._steps.append((place, kind, content, bits))
        else:
            del parts[start:]
        return bits

    def fill(self, words: list[str]) -> Any:
        """Build the tree for `words`."""
        parts, changed = self._parts.copy(), 0
        for place, index, word, bit in self._leaves:
            if words[index] != word:
                leaf = parts[place]
                parts[place] = type(leaf)(words[index], leaf.lpar, leaf.rpar)
                changed |= bit
        for place, kind, content, bits in self._steps:
            if changed & bits:
                parts[place] = tuple(parts[content]) if kind is tuple else kind(*parts[content])
        return parts[0]


_shapes: dict[str, _Parsed | _Template | None] = {}  # None for a shape that can have no template


def parse_statement(before: str, text: str, after: str) -> cst.CSTNode:
    """Parse `before + text + after` with the same result or exception as `libcst.parse_statement`.

    Args:
        before: Fixed code that precedes the line. Its only name is `_`.
        text: The logical line.
        after: Such code that follows the line.

    Raises:
        LimitError: The line is too long or too deep for libcst. One that fits a template is neither.
    """
    shape, words = _shape(before, text, after)
    if template := _template(shape):
        return cast(cst.CSTNode, template.fill(words))
    if limit := exceeded(text):
        raise LimitError(limit)
    tree = cst.parse_statement(f"{before}{text}{after}")
    if len(_shapes) >= CACHED_SHAPES:
        _shapes.clear()
    if shape:
        _shapes.setdefault(shape, _Parsed(tree, words))
    return tree


def has_template(before: str, text: str, after: str) -> bool:
    """Return whether `parse_statement` would fill a template, which shows that the statement is valid."""
    return _template(_shape(before, text, after)[0]) is not None


def is_plain_return(text: str) -> bool:
    """Return whether `text` returns only names and numbers in tuples and calls, which shows that it is valid.

    Each program of Inductor's has such a line. It is long, and its shape is seldom seen again.
    """
    if exceeded(text):
        return False
    shape, count = "".join(_parts(text)[0]), 1
    while count:
        shape, count = _PLAIN_BRACKETS.subn("a", shape)
    return shape == "return a"


def _shape(before: str, text: str, after: str) -> tuple[str, list[str]]:
    """Return the shape of a statement and its words. A shape that is not to be cached is empty."""
    parts, words = _parts(text)
    shape = "\0".join([before, *parts, after])
    return "" if len(shape) > LONGEST_CACHED or "\0" in text else shape, words


def _parts(text: str) -> tuple[list[str], list[str]]:
    """Split `text` at its words. Return the parts with a placeholder for each word, and the words."""
    parts = _WORD.split(text)
    words = parts[1::2]
    parts[1::2] = map(_placeholder if len(text) > LONGEST_CACHED else _placeholders.__getitem__, words)
    return parts, words


def _placeholder(word: str) -> str:
    """Return the placeholder for a word in a shape.

    Keywords, f-strings, bytes and unusual spellings can change the tree, so they are not replaced.
    """
    is_kept = word in _KEYWORDS or (not word.isascii() and _SURROGATE.search(word))
    found = None if is_kept else _REPLACED.match(word)
    return _PLACEHOLDERS[found.lastindex - 1] if found and found.lastindex else word


_placeholders = Cache(_placeholder, CACHED_WORDS)


def _template(shape: str) -> _Template | None:
    """Return the template of `shape`, if a statement of that shape has been parsed and each of its words is a leaf."""
    known = _shapes.get(shape)
    if not isinstance(known, _Parsed):
        return known
    parts = shape.split("\0")[1:-1]
    slots = [(index, word) for index, word in enumerate(known.words) if parts[2 * index + 1] in _PLACEHOLDERS][::-1]
    template = _Template(known.tree, slots)
    found = _shapes[shape] = template if not slots and _are_tokens(parts) else None
    return found


def _are_tokens(parts: list[str]) -> bool:
    """Return whether the parser is sure to take each word of a shape for one token, as it does not `1.5.real`."""
    unusual = set(parts[1::2]).difference(_PLACEHOLDERS, _KEYWORDS)
    return "" not in parts[2:-1:2] and all(map(_KEPT_STRING.match, unusual))


class _Fields(NamedTuple):
    values: Callable[[object], Iterable[Any]]  # in the order of the constructor's arguments
    with_words: list[int]  # the indexes of those that can have a word in them, in the order of their words


@cache
def _fields(kind: type) -> _Fields | None:
    """Describe the fields of `kind`, if it is a class of nodes that can have a word in them."""
    names = [field.name for field in dataclasses.fields(kind)] if issubclass(kind, cst.CSTNode) else []
    with_words = [names.index(name) for name in _WRITTEN_ORDER.get(kind, names) if not is_layout(name)]
    return _Fields(field_getter(names), with_words) if with_words else None
