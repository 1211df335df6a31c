"""Finds the kernels that Inductor declares, with their metadata."""

import re
from dataclasses import dataclass
from functools import lru_cache

import libcst as cst

from ..syntax import Source
from ..syntax.caches import cached_property
from ..syntax.clauses import parse_clause
from ..syntax.nodes import dotted, literal
from .fused import category, from_comments

_HEURISTIC = re.compile(r"@(?<![^\n]@)(?:triton_heuristics\.)?(\w+)\(")  # at the start of a line
_SIGNATURE = re.compile(r"'signature': (\{[^{}]*\})")
_LONG_STRING = re.compile("'''|\"\"\"")
_DTYPES = {"i1": "bool", "bf16": "bfloat16"}
_DTYPE_KINDS = {"fp": "float", "i": "int", "u": "uint"}


@dataclass
class GeneratedKernel:
    """A kernel as Inductor declares it: with a decorator, under a comment that lists its ATen ops.

    Until torch 2.16 the kernel is embedded in a string, which is parsed only if no plain copy of it exists.
    """

    line: int
    source: str  # the whole string if it is embedded, or else the decorator alone
    ops: tuple[str, ...] | None
    embedded: bool
    offset: int = 0  # lines before the one where the string starts

    @cached_property
    def heuristic(self) -> str | None:
        """The name of Inductor's decorator on the kernel, such as `pointwise`."""
        match = _HEURISTIC.search(self.source)
        return match[1] if match else None

    @cached_property
    def signature(self) -> dict[object, str]:
        """Each argument's dtype, by position or by name."""
        match = _SIGNATURE.search(self.source)
        return _signature(match[1]) if match else {}


def find_generated(source: Source) -> dict[str, GeneratedKernel]:
    """Find the kernels in `source` that Inductor declared, by the name under which each is launched."""
    found = {}
    ops = None  # of the last comment. Imports and device functions may stand between it and its kernel
    for statement in source.body:
        line = statement.line
        comments = statement.decorators[0].line.comments if statement.decorators else line.comments
        if (listed := from_comments(comments) if comments else None) is not None:
            ops = listed
        if statement.decorators and type(node := statement.node) is cst.FunctionDef:
            decorator = statement.decorators[0].line.text
            named = ops is not None and category(node.name.value, None) != "custom"
            if decorator.startswith("@triton_heuristics.") or named:
                found[node.name.value], ops = GeneratedKernel(line.number, decorator, ops, False), None
        elif "async_compile" in line.text and type(node := statement.node) is cst.Assign:
            if type(call := node.value) is not cst.Call:
                continue
            texts = [literal(arg.value) for arg in call.args if not arg.keyword]
            if dotted(call.func) == "async_compile.triton" and texts and isinstance(texts[-1], str):
                offset = line.number - 1 + _LONG_STRING.split(line.text, 1)[0].count("\n")
                found[dotted(node.targets[0].target)] = GeneratedKernel(line.number, texts[-1], listed, True, offset)
                ops = None
    return found


@lru_cache(maxsize=2_000)
def _signature(text: str) -> dict[object, str]:
    match parse_clause(text).simple:
        case [cst.Expr(value=cst.Dict(elements=elements))]:
            items = [item for item in elements if type(item) is cst.DictElement]
            return {literal(item.key): _dtype(str(literal(item.value))) for item in items}
    return {}


def _dtype(triton_name: str) -> str:
    """Return torch's name for one of Triton's types: `float32` for `*fp32`."""
    name = triton_name.lstrip("*")
    match = re.fullmatch(r"(fp|i|u)(\d+)", name)
    return _DTYPES.get(name) or (_DTYPE_KINDS[match[1]] + match[2] if match else name)
