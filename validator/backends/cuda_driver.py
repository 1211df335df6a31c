"""Calls CUDA's driver directly, for what torch does not offer."""

import ctypes
from functools import cache
from typing import Any


@cache
def _library() -> ctypes.CDLL:
    return ctypes.CDLL("libcuda.so.1")


def call(name: str, *arguments: Any) -> None:
    """Call the driver's function `name`. Raises OSError if it fails, or if there is no such driver."""
    if code := getattr(_library(), name)(*arguments):
        raise OSError(f"{name} failed with CUDA error {code}")
