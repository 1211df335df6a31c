"""Saves a short command the time of importing the parts of libcst that it does not use."""

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import find_spec, module_from_spec
from types import ModuleType

# The modules whose classes `libcst` exports, in an order in which they can be imported.
_CLASSES = (
    "_exceptions", "_maybe_sentinel",
    "_nodes.base", "_nodes.whitespace", "_nodes.op", "_nodes.expression", "_nodes.statement", "_nodes.module",
)  # fmt: skip


def slim_libcst() -> None:
    """Have `import libcst` load only its nodes, `parse_statement` and `ensure_type`, and the rest at its first use.

    That leaves out its metadata, its helpers and the tokenizer of its old parser. Call it only in a process that
    kernelindex owns. It does nothing if libcst has been imported already.
    """
    spec = None if "libcst" in sys.modules else find_spec("libcst")
    if spec and spec.origin and type(spec.loader) is SourceFileLoader:
        spec.loader = _SlimLoader(spec.name, spec.origin)
        sys.meta_path.insert(0, _Finder(spec))


class _Finder:
    """An import finder that gives `spec` for one module."""

    def __init__(self, spec: ModuleSpec) -> None:
        self._spec = spec

    def find_spec(self, name: str, *_: object, **__: object) -> ModuleSpec | None:
        return self._spec if name == self._spec.name else None


class _SlimLoader(SourceFileLoader):
    """Fills the package `libcst` without running its `__init__.py`."""

    def exec_module(self, package: ModuleType) -> None:
        names = vars(package)
        try:
            # To give a class of nodes slots, libcst would create it a second time.
            vars(import_module("libcst._add_slots"))["add_slots"] = lambda kind: kind
            for module in (import_module(f"libcst.{name}") for name in _CLASSES):
                names |= {name: each for name, each in vars(module).items() if _is_defined_in(module, each)}
            names["parse_statement"] = import_module("libcst.native").parse_statement
            _defer_helpers()
            names["ensure_type"] = import_module("libcst.helpers.common").ensure_type
        except (ImportError, AttributeError):  # another release is laid out otherwise
            super().exec_module(package)
        else:
            _defer(package, SourceFileLoader(self.name, self.path))


def _is_defined_in(module: ModuleType, value: object) -> bool:
    return isinstance(value, type) and value.__module__ == module.__name__


def _defer_helpers() -> None:
    if (spec := find_spec("libcst.helpers")) and spec.origin:
        package = sys.modules[spec.name] = module_from_spec(spec)
        _defer(package, SourceFileLoader(spec.name, spec.origin))


def _defer(package: ModuleType, loader: SourceFileLoader) -> None:
    """Run the `__init__.py` of `package` at the first use of a name that it lacks."""

    def load(attribute: str) -> object:
        del vars(package)["__getattr__"]
        loader.exec_module(package)
        return getattr(package, attribute)

    vars(package)["__getattr__"] = load
