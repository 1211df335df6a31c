"""The ATen ops that Inductor says a kernel came from, and which of them it really computes."""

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
_LONGEST_NAME = 12  # in words


def category(name: str, heuristic: str | None) -> str:
    if heuristic and heuristic in _CATEGORIES.values():
        return heuristic
    if heuristic in _OTHER_HEURISTICS:
        return _OTHER_HEURISTICS[heuristic]
    match = _NAME.fullmatch(name)
    return _CATEGORIES[match[1]] if match and match[1] else "custom"


def from_comments(comments: Iterable[str]) -> tuple[str, ...] | None:
    for comment in comments:
        if match := _COMMENT.search(comment):
            return tuple(dict.fromkeys(registry_name(op.strip()) for op in match[1].split(",") if op.strip()))
    return None


@cache
def _vocabulary() -> frozenset[str]:
    return frozenset(api().registered)


def from_name(name: str) -> tuple[str, ...] | None:
    match = _NAME.fullmatch(name)
    if match is None:
        return None
    joined = match[2] or ""
    return () if joined.isdigit() or not joined else _split(joined)


@lru_cache(maxsize=10_000)
def _split(joined: str) -> tuple[str, ...]:
    """Inductor joins the sorted op names with `_`. Take the reading with the fewest unknown words, then fewest ops."""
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
    return tuple(dict.fromkeys(without_inplace(op) for op in min(best[-1].values())[1] if op))


def is_backward(op: str) -> bool:
    return "backward" in op


def done_elsewhere(op: str, neighbours: Collection[str], library_ops: Collection[str], has_dot: bool) -> bool:
    """Whether a library call does this op's work, and the kernel only prepares its input or finishes its output.

    `neighbours` are the library calls that the kernel feeds or follows. A convolution's bias can be added much
    later, and a kernel is named after every op that it has a part of, so for those any call in the entry counts.
    """
    if has_dot:
        return False
    if op in _MATMULS:
        return not _MATMULS.isdisjoint(library_ops)
    return op in ("convolution", "convolution_backward") or op in neighbours
