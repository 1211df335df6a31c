"""The tracer's state: the facts recorded so far, and the current position in the code."""

from collections.abc import Callable
from dataclasses import dataclass, field

import libcst as cst

from ..records import ModuleLayer, ModuleOp, ModuleParameter
from ..syntax import Statement
from ..syntax.nodes import dotted, line_offset, literal
from .values import Class, Function, OneOf, Scope, Site, Value, join

MAX_STEPS = 200_000  # statements and calls traced in one module


class TooManyStepsError(Exception):
    """Tracing took more than `MAX_STEPS` steps."""


@dataclass(slots=True, eq=False)
class Trace:
    """The state that all frames share while one text is traced, including the facts recorded so far."""

    execute: Callable[["Frame", list[Statement]], object]
    evaluate: Callable[["Frame", cst.CSTNode], Value]
    package: str | None = None
    in_forward: bool = False
    steps: int = 0
    once_after: int = MAX_STEPS  # past this step, a function that has been traced is not entered again
    ops: dict[tuple[Site, str, Site | None], ModuleOp] = field(default_factory=dict)
    layers: dict[Site, ModuleLayer] = field(default_factory=dict)
    parameters: dict[Site, ModuleParameter] = field(default_factory=dict)
    classes: dict[Statement, Class] = field(default_factory=dict)
    functions: dict[Statement, Function] = field(default_factory=dict)
    star_imports: list[str] = field(default_factory=list)
    called: set[Statement] = field(default_factory=set)
    reached: set[Class] = field(default_factory=set)
    stack: list[Function] = field(default_factory=list)

    def step(self) -> None:
        """Count one statement or call. Raises `TooManyStepsError` past the limit."""
        self.steps += 1
        if self.steps > MAX_STEPS:
            raise TooManyStepsError


@dataclass(slots=True, eq=False)
class Frame:
    """The state of the function call, class body or module body that is being traced."""

    trace: Trace
    scope: Scope
    statement: Statement
    name: str = "<module>"
    function: Function | None = None
    defining: Class | None = None  # the class whose body this is
    conditional: bool = False
    looping: bool = False
    may_skip: bool = False  # an assignment here may not happen, so the old value stays possible
    returned: list[Value] = field(default_factory=list)

    def evaluate(self, node: cst.CSTNode) -> Value:
        """Call `expressions.evaluate`, for the modules that it imports."""
        return self.trace.evaluate(self, node)

    def line(self, node: cst.CSTNode) -> int:
        """Return the source line of `node`, which is part of the current statement."""
        line = self.statement.line
        return line.number + line_offset(self.statement.node, line.text, node)

    def site(self, node: cst.CSTNode) -> Site:
        """Return a key for the place of `node` in the source."""
        return self.line(node), id(node)

    def assigned_name(self) -> str | None:
        """Return the name that the current statement sets: `w` in `self.w = ...` or `register_buffer("w", ...)`."""
        match self.statement.node:
            case cst.Assign(targets=[cst.AssignTarget(target=target), *_]) | cst.AnnAssign(target=target):
                return dotted(target).removeprefix("self.") or None
            case cst.Expr(value=cst.Call(args=[first, *_])) if isinstance(name := literal(first.value), str):
                return name
        return None

    def record_op(self, op: str, spelling: str, form: str, node: cst.CSTNode, layer: Site | None = None) -> None:
        """Record a use of an op. One place in the code counts once, however many paths lead to it.

        Args:
            op: The op's name in the catalog.
            spelling: How the code names it, such as `torch.nn.ReLU` or `@`.
            form: `function`, `method`, `operator` or `layer`.
            node: The node that gives the use its line.
            layer: For the call of a layer, where that layer was constructed.
        """
        site, reached = self.site(node), self.trace.in_forward
        known = self.trace.ops.get((site, op, layer))
        if known is None or (reached, not self.conditional) > (bool(known.in_forward), not known.conditional):
            found = ModuleOp(op, spelling, form, site[0], layer and layer[0], self.name, reached, self.conditional)
            self.trace.ops[site, op, layer] = found

    def branch(self, conditional: bool = True, looping: bool = False) -> "_Branch":
        """Mark the code that is traced in a `with` block as conditional, as inside a loop, or both."""
        return _Branch(self, conditional, looping)

    def map_options(self, value: Value, action: Callable[[Value], Value]) -> Value:
        """Apply `action` to each alternative of `value`, and join the results."""
        if type(value) is not OneOf:
            return action(value)
        with self.branch(not value.each):
            return join([action(option) for option in value.options], value.each)

    def store(self, names: dict[str, Value], name: str, value: Value) -> None:
        """Set `names[name]` to `value`. If the assignment may be skipped, the old value stays as an alternative."""
        names[name] = join([names[name], value]) if self.may_skip and name in names else value


@dataclass(slots=True)
class _Branch:
    frame: Frame
    conditional: bool
    looping: bool
    before: tuple[bool, bool, bool] = (False, False, False)

    def __enter__(self) -> None:
        frame = self.frame
        self.before = frame.conditional, frame.looping, frame.may_skip
        frame.conditional |= self.conditional
        frame.looping |= self.looping
        frame.may_skip |= self.conditional or self.looping

    def __exit__(self, *_: object) -> None:
        self.frame.conditional, self.frame.looping, self.frame.may_skip = self.before


@dataclass(slots=True, eq=False)
class Call:
    """A call site with its arguments' values."""

    frame: Frame
    at: cst.CSTNode  # the name that gives the call its line
    node: cst.Call | None
    args: list[Value]
    kwargs: dict[str, Value]

    def with_args(self, *args: Value) -> "Call":
        """Return the same call site with only these positional arguments."""
        return self.with_arguments(list(args), {})

    def with_arguments(self, args: list[Value], kwargs: dict[str, Value]) -> "Call":
        """Return the same call site with these arguments."""
        return Call(self.frame, self.at, self.node, args, kwargs)
