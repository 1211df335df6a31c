"""The nodes of the data-flow graph."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import libcst as cst

from ..syntax import Statement
from ..syntax.nodes import code, line_offset

if TYPE_CHECKING:
    from .modules import Function, Module

Guard = tuple["Value", bool]  # a condition, and whether it holds
NO_KEYWORDS: Mapping[str, "Value"] = {}


@dataclass(slots=True, eq=False)
class Place:
    """Where a value is computed, and under which conditions."""

    module: "Module"
    function: "Function | None"  # the innermost one, which may have been inlined
    statement: Statement
    guards: tuple[Guard, ...]  # from enclosing `if` statements, earlier returns and assertions
    loops: tuple["Value", ...]  # the `loop` of each enclosing loop, outermost first
    call: "Value | None"  # inside an inlined function: the `call` that the traced function itself makes


class Value:
    """The result of one expression.

    | `op` | `args` | `data` |
    |---|---|---|
    | `constant` | | the number, string, bool or None |
    | `parameter`, `unknown` | | the name |
    | `external` | | the qualified name of something that is not in the project, such as `tl.float32` |
    | `function`, `class`, `module` | | the `Function`, the class's methods by name, the `Module` |
    | an operator, such as `+`, `<`, `and`, `not`, `neg`, `~` | the operands | |
    | a function from outside, such as `tl.load`, `torch.empty` or `min` | the arguments; also `keywords` | |
    | a method, such as `.to` or `.stride` | the receiver, then the arguments; also `keywords` | |
    | `call` | as `keywords`, the arguments by parameter | the project's `Function`, if it is one |
    | `launch` | the grid; as `keywords`, the arguments by parameter and the options | the kernel's `Function` |
    | `attribute` | the object | the attribute's name |
    | `index` | the object, then each subscript | |
    | `expand`, as in `x[:, None]` | the block | its new rank, and the axis that each of its axes moves to |
    | `tuple` (lists too), `slice`, `dict` | the items; a dict has `keywords`, and `args` for all else | |
    | `star` | a collection, of whose items this stands for any number | |
    | `choice` | a condition, the value if it holds, the value otherwise | |
    | `loop`, the counter of a loop | start, stop and step, or nothing if the loop is not over a range | |
    | `element` | a collection, of which this is any item | |
    | `carried`, a variable that a loop changes | its first value, the `loop`, its value for the next iteration | |
    | `after` | the `carried` variable, of which this is the value after the loop | |

    Axes are counted from the right, as -1, -2 and so on, so that broadcasting does not change them. `carried` makes the
    graph cyclic.
    """

    __slots__ = ("args", "data", "keywords", "memo", "name", "node", "op", "place", "shape", "variable")

    def __init__(
        self,
        op: str,
        args: tuple["Value", ...] = (),
        data: Any = None,
        keywords: Mapping[str, "Value"] = NO_KEYWORDS,
        shape: tuple["Value", ...] | None = (),
        node: cst.CSTNode | None = None,
        place: Place | None = None,
        memo: dict[object, Any] | None = None,
        variable: str = "",
    ) -> None:
        self.op, self.args, self.data = op, args, data
        self.keywords, self.node, self.place = keywords, node, place
        self.shape = shape  # of a block in a kernel; None if it is not known
        self.memo = memo  # what analyses have worked out about it
        self.variable = variable  # the one that the statement which computes it assigns it to
        self.name = op.rpartition(".")[2] if "." in op else op  # `sum` for both `tl.sum(x)` and `x.sum()`

    def __repr__(self) -> str:
        return f"<{self.op} {self.text or self.data}>"

    @property
    def inputs(self) -> tuple["Value", ...]:
        """All values that it is computed from directly."""
        return (*self.args, *self.keywords.values()) if self.keywords else self.args

    @property
    def integer(self) -> int | None:
        """Its value, if it is an integer constant."""
        return int(self.data) if self.op == "constant" and isinstance(self.data, int) else None

    @property
    def text(self) -> str:
        """The expression as written, on one line."""
        return code(self.node) if self.node else ""

    @property
    def own_line(self) -> int:
        """Its line in `place.module`, or 0 if it is not written anywhere."""
        if self.place is None:
            return 0
        statement = self.place.statement
        return statement.line.number + line_offset(statement.node, statement.line.text, self.node)

    @property
    def line(self) -> int:
        """Its line in the traced function. For a value in an inlined function, that is the line of the call."""
        return (self.place.call if self.place and self.place.call else self).own_line

    def argument(self, position: int, keyword: str) -> "Value | None":
        """Return the argument that a call passes at `position` or as `keyword`. A literal None counts as absent."""
        found = self.args[position] if position < len(self.args) else self.keywords.get(keyword)
        return None if found is None or (found.op == "constant" and found.data is None) else found


def constant(data: object) -> Value:
    """Return a constant that is not written anywhere."""
    return Value("constant", (), data)


def sources(*values: Value, stop: Callable[[Value], bool] | None = None) -> Iterator[Value]:
    """Yield `values` and everything that they are computed from, once each.

    Args:
        values: Where to start.
        stop: A value for which this is true is yielded, but its inputs are not visited through it.
    """
    seen, stack = set(values), list(reversed(values))
    while stack:
        value = stack.pop()
        yield value
        if (value.args or value.keywords) and not (stop and stop(value)):
            for source in reversed(value.inputs if value.keywords else value.args):
                if source not in seen:
                    seen.add(source)
                    stack.append(source)


def alternatives(value: Value) -> list[Value]:
    """Return what `value` may be: the branches of each `choice`, and the items of a known collection."""
    return _alternatives(value, {})


def _alternatives(start: Value, collections: dict[Value, list[Value]]) -> list[Value]:
    found, seen, stack = [], set(), [start]
    while stack:
        value = stack.pop()
        if value in seen:
            continue
        seen.add(value)
        if value.op in ("element", "star") and value not in collections:
            collections[value] = _alternatives(value.args[0], collections)
        if value.op == "choice":
            stack += reversed(value.args[1:])
        elif value in collections and all(each.op == "tuple" for each in collections[value]):
            stack += reversed([item for each in collections[value] for item in each.args])
        else:
            found.append(value)
    return found
