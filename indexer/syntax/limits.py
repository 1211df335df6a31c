"""Limits on size and nesting. libcst's parser recurses on the C stack, so deep input is refused first."""

import re
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

from .lines import STRING

MAX_TEXT = 2_000_000  # characters in one code column
MAX_TOKENS = 50_000  # in one statement
MAX_NESTING = 100  # brackets inside brackets
MAX_CHAIN = 2_500  # operators, calls, subscripts and attributes applied one after another
# Cache sizes. The memory of each process grows with them.
CACHED_FILES = 300
CACHED_COLUMNS = 300  # the code of one batch
CACHED_KERNELS = 3_000
CACHED_TREES = 80_000  # of lines
CACHED_LINES = 30_000  # what one analysis has found in a line
CACHED_EXPRESSIONS = 1_000
CACHED_PARTS = 20_000  # the functions, arguments and targets of calls
CACHED_WORDS = 20_000
LONGEST_CACHED = 2_000  # characters in a line

TOKEN = re.compile(rf"{STRING}|\w+|\*\*=?|//=?|<<=?|>>=?|[-+*/%@&|^<>=!:]=|\S", re.DOTALL)
_WORD_OPERATORS = frozenset({"and", "or", "not", "if", "for", "lambda", "await"})
_DEEP = 10 * MAX_CHAIN
_AS_IT_IS = nullcontext()


def exceeded(statement: str) -> str | None:
    """Return a message that names the limit that the logical line `statement` exceeds, or None."""
    if len(statement) <= MAX_NESTING or (
        len(statement) <= MAX_CHAIN and sum(map(statement.count, "([{")) <= MAX_NESTING
    ):
        return None
    outer: list[tuple[int, int, int]] = []
    base = operators = trailers = 0
    in_lambda = False  # among its parameters, where a comma does not end the chain
    for count, match in enumerate(TOKEN.finditer(statement)):
        token = match[0]
        in_lambda = token == "lambda" or (in_lambda and token != ":")
        if token in ("(", "[", "{"):
            outer.append((base, operators, trailers + 1))
            base, operators, trailers = base + operators + trailers + 1, 0, 0
        elif token in (")", "]", "}") and outer:
            base, operators, trailers = outer.pop()
        elif token == ",":
            operators, trailers = operators if in_lambda else 0, 0
        elif token == "." or token[0] in "'\"":
            trailers += 1
        elif token in _WORD_OPERATORS or not (token[0].isalnum() or token[0] == "_"):
            operators, trailers = operators + 1, 0
        if count >= MAX_TOKENS:
            return f"the statement is past the limit of {MAX_TOKENS:,} tokens"
        if len(outer) > MAX_NESTING:
            return f"brackets are nested past the limit of {MAX_NESTING}"
        if base + operators + trailers > MAX_CHAIN:
            return f"a chain of operations is past the limit of {MAX_CHAIN:,}"
    return None


def deep_recursion() -> AbstractContextManager[None]:
    """Raise Python's recursion limit in this block, enough for the longest chain that `MAX_CHAIN` allows."""
    return _AS_IT_IS if sys.getrecursionlimit() >= _DEEP else _deeper()


@contextmanager
def _deeper() -> Iterator[None]:
    before = sys.getrecursionlimit()
    sys.setrecursionlimit(_DEEP)
    try:
        yield
    finally:
        sys.setrecursionlimit(before)
