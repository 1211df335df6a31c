"""One Triton text read whole: its kernels, its host code and its wrapper."""

from typing import NamedTuple

import libcst as cst

from ..records import Problem
from ..syntax import Source, Statement, descend
from .body import Body, parameters, read_body
from .definitions import Embedded, Jitted, embedded, jitted
from .fused import category
from .host import Host, Signature
from .wrapper import Wrapper, find_wrapper


class Definition(NamedTuple):
    line: int
    params: list[cst.Param]
    body: Body


class Program(NamedTuple):
    kernels: dict[str, Definition]
    printed: dict[str, Embedded]
    host: Host
    wrapper: Wrapper | None
    from_inductor: bool
    problem: Problem | None


def read_program(source: Source, field: str) -> Program:
    plain, printed, error = jitted(source), embedded(source), source.error
    kernels = {name: _define(plain, function, function.line.number) for name, function in plain.functions.items()}
    for name, kernel in printed.items():
        inner, inner_error = kernel.read()
        if inner_error or not inner.functions:
            error = error or f"kernel {name}, {inner_error or 'no @triton.jit function'}"
        if inner.functions:
            main = inner.functions.get(name) or list(inner.functions.values())[-1]
            kernels[name] = _define(inner, main, kernel.line)

    host = Host({n: Signature([p.name.value for p in k.params], k.body.stores_to) for n, k in kernels.items()})
    entry = next((statement for statement in source.body if _is_call(statement)), None)
    jit = set(plain.functions.values())
    host.read(descend(entry.body if entry else [statement for statement in source.body if statement not in jit]))
    launched = {launch.kernel for launch in host.launches}
    helpers = {used for name, kernel in kernels.items() for used in kernel.body.uses if used != name} - launched
    kernels = {name: kernel for name, kernel in kernels.items() if name not in helpers}

    from_inductor = bool(entry or printed) or any(category(name, None) != "custom" for name in kernels)
    missing = None
    if from_inductor and (entry is None or host.outputs is None):
        missing = "it is cut off before the end of call()"
    elif not from_inductor and not kernels:
        missing = "it holds no kernel and no call(), so it is cut off or not Triton code"
    problem = Problem.unparsed(field, error) if error else Problem(field, "incomplete", missing) if missing else None
    return Program(kernels, printed, host, find_wrapper(source), from_inductor, problem)


def _define(text: Jitted, function: Statement, line: int) -> Definition:
    params = parameters(cst.ensure_type(function.node, cst.FunctionDef))
    return Definition(line, params, read_body(function, text.aliases, text.functions))


def _is_call(statement: Statement) -> bool:
    node = statement.node
    return type(node) is cst.FunctionDef and node.name.value == "call" and len(node.params.params) == 1


def is_cut_off(source: Source) -> bool:
    """Whether Inductor's output stops before `call()` returns."""
    entry = next(filter(_is_call, source.body), None)
    return entry is None or not any(type(statement.node) is cst.Return for statement in entry.body)
