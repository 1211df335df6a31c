"""Spares Triton the parts of a build that have no effect on a kernel's machine code."""

from collections.abc import Callable, Iterator
from functools import cache
from itertools import repeat
from typing import Any

_REUSES = 50  # a context never frees a constant


@cache
def _contexts(new: Callable[[], Any]) -> Iterator[Any]:
    """MLIR contexts for one build after another. Loading the dialects into one takes longer than many a pass."""
    while True:
        yield from repeat(new(), _REUSES)


def lean(kernel: Any) -> Callable[..., Any]:
    """The kernel's `run`, without saving each stage of the build as text, and without checks that nothing reads.

    Triton builds an overflow check for each integer operation, and drops them all again unless it is debugging.
    """
    from triton import knobs
    from triton._C.libtriton import ir

    run, contexts = kernel.run, _contexts(ir.context)

    def launch(*args: Any, **options: Any) -> Any:
        if options.get("debug", kernel.debug) or knobs.runtime.debug:
            return run(*args, **options)
        before = knobs.compilation.store_binary_only, ir.context
        knobs.compilation.store_binary_only, ir.context = True, contexts.__next__
        try:
            return run(*args, **{"sanitize_overflow": False, **options})
        finally:
            knobs.compilation.store_binary_only, ir.context = before

    return launch


def unoptimised_stubs() -> None:
    """Triton 3.6 builds a C stub for each signature that it launches. Most of that time goes to the optimiser."""
    from triton.backends.nvidia import driver

    if build := getattr(driver, "compile_module_from_src", None):
        # The comment changes the cache key, so a run that times launches never gets such a stub.
        driver.compile_module_from_src = lambda src, **rest: build(f"{src}\n// -O0", **rest | {"ccflags": ["-O0"]})
