"""Tells the code that is in use from its fallbacks: what runs only after an error, or with an older library."""

import re
from collections.abc import Iterator
from functools import lru_cache

from ..syntax import Statement
from ..syntax.limits import CACHED_LINES

_VERSION = re.compile(r"(?i)version")
_COMPARISON = re.compile(r"[<>]|\b[gl][et]\b")  # also as in `operator.ge`
_AVAILABLE = re.compile(r"(?i)(?:\b|_)(?:has|have|hasattr|available|supported|supports)(?:\b|_)")
_OTHER_HARDWARE = re.compile(r"(?i)(?:\b|_)(?:npu|xpu|mlu|mps|hip|rocm)(?:\b|_)")
_NEGATED = re.compile(r"(?:el)?if[\s(]+not\b")


def clauses(body: list[Statement], fallback: bool = False) -> Iterator[tuple[Statement, bool]]:
    """Yield each statement of `body` with whether it is a fallback, or is the header of one."""
    settled = False  # an earlier branch of this `if` is the one in use
    for statement in body:
        keyword = statement.keyword
        settled = settled and keyword in ("elif", "else")
        holds = _holds(statement.line.text) if keyword in ("if", "elif") else None
        yield statement, fallback or settled or keyword == "except" or holds is False
        settled = settled or bool(holds)


def possible_imports(body: list[Statement], fallback: bool = False) -> Iterator[tuple[Statement, bool]]:
    """Yield the statements of `body` at any depth that may be imports, each with whether it is a fallback."""
    relevant = [each for each in body if each.keyword or "import" in each.line.text]
    for statement, is_fallback in clauses(relevant, fallback):
        if statement.keyword:
            yield from possible_imports(statement.body, is_fallback)
        else:
            yield statement, is_fallback


@lru_cache(maxsize=CACHED_LINES)
def _holds(header: str) -> bool | None:
    """Return whether an `if` holds where every library is installed and new, or None if it tests something else."""
    test = re.split(r"\b(?:and|or)\b", header)[0]
    if _VERSION.search(test) and (found := _COMPARISON.search(test)):
        is_mirrored = not re.search(r"\d", test[found.end() :]) and bool(re.search(r"\d", test[: found.start()]))
        holds = (found[0][0] in ">g") != is_mirrored
    elif _AVAILABLE.search(test) and not _OTHER_HARDWARE.search(test):
        holds = True
    else:
        return None
    return holds != bool(_NEGATED.match(test))
