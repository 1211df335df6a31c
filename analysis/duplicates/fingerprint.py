"""A module's hashes, and its features as numbers."""

import ast
import hashlib
import zlib
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...indexer.syntax.limits import TOKEN, deep_recursion
from ...indexer.syntax.lines import logical_lines
from .features import features
from .outline import Definition, Outline, outline, targets
from .words import GLOBAL, KEYWORD, Own, Speller, Word

Features = NDArray[np.uint32]  # sorted, and each once


class Fingerprint(NamedTuple):
    exact: str
    renamed: str
    features: Features  # of the entry point and all that it needs
    entry_features: Features  # of its class alone


def fingerprint(text: str, entry_point: str | None) -> Fingerprint:
    """Code that does not parse, or lacks its entry point, matches only the same tokens."""
    with suppress(RecursionError):
        module = outline(text)
        with deep_recursion():
            if module and entry_point and entry_point in module.definitions:
                spelled = Speller(module, entry_point).spell(module.body)
                words = [*chain.from_iterable(spelled), Own(entry_point, GLOBAL, entry_point)]
                exact = _digest(word if isinstance(word, str) else word.written for word in words)
                found = features(module, _needed(module, spelled, entry_point))
                whole, own = chain.from_iterable(found.values()), found[module.definitions[entry_point]]
                return Fingerprint(exact, _renamed(words), _numbered(whole), _numbered(own))
    tokens = (token for line in logical_lines(text) for token in (str(line.indent), *TOKEN.findall(line.text)))
    digest = _digest([entry_point or "", *tokens])
    return Fingerprint(digest, digest, _numbered([]), _numbered([]))


def core_hash(text: str, entry_point: str | None) -> str | None:
    """As `renamed`, of only the entry point and what it needs: without its inputs, which each corpus writes anew."""
    with suppress(RecursionError):
        module = outline(text)
        with deep_recursion():
            if module and entry_point and entry_point in module.definitions:
                needed = _needed(module, Speller(module, entry_point).spell(module.body), entry_point)
                return _renamed(chain.from_iterable(Speller(module, entry_point, bare=True).spell(needed)))
    return None


def _needed(module: Outline, spelled: list[list[Word]], entry_point: str) -> list[ast.stmt]:
    """The top-level statements that define the entry point, and whatever those mention."""
    defining: dict[str, list[int]] = {}
    for index, node in enumerate(module.body):
        names = [t.id for t in targets(node) if type(t) is ast.Name]
        for name in [node.name] if isinstance(node, Definition) else names:
            defining.setdefault(name, []).append(index)
    kept, pending = set(), [entry_point]
    while pending:
        for index in defining.pop(pending.pop(), ()):
            kept.add(index)
            pending += [word.meaning for word in spelled[index] if type(word) is Own and word.scope == GLOBAL]
    return [module.body[index] for index in sorted(kept)]


def _renamed(words: Iterable[Word]) -> str:
    """Each of the author's names becomes its rank by first use, and a keyword the place of its parameter."""
    ranks: dict[Own, int] = {}
    return _digest(
        w if isinstance(w, str) else f"@{w.meaning}" if w.scope == KEYWORD else f"${ranks.setdefault(w, len(ranks))}"
        for w in words
    )


def _digest(words: Iterable[str]) -> str:
    return hashlib.sha256("\n".join(words).encode(errors="backslashreplace")).hexdigest()[:16]


def _numbered(found: Iterable[str]) -> Features:
    """A feature's second occurrence is another feature, so that three layers differ from ten."""
    numbers = {zlib.crc32(name.encode(), repeat) for name, count in Counter(found).items() for repeat in range(count)}
    return np.array(sorted(numbers), np.uint32)
