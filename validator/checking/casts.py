"""Notices a cast of a float to an integer type that cannot hold it, whose result torch leaves undefined."""

from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode

_SOURCES = {torch.ops.aten._to_copy.default: 0, torch.ops.aten.copy_.default: 1}  # the argument that is cast


class OverflowingCasts(TorchDispatchMode):  # type: ignore[misc]
    """Sets `found` if such a cast runs inside its `with` block. Eager wraps around there, and Triton saturates."""

    def __init__(self) -> None:
        super().__init__()
        self.found = False

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = func(*args, **(kwargs or {}))
        if func in _SOURCES and _overflows(args[_SOURCES[func]], result.dtype):
            self.found = True
        return result


def _overflows(source: object, dtype: torch.dtype) -> bool:
    if dtype.is_floating_point or dtype.is_complex or dtype == torch.bool:
        return False
    if not (isinstance(source, torch.Tensor) and source.is_floating_point()):
        return False
    whole, limits = source.double().trunc(), torch.iinfo(dtype)
    return not bool(((whole >= float(limits.min)) & (whole <= float(limits.max))).all())
