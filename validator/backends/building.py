"""Speed patches that skip parts of a Triton build. None of them changes a kernel's machine code."""

import hashlib
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from importlib import import_module
from itertools import repeat
from pathlib import Path
from typing import Any
from uuid import uuid4

from ..patches import Patch, temporary

_REUSES = 50  # builds per MLIR context; a context never frees a constant, so it must be replaced in the end
_HEADER = re.compile(r"^(@triton\.jit\ndef triton_\w+)(\([\w\s,.:]*\))", re.MULTILINE)
_KERNEL = re.compile(r"^@triton\.jit\ndef (triton_\w+)(\(.*?\n)(?=[^\s)]|\Z)", re.MULTILINE | re.DOTALL)


def preload() -> None:
    """Import what Triton leaves until a first launch, so that forked workers inherit it."""
    with suppress(ImportError):
        import_module("triton.experimental.gluon.nvidia.hopper")


def hash_installation() -> None:
    """Have Triton hash its own files for its cache keys, so that forked workers inherit the result."""
    with suppress(ImportError, AttributeError):
        import_module("triton.runtime.cache").triton_key()


def named_by_body(code: str) -> str:
    """Return `code` with each Inductor kernel's parameters on one line, and its name a hash of those and its body.

    Triton's cache key includes a kernel's text, so equal kernels share a build only if their headers are equal.
    """
    code = _HEADER.sub(_on_one_line, code)
    names = {
        name: f"kernel_{hashlib.sha256(rest.rstrip().encode()).hexdigest()[:12]}"
        for name, rest in _KERNEL.findall(code)
    }
    return re.sub(r"\btriton_\w+", lambda match: names.get(match[0], match[0]), code)


def _on_one_line(header: re.Match[str]) -> str:
    """Blank lines above it keep the line numbers of the body."""
    parameters = re.sub(r"\s*([,.:()])\s*", r"\1", header[2])
    return "\n" * (header[2].count("\n") - parameters.count("\n")) + header[1] + parameters


def check_shared_builds(patch: Patch) -> None:
    """Check that `without_line_number` fits the installed Triton."""
    patch.require(import_module("triton").jit(_example), "starting_line_number")


def _example() -> None:
    """A kernel that is never launched. It shows which attributes a kernel has."""


def without_line_number(kernel: Any) -> None:
    """Take the position of `kernel` in its file out of its cache key."""
    Patch().replace(kernel, "starting_line_number", 1)


def check_lean_builds(patch: Patch) -> None:
    """Check that `make_lean` fits the installed Triton."""
    triton = import_module("triton")
    patch.require(triton.jit(_example), "run", "debug")
    patch.require(triton.knobs.runtime, "debug")
    patch.require(triton.knobs.compilation, "store_binary_only")
    patch.require(import_module("triton._C.libtriton").ir, "context")
    patch.require(import_module("triton.backends.nvidia.compiler").CUDAOptions, "sanitize_overflow")


@cache
def _contexts(new: Callable[[], Any]) -> Iterator[Any]:
    """Yield each MLIR context for several builds, because loading the dialects into a new one is slow."""
    while True:
        yield from repeat(new(), _REUSES)


def make_lean(kernel: Any) -> None:
    """Make `kernel` build in a reused MLIR context, without saving intermediate stages and without overflow checks.

    Triton builds an overflow check for each integer operation, and drops them all again unless it is debugging.
    """
    from triton import knobs
    from triton._C.libtriton import ir

    run, contexts = kernel.run, _contexts(ir.context)

    def launch(*args: Any, **options: Any) -> Any:
        if options.get("debug", kernel.debug) or knobs.runtime.debug:
            return run(*args, **options)
        with (
            temporary("lean_builds", knobs.compilation, "store_binary_only", True),
            temporary("lean_builds", ir, "context", contexts.__next__),
        ):
            return run(*args, **{"sanitize_overflow": False, **options})

    Patch().replace(kernel, "run", launch)


def quick_cache_writes(patch: Patch) -> None:
    """Save each file of Triton's cache without a temporary folder. A lean build does not save its first IR either."""
    from triton import knobs
    from triton.runtime.cache import FileCacheManager

    def put(manager: Any, data: object, filename: str, binary: bool = True) -> str:
        if filename.endswith(".source") and knobs.compilation.store_binary_only:
            data = b""
        path = Path(manager.cache_dir, filename)
        draft = path.with_name(f"tmp.{uuid4().hex}")
        draft.write_bytes(data if isinstance(data, bytes) else str(data).encode())
        return str(draft.replace(path))

    patch.require(knobs.compilation, "store_binary_only")
    patch.replace(FileCacheManager, "put", put, "self, data, filename, binary")


def unoptimised_stubs(patch: Patch) -> None:
    """Build launcher stubs with `-O0`. Triton 3.6 builds one in C for each signature; 3.8 builds none."""
    driver = import_module("triton.backends.nvidia.driver")
    build = driver.compile_module_from_src

    def unoptimised(src: str, *args: Any, **options: Any) -> Any:
        # The comment changes the cache key, so a run that times launches never gets such a stub.
        return build(f"{src}\n// -O0", *args, **options | {"ccflags": ["-O0"]})

    parameters = "src, name, library_dirs, include_dirs, libraries, ccflags"
    patch.replace(driver, "compile_module_from_src", unoptimised, parameters)
