"""Every place where a file launches a kernel, also in code that the trace of its function does not reach."""

import re
from collections.abc import Iterator
from contextlib import suppress

import libcst as cst

from ..syntax import Statement, descend
from ..syntax.limits import deep_recursion
from ..syntax.nodes import dotted, walk
from ..syntax.words import word_ends
from .calls import LAUNCH
from .expressions import evaluate
from .frames import Frame, TooLargeError
from .launches import Launch, launches
from .modules import Function, Module
from .statements import Trace, run, trace
from .values import Value, alternatives

_TRAILER = re.compile(r"\s*[\[(.]")
_Scopes = tuple[Function, ...]  # the functions around a statement, outermost first
_Copies = dict[tuple[cst.CSTNode, cst.CSTNode], cst.CSTNode]  # of a launch's node, by its statement's node and its own


def launch_sites(module: Module) -> list[Launch]:
    """Return one launch for each place in `module` and kernel that it may launch.

    Besides `launches`, these are in a lambda that is only passed on, in a class's body, in dead code, or in an inner
    function that takes its kernel from the function around it. A call that hands one of the file's kernels to a
    function that launches it counts too.
    """
    found = {_site(launch.value): launch for launch in (*launches(module), *_through_launchers(module))}
    known = {site[:2] for site in found}
    frames: dict[_Scopes, Frame] = {}
    for scopes, statement, call in _candidates(module, module.source.body, ()):
        if (statement, call) not in known and not (len(scopes) == 1 and _is_traced(scopes[0], statement, call)):
            with suppress(TooLargeError, RecursionError), deep_recursion():
                for launch in _evaluated(module, scopes, statement, call, frames):
                    found.setdefault(_site(launch.value), launch)
    return sorted(found.values(), key=lambda launch: launch.value.line)


def _site(launch: Value) -> tuple[Statement | None, cst.CSTNode | None, Function]:
    return launch.place.statement if launch.place else None, launch.node, launch.data


def _through_launchers(module: Module) -> Iterator[Launch]:
    """Yield a launch for each call such as `launch(kernel, grid, x)`, placed at that call."""
    names = {kernel.name for kernel in module.jit_functions()}
    copies: _Copies = {}
    for caller in (each for each in module.functions.values() if names and not each.is_jit):
        if _passes_on(caller, names):
            host = trace(caller)
            for call in (value for value in host.values if value.op == "call" and value.data):
                for each in _launched_by(call):
                    node = _node_at(call, each, copies)
                    value = Value("launch", each.args, each.data, each.keywords, (), node, call.place)
                    yield Launch(value, value.data, caller, host)


def _node_at(call: Value, launch: Value, copies: _Copies) -> cst.CSTNode | None:
    """Return the node of `launch` for the statement of `call`. Another line's is copied, as lines share arguments."""
    if not (call.place and launch.place and launch.node) or launch.place.statement.node is call.place.statement.node:
        return launch.node
    return copies.setdefault((launch.place.statement.node, launch.node), launch.node.with_changes())


def _passes_on(function: Function, names: set[str]) -> bool:
    """Return whether `function` has one of `names` without a subscript, a call or an attribute after it."""
    text = ";".join([statement.line.text for statement in descend(function.statement.body)])
    ends = (end for name in names for end in word_ends(text, name))
    return not all(_TRAILER.match(text, end) for end in ends)


def _launched_by(call: Value) -> list[Value]:
    """Return a launch for each kernel that `call` passes, and that the function which it calls launches."""
    function, options = call.data, (each for argument in call.keywords.values() for each in alternatives(argument))
    kernels = {each.data for each in options if each.op == "function" and each.data.is_jit}
    variables = function.parameters | dict(call.keywords)
    frame = Frame(function.module, function, function.statement, [], variables, function.closure, callers=(function,))
    if kernels and not function.is_jit:
        with suppress(TooLargeError, RecursionError), deep_recursion():
            run(frame, function)
    inner = (each.data for each in frame.variables.values() if each.op == "function" and each.data.closure is frame)
    values = [*frame.values, *(value for each in inner for value in trace(each).values)]
    return list({value.data: value for value in values if value.op == "launch" and value.data in kernels}.values())


def _candidates(
    module: Module, body: list[Statement], scopes: _Scopes
) -> Iterator[tuple[_Scopes, Statement, cst.Call]]:
    """Yield the calls in host code that have the form of a launch."""
    for statement in body:
        for node in walk(statement.node) if LAUNCH.search(statement.line.text) else ():
            if type(node) is cst.Call and (type(node.func) is cst.Subscript or dotted(node.func).endswith(".run")):
                yield scopes, statement, node
        function = module.functions.get(statement)
        if statement.body and not (function and function.is_jit):
            yield from _candidates(module, statement.body, (*scopes, function) if function else scopes)


def _is_traced(function: Function, statement: Statement, call: cst.Call) -> bool:
    return any(
        each.node is call and each.place and each.place.statement is statement for each in trace(function).values
    )


def _evaluated(
    module: Module, scopes: _Scopes, statement: Statement, call: cst.Call, frames: dict[_Scopes, Frame]
) -> list[Launch]:
    """Evaluate `call` alone, with the variables that the functions around it have at their ends."""
    outer = None
    for depth, function in enumerate(scopes, 1):
        if scopes[:depth] not in frames:
            frame = Frame(module, function, function.statement, [], dict(function.parameters), outer)
            frames[scopes[:depth]] = frame
            with suppress(TooLargeError):
                run(frame, function)
        outer = frames[scopes[:depth]]
    frame = Frame(module, scopes[-1] if scopes else None, statement, outer=outer)
    host = Trace(frame.values, evaluate(frame, call), False)
    return [Launch(value, value.data, frame.function, host) for value in host.values if value.op == "launch"]
