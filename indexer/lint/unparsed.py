"""A module that is parsed only when more than its text is needed."""

import re
from functools import lru_cache
from typing import Any

from ..flow import Loader, Module
from ..syntax import parse
from ..syntax.limits import CACHED_FILES
from ..syntax.words import word_ends

_UNINDENTED = re.compile(r"\n[^ \t\n#)]")
_LAUNCH_LINE = re.compile(r"\n[ \t]++[\w.]++\[[^\n#]*\]\(")
_LOOK_BACK = 200  # characters


class UnparsedModule(Module):
    """A file that is not being checked. Little of it is needed, and its errors do not matter."""

    def __init__(self, text: str, name: str, package: str, loader: Loader) -> None:
        self.text, self.name, self.package, self._loader = text, name, package, loader

    def __getattr__(self, attribute: str) -> Any:
        if "source" not in vars(self):
            super().__init__(parse(self.text, lazily=True), self.name, self.package, self._loader)
        return object.__getattribute__(self, attribute)


def is_imported_launcher(module: Module, name: str) -> bool:
    """Return True if the text of the file from which `module` imports `name` shows that it launches a kernel."""
    seen = set()
    while (binding := module.binding(name)) and (item := binding.source) and item.name and item not in seen:
        home = None if item.module.partition(".")[0] in ("torch", "triton") else module.load(item.module)
        if not isinstance(home, UnparsedModule):
            break
        if _defines_launcher(home.text, item.name):
            return True
        seen.add(item)
        module, name = home, item.name
    return False


@lru_cache(maxsize=CACHED_FILES)
def _defines_launcher(text: str, name: str) -> bool:
    """Whether all that binds `name` in the module `text` is one unindented `def`, with a line that starts a launch."""
    before, header, after = text.partition(f"\ndef {name}(")
    if not header or before.count('"""') % 2 or before.count("'''") % 2 or _may_bind(before + after, name):
        return False
    definition = _UNINDENTED.split(after, 1)[0]
    return (colon := definition.find(":\n")) >= 0 and bool(_LAUNCH_LINE.search(definition, colon))


def _may_bind(text: str, name: str) -> bool:
    """Whether `text` has `name` anywhere but in a call, or before a quote."""
    return any(
        text[end : end + 1] not in ("(", "'", '"', "`") or _follows_keyword(text, end - len(name))
        for end in word_ends(text, name)
    )


def _follows_keyword(text: str, start: int) -> bool:
    return text[max(start - _LOOK_BACK, 0) : start].rstrip(" \t\f\\\n").endswith(("def", "class"))
