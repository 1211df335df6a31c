"""Computes the hashes and hashed features by which modules and kernels are compared."""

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
from .tokens import GLOBAL, KEYWORD, Token, Tokenizer, UserName

Features = NDArray[np.uint32]  # sorted and unique
NO_CODE = "none"  # both hashes of a text that has only comments. It is no module, and so a copy of none


class Fingerprint(NamedTuple):
    """A module's or kernel's hashes and features. `exact` ignores comments, layout and imports; `renamed` names too."""

    exact: str
    renamed: str
    features: Features  # of a module's entry point and all that it needs, or of a whole kernel
    core_features: Features  # of the entry point's class alone, or of what the kernel computes from loaded values

    @classmethod
    def of(cls, tokens: list[Token], whole: Iterable[str], core: Iterable[str]) -> "Fingerprint":
        """Hash the `tokens` of some code, the features of the `whole` of it, and those of its `core`."""
        exact = _digest(token if isinstance(token, str) else token.written for token in tokens)
        return cls(exact, _renamed_hash(tokens), _hashed_features(whole), _hashed_features(core))

    @classmethod
    def of_unreadable(cls, text: str, name: str = "") -> "Fingerprint":
        """Hash the `name` and the raw tokens of a `text` that does not parse. It has no features."""
        raw = [token for line in logical_lines(text) for token in (str(line.indent), *TOKEN.findall(line.text))]
        found = cls.of([name, *raw], [], [])
        return found if raw else found._replace(exact=NO_CODE, renamed=NO_CODE)


def fingerprint(text: str, entry_point: str | None) -> Fingerprint:
    """Fingerprint the module `text`, whose main class is `entry_point`.

    Code that does not parse, or lacks its entry point, gets a hash of its raw tokens and no features.
    """
    with suppress(RecursionError):
        module = outline(text)
        with deep_recursion():
            if module and entry_point and entry_point in module.definitions:
                tokenized = Tokenizer(module, entry_point).tokenize(module.body)
                tokens = [*chain.from_iterable(tokenized), UserName(entry_point, GLOBAL, entry_point)]
                found = features(module, _dependencies(module, tokenized, entry_point))
                whole, own = chain.from_iterable(found.values()), found[module.definitions[entry_point]]
                return Fingerprint.of(tokens, whole, own)
    return Fingerprint.of_unreadable(text, entry_point or "")


def core_hash(text: str, entry_point: str | None) -> str | None:
    """Hash the entry point and its dependencies, ignoring names and annotations.

    Unlike `Fingerprint.renamed` this leaves out the input functions, which each corpus writes anew.

    Returns:
        The hash, or None if `text` does not parse or does not define `entry_point`.
    """
    with suppress(RecursionError):
        module = outline(text)
        with deep_recursion():
            if module and entry_point and entry_point in module.definitions:
                needed = needed_by(module, entry_point)
                return _renamed_hash(chain.from_iterable(Tokenizer(module, entry_point, minimal=True).tokenize(needed)))
    return None


def needed_by(module: Outline, entry_point: str) -> list[ast.stmt]:
    """Return the top-level statements of `module` that its features come from."""
    return _dependencies(module, Tokenizer(module, entry_point).tokenize(module.body), entry_point)


def _dependencies(module: Outline, tokenized: list[list[Token]], entry_point: str) -> list[ast.stmt]:
    """Return the top-level statements that define the entry point and, transitively, the names that it uses."""
    defining: dict[str, list[int]] = {}
    for index, node in enumerate(module.body):
        names = [t.id for t in targets(node) if type(t) is ast.Name]
        for name in [node.name] if isinstance(node, Definition) else names:
            defining.setdefault(name, []).append(index)
    kept, pending = set(), [entry_point]
    while pending:
        for index in defining.pop(pending.pop(), ()):
            kept.add(index)
            pending += [token.key for token in tokenized[index] if type(token) is UserName and token.scope == GLOBAL]
    return [module.body[index] for index in sorted(kept)]


def _renamed_hash(tokens: Iterable[Token]) -> str:
    """Hash `tokens`, with each `UserName` replaced by its rank of first use, or if a keyword by its position."""
    ranks: dict[UserName, int] = {}

    def anonymous(name: UserName) -> str:
        return f"@{name.key}" if name.scope == KEYWORD else f"${ranks.setdefault(name, len(ranks))}"

    return _digest(token if isinstance(token, str) else anonymous(token) for token in tokens)


def _digest(tokens: Iterable[str]) -> str:
    return hashlib.sha256("\n".join(tokens).encode(errors="backslashreplace")).hexdigest()[:16]


def _hashed_features(found: Iterable[str]) -> Features:
    """Hash features to integers. Each repeat gets its own hash, so that three layers differ from ten."""
    numbers = {zlib.crc32(name.encode(), repeat) for name, count in Counter(found).items() for repeat in range(count)}
    return np.array(sorted(numbers), np.uint32)
