"""Where host code launches kernels, and what each parameter then holds."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from ..syntax import Statement
from ..syntax.caches import cached_property
from ..syntax.limits import deep_recursion
from .calls import LAUNCH, apply, default
from .constants import Constants
from .expressions import evaluate
from .frames import Frame, TooLargeError
from .modules import Function, Module, memoized
from .normal_form import polynomial
from .polynomials import Atom, Polynomial
from .statements import Trace, trace
from .values import Value, alternatives, sources


@dataclass(frozen=True, eq=False)
class Launch:
    """One place that launches `kernel`. A line that may launch one of several kernels gives one for each."""

    value: Value
    kernel: Function
    caller: Function | None  # None at the top level of a file
    host: Trace  # of the caller

    @property
    def grid(self) -> Value:
        """The grid, usually a `tuple`. A function of `meta` has been called, with the kernel's own `parameters`."""
        return self.value.args[0]

    @property
    def is_complete(self) -> bool:
        """Whether all its arguments are known. A `*args` or `**kwargs` may hide some."""
        return "*" not in self.value.keywords

    @cached_property
    def arguments(self) -> dict[str, Value]:
        """What the parameters get from the launch, from `heuristics` or by default. Autotuned ones are left out."""
        kernel = self.kernel
        found = {name: value for name, value in self.value.keywords.items() if name in kernel.declared}
        frame = Frame(kernel.module, None, kernel.statement)
        for each in (value for value in decorators(kernel) if value.name == "heuristics"):
            functions = each.argument(0, "values")
            for name, function in functions.keywords.items() if functions else ():
                meta = Value("dict", keywords=kernel.parameters | found)
                found[name] = _or_unknown(partial(apply, frame, function, (meta,), {}, kernel.node))
        unset = kernel.declared.keys() - found.keys() - tuned(kernel).keys() if self.is_complete else set()
        optional = (name for name, each in kernel.declared.items() if name in unset and each.default)
        return found | {name: _or_unknown(partial(default, kernel, name)) for name in optional}

    @cached_property
    def constants(self) -> Constants:
        """What the values of the kernel and of the caller may equal in this launch."""
        return constants(self.kernel, self.arguments, self.caller)

    def on_host(self, inside: Polynomial) -> Polynomial:
        """Return a polynomial of the kernel's, with the launch's arguments in place of the parameters."""
        passed = self._by_parameter

        def replacement(atom: Atom) -> Polynomial | None:
            return polynomial(passed[atom.value]) if atom.op == "opaque" and atom.value in passed else None

        return inside.substitute(replacement, self._on_host)

    @cached_property
    def _on_host(self) -> dict[Atom, Polynomial | None]:
        return {}

    @cached_property
    def _by_parameter(self) -> dict[Value, Value]:
        parameters = self.kernel.parameters
        return {parameters[name]: value for name, value in self.arguments.items() if name in parameters}


def launches(module: Module) -> list[Launch]:
    """Return the launches that are written in `module`, in order of their lines."""
    callers = [each for each in module.functions.values() if may_launch(each.statement.body) and not each.is_jit]
    traces: list[tuple[Function | None, Trace]] = [(caller, trace(caller)) for caller in callers]
    traces += [(None, trace(module))] if may_launch(module.source.body) else []
    found = [
        Launch(value, value.data, caller, host)
        for caller, host in traces
        for value in host.values
        if value.op == "launch"
    ]
    return sorted(found, key=lambda launch: launch.value.line)


def may_launch(body: list[Statement]) -> bool:
    """Return whether `body` has the syntax of a launch, outside the functions that it defines."""
    own = [each for each in body if each.keyword not in ("def", "class")]
    return any(LAUNCH.search(each.line.text) or (each.body and may_launch(each.body)) for each in own)


@memoized
def decorators(kernel: Function) -> list[Value]:
    """Return the values of a kernel's decorators, outermost first. For `@factory(...)`, the value is that `call`."""
    frames = (Frame(kernel.module, None, each) for each in kernel.statement.decorators)
    return [_or_unknown(partial(_decorator, frame)) for frame in frames]


def _decorator(frame: Frame) -> Value:
    node = frame.statement.node
    value = evaluate(frame, node)
    calls = (each for each in frame.values if each.op == "call" and each.node is node)
    return next(calls, value) if value.op == "function" else value


def _or_unknown(evaluation: Callable[[], Value | None]) -> Value:
    """Return the result of `evaluation`, or an `unknown` if it has none or passes a limit."""
    try:
        with deep_recursion():
            return evaluation() or Value("unknown")
    except (TooLargeError, RecursionError):
        return Value("unknown")


@memoized
def tuned(kernel: Function) -> dict[str, list[Value]]:
    """Return each name that the kernel's `triton.Config`s set, with the values that it may get."""
    found: dict[str, list[Value]] = {}
    for config in (value for value in sources(*decorators(kernel)) if value.name == "Config"):
        settings = config.argument(0, "kwargs")
        for name, value in settings.keywords.items() if settings else ():
            found.setdefault(name, []).extend(alternatives(value))
    return found


def constants(kernel: Function, arguments: dict[str, Value], caller: Function | None = None) -> Constants:
    """Return what the values of `kernel` may equal.

    Args:
        kernel: Its configurations give the parameters that are tuned.
        arguments: What a launch gives the other parameters.
        caller: The function that has that launch. Its own parameters may have their defaults.
    """
    options = tuned(kernel) | {name: [value] for name, value in arguments.items()}
    given = {parameter: options[name] for name, parameter in kernel.parameters.items() if name in options}
    if caller:
        for name in (name for name, each in caller.declared.items() if each.default):
            given[caller.parameters[name]] = [_or_unknown(partial(default, caller, name)), Value("unknown")]
    return Constants(given)
