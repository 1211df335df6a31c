"""Stands between a solution and each of its Triton launches, to count, observe or change them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import torch
import triton
from torch.utils._python_dispatch import _disable_current_modes
from torch.utils._pytree import tree_leaves
from triton.compiler import CompiledKernel
from triton.runtime.interpreter import InterpretedFunction

from .. import patches
from ..checking.errors import describe

_GUARD = 1 << 16  # bytes on each side of a relocated tensor; a multiple of any alignment that Triton specialises on


class Launch(NamedTuple):
    """A launch that is about to happen."""

    name: str
    arguments: list[Any]  # the positional ones, then the values of the keyword ones
    run: Callable[[list[Any]], Any]  # launches with these arguments in their place
    skip: Callable[[], Any]  # does all that a launch does on the host, but runs no program

    def tensors(self) -> list[torch.Tensor]:
        """The tensors with elements among the arguments, also those in a tuple or behind a descriptor."""
        leaves = tree_leaves(self.arguments)
        values = (leaf if isinstance(leaf, torch.Tensor) else getattr(leaf, "base", None) for leaf in leaves)
        return [value for value in values if isinstance(value, torch.Tensor) and value.numel()]


Interceptor = Callable[[Launch], Any]


class Launches:
    """Hooks into Triton until the next `Launches` is made."""

    def __init__(self) -> None:
        self.count = 0
        self.failure = ""  # the error of the last launch that failed
        self._interceptor: Interceptor | None = None
        with patches.required("launch_interceptor") as patch:
            for kind in (triton.JITFunction, InterpretedFunction):
                patch.replace(kind, "run", self._intercepting(kind.run))
            patch.replace(CompiledKernel, "__getitem__", self._intercepting_built(CompiledKernel.__getitem__))

    @contextmanager
    def intercepted(self, interceptor: Interceptor) -> Iterator[None]:
        """Hand each launch in this block to `interceptor`, which decides how to run it."""
        self._interceptor = interceptor
        try:
            yield
        finally:
            self._interceptor = None

    def _intercepting(self, original: Callable[..., Any]) -> Callable[..., Any]:
        def run(kernel: Any, /, *args: Any, grid: Any, warmup: bool, **kwargs: Any) -> Any:
            def launch(values: list[Any], grid: Any = grid) -> Any:
                keywords = dict(zip(kwargs, values[len(args) :], strict=True))
                return original(kernel, *values[: len(args)], grid=grid, warmup=warmup, **keywords)

            def no_programs(meta: Any) -> tuple[int]:
                if callable(grid):
                    grid(meta)
                return (0,)

            values = [*args, *kwargs.values()]
            return self._handle(Launch(kernel.__name__, values, launch, lambda: launch(values, no_programs)), warmup)

        run.__module__, run.__qualname__ = original.__module__, original.__qualname__  # for a TypeError's message
        return run

    def _intercepting_built(self, original: Callable[..., Any]) -> Callable[..., Any]:
        """The same for a kernel that the solution has built with `warmup`, and launches directly."""

        def for_grid(kernel: Any, grid: Any) -> Callable[..., Any]:
            runner = original(kernel, grid)
            return lambda *args, **options: self._handle(
                Launch(kernel.name, list(args), lambda values: runner(*values, **options), lambda: None), False
            )

        return for_grid

    def _handle(self, launch: Launch, warmup: bool) -> Any:
        try:
            if warmup or self._interceptor is None or _capturing():
                result = launch.run(launch.arguments)
            else:
                result = self._interceptor(launch)
        except Exception as error:
            self.failure = f"{launch.name}: {describe(error)}"
            raise
        self.count += not warmup
        return result


def _capturing() -> bool:
    """Whether a CUDA graph is being recorded, during which no tensor may be read."""
    return bool(torch.cuda.is_initialized() and torch.cuda.is_current_stream_capturing())


@contextmanager
def unobserved() -> Iterator[None]:
    """Hide our own torch calls from the modes that watch or redirect the solution's."""
    with torch._C.DisableTorchFunction(), _disable_current_modes():
        yield


class Relocation:
    """Copies of a launch's tensors, each storage between two guard bands. Use it under `unobserved`."""

    def __init__(self, launch: Launch) -> None:
        self._copies: dict[int, tuple[torch.Tensor, torch.Tensor]] = {}
        self.arguments = [
            self._moved(value) if isinstance(value, torch.Tensor) and value.numel() else value
            for value in launch.arguments
        ]

    def _moved(self, tensor: torch.Tensor) -> torch.Tensor:
        storage = tensor.untyped_storage()
        if storage.data_ptr() not in self._copies:
            original = torch.empty(0, dtype=torch.uint8, device=tensor.device).set_(storage)
            band = original.new_full((_GUARD,), _pattern(len(self._copies)))
            copy = original.new_empty(len(original) + 2 * _GUARD)
            copy[:_GUARD], copy[_GUARD:-_GUARD], copy[-_GUARD:] = band, original, band
            self._copies[storage.data_ptr()] = original, copy
        offset = tensor.storage_offset() + _GUARD // tensor.element_size()
        copy = self._copies[storage.data_ptr()][1]
        return tensor.new_empty(0).set_(copy.untyped_storage(), offset, tensor.shape, tensor.stride())

    def restore(self) -> tuple[int, int]:
        """Copy the contents back, and return how many guard bytes changed before the tensors and after them."""
        bands: list[torch.Tensor] = []
        for original, copy in self._copies.values():
            original.copy_(copy[_GUARD:-_GUARD])
            bands += copy[:_GUARD], copy[-_GUARD:]
        found = torch.cat(bands).cpu().view(-1, 2, _GUARD) if bands else ()  # one read, as each waits for the GPU
        changed = [(both != _pattern(number)).count_nonzero(1).tolist() for number, both in enumerate(found)]
        return sum(before for before, _ in changed), sum(after for _, after in changed)


class GuardBands:
    """An interceptor that runs each launch on a `Relocation`. `stray_write` describes the first write into a band."""

    def __init__(self) -> None:
        self.stray_write = ""

    def __call__(self, launch: Launch) -> Any:
        with unobserved():
            relocation = Relocation(launch)
        result = launch.run(relocation.arguments)
        with unobserved():
            for count, side in zip(relocation.restore(), ("before the start", "past the end"), strict=True):
                if count and not self.stray_write:
                    self.stray_write = f"{launch.name} writes {count:,} bytes {side} of a tensor"
        return result


def _pattern(number: int) -> int:
    """The byte in the guard bands of one storage. Each has its own, or a copy from band to band would not show."""
    return 0xC1 + number % 32
