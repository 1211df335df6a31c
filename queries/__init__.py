"""One `.sql` file per question, and the code that runs them."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .library import Query, find, named
    from .result import Result
    from .running import execute, listing, run

__all__ = ["Query", "Result", "execute", "find", "listing", "named", "run"]
_MODULES = {"library": ("Query", "find", "named"), "result": ("Result",), "running": ("execute", "listing", "run")}


def __getattr__(name: str) -> object:
    """Import a module at the first use of its names. DuckDB and Arrow are slow to import, and `writers` needs none."""
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f".{module}", __name__), name)
    raise AttributeError(name)
