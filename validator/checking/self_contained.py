"""Tells from a solution's text that it cannot change its process, so that another solution may run there after it.

This is an allowlist. Such code calls torch's ops and layers and Triton's language, and sets attributes of its own
modules. It never holds one of Python's modules or a library's class as a value, and cannot look names up at run time.
"""

import ast
import builtins
import enum
import re
from collections.abc import Iterator
from functools import lru_cache
from importlib import import_module

import torch
import triton.language as tl

_MODULES = re.compile(
    r"math|typing|torch(\.(autograd|cuda|fft|linalg|special|nn|nn\.functional|nn\.init))?"
    r"|triton(\.language(\.math|\.extra(\.cuda)?(\.libdevice)?)?)?"
)
# The allowed functions and classes of these modules, besides torch's ops. Of the others, all public ones are allowed.
_MEMBERS = {
    "torch": "Tensor Size device dtype finfo iinfo is_tensor no_grad",
    "torch.autograd": "Function",
    "torch.cuda": "is_available synchronize device current_device",
    "triton": "jit autotune heuristics Config cdiv next_power_of_2",
    "typing": "Any Callable Dict List Optional Sequence Tuple Union",
}
_CONSTANTS = (int, float, enum.Enum, torch.dtype, torch.memory_format, tl.dtype)
_BUILTINS = re.compile(
    r"abs|all|any|bool|dict|divmod|enumerate|filter|float|hasattr|id|input|int|isinstance|iter|len|list|map|max|min|next"
    r"|pow|print|range|reversed|round|set|slice|sorted|staticmethod|str|sum|super|tuple|zip|\w*(Error|Exception)|__name__"
)
# The attributes that may be read from any value: those of layers, and those of tensors and plain data.
_OF_LAYERS = re.compile(
    r"(weight|bias)(_[ih]h_l\d+)?|running_(mean|var)|(in|out|num)_(features|channels|groups)|kernel_size|stride|dilation"
    r"|(output_)?padding|groups|eps|momentum|affine|normalized_shape|negative_slope|training|parameters|modules"
    r"|add_module|apply|element_ty|save_for_backward|saved_tensors"
)
_OF_VALUES = frozenset(name for kind in (torch.Tensor, list, dict, int) for name in dir(kind) if name[0] != "_")
_NEVER = (ast.Match, ast.AsyncFunctionDef)


@lru_cache(maxsize=32)  # a reference is asked about for each of its answers
def is_self_contained(code: str) -> bool:
    """Whether running `code` leaves its process as it was, apart from the GPU's memory."""
    try:
        return all(_Inspection(ast.parse(code)).allowed())
    except SyntaxError:  # none of it runs
        return True
    except (ImportError, ValueError, RecursionError, MemoryError):
        return False


class _Inspection:
    """The names that the module `tree` binds, and where it uses them."""

    def __init__(self, tree: ast.Module) -> None:
        self._nodes = list(ast.walk(tree))
        self._parents = {child: node for node in self._nodes for child in ast.iter_child_nodes(node)}
        self._imports = {pair for node in self._nodes for pair in _imported(node)}
        self._imported = dict(self._imports)
        self._classes = {node.name for node in self._nodes if isinstance(node, ast.ClassDef)}
        self._methods = {
            node.name for node in self._nodes if isinstance(node, ast.FunctionDef) and self._has_self(node)
        }

    def _has_self(self, node: ast.AST) -> bool:
        """Whether `node` is a plain method, whose `self` is an object of the code's own."""
        if not isinstance(node, ast.FunctionDef) or node.decorator_list or node.args.posonlyargs:
            return False
        return isinstance(self._parents[node], ast.ClassDef) and [each.arg for each in node.args.args[:1]] == ["self"]

    def allowed(self) -> Iterator[bool]:
        """Yield whether each part of the code is allowed."""
        yield len(self._imported) == len(self._imports)
        yield from map(self._is_allowed, self._nodes)

    def _is_allowed(self, node: ast.AST) -> bool:
        match node:
            case ast.Import(names):
                return all(_MODULES.fullmatch(alias.name) for alias in names)
            case ast.ImportFrom(module, names, level):
                return not level and all(_kind(f"{module}.{alias.name}") for alias in names)
            case ast.ClassDef(name, _, keywords, body, decorators):
                return not (keywords or decorators) and self._can_bind(name) and all(map(_suits_a_class, body))
            case ast.FunctionDef(name) | ast.ExceptHandler(_, str(name)):
                return self._can_bind(name) or name in ("__init__", "__call__")
            case ast.arg(name):
                return self._can_bind(name) and (name != "self" or self._has_self(self._parents[self._parents[node]]))
            case ast.Name(name, ast.Load()):
                return self._can_use(node, name)
            case ast.Name(name):
                return self._can_bind(name) and name != "self"
            case ast.Attribute():
                return self._can_reach(node)
        return not isinstance(node, _NEVER)

    def _can_bind(self, name: str) -> bool:
        return name not in (*self._imported, "isinstance", "super") and not name.startswith("__")

    def _can_use(self, node: ast.expr, name: str) -> bool:
        if name in self._imported:
            dotted = self._imported[name]
            while isinstance(parent := self._parents[node], ast.Attribute):
                node, dotted = parent, f"{dotted}.{parent.attr}"
            kind = _kind(dotted) if isinstance(getattr(node, "ctx", None), ast.Load) else ""
            return kind == "value" or (kind == "class" and self._only_names(node))
        if name in self._classes:
            parent = self._parents[node]
            return self._only_names(parent if isinstance(parent, ast.Attribute) and parent.attr == "apply" else node)
        is_builtin = name.startswith("__") or hasattr(builtins, name)
        return name not in self._methods and (not is_builtin or bool(_BUILTINS.fullmatch(name)))

    def _only_names(self, node: ast.AST) -> bool:
        """Whether the class `node` is called, derived from, tested for or declared, and not passed on."""
        match parent := self._parents[node]:
            case ast.Call(ast.Name("isinstance" | "super")) | ast.ClassDef():
                return True
            case ast.Tuple() | ast.Subscript() | ast.BinOp():
                return self._only_names(parent)
        return any(getattr(parent, field, None) is node for field in ("func", "annotation", "returns"))

    def _can_reach(self, node: ast.Attribute) -> bool:
        root: ast.expr = node
        while isinstance(root, ast.Attribute):
            root = root.value
        if isinstance(root, ast.Name) and root.id in self._imported:
            return True  # `_can_use` looks at the whole name
        match node:
            case ast.Attribute(ast.Name("self"), name):
                return not name.startswith("__")
            case ast.Attribute(ast.Call(ast.Name("super")), "__init__"):
                return True
            case ast.Attribute(_, name, ast.Load()):
                return name in _OF_VALUES or bool(_OF_LAYERS.fullmatch(name))
        return node.attr in ("data", "requires_grad", "weight", "bias")


def _imported(node: ast.AST) -> Iterator[tuple[str, str]]:
    """Yield each name that `node` imports, with the dotted name that it stands for."""
    for alias in node.names if isinstance(node, ast.Import | ast.ImportFrom) else ():
        if isinstance(node, ast.ImportFrom):
            yield alias.asname or alias.name, f"{node.module}.{alias.name}"
        else:
            yield (alias.asname, alias.name) if alias.asname else (alias.name.partition(".")[0],) * 2


def _suits_a_class(node: ast.stmt) -> bool:
    return isinstance(node, ast.FunctionDef | ast.Pass) or isinstance(getattr(node, "value", None), ast.Constant)


@lru_cache(maxsize=4096)
def _kind(dotted: str) -> str:
    """What a library's name is: a `module`, a `class`, or a `value` such as a function. Empty if it is not allowed."""
    if _MODULES.fullmatch(dotted):
        return "module"
    owner, _, name = dotted.rpartition(".")
    if not _MODULES.fullmatch(owner) or (name[0] in "_*" and not name.startswith("_calculate_")):  # of `nn.init`
        return ""
    found = vars(import_module(owner)).get(name)
    is_op = owner == "torch" and name != "from_file" and hasattr(torch._C._VariableFunctions, name)
    if is_op or isinstance(found, _CONSTANTS):
        return "value"
    if owner in _MEMBERS and name not in _MEMBERS[owner].split():
        return ""
    return "class" if isinstance(found, type) else "value" if found is None or callable(found) else ""
