"""A keyword argument that the function does not take in the chosen release of Triton.

Choose the release with `--triton`. Code under `try` or a test of the version is not reported.
"""

import difflib
from collections.abc import Iterator
from functools import cache

from ..references import spelling
from ..releases import Release, history, release, versions
from ..rule import File, Rule, Violation

_OF_BLOCK_POINTERS = ("boundary_check", "padding_option")


def check(file: File) -> Iterator[Violation]:
    # One finding for a removed block pointer is enough, without one for each access through it.
    with_blocks = {each.kernel for each in file.references if each.name.endswith(".make_block_ptr")}
    for use in file.references:
        for node in use.keywords:
            name, kernel, keyword = use.name, use.kernel, node.value
            if _takes(file.release, name, keyword) is not False:
                continue
            holding = [version for version in versions() if _takes(release(version), name, keyword)]
            if not (keyword in _OF_BLOCK_POINTERS and kernel in with_blocks and holding):
                yield Violation(use.line(node), _message(file.release, name, keyword, holding), kernel)


@cache
def _takes(target: Release, name: str, keyword: str) -> bool | None:
    """None if the release has no such function, or does not limit its keywords."""
    taken = target.keywords(target.resolve(name)[0] or "")
    return None if taken is None or keyword.startswith("_") else keyword in taken


def _message(target: Release, name: str, keyword: str, holding: list[str]) -> str:
    taken = target.keywords(target.resolve(name)[0] or "") or []
    close = [] if holding else difflib.get_close_matches(keyword, taken, 1, 0.8)
    ending = f". The closest one is `{close[0]}`" if close else history(target, holding)
    return f"`{spelling(name)}` has no keyword `{keyword}` in Triton {target.version}{ending}"


RULE = Rule(
    check,
    "error",
    invalid=(
        """
        @triton.jit
        def scores(q, k):
            return tl.dot(q, k, trans_b=True)  # !
        """,
        """
        from triton.testing import do_bench

        config = triton.Config({}, num_consumer_groups=2)  # !
        do_bench(
            print,
            fast_flush=True,  # !
        )
        """,
        """
        @triton.jit
        def total(block):
            x = tl.load(block, boundary_check=(0,))  # !
            return tl.sum(x, axis=0, keepdims=True)  # !
        """,
    ),
    valid=(
        """
        @triton.jit
        def scores(q, k):
            return tl.dot(q, tl.trans(k))
        """,
        """
        @triton.autotune([triton.Config({}, num_warps=4)], key=[], restore_value=["x"])
        @triton.jit(do_not_specialize=["n"])
        def kernel(x, n):
            for i in tl.range(0, n, num_stages=2):
                tl.store(x, tl.max(tl.arange(start=0, end=4), axis=0, keep_dims=False))

        if triton.__version__ < "3.3":
            triton.Config({}, num_consumer_groups=2)
        """,
    ),
)
