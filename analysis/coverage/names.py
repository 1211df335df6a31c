"""Resolves a name from an op list to an op in the catalog, and suggests a correction for an unknown name."""

import difflib
import re
from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

import duckdb

from ...indexer import catalog

_TRITON = re.compile(r"(?:tl|tl_math|triton\.language)\.(?:math\.)?(\w+)")
_REGISTRY = re.compile(r"torch\.ops\.|(?:aten|prims)\.|\w+::")
_PYTHON = re.compile(r"(?:torch\.)?(?:nn\.)?(?:functional\.|F\.|Tensor\.)?", re.IGNORECASE)


class Resolved(NamedTuple):
    """The op that a name stands for. For an unknown name `op` is None, and `note` says so."""

    op: str | None
    level: str | None = None  # where to look for it: `module`, `compiler` or `triton`
    note: str | None = None
    suggestion: str | None = None


def _spelling_key(name: str) -> str:
    return name[:1].lower() + re.sub(r"[\s_-]", "", name[1:]).lower()


class Names:
    """Looks up ops by any of their spellings."""

    def __init__(self, aliases: Mapping[str, str | None]) -> None:
        """Build the lookup tables. `aliases` maps every op to the op that it is an alias of, or to None."""
        api = catalog.api()
        self.ops = {op: main or op for op, main in aliases.items()}
        self.written = {*api.functions.values(), *api.methods.values()}
        public = {name.rpartition(".")[2]: op for name, op in api.functions.items() if name.count(".") != 2}
        self.plain = public | api.methods | self.ops
        self.layers = {layer: ops[0] for layer, ops in api.layers.items() if len(ops) == 1}
        self.loose = {_spelling_key(name): op for name, op in (self.layers | self.plain).items()}

    @classmethod
    def of(cls, con: duckdb.DuckDBPyConnection) -> "Names":
        """Return the names in the catalog of the open index `con`."""
        return cls(dict(con.execute("SELECT op, alias_of FROM ops").fetchall()))

    def find(self, name: str) -> tuple[str | None, str]:
        """Return the torch op that `name` stands for (None if there is none), and `name` without its prefix."""
        if _REGISTRY.match(name):
            bare = catalog.registry_name(name)
            return self.ops.get(bare), bare
        bare = _PYTHON.sub("", name, count=1)
        stem, _, overload = bare.partition(".")
        exact = catalog.op_name(name) or catalog.op_name(f"torch.{bare}") or self.plain.get(bare)
        overloaded = self.ops.get(catalog.without_inplace(stem)) if overload else None
        loose = self.loose.get(_spelling_key(bare)) or self.ops.get(bare.replace(".", "::", 1))
        return exact or loose or overloaded, bare

    def resolve(self, name: str) -> Resolved:
        """Resolve a torch or `triton.language` name, with a note if it is an alias or is unknown."""
        if triton := _TRITON.fullmatch(name):
            if triton[1] in catalog.language():
                return Resolved(f"tl.{triton[1]}", "triton")
            return _missing(
                name, "triton.language", _nearest(f"tl.{triton[1]}", [f"tl.{f}" for f in catalog.language()])
            )
        op, bare = self.find(name)
        if op is None:
            return _missing(name, f"torch {catalog.api().torch}", _nearest(bare.lower(), list(self.ops)))
        level = "module" if op in self.written and not _REGISTRY.match(name) else "compiler"
        return Resolved(op, level, None if _spelling_key(bare) == _spelling_key(op) else f"another name for {op}")


def _missing(name: str, place: str, suggestion: str | None) -> Resolved:
    hint = f"; did you mean {suggestion}?" if suggestion else ""
    return Resolved(None, None, f"{name} does not exist in {place}{hint}", suggestion)


def _nearest(name: str, known: list[str]) -> str | None:
    """Return the known name with the same letters in another order, or else one that differs by a typo."""
    letters = sorted(name.replace("_", ""))
    reordered = [op for op in known if abs(len(op) - len(name)) < 3 and sorted(op.replace("_", "")) == letters]
    close = difflib.get_close_matches(name, reordered, 1, 0.5) or difflib.get_close_matches(name, known, 1, 0.82)
    return close[0] if close else None


@cache
def _bundled_names() -> Names:
    return Names({op.op: op.alias_of for op in catalog.ops()})


def is_op(name: str) -> bool:
    """Return whether `name` is an op. It uses the bundled catalog, so that a list can be parsed without an index."""
    return bool(_TRITON.fullmatch(name) or _bundled_names().find(name)[0])
