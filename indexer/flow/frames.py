"""The state of a symbolic evaluation: one function's variables, and the values made so far."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import libcst as cst

from ..syntax import Statement
from .modules import Function, Module
from .shapes import shape_of
from .values import NO_KEYWORDS, Guard, Place, Value

MAX_VALUES = 100_000  # in one trace, with everything that it inlines
_MAX_ITEMS = 1_000  # in a collection whose length is known; `x = x + x` doubles it


class TooLargeError(Exception):
    """A trace has reached `MAX_VALUES`."""


@dataclass(slots=True, eq=False)
class Frame:
    """One activation of a function, or a module's top level."""

    module: Module
    function: Function | None
    statement: Statement  # the one that is being evaluated
    values: list[Value] = field(default_factory=list)  # shared with the frames of inlined functions
    variables: dict[str, Value] = field(default_factory=dict)
    outer: "Frame | None" = None  # of the function that this one is defined in
    guards: tuple[Guard, ...] = ()
    loops: tuple[Value, ...] = ()
    call: Value | None = None
    callers: tuple[Function, ...] = ()
    in_kernel: bool = False
    returns: list[tuple[tuple[Guard, ...], Value]] = field(default_factory=list)
    _place: Place | None = None  # of the last value, which the next usually shares

    def make(
        self,
        op: str,
        args: tuple[Value, ...] = (),
        node: cst.CSTNode | None = None,
        data: Any = None,
        keywords: Mapping[str, Value] | None = None,
    ) -> Value:
        """Record a value that the present statement computes. The arguments are the fields of `Value`."""
        if len(self.values) >= MAX_VALUES:
            raise TooLargeError
        if len(args) > _MAX_ITEMS and op in ("tuple", "dict"):
            args = (Value("star", (Value("tuple", args),)),)
        place = self._place
        if not (
            place and place.statement is self.statement and place.guards is self.guards and place.loops is self.loops
        ):
            place = self._place = Place(self.module, self.function, self.statement, self.guards, self.loops, self.call)
        value = Value(op, args, data, keywords or NO_KEYWORDS, (), node, place)
        if self.in_kernel:
            value.shape = shape_of(value)
        self.values.append(value)
        return value

    def local(self, name: str) -> Value | None:
        """Return the variable `name` of this function or of one around it."""
        frame: Frame | None = self
        while frame and name not in frame.variables:
            frame = frame.outer
        return frame.variables[name] if frame else None
