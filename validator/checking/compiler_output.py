"""Recognises a Triton side that holds nothing but Inductor's output and code that its reference has too.

Such a row runs no host code of an author's, so it can be judged in the reference's own process, which is many times
faster. It may spell Inductor's calls as `export --clean` does. Anything else is a solution, however much it looks like
Inductor's.
"""

import ast
import copy
import keyword
import re
from collections.abc import Iterable
from functools import cache

from ..launch_grids import DEFINITIONS

_KERNEL_CALL = re.compile(
    r"(tl|tl\.math|tl_math|libdevice|tl\.extra(\.cuda)?\.libdevice|triton_helpers)\.[a-z]\w*|float|range"
    r"|tl\.core\.get_int_dtype"
)
_HOST_CALL = re.compile(
    r"assert_(size_stride(_grouped)?|alignment|tensor_metadata)|copy_if_misaligned|reinterpret_tensor|alloc_from_pool"
    r"|empty_strided_(cuda|cpu)|(split_scan_)?grid|get_raw_stream|(torch\.)?device|args\.clear|call"
    r"|torch\.cuda\.(_DeviceGuard|set_device)|extern_kernels\.[a-z_]\w*|max|min|float|RuntimeError"
    r"|torch\.(empty_strided|empty_like|as_strided|cuda\.device|mm|bmm|addmm|baddbmm)|triton\.cdiv"
    r"|torch\.nn\.functional\.(conv(_transpose)?[123]d|bilinear)"
)
_WRAPPER_CALL = re.compile(r"call|getattr|float|reinterpret_tensor|torch\.(as_strided|return_types\.[a-z]\w*)")
_NAMED_TUPLE = re.compile(r"(\w+) = (?:\w+\.)?(?:namedtuple|NamedTuple)\(|class (\w+)\((?:\w+\.)?NamedTuple\)")
_CONSTANT_CALL = re.compile(r"torch\.tensor|\?\.as_strided|float")
_METHODS = ("to", "copy_", "zero_", "broadcast_to", "size", "item", "contiguous", "storage_offset")
_IN_PLACE = re.compile(r".*\.(set|bernoulli|exponential|normal|uniform|index_put|scatter\w*)_")  # ATen's, as methods
_QUERIES = ("size", "dim", "numel", "len", "stride", "is_contiguous")  # calls that only read a tensor's layout
_ALIASES = {"tl": "triton.language", "tl_math": "math", "get_raw_stream": "_cuda_getCurrentRawStream"}
_CONSTANT = re.compile(r"(\w+) = torch\.(?:_C\._dynamo\.guards\._?\1|ops\.(?:aten|inductor|_quantized))")
_STATEMENTS = (
    *(ast.Assign, ast.AnnAssign, ast.AugAssign, ast.Expr, ast.Delete, ast.Return, ast.Raise, ast.With, ast.For, ast.If),
)
_OPERATORS = (ast.BinOp, ast.UnaryOp, ast.Compare, ast.AugAssign)
_NEVER = (ast.Lambda, ast.NamedExpr, ast.comprehension, ast.Starred, ast.Yield, ast.Await)
# Besides those that the installed Inductor leaves to ATen: the ones that earlier releases did, or do for some sizes.
_FALLBACKS = re.compile(
    r".*(pool|rand|normal|dropout|bernoulli|convolution|scatter|index_put|view|sparse|fft|median).*|set_|sort|topk|cum\w+"
    r"|index|nonzero|masked_select"
)


def is_compiler_output(python: str, triton: str, entry_point: str) -> bool:
    """Whether `triton` is Inductor's output for the class `entry_point` in `python`, behind a `New` wrapper."""
    try:
        reference, body = (_without_idle_statements(ast.parse(code)).body for code in (python, triton))
    except (SyntaxError, ValueError, RecursionError):
        return False
    kernels = {node.name for node in body if isinstance(node, ast.FunctionDef) and _is_kernel(node)}
    members = [part for node in reference if _is_class(node, entry_point) for part in _parts(node)]
    definitions = map(ast.unparse, reference if "namedtuple" in python.lower() else ())
    tuples = {match[1] or match[2] for match in map(_NAMED_TUPLE.match, definitions) if match}
    parts = (part for node in body if _is_class(node, f"{entry_point}New") for part in _parts(node))
    forwards = {part for part in parts if _is_forward(part, tuples)}
    spelled = cache(lambda node: ast.dump(node).replace(f"{entry_point}New", entry_point))

    def is_among(node: ast.AST, others: Iterable[ast.AST]) -> bool:
        alike = (each for each in others if _heading(each, entry_point) == _heading(node, entry_point))
        return any(spelled(each) == spelled(node) for each in alike)

    def known(node: ast.stmt) -> bool:
        if isinstance(node, ast.FunctionDef) and node.name in kernels:
            return _is_kernel(node) and _is_plain(node, _KERNEL_CALL, kernels)
        if isinstance(node, ast.FunctionDef) and node.name == "call":
            return _is_call(node, kernels)
        if _is_class(node, f"{entry_point}New"):
            return all(part in forwards or is_among(part, members) for part in _parts(node))
        return _is_header(node) or is_among(node, [*reference, *_ported()]) or _is_literal_tensor(node)

    return bool(forwards) and all(map(known, body))


@cache
def _ported() -> list[ast.stmt]:
    """The definitions that porting adds."""
    parsed = (ast.parse(text.format(name=name)) for name, text in DEFINITIONS.items())
    return [_without_idle_statements(module).body[0] for module in parsed]


def _walk(root: ast.AST) -> list[ast.AST]:
    """The nodes of `ast.walk`, without the children of names and constants. It is quicker."""
    for node in (nodes := [root]):
        if type(node) is not ast.Name and type(node) is not ast.Constant:
            for value in vars(node).values():
                if type(value) is list:
                    nodes += [each for each in value if isinstance(each, ast.AST)]
                elif isinstance(value, ast.AST):
                    nodes.append(value)
    return nodes


def _without_idle_statements(module: ast.Module) -> ast.Module:
    """Drop the bare expressions that only read a value, so that code compares equal with and without them."""
    blocks: list[ast.AST] = [module]
    while blocks:
        node = blocks.pop()
        for field in ("body", "orelse"):
            if isinstance(block := getattr(node, field, None), list):
                block[:] = [each for each in block if not (isinstance(each, ast.Expr | ast.Pass) and _only_reads(each))]
                blocks += block
    return module


def _only_reads(node: ast.stmt) -> bool:
    parts = _walk(node)
    calls = (_dotted(part.func).rpartition(".")[2] for part in parts if isinstance(part, ast.Call))
    return all(name in _QUERIES for name in calls) and not any(isinstance(part, _NEVER) for part in parts)


def _is_call(node: ast.FunctionDef, kernels: set[str]) -> bool:
    """Whether the function `node` only checks, allocates and views tensors, launches `kernels`, and calls libraries."""
    decorated = any(ast.unparse(decorator) != "torch.no_grad()" for decorator in node.decorator_list)
    node = copy.copy(node)
    node.decorator_list = []
    node.body = [each for each in node.body if not (isinstance(each, ast.Assert) and _only_reads(each))]
    return not decorated and _is_plain(node, _HOST_CALL, kernels) and not _computes(node)


def _is_class(node: ast.AST, name: str) -> bool:
    return isinstance(node, ast.ClassDef) and node.name == name


def _parts(node: ast.AST) -> list[ast.AST]:
    """A class's bases, decorators and statements."""
    return list(ast.iter_child_nodes(node))


def _heading(node: ast.AST, entry_point: str) -> tuple[type, str]:
    """What two nodes share if one is a copy of the other. It is quicker to compare than their whole trees."""
    return type(node), (getattr(node, "name", None) or "").replace(f"{entry_point}New", entry_point)


def _is_kernel(node: ast.FunctionDef) -> bool:
    return [ast.unparse(decorator) for decorator in node.decorator_list] == ["triton.jit"]


def _is_forward(node: ast.AST, tuples: set[str]) -> bool:
    """Whether `node` is a `forward` that only hands tensors to `call()`, and arranges its results, also in `tuples`."""
    if not (isinstance(node, ast.FunctionDef) and node.name == "forward" and not node.decorator_list):
        return False
    node = copy.copy(node)
    node.body = [statement for statement in node.body if not _is_assertion(statement)]
    calls = [part for part in _walk(node) if isinstance(part, ast.Call)]
    names = [ast.unparse(call.func) for call in calls]
    # `getattr` only reaches a submodule or a tensor, under a name that no attribute can spell.
    reached = [call.args[1:] for call, name in zip(calls, names, strict=True) if name == "getattr"]
    odd = all(len(rest) == 1 and _is_odd_name(rest[0]) for rest in reached)
    return names.count("call") == 1 and odd and _is_plain(node, _WRAPPER_CALL, tuples) and not _computes(node)


def _is_odd_name(node: ast.expr) -> bool:
    name = node.value if isinstance(node, ast.Constant) else None
    return isinstance(name, str) and (keyword.iskeyword(name) or not name.isidentifier())


def _is_assertion(node: ast.stmt) -> bool:
    """Whether `node` only asserts something of values that are already there."""
    if not isinstance(node, ast.Assert):
        return False
    parts = _walk(node)
    calls = (ast.unparse(part.func) for part in parts if isinstance(part, ast.Call))
    return all(name == "float" for name in calls) and not any(isinstance(part, _NEVER) for part in parts)


def _is_literal_tensor(node: ast.stmt) -> bool:
    """Whether `node` gives a name of its own to a tensor whose values it lists."""
    if not (isinstance(node, ast.Assign) and re.match(r"\w*constant\w* = torch\.tensor\(", ast.unparse(node))):
        return False
    parts = _walk(node.value)
    calls = all(_CONSTANT_CALL.fullmatch(_dotted(part.func)) for part in parts if isinstance(part, ast.Call))
    return calls and not any(isinstance(part, _NEVER) for part in parts)


def _computes(function: ast.FunctionDef) -> bool:
    """Whether `function` applies an operator to a name that may be a tensor: any that is not set to a number."""
    nodes = _walk(function)
    constant = {n.targets[0] for n in nodes if isinstance(n, ast.Assign) and _is_number(n.value)}
    stored = [node for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)]
    others = {node.id for node in stored if node not in constant} | {n.arg for n in nodes if isinstance(n, ast.arg)}
    numbers = {"max", "min", "float", *(node.id for node in stored)} - others
    operands = (part for node in nodes if _is_operation(node) for part in _walk(node))
    measured = {n.value for n in nodes if isinstance(n, ast.Attribute) and n.attr in ("size", "storage_offset")}
    return any(isinstance(part, ast.Name) and part.id not in numbers and part not in measured for part in operands)


def _is_operation(node: ast.AST) -> bool:
    return isinstance(node, _OPERATORS) or (
        isinstance(node, ast.Call) and _dotted(node.func) in ("max", "min", "float")
    )


def _is_number(node: ast.expr) -> bool:
    """Whether `node` is a constant, a size or an item of a tensor, or an operation, whose operands must be numbers."""
    read = isinstance(node, ast.Call) and _dotted(node.func).endswith((".size", ".item"))
    return read or isinstance(node, ast.Constant) or _is_operation(node)


def _is_header(node: ast.stmt) -> bool:
    """Whether `node` is an import that binds no name to something else, or one of Inductor's abbreviations."""
    if isinstance(node, ast.Import | ast.ImportFrom):
        return all(name.asname is None or _ALIASES.get(name.asname) == name.name for name in node.names)
    return isinstance(node, ast.Assign) and bool(_CONSTANT.fullmatch(ast.unparse(node)))


def _is_plain(function: ast.FunctionDef, allowed: re.Pattern[str], kernels: set[str]) -> bool:
    """Whether `function` only binds local names, and calls only `kernels` and the functions that `allowed` matches."""
    called, bound = set(), {argument.arg for argument in _walk(function.args) if isinstance(argument, ast.arg)}
    for node in _walk(function):
        if isinstance(node, ast.Name):
            bound.update([node.id] * isinstance(node.ctx, ast.Store))
        elif isinstance(node, ast.Call):
            called.add(_dotted(node.func.value if isinstance(node.func, ast.Subscript) else node.func))
        elif isinstance(node, ast.Attribute | ast.Subscript):
            if isinstance(node.ctx, ast.Store | ast.Del) or getattr(node, "attr", "").startswith("__"):
                return False
        elif isinstance(node, _NEVER) or (
            isinstance(node, ast.stmt) and node is not function and not isinstance(node, _STATEMENTS)
        ):
            return False
    functions = {name for name in called if name.rpartition(".")[2] not in _METHODS}
    functions -= {name for name in functions if allowed is _HOST_CALL and _IN_PLACE.fullmatch(name)}
    return not bound & {name.partition(".")[0] for name in functions - {"args.clear"}} and all(
        name in kernels or allowed.fullmatch(name) or (allowed is _HOST_CALL and _is_fallback(name))
        for name in functions
    )


def _dotted(node: ast.expr) -> str:
    if isinstance(node, ast.Attribute):
        return f"{_dotted(node.value)}.{node.attr}"
    return node.id if isinstance(node, ast.Name) else "?"


@cache
def _is_fallback(name: str) -> bool:
    """Whether `name` is an ATen op for which Inductor writes no kernel, or the public call that runs one."""
    from torch._inductor import lowering

    if match := re.fullmatch(r"(?:torch\.ops\.)?aten\.(\w+)\.\w+", name):
        ops = [match[1]]
    elif match := re.fullmatch(r"torch\.(?:nn\.functional\.|(linalg|special|fft|sparse)\.)?([a-z]\w*)", name):
        ops = [f"{prefix}{'_'.join(filter(None, match.groups()))}" for prefix in ("", "_")]
    else:
        return False
    installed = {str(op).split(".")[1] for op in getattr(lowering, "fallbacks", ()) if str(op).startswith("aten.")}
    return any(op in installed or _FALLBACKS.fullmatch(op) for op in ops)
