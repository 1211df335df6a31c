"""Switches Triton's language to the interpreter once and for good; Triton would do it anew for every call."""

from dataclasses import asdict
from functools import cache
from types import SimpleNamespace
from typing import Any

import triton.language as tl
from torch._inductor.runtime import triton_helpers
from triton.runtime import interpreter

from . import arithmetic, libdevice, memory, reductions, syntax
from .errors import NotInterpretable


@cache
def install() -> None:
    if not isinstance(tl.sum, interpreter.InterpretedFunction):
        raise RuntimeError("Triton was imported before the interpreter back end could set its mode")
    interpreter._patch_lang(SimpleNamespace(__globals__={"tl": tl, "core": tl.core}))
    interpreter.InterpretedFunction.__call__ = lambda function, /, *args, **kwargs: function.rewrite()(*args, **kwargs)
    tl.tensor.__index__ = lambda tensor: int(tensor.handle.data.item())
    # A GPU lets integers wrap, and looking for overflow would be most of the work of each addition.
    builder = interpreter.interpreter_builder
    builder.options = SimpleNamespace(**asdict(builder.options) | {"sanitize_overflow": False})
    triton_helpers.x_grid_barrier = _grid_barrier
    for part in (arithmetic, libdevice, memory, reductions, syntax):
        part.install()


def _grid_barrier(semaphore: Any) -> None:
    if interpreter.interpreter_builder.grid_dim[0] > 1:
        raise NotInterpretable("its programs wait for each other, and the interpreter runs them one at a time")
