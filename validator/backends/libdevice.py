"""Links a kernel against only the part of `libdevice` that it calls. Triton parses all of it for every such kernel."""

import hashlib
import re
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from triton._C.libtriton import ir, llvm
from triton.backends.nvidia.compiler import file_hash
from triton.runtime.cache import get_cache_manager, triton_key

_link: Callable[[Any, list[str]], None] = llvm.link_extern_libs
_FILE = "libdevice.ll"


def install() -> None:
    llvm.link_extern_libs = _link_excerpt


def _link_excerpt(module: Any, paths: list[str]) -> None:
    names = sorted(f.name for f in module.get_functions() if f.is_declaration() and not f.name.startswith("llvm."))
    alone = [Path(path).name for path in paths] == ["libdevice.10.bc"]
    usual = alone and all(re.fullmatch(r"__nv_\w+", name) for name in names)
    _link(module, [_excerpt(paths[0], tuple(names))] if usual else paths)


@cache
def _excerpt(library: str, names: tuple[str, ...]) -> str:
    """The path of a file in Triton's cache with these functions and all that they need."""
    store = get_cache_manager(hashlib.sha256(f"{triton_key()}{file_hash(library)}{names}".encode()).hexdigest())
    return str(store.get_file(_FILE) or store.put(_extract(library, names), _FILE, binary=False))


def _extract(library: str, names: tuple[str, ...]) -> str:
    """The linker copies what a module declares, whatever the declared type, and then hides it from other modules."""
    mlir_context, llvm_context = ir.context(), llvm.context()
    ir.load_dialects(mlir_context)
    with tempfile.NamedTemporaryFile("w", suffix=".mlir") as file:
        file.write("module {\n" + "".join(f"llvm.func @{name}()\n" for name in names) + "}\n")
        file.flush()
        module = llvm.to_module(ir.parse_mlir_module(file.name, mlir_context), llvm_context)
    _link(module, [library])
    text = str(module)
    del module  # before its context
    return re.sub(rf"^define internal (?=[^(]*@({'|'.join(names)})\()", "define ", text, flags=re.MULTILINE)
