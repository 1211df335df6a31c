"""Runs the passes that clean one program."""

import ast
import warnings
from collections.abc import Callable
from typing import NamedTuple

from ...indexer.syntax.limits import deep_recursion
from ...indexer.syntax.lines import normalise
from ...runtime.errors import first_line
from .dead_buffers import aliases, dead_stores, unused_outputs, unused_parameters
from .dead_definitions import dead_definitions, imports
from .dead_statements import dead_statements
from .guards import bookkeeping, layout_checks
from .launches import plain_grids
from .layout import plain_lines
from .private import private_names
from .public_calls import missing_imports, public_calls, without_gradients
from .script import Edits, Script

Pass = Callable[[Script], Edits]
# The passes of one step read the same text. Where two edit one statement, the later one wins.
_FIRST: list[list[Pass]] = [[plain_lines], [aliases, bookkeeping], [unused_outputs], [layout_checks, plain_grids]]
_UNTIL_SETTLED: list[list[Pass]] = [[dead_stores, dead_statements], [unused_parameters]]  # each may free more
_LAST: list[list[Pass]] = [[public_calls, without_gradients], [dead_definitions]]


class Cleaned(NamedTuple):
    """A program after cleaning. `unclean` says why, if it is not cleaned or still uses a private part of torch."""

    code: str
    unclean: str | None = None


def clean(code: str) -> Cleaned:
    """Remove a Triton program's dead code, and write Inductor's helpers as public calls. Nothing is executed.

    Args:
        code: The text of a Python file, ported or as published.

    Returns:
        The new text. A program that cannot be cleaned is returned as it is, with the reason.
    """
    script = Script(normalise(code))
    if script.error:
        return Cleaned(code, f"it cannot be parsed: {script.error}")
    if "async_compile." in script.text:
        return Cleaned(code, "it is raw Inductor output, whose kernels are strings")
    try:
        with deep_recursion(), warnings.catch_warnings(action="ignore"):  # corpus strings are full of invalid escapes
            script = _cleaned(script)
            ast.parse(script.text)
    except (SyntaxError, ValueError, RecursionError) as error:
        return Cleaned(code, f"cleaning failed: {first_line(error)}")
    left = private_names(script)
    return Cleaned(script.text, f"it still uses {', '.join(left)}" if left else None)


def _cleaned(original: Script) -> Script:
    before, script = None, _after(_FIRST, original)
    while script is not before:
        before, script = script, _after(_UNTIL_SETTLED, script)
    script = _after([*_LAST, [lambda script: missing_imports(script, original)], [imports]], script)
    return script if script is original or script.text[:1] != "\n" else Script(script.text.lstrip("\n"))


def _after(steps: list[list[Pass]], script: Script) -> Script:
    for step in steps:
        script = script.edited({statement: new for each in step for statement, new in each(script).items()})
        if script.error:
            raise ValueError(script.error)
    return script
