"""Loads what the first kernel and the first library call of a process would, while no row is waiting for it."""

from collections.abc import Callable
from functools import partial

import torch
import triton
import triton.language as tl


@triton.jit
def _store_one(target):  # type: ignore[no-untyped-def]
    tl.store(target, 1.0)


def warm_up(is_needed: Callable[[], bool]) -> None:
    """Launch a kernel, a matrix product and a convolution on the GPU, but stop once the process `is_needed`."""
    values = torch.zeros(1, 1, 16, 16, device="cuda")
    for launch in (_store_one[(1,)], values.matmul, partial(torch.nn.functional.conv2d, values)):
        if is_needed():
            return
        launch(values)
