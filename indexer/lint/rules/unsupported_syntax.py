"""Python that the compiler of the chosen release of Triton rejects in a kernel.

That includes `break`, `continue`, `try`, `lambda`, dictionaries, `in`, nested functions, loops over anything but a
range, and a `return` that leaves a loop. Triton's interpreter accepts all of these, so they may go unnoticed until the
kernel is compiled.
"""

from collections.abc import Iterator
from functools import lru_cache

import libcst as cst

from ...flow import Function, trace
from ...syntax import Statement
from ...syntax.limits import CACHED_LINES
from ...syntax.nodes import dotted
from ..blocks import is_block
from ..releases import Release
from ..rule import File, Rule, Violation
from ..scopes import compiled_parts
from ..written import line_of

# For each kind of node: its name in Python's `ast`, by which the compiler knows it, and the words for it.
_NODES: dict[type, tuple[str, str]] = {
    cst.Break: ("Break", "`break`"), cst.Continue: ("Continue", "`continue`"), cst.Try: ("Try", "`try`"),
    cst.With: ("With", "`with`"), cst.Del: ("Delete", "`del`"), cst.Global: ("Global", "`global`"),
    cst.Nonlocal: ("Nonlocal", "`nonlocal`"), cst.Import: ("Import", "`import`"), cst.Match: ("Match", "`match`"),
    cst.ImportFrom: ("ImportFrom", "`import`"), cst.ClassDef: ("ClassDef", "`class`"), cst.Yield: ("Yield", "`yield`"),
    cst.Lambda: ("Lambda", "`lambda`"), cst.Dict: ("Dict", "a dictionary"), cst.Set: ("Set", "a set"),
    cst.ListComp: ("ListComp", "a list comprehension"), cst.SetComp: ("SetComp", "a set comprehension"),
    cst.DictComp: ("DictComp", "a dictionary comprehension"), cst.GeneratorExp: ("GeneratorExp", "a generator"),
    cst.NamedExpr: ("NamedExpr", "`:=`"),
}  # fmt: skip
_NEVER: dict[type, str] = {
    cst.In: "`in`",
    cst.NotIn: "`not in`",
    cst.MatrixMultiply: "`@`",
    cst.FunctionDef: "a nested function",
}
# Every kind that `_refused` has words for. Its patterns are too slow to try on each node.
_SUSPECT = frozenset({*_NODES, *_NEVER, cst.Comparison, cst.BooleanOperation, cst.Assign, cst.AssignTarget, cst.For})


def check(file: File) -> Iterator[Violation]:
    for each in file.statements:
        if kernel := each.kernel:
            faults = _faults(each.statement.node, file.release)
            if each.statement.keyword in ("for", "while"):
                yield from _exits(kernel, each.statement)
            for node, words in faults:
                message = f"Triton {file.release.version} cannot compile {words} in a kernel"
                yield Violation(line_of(each.statement, node), message, kernel)


@lru_cache(maxsize=CACHED_LINES)
def _faults(statement: cst.CSTNode, target: Release) -> list[tuple[cst.CSTNode, str]]:
    suspects = (node for node in compiled_parts(statement) if type(node) in _SUSPECT)
    return [(node, words) for node in suspects if (words := _refused(node, target))]


def _refused(node: cst.CSTNode, target: Release) -> str | None:
    match node:
        case cst.Comparison(comparisons=[_, _, *_]) if target.has("compiler rejects chained comparisons"):
            return "a chain of comparisons"
        case cst.BooleanOperation(left=cst.BooleanOperation(lpar=[]) as left) if type(left.operator) is type(
            node.operator
        ) and target.has("compiler rejects chained and"):
            return "a chain of `and` or `or` without brackets"
        case cst.Assign(targets=[_, _, *_]):
            return "an assignment to several targets"
        case cst.AssignTarget(target=cst.Attribute()) if target.has("compiler rejects attribute assignment"):
            return "an assignment to an attribute"
        case cst.For(iter=over) if not _may_be_range(over):
            return "a loop over anything but `range`, `tl.range` or `tl.static_range`"
    name, words = _NODES.get(type(node), ("", ""))
    return words if name and not target.has(f"syntax {name}") else _NEVER.get(type(node))


def _may_be_range(over: cst.BaseExpression) -> bool:
    return type(over) is cst.Call and dotted(over.func) not in ("enumerate", "zip", "reversed", "list", "sorted")


def _exits(kernel: Function, loop: Statement) -> Iterator[Violation]:
    """Find a `return` under a condition of run time in a loop that is not unrolled."""
    if "static_range" in loop.line.text:
        return
    for branch in (each for each in loop.body if each.keyword == "if"):
        for statement in (each for each in branch.body if type(each.node) is cst.Return):
            tested = (each for each in trace(kernel).values if each.place and each.place.statement is branch)
            if any(is_block(each) or any(arg.op == "loop" for arg in each.args) for each in tested):
                yield Violation(statement.line.number, "Triton cannot compile a `return` inside a loop", kernel)


RULE = Rule(
    check,
    "error",
    invalid=(
        """
        @triton.jit
        def kernel(x_ptr, n):
            for i in range(64):
                if i >= n:
                    break  # !
                tl.store(x_ptr + i, 0.0)
        """,
        """
        @triton.jit
        def kernel(x_ptr, n):
            for i in range(64):
                if i >= n:
                    return  # !
        """,
        *(
            f"@triton.jit\ndef kernel(x_ptr, n, MODE: tl.constexpr):\n    {line}  # !\n{rest}"
            for line, rest in (
                ("if MODE in (1, 2):", "        pass"),
                ("for i in (1, 2):", "        pass"),
                ("def inner():", "        pass"),
                ("try:", "        pass\n    finally:\n        pass"),
                ("a = b = 0", ""),
                ("f = lambda x: x", ""),
                ("sizes = {1: 2}", ""),
                ("del n", ""),
                ("import math", ""),
                ("x_ptr.size = 1", ""),
            )
        ),
    ),
    valid=(
        """
        @triton.jit
        def kernel(x_ptr, n):
            for i in range(min(n, 64)):
                tl.store(x_ptr + i, 0.0)
        """,
        """
        @triton.jit
        def kernel(x_ptr, n, MODE: tl.constexpr):
            tl.static_assert(MODE > 0, f"{MODE in (1, 2)}")
            if MODE == 0:
                raise ValueError("no such mode")
            pair = [n + each for each in (1, 2)]
            for i in tl.static_range(4):
                if i >= n:
                    return

        def host(modes):
            return {mode: 1 for mode in modes if mode in (1, 2)}
        """,
    ),
)
