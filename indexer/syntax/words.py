"""Finds a name in a text as a whole word. Compiling a pattern for each name would take longer."""

import re
from collections.abc import Iterator

_LETTER = re.compile(r"\w")


def word_ends(text: str, name: str) -> Iterator[int]:
    """Yield the position after each place where `text` has `name` as a whole word."""
    start = text.find(name)
    while start >= 0:
        if not (_LETTER.match(text, end := start + len(name)) or (start and _LETTER.match(text, start - 1))):
            yield end
        start = text.find(name, start + 1)


def has_word(text: str, name: str) -> bool:
    """Return whether `text` has `name` as a whole word."""
    return next(word_ends(text, name), None) is not None
