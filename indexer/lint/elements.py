"""Works out how many elements a tensor has, where a program states its sizes."""

from collections.abc import Iterable

from ..flow import Function, Module, Polynomial, Value, polynomial, trace
from ..flow.modules import memoized
from .callers import calls_of
from .rule import File

_FROM_SIZES = frozenset({"empty", "zeros", "ones", "rand", "randn", "full", "empty_strided", "empty_strided_cuda"})
_SAME_COUNT = frozenset(
    {"cuda", "to", "contiguous", "float", "half", "clone", "detach", "view", "reshape", "flatten", "squeeze"}
    | {"unsqueeze", "permute", "transpose", "t", "softmax", "abs"}
)
_MAX_CALLERS = 4  # how far up a tensor is followed


def elements(file: File, tensor: Value, function: Function | None, depth: int = 0) -> int | None:
    """Return the most elements that `tensor` has, or None if that is not known.

    Args:
        file: The file that is being checked.
        tensor: It is followed through views and callers, to constant sizes or to the program's `get_inputs`.
        function: The function that `tensor` is a value of.
        depth: The number of callers that have been followed.
    """
    while tensor.args and (tensor.op.endswith("_like") or tensor.name in _SAME_COUNT):
        tensor = tensor.args[0]
    if function is None or depth > _MAX_CALLERS:
        return _created(tensor)
    if shape := _asserted_shapes(function).get(tensor):
        return _product([shape])
    if tensor.op != "parameter":
        return _created(tensor)
    if function.name == "forward" and "self" in function.declared and len(_modules(function.module)) == 1:
        inputs = dict(zip(list(function.declared)[1:], _example_inputs(function.module), strict=False))
        return elements(file, inputs[tensor.data], None) if tensor.data in inputs else None
    most = 0
    for call in calls_of(file, function):
        passed, place = call.keywords.get(tensor.data), call.place
        if not (passed and place) or (count := elements(file, passed, place.function, depth + 1)) is None:
            return None
        most = max(most, count)
    return most or None


def largest_input(file: File) -> int | None:
    """Return the elements of the largest tensor that the file's `get_inputs` is known to make."""
    return max(filter(None, (elements(file, each, None) for each in _example_inputs(file.module))), default=None)


@memoized
def _asserted_shapes(function: Function) -> dict[Value, Value]:
    """Return the sizes that the first `assert_size_stride` of each tensor in `function` gives it."""
    checks = (each for each in reversed(trace(function).values) if each.name == "assert_size_stride")
    return {each.args[0]: each.args[1] for each in checks if len(each.args) > 1}


def _modules(module: Module) -> list[Function]:
    """Return the `forward` of each `nn.Module`. If there are several, an inner one gets other tensors."""
    return [each for each in module.functions.values() if each.name == "forward" and "self" in each.declared]


def _example_inputs(module: Module) -> tuple[Value, ...]:
    results = [trace(each).result for each in module.functions.values() if each.name == "get_inputs"]
    return results[-1].args if results and results[-1].op == "tuple" else ()


def _created(tensor: Value) -> int | None:
    if tensor.op == "torch.randint":
        return _product([each for each in tensor.inputs if each.op == "tuple"][:1])
    return _product(tensor.args) if tensor.name in _FROM_SIZES and tensor.op[0] != "." else None


def _product(arguments: Iterable[Value]) -> int | None:
    """Multiply sizes that are given one by one, or as a tuple in the first place."""
    sizes = list(arguments)
    total = Polynomial.of(1)
    for size in sizes[0].args if sizes and sizes[0].op == "tuple" else sizes:
        total *= polynomial(size)
    return total.integer if sizes else None
