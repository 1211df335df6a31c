"""Runs kernels on CUDA."""

import ctypes
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib import import_module
from types import ModuleType

from .. import patches
from ..records import Settings
from . import building, cuda_driver, libdevice
from .base import Backend, execute

_BLOCKING_SYNC = 4  # CU_CTX_SCHED_BLOCKING_SYNC
_STACK_LIMIT, _STACK_BYTES = 0, 1024  # CU_LIMIT_STACK_SIZE, and its default
_MAX_SHARED_MEMORY = 97  # CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN


class Gpu(Backend):
    """Compiles kernels and runs them on the worker's CUDA device."""

    device = "cuda"

    @classmethod
    def preload(cls) -> None:
        os.environ.pop("TRITON_INTERPRET", None)
        os.environ["TRITON_DISABLE_LINE_INFO"] = "1"
        building.preload()

    def __init__(self, settings: Settings) -> None:
        import triton

        super().__init__(settings)
        fast = settings.speed_patches
        untimed = fast and not settings.time  # for the patches that could make a call slower
        patches.speed_up("one_work_queue", _one_work_queue, untimed)
        patches.speed_up("blocking_sync", _blocking_sync, untimed)
        self._start_device()
        with patches.required("launch_counter"):
            triton.knobs.runtime.launch_enter_hook.add(self._launched)
        patches.speed_up("libdevice_excerpt", libdevice.install, fast)
        patches.speed_up("unoptimised_stubs", building.unoptimised_stubs, untimed)
        self._lean_builds = patches.speed_up("lean_builds", building.check_lean_builds, untimed)
        self._shared_builds = patches.speed_up("shared_builds", building.check_shared_builds, fast)
        patches.speed_up("quick_cache_writes", building.quick_cache_writes, fast)
        patches.speed_up("one_device_query", _one_device_query, fast)
        exact = not settings.tf32 and settings.preset != "kernelbench"
        self.screens = patches.speed_up("tf32_screening", _check_screening, untimed and exact)

    def _start_device(self) -> None:
        import torch

        torch.zeros(1, device="cuda")

    def _launched(self, _: object) -> None:
        self.launches += 1

    def stop_counting(self) -> None:
        import triton

        triton.knobs.runtime.launch_enter_hook.remove(self._launched)

    def load(self, code: str) -> ModuleType:
        from triton import JITFunction

        module = execute(building.named_by_body(code) if self._shared_builds else code)
        for value in vars(module).values():
            if isinstance(value, JITFunction) and value.fn.__module__ == module.__name__:
                if self._shared_builds:
                    building.without_line_number(value)
                if self._lean_builds and ".asm" not in code:  # `.asm` reads the intermediate stages
                    building.make_lean(value)
        return module

    @contextmanager
    def running(self) -> Iterator[None]:
        import torch

        yield
        torch.cuda.synchronize()

    def release_memory(self) -> bool:
        import torch

        torch._C._cuda_clearCublasWorkspaces()
        torch.cuda.empty_cache()
        cuda_driver.call("cuCtxGetLimit", ctypes.byref(stack := ctypes.c_size_t()), _STACK_LIMIT)
        if stack.value > _STACK_BYTES:  # a kernel that spills makes it grow, by up to gigabytes for all threads
            cuda_driver.call("cuCtxSetLimit", _STACK_LIMIT, ctypes.c_size_t(_STACK_BYTES))
        return not torch.cuda.memory_reserved()

    def healthy(self) -> bool:
        import torch

        with suppress(RuntimeError):
            torch.cuda.synchronize()
            return True
        return False


def _one_work_queue(_: patches.Patch) -> None:
    """Give the CUDA context one hardware queue for its streams, unless the user has chosen a number.

    The driver creates contexts one at a time, and spends most of that on their eight queues.
    """
    os.environ.setdefault("CUDA_DEVICE_MAX_CONNECTIONS", "1")


def _blocking_sync(_: patches.Patch) -> None:
    """Sleep while waiting for the GPU. By default CUDA spins, and so takes a core from the workers that compile."""
    cuda_driver.call("cuInit", 0)
    cuda_driver.call("cuDevicePrimaryCtxSetFlags_v2", 0, _BLOCKING_SYNC)


def _one_device_query(patch: patches.Patch) -> None:
    """Ask the driver for the size of shared memory alone. Triton also asks for clock rates, which waits for others."""

    @cache
    def max_shared_mem(device: int) -> int:
        cuda_driver.call("cuDeviceGetAttribute", ctypes.byref(size := ctypes.c_int()), _MAX_SHARED_MEMORY, device)
        return size.value

    max_shared_mem(0)  # raises without NVIDIA's driver
    patch.replace(import_module("triton.compiler.compiler"), "max_shared_mem", max_shared_mem)


def _check_screening(patch: patches.Patch) -> None:
    patch.require(import_module("triton.backends.nvidia.compiler").CUDAOptions, "default_dot_input_precision")
    patch.require(import_module("triton").knobs.language, "fp32_default")


BACKEND = Gpu
