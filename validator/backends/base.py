"""The base class of the back ends, and the import of corpus code."""

import hashlib
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from types import ModuleType
from typing import Any

from ..records import CompiledKernel, Settings, Verdict

_executed: dict[str, Path] = {}  # by module name


def module_name(code: str) -> str:
    """The name under which `execute` imports `code`."""
    return f"corpus_{hashlib.sha256(code.encode()).hexdigest()[:16]}"


def execute(code: str) -> ModuleType:
    """Import `code` as a new module. It is written to the working folder first, as Triton reads a kernel's file."""
    name = module_name(code)
    path = Path(f"{name}.py").absolute()
    path.write_text(code, encoding="utf-8")
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = str(path)
    _executed[name] = path
    exec(compile(code, str(path), "exec", dont_inherit=True), vars(module))
    return module


def forget_modules() -> None:
    """Drop what `execute` has imported, and its files."""
    while _executed:
        name, path = _executed.popitem()
        if module := sys.modules.pop(name, None):
            vars(module).clear()  # Triton keeps each kernel for good, and with it its module's tensors
        path.unlink(missing_ok=True)


def executed_files() -> set[Path]:
    """The files of the modules that `execute` has imported."""
    return set(_executed.values())


class Backend:
    """Loads and runs the Triton side of rows under `settings`. Subclasses decide where kernels run."""

    device = "cpu"  # where the tensors of both sides live
    computes = True  # if not, launches only build the kernel, and outputs mean nothing
    screens = False  # autotuned kernels may be tried with TF32 first: see `solution.screening`

    @classmethod
    def preload(cls) -> None:
        """Set Triton's mode and do the slow imports. This runs before workers are forked, and must not start CUDA."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.launches = 0  # goes up with each Triton launch
        self.compiled: list[CompiledKernel] = []  # the judge empties it before each row

    def host_mode(self) -> AbstractContextManager[Any]:
        """The context in which host code that was written for CUDA runs on this back end."""
        return nullcontext()

    def load(self, code: str) -> ModuleType:
        """Import the ported Triton `code`, adapted to run on this back end."""
        return execute(code)

    @contextmanager
    def running(self) -> Iterator[None]:
        """A context for one call of the Triton side. Asynchronous errors are raised before it exits."""
        yield

    def explain(self, error: BaseException) -> Verdict | None:
        """The verdict for `error` if this back end has a specific one, such as `unsupported`; otherwise None."""
        return None

    def stop_counting(self) -> None:
        """Remove any hook that counts launches. With one, Inductor must build a C launcher for each kernel."""

    def release_memory(self) -> bool:
        """Give all of the device's memory back, so that no earlier result stays in it. Return whether that worked."""
        return True

    def healthy(self) -> bool:
        """Whether the device still works."""
        return True
