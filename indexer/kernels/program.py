"""Reads a complete Triton program: its kernels, its host code and its wrapper."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import libcst as cst

from ..flow import Launch, Module, Value
from ..project import Project
from ..records import Problem
from ..syntax import Source, Statement, descend, parse
from .definitions import Definition, definitions
from .examples import Examples
from .fused import category
from .generated import GeneratedKernel, find_generated
from .guard import guarded
from .host import Host, RawLaunch, Signature
from .inputs import Size, input_sizes
from .usage import Usage, traced_launches, usage
from .wrapper import Wrapper, find_wrapper

_PREAMBLE = re.compile(r"(assert_size_stride\w*|async_compile) = |\w+ = torch\._C\._dynamo\.guards\.")
_CPP = re.compile(r"(\w+) = async_compile\.cpp")


class Program(NamedTuple):
    """Everything that was read from one Triton program. `problem` is set if it is broken or incomplete."""

    module: Module
    kernels: dict[str, Definition]
    device_functions: dict[str, Definition]
    cpp_kernels: frozenset[str]
    generated: dict[str, GeneratedKernel]
    host: Host
    input_sizes: dict[str, Size | None]
    wrapper: Wrapper | None
    from_inductor: bool
    problem: Problem | None
    project: Project | None
    launched_elsewhere: Mapping[str, list[Launch]]  # by kernel, its launches in the project's other files
    examples: Examples

    @property
    def source(self) -> Source:
        """Its statements."""
        return self.module.source

    def flow_launch(self, launch: RawLaunch) -> Launch | None:
        """Return the data flow of one of `host.launches`, or None if its function could not be followed that far."""
        here = traced_launches(self.module, self.kernels, self.project).get(launch.statement, ())
        return next((each.launch for each in here if each.name == launch.kernel), None)


def read_program(
    module: Module, text: str, field: str, may_be_empty: bool = False, project: Project | None = None
) -> Program:
    """Read a Triton program.

    Args:
        module: The parsed program.
        text: The text that it was parsed from.
        field: The column that the text came from, to name in a problem.
        may_be_empty: Whether a text without a kernel or without `call()` is acceptable, as it is for a file.
        project: The project that `module` is part of, if any.
    """
    source = module.source
    defined, generated, error = definitions(module, text), find_generated(source), source.error
    bodies = [each.function.statement.body for each in defined.values()]
    embedded = {name: kernel for name, kernel in generated.items() if kernel.embedded}
    for name, kernel in embedded.items():
        found, inner_error = _embedded(name, kernel)
        error = error or (inner_error and f"kernel {name}, {inner_error}")
        if found:
            defined[name], module.globals[name] = found, Value("function", data=found.function)

    texts = [statement.line.text for statement in source.body]
    has_generated = bool(generated) or any(category(name, None) != "custom" for name in defined)
    wrapper = find_wrapper(source)
    only_libraries = bool(wrapper and wrapper.arguments and not defined)  # after `export --clean`, it has no preamble
    entry = _find_call(source) if has_generated or only_libraries or any(map(_PREAMBLE.match, texts)) else None
    kernel_only = may_be_empty and not embedded  # Inductor's cache has files with a kernel and no call()
    from_inductor = entry is not None or (has_generated and not kernel_only)
    cpp = frozenset(match[1] for match in map(_CPP.match, texts) if match)
    signatures = {name: Signature(list(each.function.declared), each.body.stores_to) for name, each in defined.items()}
    failures: list[Problem] = []
    uses = Usage()
    if not from_inductor:
        [uses] = guarded(failures, "launches", lambda: [usage(module, defined, project)]) or [uses]
    host = Host(signatures, cpp, None if from_inductor else uses.launches)
    if entry:  # graph partitions and the branches of `cond` are functions of their own, defined first
        for part in filter(_takes_args, source.body):
            host.read(descend(part.body) if part is not entry else (), module.functions[part].qualified_name)
        host.outputs = None
        host.read(descend(entry.body), module.functions[entry].qualified_name)
    else:
        inside = {statement for body in bodies for statement in descend(body)}
        host.read(statement for statement in descend(source.body) if statement not in inside)

    used = {function for each in defined.values() for function in each.body.uses}
    helpers = {name for name, each in defined.items() if each.function in used or each.body.returns}
    launched = {launch.kernel for launch in host.launches} | generated.keys() | uses.launched_elsewhere.keys()
    helpers = (helpers | uses.called_elsewhere) - launched
    if error:
        problem: Problem | None = Problem.unparsed(field, error)
    elif entry is None and not may_be_empty and any("CppWrapperCodeCache.load" in line for line in texts):
        problem = Problem(field, "incomplete", "its call() is C++, which is not read: compile it without cpp_wrapper")
    elif from_inductor and (entry is None or host.outputs is None):
        problem = Problem(field, "incomplete", "it is cut off before the end of call()")
    elif not (from_inductor or defined or may_be_empty):
        problem = Problem(field, "incomplete", "it holds no kernel and no call(), so it is cut off or not Triton code")
    else:
        problem = failures[0] if failures else None
    return Program(
        module,
        {name: kernel for name, kernel in defined.items() if name not in helpers},
        {name: kernel for name, kernel in defined.items() if name in helpers},
        cpp,
        generated,
        host,
        input_sizes(source, entry, host.slots, host.asserted) if entry else dict(host.asserted),
        wrapper,
        from_inductor,
        problem,
        project,
        uses.launched_elsewhere,
        Examples(module),
    )


def _embedded(name: str, kernel: GeneratedKernel) -> tuple[Definition | None, str | None]:
    """Parse the string that holds a kernel. Return the kernel if there is one, and the first error."""
    source = parse(kernel.source)
    inner = definitions(Module(source), kernel.source)
    if not inner:
        return None, source.error or "no @triton.jit function"
    decorated = (each for each in inner.values() if len(each.function.statement.decorators) > 1)
    found = inner.get(name) or next(decorated, list(inner.values())[-1])
    return replace(found, line=kernel.line, offset=kernel.offset), source.error


def _takes_args(statement: Statement) -> bool:
    node = statement.node
    if type(node) is not cst.FunctionDef or node.name.value.startswith("benchmark"):
        return False
    return [param.name.value for param in node.params.params] in (["args"], ["self", "args"])


def _find_call(source: Source) -> Statement | None:
    """Find `call(args)`, which newer torch releases make a method of `Runner`."""
    methods = [method for cls in source.body if cls.line.text.startswith("class Runner") for method in cls.body]
    return next((s for s in [*source.body, *methods] if s.line.text.startswith("def call(") and _takes_args(s)), None)


def is_cut_off(source: Source) -> bool:
    """Return whether Inductor's output ends before `call()` returns."""
    entry = _find_call(source)
    return entry is None or not any(type(statement.node) is cst.Return for statement in reversed(entry.body))
