"""Parses one logical line with libcst. A clause such as `except E:` is completed into a whole statement first."""

import re
from functools import lru_cache
from typing import NamedTuple, cast

import libcst as cst

from .limits import CACHED_LINES, CACHED_TREES, LONGEST_CACHED, LimitError, exceeded
from .templates import PARSE_ERRORS, has_template, is_plain_return, parse_statement

_KEYWORD = re.compile(
    r"(?:async\s+)?(if|elif|else|for|while|try|except|finally|with|def|class)\b|(@)|(match)\b(?=.*:\Z)", re.DOTALL
)
# What to put before and after a clause to make a statement of it.
_WRAPPERS = {
    "elif": ("if _: pass\n", ""),
    "else": ("if _: pass\n", ""),
    "try": ("", "\nfinally: pass"),
    "except": ("try: pass\n", ""),
    "finally": ("try: pass\n", ""),
    "case": ("match _:\n ", ""),
    "@": ("", "\ndef _(): pass"),
}


class Clause(NamedTuple):
    """One parsed logical line: the header of a compound statement, simple statements, or an error."""

    keyword: str = ""  # empty for a line of simple statements
    header: cst.CSTNode | None = None
    simple: tuple[cst.CSTNode, ...] = ()  # the simple statements on the line, after the colon if it has one
    error: str | None = None


def parse_clause(text: str, in_match: bool = False) -> Clause:
    """Parse one logical line.

    Args:
        text: The line, without indentation and comments.
        in_match: Whether the line is directly inside a `match`. Only there is `case` a keyword, and nothing else is
            allowed there.
    """
    return _parse(text, in_match) if in_match or len(text) > LONGEST_CACHED else _cached(text)


def lone_keyword(text: str) -> str | None:
    """Return the `keyword` of the logical line `text` without parsing it, if it can be only one statement or header."""
    keyword = _keyword(text)
    is_alone = ";" not in text and keyword != "match" and (keyword in ("", "@") or text.endswith(":"))
    return keyword if is_alone else None


def valid_lone_keyword(text: str) -> str | None:
    """Return the `lone_keyword` of the logical line `text`, if the line's shape is known to be valid."""
    if text.startswith("return (") and is_plain_return(text):
        return ""
    return _valid_lone_keyword(text) if len(text) <= LONGEST_CACHED else None


@lru_cache(maxsize=CACHED_LINES)
def _valid_lone_keyword(text: str) -> str | None:
    keyword = lone_keyword(text)
    return keyword if keyword is not None and has_template(*_completed(keyword, text)) else None


def _completed(keyword: str, text: str) -> tuple[str, str, str]:
    """Return `text` between what makes a whole statement of it."""
    if not keyword:
        return "", text, "\n"
    before, after = _WRAPPERS.get(keyword, ("", ""))
    filler = "\n case _: pass" if keyword == "match" else " pass" if _opens_block(keyword, text) else ""
    return before, text, f"{filler}{after}\n"


def _opens_block(keyword: str, text: str) -> bool:
    return keyword not in ("", "@") and text.endswith(":")


def _keyword(text: str) -> str:
    return found[found.lastindex or 0] if (found := _KEYWORD.match(text)) else ""


def _parse(text: str, in_match: bool = False) -> Clause:
    if text.startswith("\ufeff"):  # libcst would take the line for a file, and drop the mark
        return Clause(error=exceeded(text) or "a byte-order mark stands inside the text")
    keyword = "case" if in_match else _keyword(text)
    try:
        statement = parse_statement(*_completed(keyword, text))
    except LimitError as error:
        return Clause(error=str(error))
    except PARSE_ERRORS:
        return Clause(error="invalid syntax")
    if not keyword:
        return Clause("", None, tuple(cast(cst.SimpleStatementLine, statement).body))
    header = _unwrap(keyword, statement)
    suite = None if _opens_block(keyword, text) or keyword == "@" else getattr(header, "body", None)
    return Clause(keyword, header, tuple(suite.body) if suite else ())


_cached = lru_cache(maxsize=CACHED_TREES)(_parse)


def _unwrap(keyword: str, statement: cst.CSTNode) -> cst.CSTNode:
    match keyword, statement:
        case (("elif" | "else"), cst.If(orelse=clause)) if clause:
            return clause
        case "except", (cst.Try(handlers=[handler]) | cst.TryStar(handlers=[handler])):
            return handler
        case "finally", cst.Try(finalbody=final) if final:
            return final
        case "case", cst.Match(cases=[case]):
            return case
        case "@", cst.FunctionDef(decorators=[decorator]):
            return decorator.decorator
    return statement
