"""Adapts calls of those `triton_helpers` whose parameters differ between releases of torch.

Calls are found in the text, not in a syntax tree, because a dump holds its kernels in strings.
"""

import ast
import re
from collections.abc import Callable
from functools import cache

from ...indexer.syntax.limits import TOKEN
from ..records import Ported
from .installed import source_of

_Adapter = Callable[[list[str]], list[str]]


def _bucketize_from_2_5(arguments: list[str]) -> list[str]:
    """It searched one contiguous row of boundaries, with no sorter."""
    values, boundaries, dtype, right, size, shape = arguments
    return _bucketize_from_2_6([values, boundaries, size, size, "1", "0", dtype, right, "None", "None", "None", shape])


def _bucketize_from_2_6(arguments: list[str]) -> list[str]:
    """The last argument gave the result's shape, which is now that of the values."""
    values, *others, shape = arguments
    return [f"tl.broadcast_to({values}, {shape})", *others]


# From torch 2.14 on, a last argument says whether the maximum must tell -0.0 from 0.0. No softmax depends on that.
_SOFTMAX: dict[tuple[int, int], _Adapter] = {(4, 5): lambda given: [*given, "False"], (5, 4): lambda given: given[:4]}
# For each helper, by the number of arguments that a call has and the number that the installed helper takes.
_ADAPTERS: dict[str, dict[tuple[int, int], _Adapter]] = {
    "bucketize_binary_search": {(6, 11): _bucketize_from_2_5, (12, 11): _bucketize_from_2_6},
    "online_softmax_combine": _SOFTMAX,
    "online_softmax_reduce": _SOFTMAX,
}
_CALL = re.compile(rf"triton_helpers\.({'|'.join(_ADAPTERS)})\(")


def helper_calls(code: str) -> Ported:
    """Give each such call in `code` the arguments that the installed helper takes. Every line keeps its number."""
    ported = code
    for call in reversed(list(_CALL.finditer(code))):
        arguments, end = _arguments(ported, call.end())
        if adapt := _ADAPTERS[call[1]].get((len(arguments), _n_parameters(call[1]))):
            line_breaks = "".join(re.findall(r"\r?\n", ported[call.end() : end]))
            ported = ported[: call.end()] + ", ".join(adapt(arguments)) + line_breaks + ported[end:]
    return Ported(ported, ("helper_calls",) if ported != code else ())


def _arguments(code: str, start: int) -> tuple[list[str], int]:
    """Return the arguments that begin at `start`, and where their bracket closes. Inductor passes all by position."""
    arguments, depth = [], 0
    for token in TOKEN.finditer(code, start):
        if token[0] in ("#", "="):
            break
        if depth == 0 and token[0] in (",", ")"):
            arguments.append(" ".join(code[start : token.start()].split()))
            start = token.end()
            if token[0] == ")":
                return [argument for argument in arguments if argument], token.start()
        depth += (token[0] in ("(", "[", "{")) - (token[0] in (")", "]", "}"))
    return [], start


@cache
def _n_parameters(helper: str) -> int:
    """How many parameters the installed `helper` has.

    Without torch, which an export allows, this is the number in all supported releases, or 0 if they differ.
    """
    for node in ast.parse(source_of("torch._inductor.runtime.triton_helpers")).body:
        if isinstance(node, ast.FunctionDef) and node.name == helper:
            return len(node.args.args)
    counts = {taken for _, taken in _ADAPTERS[helper]}
    return counts.pop() if len(counts) == 1 else 0
