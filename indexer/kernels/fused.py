"""Finds the ATen ops that Inductor attributes to a kernel, and decides which of them the kernel itself computes."""

import re
from collections.abc import Collection, Iterable
from functools import cache, lru_cache

from ..catalog import api, registry_name, without_inplace

_NAME = re.compile(r"triton_(?:(poi|red|per|spl|tem|for)(?:_fused)?|fused)(?:_(.*?))??(?:_\d+)?")
_COMMENT = re.compile(r"Original ATen: \[?([^\]]*)")
_CATEGORIES = {
    "poi": "pointwise", "red": "reduction", "per": "persistent_reduction", "spl": "split_scan", "tem": "template",
    "for": "foreach",
}  # fmt: skip
_OTHER_HEURISTICS = {"cooperative_reduction": "reduction", "user_autotune": "custom"}
_MATMULS = frozenset({"mm", "addmm", "bmm", "baddbmm", "addbmm", "bias_addmm", "_int_mm", "_scaled_mm"})
# Ops that no kernel computes without a call, each with a part of that call's name.
_NEEDS_CALL = {
    "relu": "maximum", "sigmoid": "sigmoid|exp", "rsqrt": "sqrt",
    **{op: op for op in ("cos", "erf", "exp", "log", "sin", "sqrt", "tanh")},
}  # fmt: skip
_LONGEST_NAME = 12  # in words


@lru_cache(maxsize=1_000)
def category(name: str, heuristic: str | None) -> str:
    """Return a kernel's category from its Inductor decorator `heuristic`, or else its `name`, or else `custom`."""
    if heuristic and heuristic in _CATEGORIES.values():
        return heuristic
    if heuristic in _OTHER_HEURISTICS:
        return _OTHER_HEURISTICS[heuristic]
    match = _NAME.fullmatch(name)
    return _CATEGORIES[match[1]] if match and match[1] else "custom"


def from_comments(comments: Iterable[str]) -> tuple[str, ...] | None:
    """Return the ops in the `Original ATen:` comment above a kernel, or None if `comments` has no such line."""
    for comment in comments:
        if match := _COMMENT.search(comment):
            return tuple(dict.fromkeys(registry_name(op.strip()) for op in match[1].split(",") if op.strip()))
    return None


@cache
def _vocabulary() -> frozenset[str]:
    return frozenset(api().registered)


def from_name(name: str) -> tuple[str, ...] | None:
    """Return the ops in a kernel name such as `triton_poi_fused_add_relu_0`, or None if it is not Inductor's."""
    match = _NAME.fullmatch(name)
    if match is None:
        return None
    joined = match[2] or ""
    return () if joined.isdigit() or not joined else _split(joined)


@lru_cache(maxsize=10_000)
def _split(joined: str) -> tuple[str, ...]:
    """Split op names that Inductor sorted and joined with `_`.

    Op names contain underscores too, so choose the split with the fewest unknown words, then the fewest pairs out of
    order, then the fewest ops. Unknown words are left out: they are what somebody added to the name.
    """
    words = joined.split("_")
    # For each prefix and last op: (unknown words, pairs out of order, ops), and the ops themselves.
    best: list[dict[str, tuple[tuple[int, int, int], tuple[str, ...]]]] = [{"": ((0, 0, 0), ())}]
    for end in range(1, len(words) + 1):
        best.append({})
        for start in range(max(0, end - _LONGEST_NAME), end):
            op = "_".join(words[start:end])
            unknown = 0 if op in _vocabulary() else end - start
            best[end][op] = min(
                ((cost[0] + unknown, cost[1] + (op <= last), cost[2] + 1), (*ops, op))
                for last, (cost, ops) in best[start].items()
            )
    return tuple(dict.fromkeys(without_inplace(op) for op in min(best[-1].values())[1] if op in _vocabulary()))


def is_backward(op: str) -> bool:
    """Return whether `op` belongs to a backward pass."""
    return "backward" in op


def lacks_call(op: str, calls: Iterable[str]) -> bool:
    """Return whether `op` needs a function that is not among a kernel's `calls`.

    Inductor also names a kernel after the ops that computed its inputs, such as the ReLU before a matrix product.
    """
    return op in _NEEDS_CALL and not re.search(_NEEDS_CALL[op], " ".join(calls))


def done_elsewhere(op: str, neighbours: Collection[str], other_ops: Collection[str], has_dot: bool) -> bool:
    """Return whether a library call or a template computes `op`, and the kernel only prepares or finishes it.

    A kernel is named after every op that it computes a part of, and a bias can be added much later than its convolution
    or matrix product. For those ops, the library call need not be a neighbour.

    Args:
        op: An op that the kernel is named after.
        neighbours: The ops of the library calls that the kernel directly feeds or follows.
        other_ops: The ops of all library calls in the program, and `mm` if one of its kernels calls `tl.dot`.
        has_dot: Whether the kernel calls `tl.dot`.
    """
    if has_dot:
        return False
    if op in _MATMULS:
        return not _MATMULS.isdisjoint(other_ops)
    return op in ("convolution", "convolution_backward") or op in neighbours
