"""Builds each launched kernel for a named GPU architecture, without a GPU and without running it."""

import re
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

from .. import patches
from ..records import CompiledKernel, Settings
from . import building, libdevice
from .architectures import check_arch
from .gpuless import GpulessBackend

__all__ = ["BACKEND", "check_arch"]


class CompileBackend(GpulessBackend):
    """Builds kernels for `settings.arch`, and records the compiler's figures for each."""

    computes = False
    interprets = False

    @classmethod
    def preload(cls) -> None:
        super().preload()
        with patches.checked("cuda_on_cpu"):
            import_module(".shapes_only", __package__)
        building.preload()

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        capability = check_arch(settings.arch)
        self.preload()
        import triton

        from .host import emulate_gpu

        emulate_gpu(capability, self.host_mode)
        patches.speed_up("libdevice_excerpt", libdevice.install, settings.speed_patches)
        with patches.required("build_only") as patch:
            patch.require(triton.JITFunction, "run")
        self._reports: dict[str, CompiledKernel] = {}
        self._function = triton.JITFunction

    def host_mode(self) -> Any:
        return self._building()

    @contextmanager
    def _building(self) -> Iterator[None]:
        """Turn each launch into Triton's warm-up, which specialises and builds the kernel but does not run it."""
        from .shapes_only import ShapesOnly

        run = self._function.run

        def build(function: Any, /, *args: Any, warmup: bool, **kwargs: Any) -> Any:
            kernel = run(function, *args, warmup=True, **kwargs)
            self.launches += not warmup
            self._record(kernel)
            return kernel

        with patches.temporary("build_only", self._function, "run", build), ShapesOnly():
            yield

    def _record(self, kernel: Any) -> None:
        if kernel.hash not in self._reports:
            self._reports[kernel.hash] = _report(kernel)
        report = self._reports[kernel.hash]
        if not any(report is listed for listed in self.compiled):  # two builds may have the same figures
            self.compiled.append(report)


def _report(kernel: Any) -> CompiledKernel:
    binary, facts = kernel.asm["cubin"], kernel.metadata
    registers, spill_bytes = _resources(binary, kernel.name)
    ptx_lines = len(kernel.asm["ptx"].splitlines())
    return CompiledKernel(kernel.name, facts.num_warps, registers, spill_bytes, facts.shared, ptx_lines, len(binary))


def _resources(binary: bytes, name: str) -> tuple[int | None, int | None]:
    """Registers and bytes of local memory per thread. Triton reports the latter as spills."""
    from triton import knobs

    with tempfile.NamedTemporaryFile(suffix=".cubin") as file:
        file.write(binary)
        file.flush()
        command = [knobs.nvidia.cuobjdump.path, "--dump-resource-usage", file.name]
        usage = subprocess.run(command, capture_output=True, text=True).stdout
    found = re.search(rf"Function {re.escape(name)}:\s+REG:(\d+) STACK:(\d+) SHARED:\d+ LOCAL:(\d+)", usage)
    return (int(found[1]), int(found[2]) + int(found[3])) if found else (None, None)


BACKEND = CompileBackend
