"""Parses one logical line. For libcst, a clause such as `except E:` is completed into a whole statement first."""

import re
from functools import lru_cache
from typing import NamedTuple, cast

import libcst as cst

from .building import build
from .limits import CACHED_TREES, LONGEST_CACHED, exceeded

PARSE_ERRORS = (cst.ParserSyntaxError, cst.CSTValidationError, cst.CSTLogicError, UnicodeError)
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


def _completed(keyword: str, text: str) -> str:
    """Return `text` between what makes a whole statement of it."""
    before, after = _WRAPPERS.get(keyword, ("", ""))
    filler = "\n case _: pass" if keyword == "match" else " pass" if _opens_block(keyword, text) else ""
    return f"{before}{text}{filler}{after}\n"


def _opens_block(keyword: str, text: str) -> bool:
    return keyword not in ("", "@") and text.endswith(":")


def _keyword(text: str) -> str:
    return found[found.lastindex or 0] if (found := _KEYWORD.match(text)) else ""


def _parse(text: str, in_match: bool = False) -> Clause:
    if in_match or not (built := build(text)):
        return _parse_with_libcst(text, in_match)
    keyword, nodes = built
    return Clause(keyword, nodes[0]) if keyword else Clause("", None, nodes)


def _parse_with_libcst(text: str, in_match: bool = False) -> Clause:
    if limit := exceeded(text):
        return Clause(error=limit)
    if text.startswith("\ufeff"):  # libcst would take the line for a file, and drop the mark
        return Clause(error="a byte-order mark stands inside the text")
    keyword = "case" if in_match else _keyword(text)
    try:
        statement = cst.parse_statement(_completed(keyword, text))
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
