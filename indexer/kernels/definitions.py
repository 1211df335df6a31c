"""The `@triton.jit` functions of a text, each with its flow `Function`, its summary and its source text."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, TypeVar, cast

from ..flow import Function, Module
from ..flow.lookup import member
from ..syntax.caches import cached_property
from ..syntax.limits import CACHED_KERNELS
from ..syntax.lines import normalise
from .body import Body, read_body
from .summary import summary

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Definition:
    """A kernel or a device function."""

    function: Function
    body: Body
    text: str  # of the function's module
    line: int  # of its `def`, or of the assignment whose string holds it
    offset: int = 0  # what turns a line of the function's module into a line of the entry

    @property
    def first_line(self) -> int:
        """The entry's line that has its `def`."""
        return self.function.statement.line.number + self.offset

    @property
    def last_line(self) -> int:
        """The entry's line on which its last statement ends."""
        return self.function.statement.last_line + self.offset

    @property
    def code(self) -> str:
        """Its source text as it is written, from its first decorator on."""
        statement = self.function.statement
        first = (*statement.decorators, statement)[0].line.number
        return "\n".join(_split(self.text)[first - 1 : self.last_line - self.offset])

    def cached(self, analysis: Callable[[Function], T]) -> T:
        """Return `analysis(self.function)`, which is worked out once for all kernels that have the same text.

        The result must not depend on the kernel's name or decorators, and must count its lines from the `def`.
        """
        results = self._results
        if analysis not in results:
            results[analysis] = analysis(self.function)
        return cast(T, results[analysis])

    @cached_property
    def _results(self) -> dict[object, Any]:
        keys = tuple(map(_key, (self.function, *self.body.uses)))
        return {} if None in keys else _shared_results(keys)


@lru_cache(maxsize=CACHED_KERNELS)
def _shared_results(key: Hashable) -> dict[object, Any]:
    return {}


def _key(function: Function) -> Hashable | None:
    """Return all that the trace of `function` depends on, or None if that includes other code of its project."""
    module, written = function.module, summary(function)
    names = sorted(module.bindings.keys() & written.reads)
    values = [member(module, name) for name in names]
    has_defaults = any(each.default for each in function.declared.values())
    if module.star_imports or has_defaults or any(not value or value.op != "external" for value in values):
        return None
    return written, *[(name, value.data) for name, value in zip(names, values, strict=True) if value]


@lru_cache(maxsize=2)
def _split(text: str) -> list[str]:
    return normalise(text).split("\n")


def jit_functions(module: Module) -> dict[str, Function]:
    """Return the functions that `triton.jit` decorates or wraps, by name. A repeated name gets the suffix `#LINE`."""
    found: dict[str, Function] = {}
    for function in module.jit_functions():
        name = module.wrapped_by_jit.get(function.name) or function.name
        found[f"{name}#{function.statement.line.number}" if name in found else name] = function
    return found


def definitions(module: Module, text: str) -> dict[str, Definition]:
    """Return the `jit_functions` of `module`, which was parsed from `text`."""
    functions = jit_functions(module)
    return {
        name: Definition(function, read_body(function, functions), text, function.statement.line.number)
        for name, function in functions.items()
    }
