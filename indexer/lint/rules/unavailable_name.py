"""A name or module that the chosen release of Triton does not have.

Triton moves and removes names between releases: `tl.math.tanh` went in 3.0, and block pointers in 3.9. Others, such as
`tl.pow`, never existed. Choose the release with `--triton`. Code under `try` or a test of the version is not reported,
and neither is a file whose path or imports show that it is for another maker's build, such as Ascend's.
"""

import difflib
from collections.abc import Iterator
from functools import cache

from ..references import is_of_a_vendor, spelling
from ..releases import Release, history, release, versions
from ..rule import File, Rule, Violation

_HOMES = ("triton.language", "triton.language.extra.libdevice", "triton.language.math")


def check(file: File) -> Iterator[Violation]:
    for use in file.references:
        missing = file.release.resolve(use.name)[1]
        if missing and len(missing) > len(use.repeats) and not is_of_a_vendor(missing):
            yield Violation(use.line(), _message(file.release, use.name, missing), use.kernel)


@cache
def _holding(name: str) -> list[str]:
    return [version for version in versions() if not release(version).resolve(name)[1]]


@cache
def _message(target: Release, name: str, missing: str) -> str:
    lacks = f"Triton {target.version} has no `{spelling(missing)}`{history(target, _holding(missing))}"
    parent, _, last = missing.rpartition(".")
    module = target.resolve(parent)[0]
    if reason := target.facts.get(f"removed {target.facts.get(f'name {module}.{last}')}"):
        return f"Triton {target.version} has no `{spelling(missing)}`. {reason.rstrip('.')}"
    moved = (f"{home}.{each}" for each in (name.rpartition(".")[2], last) for home in _HOMES)
    if found := next((each for each in moved if target.resolve(each)[0]), None):
        return f"{lacks}. Use `{spelling(found)}`"
    members = [fact.rpartition(".")[2] for fact in target.facts if fact.rpartition(".")[0] == f"name {module}"]
    close = [] if _holding(missing) else difflib.get_close_matches(last, members, 1, 0.8)
    return f"{lacks}. The closest name is `{close[0]}`" if close else lacks


RULE = Rule(
    check,
    "error",
    invalid=(
        """
        @triton.jit
        def kernel(x_ptr):
            tl.store(x_ptr, tl.math.tanh(tl.load(x_ptr)))  # !
        """,
        """
        import triton.ops  # !
        from triton.language.math import tanh  # !
        import triton.language as lang

        @triton.jit
        def kernel(x_ptr, HAS_BIAS: tl.constexpr):
            block = lang.make_block_ptr(x_ptr, (8,), (1,), (0,), (8,), (0,))  # !
            if HAS_BIAS:
                tl.store(
                    x_ptr,
                    tanh(lang.pow(2.0, 3.0)),  # !
                )
        """,
        """
        try:
            import triton.language as tl

            @triton.jit
            def kernel(x_ptr):
                tl.store(x_ptr, tl.libdevice.exp(1.0))  # !
        except ImportError:
            tl = None
        """,
    ),
    valid=(
        """
        from triton.language.extra import libdevice

        @triton.jit
        def kernel(x_ptr):
            tl.store(x_ptr, libdevice.tanh(tl.load(x_ptr)))
        """,
        """
        NEW = triton.__version__ >= "3"
        if NEW:
            from triton.language.extra import libdevice as math
        else:
            from triton.language import math
        try:
            from triton.language.libdevice import erf
        except ImportError:
            from triton.language.math import erfc as erf
        tanh = tl.math.tanh if hasattr(tl.math, "tanh") else math.tanh
        math.log1p, tl.float32.primitive_bitwidth, triton.runtime.driver.active, tl.core.constexpr
        """,
        """
        import triton.language.extra.cann.extension as extension

        def draw(tl):
            return tl.forward(10), extension.insert_slice
        """,
        """
        import torch_npu

        @triton.jit
        def kernel(x):
            return tl.extract_slice(x, (0,), (4,), (1,))
        """,
    ),
)
