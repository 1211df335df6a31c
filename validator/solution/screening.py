"""Runs an autotuned float32 `tl.dot` with TF32, to spare most of its slow builds.

Without TF32 the product is unrolled into scalar instructions, and takes several times as long to build, the
longer the larger its blocks. So only the smallest configuration is built that way. A result with TF32 is never
compared with the reference, only with that of another configuration: see `checks.autotune`.
"""

import copy
import math
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from triton.compiler import CompiledKernel

# Triton's default, and so without effect on a build. It keeps the two builds apart in a kernel's in-memory cache.
OPTIONS = {"default_dot_input_precision": "tf32"}
_VARIABLE = "TRITON_F32_DEFAULT"
_FLOAT32_DOT = re.compile(r"\btt\.dot .* : tensor<[\dx]+xf32> \*")


def is_slow_to_build(kernel: object) -> bool:
    """Whether the result of a launch, `kernel`, has a float32 product whose precision `with_tf32` changes."""
    if not isinstance(kernel, CompiledKernel):
        return False
    return bool(_FLOAT32_DOT.search(kernel.asm.get("ttir", ""))) and "input_precision" not in kernel.src.fn.src


def quickest_to_build(tuner: Any, configs: list[Any]) -> int:
    """The place of the one of `configs` with the least work for each warp, if the kernel has a `tl.dot`, or else 0."""
    kernel = tuner.fn
    while not hasattr(kernel, "src"):  # as under `triton.heuristics`
        kernel = kernel.fn
    if "dot(" not in kernel.src:
        return 0
    work = [math.prod(size for size in each.kwargs.values() if type(size) is int) / each.num_warps for each in configs]
    return work.index(min(work))


@contextmanager
def with_tf32() -> Iterator[None]:
    """Build the kernels that are launched in this block with TF32, even against `allow_tf32`. They need `OPTIONS`."""
    before, os.environ[_VARIABLE] = os.environ.get(_VARIABLE, ""), "tf32"
    try:
        yield
    finally:
        os.environ[_VARIABLE] = before


def unpipelined(config: Any) -> Any:
    """Return `config` with one stage, which needs the least shared memory. TF32 needs more than float32 does."""
    config = copy.copy(config)
    config.num_stages = 1
    return config
