"""The names that import statements bind."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import libcst as cst

from .limits import CACHED_EXPRESSIONS
from .nodes import dotted


class Imported(NamedTuple):
    """One imported name: `import module as alias`, or `from module import name as alias`."""

    module: str
    name: str | None  # what a `from` import takes, `*` included
    alias: str | None

    @property
    def local(self) -> str:
        """The name that it binds."""
        return self.alias or self.name or self.module.partition(".")[0]

    @property
    def target(self) -> str:
        """The qualified name that `local` stands for."""
        if self.name:
            return f"{self.module}.{self.name}"
        return self.module if self.alias else self.local


@lru_cache(maxsize=CACHED_EXPRESSIONS)
def imported(node: cst.CSTNode, package: str | None = None) -> Sequence[Imported]:
    """Return the names that the statement `node` imports, if any. Relative imports are resolved against `package`."""
    if type(node) is cst.Import:
        return [Imported(dotted(item.name), None, _alias(item)) for item in node.names]
    if type(node) is not cst.ImportFrom:
        return []
    module = "." * len(node.relative) + dotted(node.module)
    parts = package.split(".") if package else []
    if 0 < len(node.relative) <= len(parts):
        module = ".".join(filter(None, [*parts[: len(parts) + 1 - len(node.relative)], dotted(node.module)]))
    if isinstance(node.names, cst.ImportStar):
        return [Imported(module, "*", None)]
    return [Imported(module, dotted(item.name), _alias(item)) for item in node.names]


def _alias(item: cst.ImportAlias) -> str | None:
    return dotted(item.asname.name) if item.asname else None
