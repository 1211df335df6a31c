"""The canonical text of a kernel, from which its hashes are computed."""

from ..flow import Function
from ..syntax import Statement
from .kernel_statements import KernelStatement


def canonical_text(function: Function, statements: list[Statement], lines: list[KernelStatement]) -> str:
    """Return the function's text without its name, formatting and dead statements.

    KernelBook's clean-up edits only dead statements, so a kernel has the same text before and after it.

    Args:
        function: The function.
        statements: Its statements, nested ones included.
        lines: What each of them does.
    """
    body = function.statement.body
    needed = {name for line in lines if line.has_effect for name in line.reads}
    size = -1
    while size != len(needed):
        size = len(needed)
        for line in reversed(lines):
            if line.writes in needed:
                needed.update(line.reads)
    depths = _depths(body, 0) if len(statements) > len(body) else [0] * len(lines)
    live = [
        f"{'>' * depth}{statement.keyword} {line.text} "
        for depth, statement, line in zip(depths, statements, lines, strict=True)
        if line.has_effect or line.writes in needed
    ]
    return "\n".join([",".join(function.declared), *live])


def _depths(body: list[Statement], depth: int) -> list[int]:
    return [found for statement in body for found in (depth, *_depths(statement.body, depth + 1))]
