"""Tells what an operation on the host does to a tensor's strides."""

from ..flow import Value, alternatives

COPIES = frozenset({"clone", "empty_like", "zeros_like", "ones_like", "full_like"})  # these keep only the axes' order
_KEEPS_STRIDES = COPIES.union(
    ("to", "cuda", "float", "half", "bfloat16", "double", "type_as", "detach", "data", "requires_grad_", "rearrange"),
    ("view", "reshape", "view_as", "reshape_as", "flatten", "unflatten", "squeeze", "unsqueeze"),
)
PERMUTES = frozenset({"t", "T", "mT", "transpose", "permute", "swapaxes", "movedim"})
STRIDED_VIEWS = PERMUTES | {"expand", "expand_as", "broadcast_to", "diagonal"}
SPLITS = frozenset({"chunk", "split", "unbind"})


def operation(value: Value) -> str:
    """Return the name of the function, method or attribute that gives `value`."""
    return str(value.data) if value.op == "attribute" else value.name


def same_layout(value: Value) -> list[Value]:
    """Return the tensors whose strides `value` may have taken over."""
    if _is_placeholder(value):
        return [value.args[0].args[0]]
    if value.op in ("choice", "element"):
        return alternatives(value)
    keeps = operation(value) in _KEEPS_STRIDES and "memory_format" not in value.keywords
    return list(value.args[:1]) if keeps or is_strided_view(value) else []


def _is_placeholder(value: Value) -> bool:
    """Whether it is as in `x if bias is None else bias`, where the kernel gets `x` only to have some pointer."""
    if value.op != "choice" or value.args[0].op not in ("is", "is not"):
        return False
    absent, present = value.args[1:] if value.args[0].op == "is" else value.args[:0:-1]
    return present is value.args[0].args[0] and absent.op == "parameter"


def is_flat(value: Value) -> bool:
    """Return whether `value` is flattened. That copies nearly every strided tensor, or refuses it."""
    if value.name not in ("view", "reshape") or len(value.args) != 2:
        return value.name == "flatten" and len(value.inputs) == 1
    shape = value.args[1]
    return len(shape.args) == 1 if shape.op == "tuple" else shape.op != "star"


def is_strided_view(value: Value) -> bool:
    """Return whether `value` is a view that is not contiguous, even of a tensor that is."""
    if value.op != "index":
        return operation(value) in STRIDED_VIEWS and bool(value.args)
    owner, *indexes = value.args
    if owner.name in SPLITS:
        axis = owner.argument(1 if owner.name == "unbind" else 2, "dim")
        return axis is not None and axis.integer != 0
    after_slice = indexes[
        next((n + 1 for n, each in enumerate(indexes) if each.op == "slice" or each.text == "..."), 99) :
    ]
    stepped = any(each.op == "slice" and each.args[2].integer not in (None, 1) for each in indexes)
    return stepped or any(map(_narrows, after_slice))


def _narrows(index: Value) -> bool:
    bounds = index.args if index.op == "slice" else ()
    return index.integer is not None or any((each.op, each.data) != ("constant", None) for each in bounds)
