"""What the text of a `@triton.jit` function says by itself, before any name in it is resolved."""

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass
from functools import lru_cache

import libcst as cst

from ..flow import Function
from ..flow.modules import memoized
from ..syntax import Statement, descend
from ..syntax.limits import CACHED_KERNELS
from .canonical import canonical_text
from .kernel_statements import read_statement


@dataclass(slots=True, eq=False)
class Summary:
    """The statements of one function, taken together. Functions that differ only in name and decorators share one."""

    n_statements: int
    n_loops: int
    calls: Counter[str]  # by dotted name
    keywords: Counter[tuple[str, str, str]]  # by function, keyword and value
    global_names: tuple[str, ...]  # dotted; those that are called, or passed to a call, and are no variables
    reads: tuple[str, ...]  # every name in its body, other than as the target of an assignment
    constants: dict[str, int]
    stores_to: frozenset[str]
    returns: bool  # whether it returns a value
    text: str  # canonical


@memoized
def summary(function: Function) -> Summary:
    """Return the summary of `function`."""
    header, statements = function.statement.line, list(descend(function.statement.body))
    lines = [(each.line.number - header.number, len(each.body), each.line.text) for each in statements]
    known = _summaries((header.text.partition("(")[2], *zip(*lines, strict=True)))
    if not known:
        known.append(_summarise(function, statements))
    return known[0]


@lru_cache(maxsize=CACHED_KERNELS)
def _summaries(text: Hashable) -> list[Summary]:
    """Return a list to keep the one summary of `text` in."""
    return []


def _summarise(function: Function, statements: list[Statement]) -> Summary:
    lines = [read_statement(statement.node) for statement in statements]
    names = dict.fromkeys([name for line in lines for name in line.names])
    local = {*function.declared, *[name for line in lines for name in line.assigns]}
    return Summary(
        len(statements),
        len([statement for statement in statements if statement.keyword in ("for", "while")]),
        Counter([name for line in lines for name in line.calls]),
        Counter([keyword for line in lines for keyword in line.keywords]),
        tuple([name for name in names if name.partition(".")[0] not in local]),
        tuple({name for line in lines for name in line.reads}),
        {line.writes: line.constant for line in lines if line.writes and line.constant is not None},
        frozenset([name for line in lines for name in line.stores_to]),
        any(type(statement.node) is cst.Return and statement.node.value for statement in statements),
        canonical_text(function, statements, lines),
    )
