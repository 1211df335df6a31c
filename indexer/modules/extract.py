"""Extracts a module's facts: constructs the entry point, traces its `forward`, then traces the remaining functions."""

from ..catalog import api
from ..flow.fallbacks import possible_imports
from ..records import ModuleClass, ModuleFacts, ModuleImport, ModuleInput, ModuleOp, Problem
from ..syntax import Source, parse
from ..syntax.imports import imported
from ..syntax.limits import deep_recursion
from . import containers
from .attributes import attribute
from .calls import construct, invoke
from .expressions import evaluate
from .frame import MAX_STEPS, Call, Frame, TooManyStepsError, Trace
from .statements import execute
from .values import (
    TENSOR,
    UNKNOWN,
    Class,
    Const,
    DictValue,
    Function,
    Instance,
    ListValue,
    Method,
    Ref,
    Scope,
    Tensor,
    Value,
    contents,
    options,
)

FIELD = "python_code"
# The step budget for code outside a file's modules: a large file's functions call each other along too many paths.
_FILE_STEPS = 20_000


def module_facts(text: str | Source, entry_point: str | None = None, package: str | None = None) -> ModuleFacts:
    """Extract the ops, classes, imports, layers, parameters and inputs from PyTorch code, without executing it.

    Args:
        text: The Python source, which may have been parsed already.
        entry_point: The module class to trace. By default it is `Model`, or else the last module class.
        package: For a file, the package that its relative imports start from, or "" if it has none. In a file, every
            module class is traced unless there is an entry point. None means that the text is a corpus row.

    Returns:
        The facts. If the code is broken or incomplete, they cover what could be read, and `problem` says why.
    """
    source = parse(text) if isinstance(text, str) else text
    problem = Problem.unparsed(FIELD, source.error) if source.error else None
    if not source.body:
        empty = Problem(FIELD, "incomplete", "it holds no code") if package is None else None
        return ModuleFacts(entry_point, problem or empty)
    tracer = _ModuleTracer(source, package)
    try:
        with deep_recursion():
            missing = tracer.run(entry_point)
        problem = problem or (Problem(FIELD, "incomplete", missing) if missing else None)
    except (TooManyStepsError, RecursionError):
        problem = problem or Problem(FIELD, "limit", f"following its calls is past the limit of {MAX_STEPS:,} steps")
    trace = tracer.trace
    ops = sorted([*trace.ops.values(), *_uncalled_layers(trace)], key=lambda use: use.line)
    if problem:  # the missing part may reach anything
        ops = [use._replace(in_forward=use.in_forward or None) for use in ops]
    return ModuleFacts(
        entry_point or (tracer.entry.name if tracer.entry else None),
        problem,
        tuple(ops),
        tuple(_class_fact(cls, trace) for cls in trace.classes.values()),
        tuple(
            ModuleImport(*item, statement.line.number, is_fallback)
            for statement, is_fallback in possible_imports(source.body)
            for item in imported(statement.node, package)
        ),
        tuple(trace.layers.values()),
        tuple(trace.parameters.values()),
        tuple(_input_fact(ordinal, value) for ordinal, value in enumerate(tracer.inputs)),
    )


class _ModuleTracer:
    def __init__(self, source: Source, package: str | None) -> None:
        self.source = source
        self.trace = Trace(execute, evaluate, package)
        self.frame = Frame(self.trace, Scope({}, None), source.body[0])
        self.call = Call(self.frame, source.body[0].node, None, [], {})
        self.entry: Class | None = None
        self.inputs: list[Value] = []

    def run(self, entry_point: str | None) -> str | None:
        """Trace the whole text. Return a message if the entry point or its `forward` is missing, else None."""
        execute(self.frame, self.source.body)
        self.entry = self._find_entry_point(entry_point)
        missing = None
        is_benchmark_problem = entry_point or (self.entry and "get_inputs" in self.frame.scope.names)
        if self.trace.package is not None and not is_benchmark_problem:
            modules = self._modules()
            self.entry = modules[0] if len(modules) == 1 else None
            for cls in modules:
                self._trace_forward(cls)
        elif self.entry:
            missing = self._trace_forward(self.entry)
        else:
            missing = f"it defines no class {entry_point or 'with a forward'}"
        self._trace_uncalled()
        return missing

    def _modules(self) -> list[Class]:
        return [cls for cls in self.trace.classes.values() if _is_module(cls) or "forward" in cls.members]

    def _find_entry_point(self, entry_point: str | None) -> Class | None:
        names = self.frame.scope.names
        classes = list(self.trace.classes.values())
        if entry_point:
            found = names.get(entry_point)
            return found if type(found) is Class else next((c for c in classes if c.name == entry_point), None)
        modules = self._modules()
        return next((cls for cls in modules if cls.name == "Model"), modules[-1] if modules else None)

    def _result_of(self, function: str) -> list[Value]:
        found = self.frame.scope.names.get(function)
        return contents(invoke(found, self.call)) if type(found) is Function else []

    def _trace_forward(self, entry: Class) -> str | None:
        init = self._result_of("get_init_inputs")
        call = self.call.with_args(*init)
        if len(init) == 2 and type(init[0]) is ListValue and type(init[1]) is DictValue:  # KernelBook's [args, kwargs]
            kwargs = {str(key): value for key, value in containers.pairs(init[1]).items()}
            call = self.call.with_arguments(init[0].values, kwargs)
        model = construct(entry, call)
        self.inputs = self._result_of("get_inputs")
        self.frame.statement = next(
            statement for statement, cls in self.trace.classes.items() if cls.line == entry.line
        )
        self.trace.in_forward = True
        invoke(model, self.call.with_args(*(TENSOR if value is UNKNOWN else value for value in self.inputs)))
        self.trace.in_forward = False
        own = [attribute(model, name) for name in ("forward", "__call__")]
        inherits = any(not name.endswith((".Module", "object")) for name in entry.external)
        return None if inherits or any(type(m) is not Method for m in own) else f"class {entry.name} has no forward"

    def _trace_uncalled(self) -> None:
        """Trace the functions that nothing called, and any further functions that they define."""
        if self.trace.package is not None:
            self.trace.once_after = self.trace.steps + _FILE_STEPS
        seen: set[Function] = set()
        while pending := [function for function in self.trace.functions.values() if function not in seen]:
            seen.update(pending)
            for function in pending:
                receiver = self._receiver(function)
                if function.statement not in self.trace.called:
                    invoke(function, self.call.with_args(*receiver))

    def _receiver(self, function: Function) -> list[Value]:
        """Return the `self` or `cls` argument for calling `function`, as a list that is empty if it takes neither."""
        owner = function.owner
        if owner is None or function.decorator == "staticmethod":
            return []
        if function.decorator == "classmethod":
            return [owner]
        instances: list[Instance] = [c.instance for c in self.trace.classes.values() if c.instance and owner in c.mro]
        return [owner.instance or (instances[0] if instances else construct(owner, self.call))]


def _uncalled_layers(trace: Trace) -> list[ModuleOp]:
    """Return the ops of layers that are constructed but never called. Each counts once, as outside `forward`."""
    used = {layer for _, _, layer in trace.ops}
    return [
        ModuleOp(op, f"torch.nn.{layer.layer}", "layer", layer.line, layer.line, layer.scope, False, False)
        for site, layer in trace.layers.items()
        if site not in used
        for op in api().layers.get(layer.layer, ())
    ]


def _is_module(cls: Class) -> bool:
    """Return whether `cls` is a torch module.

    A class with an imported base is assumed to be one if it has a `forward` and is not an autograd function.
    """
    if any(name.startswith("torch.nn.") or name.endswith("Module") for name in cls.external):
        return True
    bases = [name for name in cls.external if "." in name and not name.startswith(("abc.", "typing."))]
    forward = any("forward" in ancestor.members for ancestor in cls.mro)
    return forward and bool(bases) and not any(name.endswith("Function") for name in bases)


def _class_fact(cls: Class, trace: Trace) -> ModuleClass:
    bases = [option.name for base in cls.bases for option in options(base) if isinstance(option, Ref | Class)]
    return ModuleClass(cls.name, tuple(bases), cls.line, _is_module(cls), cls in trace.reached)


def _input_fact(ordinal: int, value: Value) -> ModuleInput:
    if type(value) is Tensor:
        return ModuleInput(ordinal, value.factory, value.shape, value.dtype)
    return ModuleInput(ordinal, None, None, type(value.value).__name__ if type(value) is Const else None)
