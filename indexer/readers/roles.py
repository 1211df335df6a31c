"""Decides which columns of a table hold its code: by the user's options, then by their names, then by their text."""

import re
from collections.abc import Mapping

from ...runtime.errors import KernelIndexError
from .columns import CODE, CODE_COLUMNS, ColumnLayout, by_preference, column_name, is_prompt
from .file_tools import Broken
from .notes import abridged
from .source import NotACorpusError
from .survey import Kind, Survey

_REFERENCE, _SOLUTION, _DUMP = "python_code", "triton_code", "original_triton_code"
# Words in a column's name that speak for it in each role, the strongest first, and words that speak against it.
_FOR = {
    _REFERENCE: "ref reference pytorch torch truth problem original module code",
    _SOLUTION: "final best triton solution predict prediction generated kernel code chosen completion response answer",
}
_AGAINST = frozenset({"rejected", "label", "reasoning", "previous"})
# Words that rule a column out: its code is a worked example, a test, or quoted in a message.
_NEVER = re.compile(r"(?<![a-z])(?:example|shot|system|test|error|traceback|log|stderr|stdout)s?(?![a-z])")


def choose_layout(found: Survey, chosen: Mapping[str, str], shown: str) -> ColumnLayout:
    """Assign the code roles of a table.

    Args:
        found: What its first rows hold.
        chosen: The columns or nested fields that the user named, by role.
        shown: The file's name in error messages.

    Raises:
        NotACorpusError: No column holds code, or a chosen column is missing.
        KernelIndexError: The file has no valid rows, or it is ambiguous which column holds the code.
    """
    if not found.names:
        raise _no_columns_error(shown, found.first)
    for role, path in chosen.items():
        if path not in found.present:
            raise NotACorpusError(f"{shown}: it has no column {path} for --column {role}; it has {_column_list(found)}")
    fixed = dict(chosen) if CODE in chosen else _code_roles(found, chosen, shown) | dict(chosen)
    chats, prose = found.holding(Kind.CHAT), found.holding(Kind.PROSE)
    derived = {role for role, path in fixed.items() if path not in found.names or path in chats}
    if (path := fixed.get(_REFERENCE, "")) in prose and path != CODE and (_REFERENCE not in chosen or is_prompt(path)):
        derived.add(_REFERENCE)
    functions = _REFERENCE in fixed and _REFERENCE not in chosen
    return ColumnLayout(tuple(fixed.items()), frozenset(derived), functions)


def _code_roles(found: Survey, chosen: Mapping[str, str], shown: str) -> dict[str, str]:
    named = _assigned(found, ColumnLayout(tuple(chosen.items())))
    pair = {} if named.keys() & {_SOLUTION, _DUMP} else _best(found, _SOLUTION, named)
    pair |= {} if _REFERENCE in named else _best(found, _REFERENCE, named | pair)
    candidates = by_preference(CODE, found.names.keys() - chosen.values())
    with_code = [name for name in candidates if name in found.holding(Kind.PYTHON)]
    if named.keys() & CODE_COLUMNS:  # `code` beside Triton code is its reference, whatever Python it holds
        spare = CODE in with_code and CODE not in (*pair.values(), *found.holding(Kind.SOLUTION))
        return pair | ({_REFERENCE: CODE} if spare and _REFERENCE not in named else {})
    if len(pair) == 2 or (pair and not with_code):
        return pair
    if len(with_code) > 1:
        raise KernelIndexError(
            f"{shown}: the columns {' and '.join(with_code)} each hold code: choose with --column code={with_code[0]}, "
            "or name a pair with --column python_code=NAME --column triton_code=NAME"
        )
    if with_code or (candidates and (found.has(["path"]) or "path" in chosen)):
        return {CODE: (with_code or candidates)[0]}
    if dumps := [path for path in found.holding(Kind.DUMP) if path not in named.values()]:
        return {_DUMP: dumps[0]}
    raise NotACorpusError(
        f"{shown}: no column of code was found in its first rows; it has {_column_list(found)}. "
        "Name one with --column code=NAME"
    )


def _assigned(found: Survey, layout: ColumnLayout) -> dict[str, str]:
    """Return the normalised path that `layout` reads for each role."""
    by_name = {role: column_name(name) for role, name in layout.columns(found.names.values()).items()}
    return by_name | dict(layout.fixed)


def _best(found: Survey, role: str, taken: Mapping[str, str]) -> dict[str, str]:
    """Return `role` with the path that suits it best, or nothing. A chat can have both roles."""

    def suits(path: str) -> bool:
        counts = found.kinds[path]
        if counts[Kind.CHAT]:
            return counts[Kind.SOLUTION if role == _SOLUTION else Kind.REFERENCE] > 0
        mostly_solutions = counts[Kind.SOLUTION] >= max(1, counts[Kind.REFERENCE])
        fits = mostly_solutions if role == _SOLUTION else counts[Kind.REFERENCE] and not mostly_solutions
        return bool(fits) and path not in taken.values() and not _NEVER.search(path)

    def rank(path: str) -> tuple[bool, bool, int]:
        counts, words, good = found.kinds[path], re.split(r"[\W_]+", path), _FOR[role].split()
        embedded = bool(counts[Kind.PROSE] or counts[Kind.CHAT])
        return not _AGAINST.isdisjoint(words), embedded, next((n for n, w in enumerate(good) if w in words), len(good))

    return {role: min(paths, key=rank)} if (paths := list(filter(suits, list(found.kinds)))) else {}


def unread_notice(found: Survey, layout: ColumnLayout, shown: str) -> str | None:
    """Return a notice that names the columns with code that `layout` does not read, or None if there are none."""
    read = _assigned(found, layout)
    shadowed = [name for role in (_SOLUTION, _DUMP) for name in by_preference(role, found.names)]
    with_code = found.holding(Kind.PYTHON, Kind.REFERENCE, Kind.SOLUTION)
    unread = [path for path in dict.fromkeys([*with_code, *shadowed]) if path not in read.values()]
    if not unread:
        return None
    used = " ".join(f"{role}={path}" for role, path in read.items() if role in (CODE, *CODE_COLUMNS))
    return (
        f"{shown}: the code in {abridged(unread)} is not read, only kept in `extra`. "
        f"The columns read are {used}; choose others with --column ROLE=NAME"
    )


def _column_list(found: Survey) -> str:
    return " ".join(", ".join(found.names.values()).split())[:200]


def _no_columns_error(shown: str, first: object) -> KernelIndexError:
    if isinstance(first, Broken):
        return KernelIndexError(f"{shown}: {first.reason}")
    return KernelIndexError(
        f"{shown}: {'it is empty: it holds no rows' if first is None else 'its rows are not objects'}"
    )
