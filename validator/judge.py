"""Judges rows inside a judge process. Importing this module does not import torch."""

import gc
import os
import platform
import subprocess
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

from . import patches
from .backends import backend_class, building
from .backends.base import Backend, forget_modules
from .records import Derivation, Environment, KernelFile, Settings, Supervisor, Task, Verdict

if TYPE_CHECKING:
    from .checking.problem import Problem

_CACHED_BYTES = 1 << 29
_NO_CUDA_YET = {"PYTORCH_NVML_BASED_CUDA_CHECK": "1"}  # once CUDA has started, forked children cannot use it


def preload(backend: str, command: str = "validate") -> None:
    """Import what the back end named `backend` and the job's `command` need, once, before workers are forked."""
    os.environ.update(_NO_CUDA_YET)
    warnings.simplefilter("ignore")
    backend_class(backend).preload()
    with ThreadPoolExecutor() as threads:  # they wait for files and programs, so they cost the imports no time
        if backend != "interpreter":
            threads.submit(building.hash_installation)
        if backend == "gpu":
            threads.submit(_driver)
        import_module("torch._inductor.select_algorithm")
    import_module("torch._inductor.runtime.triton_helpers")
    import_module(".checking.row", __package__)
    with suppress(ModuleNotFoundError):  # a reproducer does not carry it
        import_module(".checking.preparation", __package__)
    import_module(".global_state", __package__)
    if command != "validate":
        import_module(".deriving.worker", __package__).preload(command)
    gc.freeze()  # otherwise each worker's garbage collector touches, and so copies, all imported objects


def start_backend(settings: Settings) -> Backend:
    """Set this process up for `settings`, and return its back end."""
    import torch

    from .checking import precision

    backend = backend_class(settings.backend)(settings)
    torch.set_num_threads(1)
    precision.use(settings)
    return backend


class Judge:
    """Judges rows in this process, on the back end that `settings` names.

    Rows of one problem may be judged at the same time, from several threads. Call `next_problem` before any others.
    """

    def __init__(self, settings: Settings) -> None:
        from .global_state import GlobalState

        self.backend = start_backend(settings)
        self._state, self._warm = GlobalState(), False
        self._problems: dict[tuple[str, str], Problem] = {}
        self._lock = threading.Lock()

    def environment(self) -> Environment:
        """The versions, the GPU and the patches that this process uses."""
        import torch
        import triton

        on_gpu = self.backend.device == "cuda"
        driver, gpu = (_driver(), torch.cuda.get_device_name()) if on_gpu else (None, None)
        versions = platform.python_version(), str(torch.__version__), triton.__version__, torch.version.cuda
        return Environment(*versions, driver, gpu, patches.applied())

    def judge(self, task: Task, supervisor: Supervisor) -> Verdict:
        """Execute `task` and return its verdict."""
        from .checking.row import Row

        if task.file:
            from .signatures.building import build_kernels

            return build_kernels(KernelFile(*task.file), self.backend, supervisor)
        if task.derivation:
            verdict = self._derive(task, Derivation(*task.derivation), supervisor)
        else:
            verdict = Row(self.backend, task, supervisor, self._problem).judge()
        spoiled = (verdict.status, verdict.cause) == ("reference_error", "out_of_memory") or not self.backend.healthy()
        if self.backend.device == "cuda" and not spoiled:
            _release_memory()
        return replace(verdict, spoiled=spoiled)

    def _derive(self, task: Task, derivation: Derivation, supervisor: Supervisor) -> Verdict:
        from .deriving import worker
        from .global_state import GlobalState

        if not self._warm:  # a compiler's first use changes torch for good, which no row is to be blamed for
            worker.warm_up(derivation.command, self.backend)
            self._state, self._warm = GlobalState(), True
            supervisor.begin(derivation.command)
        return worker.derive(task, derivation, self.backend, supervisor)

    def _problem(self, code: str, entry_point: str) -> "Problem":
        from .checking.problem import Problem

        with self._lock:
            if (code, entry_point) not in self._problems:
                self._problems[code, entry_point] = Problem(self.backend, code, entry_point)
            return self._problems[code, entry_point]

    def next_problem(self) -> bool:
        """Forget the rows so far. Return False if they have changed this process in a way that cannot be undone."""
        from .checking import precision

        while self._problems:
            self._problems.popitem()[1].close()
        forget_modules()
        self.backend.compiled.clear()
        precision.use(self.backend.settings)
        if self.backend.device == "cuda":
            _release_memory()
        return self._state.restore()


def _release_memory() -> None:
    """Give the GPU memory that torch has cached back to the other processes, unless it is little."""
    import torch

    if torch.cuda.memory_reserved() > _CACHED_BYTES:
        gc.collect()
        torch.cuda.empty_cache()


def free_gpu_memory() -> int:
    """The bytes that are free on this process's GPU."""
    import torch

    return int(torch.cuda.mem_get_info()[0])


@cache
def _driver() -> str | None:
    try:
        command = ["nvidia-smi", "--query-gpu=driver_version", "--format=csv,noheader"]
        return subprocess.run(command, capture_output=True, text=True, timeout=30, check=True).stdout.split()[0]
    except (OSError, subprocess.SubprocessError, IndexError):
        return None
