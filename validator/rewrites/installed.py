"""Finds out what is installed without importing it, because importing a package that a corpus names would run it."""

import re
import sys
from functools import lru_cache
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec
from pathlib import Path

_NEEDED = ("torch", "triton")  # by every row
# Parts of torch that fail to import without another package.
_NEEDS = {"torch.utils.tensorboard": "tensorboard"}
# With one of these, a module may have names that its own text does not show. `x = globals()[name]` adds none.
_OPEN_ENDED = re.compile(r"import \*|def __getattr__|(?<!= )globals\(\)\[|globals\(\)(?!\[)|sys\.modules")


def present_part(module: str) -> str:
    """The longest importable prefix of `module`: `a.b` for `a.b.gone`, and an empty string for `absent.b`.

    An export may run without torch and Triton. The code will have them, so all of their modules then count as present.
    """
    parts = module.split(".")
    if parts[0] in _NEEDED and _spec(parts[0]) is None:
        return module
    for depth in range(len(parts)):
        spec = _spec(".".join(parts[: depth + 1]))
        if spec is None:
            return ".".join(parts[:depth])
        if spec.submodule_search_locations is None:
            break  # a plain module makes its submodules as it runs, as `os` does `os.path`
    return module


@lru_cache(maxsize=4096)
def lacks(module: str, name: str) -> bool:
    """Whether `from module import name` is certain to fail, for a module of torch or Triton that is present."""
    if module.partition(".")[0] not in _NEEDED or name == "*" or _spec(f"{module}.{name}"):
        return False
    text = _text(module)
    return text is not None and (f"{module}.{name}" in _NEEDS or not _may_define(text, name))


def mentions(module: str, name: str) -> bool:
    """Whether `from module import *` may bring this name."""
    text = _text(module)
    return text is None or _spec(f"{module}.{name}") is not None or _may_define(text, name)


def source_of(module: str) -> str:
    """The text of the installed `module`, or an empty string if it is absent or is not Python code."""
    return _text(module) or ""


def _may_define(text: str, name: str) -> bool:
    return bool(re.search(rf"\b{re.escape(name)}\b", text) or _OPEN_ENDED.search(text))


@lru_cache(maxsize=256)
def _text(module: str) -> str | None:
    spec = _spec(module)
    if spec is None or not (spec.origin or "").endswith(".py"):
        return None
    return Path(spec.origin or "").read_text(encoding="utf-8", errors="replace")


@lru_cache(maxsize=4096)
def _spec(module: str) -> ModuleSpec | None:
    if module in _NEEDS and _spec(_NEEDS[module]) is None:
        return None
    parent, _, last = module.rpartition(".")
    if not parent:
        if module in sys.modules and not getattr(sys.modules[module], "__spec__", None):
            return ModuleSpec(module, None)
        return find_spec(module) if module else None
    above = _spec(parent)
    if above is None or above.submodule_search_locations is None:
        return None
    # Under its full name, a folder with no `__init__.py` would look for its parent among the imported modules.
    spec = PathFinder.find_spec(last, list(above.submodule_search_locations))
    if spec and spec.origin is None:
        spec.submodule_search_locations = [str(Path(folder, last)) for folder in above.submodule_search_locations]
    return spec
