"""Runs kernels on CUDA."""

import hashlib
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from types import ModuleType

from ..records import Settings
from . import building
from .base import Backend, execute

_KERNEL = re.compile(r"^@triton\.jit\ndef (triton_\w+)(\(.*?\n)(?=[^\s)]|\Z)", re.MULTILINE | re.DOTALL)


def _named_by_body(code: str) -> str:
    """Triton's cache key holds a kernel's name, so equal kernels share a compilation only under one name."""
    names = {
        name: f"kernel_{hashlib.sha256(rest.rstrip().encode()).hexdigest()[:12]}"
        for name, rest in _KERNEL.findall(code)
    }
    return re.sub(r"\btriton_\w+", lambda match: names.get(match[0], match[0]), code)


class Gpu(Backend):
    device = "cuda"

    @classmethod
    def preload(cls) -> None:
        os.environ.pop("TRITON_INTERPRET", None)
        os.environ["TRITON_DISABLE_LINE_INFO"] = "1"
        from triton.runtime.cache import triton_key

        from . import libdevice

        libdevice.install()
        triton_key()  # a hash of Triton's whole library, which each worker would otherwise compute

    def __init__(self, settings: Settings) -> None:
        import torch
        import triton

        super().__init__(settings)
        torch.zeros(1, device="cuda")
        if not settings.time:
            building.unoptimised_stubs()
        triton.knobs.runtime.launch_enter_hook.add(self._launched)

    def _launched(self, _: object) -> None:
        self.launches += 1

    def load(self, code: str) -> ModuleType:
        from triton.runtime.jit import JITFunction

        module = execute(_named_by_body(code))
        for value in vars(module).values():
            if isinstance(value, JITFunction) and value.fn.__module__ == module.__name__:
                value.starting_line_number = 1  # which is in the cache key too
                if ".asm" not in code:
                    value.run = building.lean(value)
        return module

    @contextmanager
    def running(self) -> Iterator[None]:
        import torch

        yield
        torch.cuda.synchronize()

    def healthy(self) -> bool:
        import torch

        with suppress(RuntimeError):
            torch.cuda.synchronize()
            return True
        return False


BACKEND = Gpu
