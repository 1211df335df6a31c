"""Reads one statement of host code: the buffer that it allocates, aliases or asserts, and its possible steps."""

import math
import re
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain

import libcst as cst

from ..catalog import op_name
from ..records import Buffer
from ..syntax.limits import CACHED_LINES, CACHED_PARTS
from ..syntax.nodes import as_int, children, code, dotted, literal, walk, written_shape
from .inputs import Size, asserted_sizes, compared_shape

_ALLOCATES = re.compile(r"empty_strided(_\w+)?|empty|torch\.empty_strided")
_VIEWS = frozenset({"reinterpret_tensor", "as_strided", "torch.as_strided", "alloc_from_pool"})
LIBRARY = re.compile(r"(extern_kernels|aten|inductor_ops|_quantized|torch\.ops\.\w+)\.\w+")
_EXTERN = re.compile(r"mm|bmm|addmm|baddbmm|conv(_transpose)?\dd")
# Views, allocations, and the clearing of a kernel's workspace. A copy is a step of its own kind.
_NO_STEP = frozenset({"as_strided", "empty", "empty_like", "empty_strided", "zero", "copy"})
_ITEM_BYTES = {"bool": 1, "float": 4, "double": 8, "half": 2, "long": 8, "int": 4}


@dataclass(slots=True)
class _Argument:
    keyword: str | None
    tensors: tuple[str, ...]
    number: int | None


@dataclass(slots=True)
class HostCall:
    """A call that may be a step: a launch if `name` turns out to be a kernel."""

    name: str
    launch: bool
    grid: str | None
    arguments: tuple[_Argument, ...]
    keywords: tuple[tuple[str, str], ...]


@dataclass(slots=True)
class HostStatement:
    """What one statement assigns, allocates, asserts and calls."""

    target: str = ""
    alias_of: str = ""
    buffer: Buffer | None = None
    asserted: tuple[tuple[str, Size], ...] = ()
    calls: tuple[HostCall, ...] = ()


def tensor_names(node: cst.CSTNode) -> tuple[str, ...]:
    """Return the names of the variables that an argument refers to, looking through views and lists."""
    if type(node) is cst.Subscript:
        return tensor_names(node.value)
    if type(node) is cst.Call and node.args and dotted(node.func) in _VIEWS:
        return tensor_names(node.args[0].value)
    if type(node) is cst.Call and type(node.func) is cst.Attribute and node.func.attr.value == "contiguous":
        return tensor_names(node.func.value)
    if type(node) is cst.List or type(node) is cst.Tuple:
        return tuple(name for item in node.elements for name in tensor_names(item.value))
    return (node.value,) if type(node) is cst.Name else ()


@lru_cache(maxsize=100)
def item_bytes(dtype: str | None) -> int | None:
    """Return the bytes in one element of torch's `dtype`, or None if it is not known."""
    bits = re.search(r"\d+", dtype or "")
    return int(bits[0]) // 8 if bits else _ITEM_BYTES.get(dtype or "")


def _buffer(name: str, call: cst.Call) -> Buffer:
    shape, stride = (written_shape(call.args[i].value) if i < len(call.args) else None for i in (0, 1))
    written = (dotted(arg.value) for arg in call.args)
    dtype = next((name.removeprefix("torch.") for name in written if name.startswith("torch.")), None)
    if shape is None or (size := item_bytes(dtype)) is None:
        return Buffer(name, shape, dtype, None)
    count = math.prod(shape)
    if count and stride is not None:  # a padded layout takes more room than its elements
        count = 1 + sum((length - 1) * step for length, step in zip(shape, stride, strict=False))
    return Buffer(name, shape, dtype, as_int(count * size))


def public_op(name: str) -> tuple[str, str] | None:
    """Return the kind of library call and the op, if `name` is a function of torch's or a method that works in place.

    `export --clean` writes these in place of `extern_kernels` and ATen's own ops.
    """
    method = name.rpartition(".")[2]
    op = op_name(name if name.startswith("torch.") else f"Tensor.{method}" if method.endswith("_") else "")
    if not op or op in _NO_STEP:
        return None
    return ("extern", "convolution" if op.startswith("conv") else op) if _EXTERN.fullmatch(op) else ("aten", op)


def _possible_step(call: cst.Call) -> HostCall | None:
    func = call.func
    name = dotted(func.value if type(func) is cst.Subscript else func)
    launch = type(func) is cst.Subscript or name.endswith(".run")
    if type(func) is cst.Attribute and not name and public_op(method := f".{func.attr.value}"):
        name = "".join(tensor_names(func.value)[:1]) + method  # of a view, or of a new tensor
    if not (launch or _may_be_step(name)):
        return None
    return read_call(call, name.removesuffix(".run") if launch else name, launch)


@lru_cache(maxsize=1_000)
def _may_be_step(name: str) -> bool:
    is_library = bool(LIBRARY.match(name) or public_op(name))
    return is_library or name.startswith(("cpp_", "kernel_cpp_")) or name.endswith(".copy_")


def read_call(call: cst.Call, name: str, launch: bool) -> HostCall:
    """Return the grid and arguments of `call`, which calls or, with `launch`, launches `name`."""
    func = call.func
    grid = next((arg.value for arg in call.args if arg.keyword and arg.keyword.value == "grid"), None)
    arguments = tuple(map(_argument, call.args))
    parts = func.slice if type(func) is cst.Subscript else [grid] if grid else []
    return HostCall(name, launch, " ".join(map(code, parts)) or None, arguments, keywords(call) if launch else ())


@lru_cache(maxsize=CACHED_PARTS)
def _argument(arg: cst.Arg) -> _Argument:
    keyword, value = arg.keyword.value if arg.keyword else None, arg.value
    if type(value) is cst.Name:
        return _Argument(keyword, (value.value,), None)
    return _Argument(keyword, tensor_names(value), as_int(literal(value)))


def keywords(launch: cst.Call) -> tuple[tuple[str, str], ...]:
    """Return the keywords that `launch` passes besides its grid and stream, each with its value as written."""
    named = [(arg.keyword.value, arg.value) for arg in launch.args if arg.keyword]
    return tuple([(name, code(value)) for name, value in named if name not in ("grid", "stream")])


@lru_cache(maxsize=CACHED_LINES)
def read_statement(node: cst.CSTNode) -> HostStatement:
    """Return what the statement `node` does. The result for each distinct statement is cached."""
    if type(node) is cst.Assert and (asserted := compared_shape(node)):
        return HostStatement(asserted=asserted)
    target = dotted(node.targets[0].target) if type(node) is cst.Assign else ""
    value = node.value if type(node) is cst.Assign or type(node) is cst.Expr else None
    if type(value) is cst.Call and value.args:
        if asserted := asserted_sizes(value):
            return HostStatement(asserted=asserted)
        if target and _ALLOCATES.fullmatch(dotted(value.func)):
            return HostStatement(target, buffer=_buffer(target, value))
    if target and value and len(aliased := tensor_names(value)) == 1:
        return HostStatement(target, alias_of=aliased[0])
    if type(value) is not cst.Call:
        return HostStatement(target, calls=_possible_steps(node))
    before = node.targets if type(node) is cst.Assign else ()
    steps = chain(*map(_possible_steps, before), [_possible_step(value)], *map(_possible_steps, children(value)))
    return HostStatement(target, calls=tuple(filter(None, steps)))


@lru_cache(maxsize=CACHED_PARTS)
def _possible_steps(node: cst.CSTNode) -> tuple[HostCall, ...]:
    """Return the calls in `node` that may be steps. Lines share the parts of their calls, and so these results."""
    return tuple(filter(None, [_possible_step(inner) for inner in walk(node) if type(inner) is cst.Call]))
