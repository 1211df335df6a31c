"""Evaluates calls. A device function or a short host function is inlined, and a launch is recorded."""

import re
from collections.abc import Mapping

import libcst as cst

from ..syntax import descend
from .expressions import assign, evaluate, items
from .frames import Frame
from .lookup import member
from .modules import Function, memoized
from .names import short_name
from .operators import attribute, expand, operate
from .values import Value, alternatives, constant

Keywords = Mapping[str, Value]  # `*` holds what a `*args` or `**kwargs` of unknown content passes
LAUNCH = re.compile(r"\]\s*\(|\.run\(|\[\w*grid\w*\]")  # the last as in `start = kernel[grid]`
_MAX_DEPTH = {True: 12, False: 3}  # of inlining, in a kernel and on the host
_MAX_HOST_STATEMENTS = 60
_SAME_KERNEL = frozenset({"jit", "wrap_triton", "capture_triton", "autotune", "heuristics", "libentry", "libtuner"})


def call(frame: Frame, node: cst.Call) -> Value:
    """Return the result of the call `node`."""
    func = node.func
    if type(func) is cst.Attribute:
        receiver = evaluate(frame, func.value)
        args, keywords = _arguments(frame, node)
        return _method(frame, receiver, func, args, keywords, node)
    args, keywords = _arguments(frame, node)
    return apply(frame, evaluate(frame, func), args, keywords, node)


def apply(frame: Frame, callee: Value, args: tuple[Value, ...], keywords: Keywords, node: cst.CSTNode) -> Value:
    """Return the result of calling `callee` with values that have been evaluated."""
    if callee.op == "external":
        return _external(frame, _op(callee.data), args, keywords, node)
    if callee.op == "function":
        return _function(frame, callee.data, args, keywords, node)
    if callee.op == "index" and (kernels := _kernels(frame, callee.args[0])):
        grid = callee.args[1] if len(callee.args) == 2 else frame.make("tuple", callee.args[1:], callee.node)
        return _launch(frame, kernels, grid, args, keywords, node)
    if owner := autograd_class(callee):
        return _forward(frame, owner.data, args, keywords, node)
    if callee.name in _SAME_KERNEL and args and args[0].op == "function":  # as in `triton.autotune(...)(kernel)`
        return args[0]
    return frame.make("call", (callee, *args), node, None, keywords)


def autograd_class(value: Value) -> Value | None:
    """Return the `autograd.Function` whose `apply` is `value`, as after `softmax = Softmax.apply`."""
    owner = value.args[0] if value.op == "attribute" and value.data == "apply" else None
    return owner if owner and owner.op == "class" and "forward" in owner.data else None


def bind(function: Function, args: tuple[Value, ...], keywords: Keywords) -> dict[str, Value]:
    """Return the arguments by parameter. A `*args` of unknown length, and those after it, go under `*`."""
    if not args:  # its header need not be parsed
        return dict(keywords)
    known = next((position for position, arg in enumerate(args) if arg.op == "star"), len(args))
    rest = args[min(known, len(function.declared)) :]
    unplaced = {"*": Value("tuple", rest)} if rest else {}
    return dict(zip(function.declared, args[:known], strict=False)) | unplaced | dict(keywords)


def default(function: Function, name: str) -> Value | None:
    """Return the default value of the parameter `name`, if it has one."""
    node = function.declared[name].default
    if node and ("default", name) not in function.memo:
        function.memo["default", name] = Value("unknown", data=name)  # what a default that calls its own function sees
        frame = Frame(function.module, function, function.statement, outer=function.closure)
        function.memo["default", name] = evaluate(frame, node)
    found: Value | None = function.memo.get(("default", name))
    return found


def _arguments(frame: Frame, node: cst.Call) -> tuple[tuple[Value, ...], Keywords]:
    args = items(frame, [arg for arg in node.args if not arg.keyword and arg.star != "**"])
    keywords: dict[str, Value] = {}
    for arg in node.args:
        if arg.keyword:
            keywords[arg.keyword.value] = evaluate(frame, arg.value)
        elif arg.star == "**":
            spread = evaluate(frame, arg.value)
            keywords |= spread.keywords if spread.op == "dict" else {}
            keywords |= {"*": spread} if spread.op != "dict" or spread.args else {}
    return args, keywords


def _method(
    frame: Frame, receiver: Value, func: cst.Attribute, args: tuple[Value, ...], keywords: Keywords, node: cst.Call
) -> Value:
    name, methods = func.attr.value, frame.function and frame.function.methods
    if receiver.op == "external":
        return _external(frame, _op(f"{receiver.data}.{name}"), args, keywords, node)
    if name == "run" and (kernels := _kernels(frame, receiver)):
        return _launch(frame, kernels, keywords.get("grid") or frame.make("unknown"), args, keywords, node)
    if receiver.op == "class" and name == "apply" and "forward" in receiver.data:  # an `autograd.Function`
        return _forward(frame, receiver.data, args, keywords, node)
    if receiver.op == "module" or (receiver.op == "class" and name in receiver.data):
        return apply(frame, attribute(frame, receiver, name, func), args, keywords, node)
    if (receiver.op, receiver.data) == ("parameter", "self") and methods and name in methods:
        bound = (receiver,) if "self" in methods[name].declared else ()
        return _function(frame, methods[name], (*bound, *args), keywords, node)
    if name == "append" and type(func.value) is cst.Name and len(args) == 1:
        grown = (frame.make("star", (receiver,)), *args) if receiver.op != "tuple" else (*receiver.args, *args)
        assign(frame, func.value, frame.make("tuple", grown, node))
    return _external(frame, f".{name}", (receiver, *args), keywords, node)


def _forward(
    frame: Frame, methods: Mapping[str, Function], args: tuple[Value, ...], keywords: Keywords, node: cst.CSTNode
) -> Value:
    context = (Value("unknown", data="ctx"),) if "setup_context" not in methods else ()
    return _function(frame, methods["forward"], (*context, *args), keywords, node)


def _op(qualified: str) -> str:
    """Return the `op` of a call. A relative import that was not found must not pass for a method."""
    return f"__package__{qualified}" if qualified.startswith(".") else short_name(qualified)


def _external(frame: Frame, op: str, args: tuple[Value, ...], keywords: Keywords, node: cst.CSTNode) -> Value:
    name = op.rpartition(".")[2]
    if args and (op == "tl.constexpr" or (name in _SAME_KERNEL and args[0].op == "function")):
        return args[0]
    if op in ("min", "max", "float", "int") and args and not keywords:
        return operate(frame, op, args, node)
    if op == "dict" and not args:
        return frame.make("dict", (), node, None, keywords)
    if op in ("tuple", "list") and len(args) == 1 and args[0].op == "tuple":
        return args[0]
    value = frame.make(op, args, node, None, keywords)
    axis = value.argument(1, "axis") if name == "expand_dims" and frame.in_kernel and args else None
    if axis and axis.integer is not None and (shape := args[0].shape) is not None:
        rank = len(shape) + 1
        return expand(frame, args[0], [position != axis.integer % rank for position in range(rank)], node)
    return value


def _function(
    frame: Frame, function: Function, args: tuple[Value, ...], keywords: Keywords, node: cst.CSTNode
) -> Value:
    from .statements import run

    bound = bind(function, args, keywords)
    made = frame.make("call", (), node, function, bound)
    if function in frame.callers or len(frame.callers) > _MAX_DEPTH[frame.in_kernel] or not _inlines(frame, function):
        made.shape = None
        return made
    inner = Frame(function.module, function, function.statement, frame.values, {}, function.closure, frame.guards)
    inner.loops, inner.call, inner.in_kernel = frame.loops, frame.call or made, frame.in_kernel
    inner.callers = (*frame.callers, function)
    for name in function.declared:
        unstated = None if name in bound or "*" in bound else default(function, name)
        inner.variables[name] = bound.get(name) or unstated or Value("unknown", data=name)
    return run(inner, function)


def _inlines(frame: Frame, function: Function) -> bool:
    """A host function that launches is left out, so that each launch is in the trace of one function only."""
    if frame.in_kernel or function.lambda_:
        return True
    return not function.is_jit and _is_short_without_launch(function)


@memoized
def _is_short_without_launch(function: Function) -> bool:
    lines = [statement.line.text for statement in descend(function.statement.body)]
    return len(lines) <= _MAX_HOST_STATEMENTS and not any(map(LAUNCH.search, lines))


def _kernels(frame: Frame, value: Value) -> list[Function]:
    """Return the kernels that `value` may be. `anything.name` is taken for this file's kernel of that name."""
    options = (item for each in alternatives(value) for item in _items_of_table(each))
    found = (member(frame.module, each.data) if each.op == "attribute" else each for each in options)
    return list(dict.fromkeys(each.data for each in found if each and each.op == "function" and each.data.is_jit))


def _items_of_table(value: Value) -> tuple[Value, ...]:
    """Return all items of the dict or list that `value` is looked up in, or else `value`."""
    is_lookup = value.op in ("index", ".get") and value.args[0].op in ("dict", "tuple")
    return value.args[0].inputs if is_lookup else (value,)


def _launch(
    frame: Frame, kernels: list[Function], grid: Value, args: tuple[Value, ...], keywords: Keywords, node: cst.CSTNode
) -> Value:
    for kernel in kernels:
        bound = bind(kernel, args, keywords)
        meta = Value("dict", keywords=kernel.parameters | bound)
        sizes = apply(frame, grid, (meta,), {}, node) if grid.op == "function" else grid
        frame.make("launch", (sizes,), node, kernel, bound)
    return constant(None)
