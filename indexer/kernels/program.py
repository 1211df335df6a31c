"""One Triton program read whole: its kernels, its host code and its wrapper."""

import re
from typing import NamedTuple

import libcst as cst

from ..records import Problem
from ..syntax import Source, Statement, descend
from .body import Body, parameters, read_body
from .definitions import Embedded, Jitted, embedded, jitted
from .fused import category
from .host import Host, Signature
from .wrapper import Wrapper, find_wrapper

_PREAMBLE = re.compile(r"(assert_size_stride|async_compile) = ")
_CPP = re.compile(r"(\w+) = async_compile\.cpp")


class Definition(NamedTuple):
    line: int
    params: list[cst.Param]
    body: Body
    function: Statement


class Program(NamedTuple):
    source: Source
    kernels: dict[str, Definition]
    device_functions: dict[str, Definition]
    cpp_kernels: frozenset[str]
    printed: dict[str, Embedded]
    host: Host
    wrapper: Wrapper | None
    from_inductor: bool
    problem: Problem | None


def read_program(source: Source, field: str, may_be_empty: bool = False) -> Program:
    plain, printed, error = jitted(source), embedded(source), source.error
    defined = {name: _define(plain, function, function.line.number) for name, function in plain.functions.items()}
    for name, kernel in printed.items():
        inner, inner_error = kernel.read()
        if inner_error or not inner.functions:
            error = error or f"kernel {name}, {inner_error or 'no @triton.jit function'}"
        if inner.functions:
            defined[name] = _define(inner, inner.functions.get(name) or kernel.main(inner), kernel.line)

    texts = [statement.line.text for statement in source.body]
    generated = bool(printed) or any(category(name, None) != "custom" for name in defined)
    entry = _entry(source) if generated or any(map(_PREAMBLE.match, texts)) else None
    alone = may_be_empty and not printed  # a file with one of Inductor's kernels, as its cache has them
    from_inductor = entry is not None or (generated and not alone)
    cpp = frozenset(match[1] for match in map(_CPP.match, texts) if match)
    host = Host({n: Signature([p.name.value for p in k.params], k.body.stores_to) for n, k in defined.items()}, cpp)
    if entry:  # graph partitions and the branches of `cond` are functions of their own, defined first
        for part in filter(_takes_args, source.body):
            host.read(descend(part.body) if part is not entry else ())
        host.outputs = None
        host.read(descend(entry.body))
    else:
        inside = {statement for function in plain.functions.values() for statement in descend(function.body)}
        host.read(statement for statement in descend(source.body) if statement not in inside)

    used = {used for name, kernel in defined.items() for used in kernel.body.uses if used != name}
    used |= {name for name, kernel in defined.items() if kernel.body.returns}
    helpers = used - {launch.kernel for launch in host.launches} - set(printed)
    missing = None
    if entry is None and not may_be_empty and any("CppWrapperCodeCache.load" in text for text in texts):
        missing = "its call() is C++, which is not read: compile it without cpp_wrapper"
    elif from_inductor and (entry is None or host.outputs is None):
        missing = "it is cut off before the end of call()"
    elif not (from_inductor or defined or may_be_empty):
        missing = "it holds no kernel and no call(), so it is cut off or not Triton code"
    return Program(
        source,
        {name: kernel for name, kernel in defined.items() if name not in helpers},
        {name: kernel for name, kernel in defined.items() if name in helpers},
        cpp,
        printed,
        host,
        find_wrapper(source),
        from_inductor,
        Problem.unparsed(field, error) if error else Problem(field, "incomplete", missing) if missing else None,
    )


def _define(text: Jitted, function: Statement, line: int) -> Definition:
    params = parameters(cst.ensure_type(function.node, cst.FunctionDef))
    return Definition(line, params, read_body(function, text.aliases, text.functions), function)


def _takes_args(statement: Statement) -> bool:
    node = statement.node
    if type(node) is not cst.FunctionDef or node.name.value.startswith("benchmark"):
        return False
    return [param.name.value for param in node.params.params] in (["args"], ["self", "args"])


def _entry(source: Source) -> Statement | None:
    """`call(args)`, which newer releases make a method of `Runner`."""
    methods = [method for cls in source.body if cls.line.text.startswith("class Runner") for method in cls.body]
    return next((s for s in [*source.body, *methods] if s.line.text.startswith("def call(") and _takes_args(s)), None)


def is_cut_off(source: Source) -> bool:
    """Whether Inductor's output stops before `call()` returns."""
    entry = _entry(source)
    return entry is None or not any(type(statement.node) is cst.Return for statement in entry.body)
