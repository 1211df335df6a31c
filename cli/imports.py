"""Saves a short command the time of importing a package that it does not use."""

import sys
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec


def defer_subpackage(parent: str, name: str) -> None:
    """Put off running the `__init__.py` of the package `parent.name` until one of its names is used.

    The modules in it can be imported without that. Unlike with `importlib.util.LazyLoader`, they do not count as a use.
    It does nothing if the top-level package `parent` has been imported already.
    """
    outer = None if parent in sys.modules else find_spec(parent)
    spec = outer and PathFinder.find_spec(f"{parent}.{name}", outer.submodule_search_locations)
    if not (spec and (loader := spec.loader)):
        return
    package = sys.modules[spec.name] = module_from_spec(spec)

    def load(attribute: str) -> object:
        del vars(package)["__getattr__"]
        loader.exec_module(package)
        return getattr(package, attribute)

    vars(package)["__getattr__"] = load
