"""The lint rules, one a file."""

import pkgutil
from functools import cache
from importlib import import_module

from ..rule import Rule


@cache
def all_rules() -> dict[str, Rule]:
    """Return every rule by its name, which is that of its file with hyphens."""
    files = [each.name for each in pkgutil.iter_modules(__path__)]
    return {name.replace("_", "-"): import_module(f"{__name__}.{name}").RULE for name in files}


def no_such_rule(name: str) -> str:
    """Return the message for a `name` that no rule has, with the closest one that exists."""
    import difflib

    close = difflib.get_close_matches(name, all_rules(), 1)
    hint = f"did you mean {close[0]}?" if close else "`kernelindex lint --rules` lists them"
    return f"there is no rule {name!r}: {hint}"
