"""Host code for kernels that do not run, whose buffers therefore hold nothing that a library could work on."""

from collections.abc import Callable
from typing import Any

import torch
from torch.utils._pytree import tree_map_only

from .host import CudaOnCpu

_UNINITIALISED = (torch.empty, torch.empty_like, torch.empty_strided, torch.Tensor.new_empty)


class ShapesOnly(CudaOnCpu):
    """Library calls check shapes and return zeros. Fresh buffers hold zeros too, which are valid indices."""

    def call(self, func: Callable[..., Any], args: list[Any], kwargs: dict[str, Any]) -> Any:
        result = func(*args, **kwargs)
        if func in _UNINITIALISED:
            result.untyped_storage().fill_(0)
        return result

    def call_library(self, func: Callable[..., Any], args: list[Any], kwargs: dict[str, Any]) -> Any:
        originals: dict[int, Any] = {}

        def without_data(tensor: Any) -> Any:
            shell = torch.empty_strided(tensor.shape, tensor.stride(), dtype=tensor.dtype, device="meta")
            originals[id(shell)] = tensor
            return shell

        shell_args, shell_kwargs = tree_map_only(torch.Tensor, without_data, (args, kwargs))
        try:
            result = func(*shell_args, **shell_kwargs)
        except (NotImplementedError, RuntimeError):  # the shape depends on data, or is wrong: the real op says which
            return func(*args, **kwargs)
        return tree_map_only(torch.Tensor, lambda t: originals[id(t)] if id(t) in originals else _zeros(t), result)


def _zeros(like: Any) -> Any:
    tensor = torch.empty_strided(like.shape, like.stride(), dtype=like.dtype)
    tensor.untyped_storage().fill_(0)
    return tensor
