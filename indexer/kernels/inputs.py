"""Finds the shape of each input of `call()`, from Inductor's assertions or else from its example inputs."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

import libcst as cst

from ..records import Problem, Shape, Slot
from ..syntax import Source, Statement, descend
from ..syntax.nodes import code, dotted, written_shape

Size = Shape | str  # a shape that has symbols is kept as text, such as `(s0, 64)`

_SYMBOL = re.compile(r"(?:s|u|zf|zuf)\d+")
_BENCHMARK = ("def get_args(", "def benchmark_compiled_module(")
_STATES_SIZES = re.compile(r"assert_\w+\(|def (get_args|benchmark_compiled_module)\(")
_SHAPE_ARGUMENT = {"rand_strided": 0, "torch.as_strided": 1}


def asserted_sizes(call: cst.Call) -> tuple[tuple[str, Size], ...]:
    """Return the variables whose size `call` asserts, each with that size. Any other call gives none."""
    name = dotted(call.func)
    if not name.startswith("assert_size_stride") or len(call.args) < 2:
        return ()
    tensors, sizes = call.args[0].value, call.args[1].value
    if isinstance(tensors, cst.Tuple) and isinstance(sizes, cst.Tuple):  # `assert_size_stride_grouped`
        pairs = zip(tensors.elements, sizes.elements, strict=False)
        return tuple((dotted(tensor.value), _size(size.value)) for tensor, size in pairs)
    return ((dotted(tensors), _size(sizes)),)


def compared_shape(node: cst.Assert) -> tuple[tuple[str, Size], ...]:
    """Return the variable and size in `assert x.shape == (4, 4) and ...`. Any other assertion gives none."""
    test = node.test
    while type(test) is cst.BooleanOperation and type(test.operator) is cst.And:
        test = test.left
    match test:
        case cst.Comparison(
            cst.Attribute(cst.Name(name), cst.Name("shape")), [cst.ComparisonTarget(cst.Equal(), size)]
        ):
            return ((name, _size(size)),)
    return ()


def _size(node: cst.CSTNode) -> Size:
    shape = written_shape(node)
    return code(node) if shape is None else shape


def has_benchmark(source: Source) -> bool:
    """Return whether `source` has the whole function with which Inductor runs `call()` on example inputs."""
    functions = (statement for statement in source.body if statement.line.text.startswith(_BENCHMARK[1]))
    return any(type(statement.node) is cst.Return for function in functions for statement in function.body)


def _assignments(functions: Sequence[Statement]) -> Iterator[tuple[str, cst.BaseExpression]]:
    for function in functions:
        for statement in function.body:
            if type(node := statement.node) is cst.Assign:
                yield dotted(node.targets[0].target), node.value


def input_sizes(
    source: Source, entry: Statement, names: list[str], asserted: dict[str, Size]
) -> dict[str, Size | None]:
    """Return the size of each input, or None for one that is not a tensor. An input of unknown size is left out.

    Inductor asserts nothing about an input that is empty or that no step reads. Such an input has its example's shape,
    unless the graph has symbolic sizes, where an example is only one of the shapes that fit.

    Args:
        source: The program.
        entry: Its `call()`.
        names: The inputs of `call()`.
        asserted: The sizes that it asserts.
    """
    if asserted.keys() >= set(names):
        return dict(asserted)
    symbols = {dotted(value) for target, value in _assignments([entry]) if _SYMBOL.fullmatch(target)}
    dynamic = bool(symbols) or any(isinstance(size, str) for size in asserted.values())
    sizes: dict[str, Size | None] = dict.fromkeys(symbols)
    for target, value in _assignments([s for s in source.body if s.line.text.startswith(_BENCHMARK)]):
        position = _SHAPE_ARGUMENT.get(dotted(value.func)) if isinstance(value, cst.Call) else None
        if position is None:
            sizes[target] = None
        elif isinstance(value, cst.Call) and position < len(value.args) and not dynamic:
            sizes[target] = _size(value.args[position].value)
    unused = {f"_{name}": size for name, size in sizes.items()}  # as a linter renames an input that is never read
    return unused | sizes | asserted


def unknown_sizes(source: Source, field: str, names: list[str], sizes: dict[str, Size | None]) -> tuple[Problem, ...]:
    """Return a problem for the column `field` if some of the inputs `names` are not in `sizes`.

    Code with neither size assertions nor example inputs has no shape that could have been missed, so it gets none.
    """
    unknown = [name for name in names if name not in sizes]
    if not (unknown and any(_STATES_SIZES.match(statement.line.text) for statement in descend(source.body))):
        return ()
    listed = ", ".join(unknown[:5]) + (f" and {len(unknown) - 5} more" if unknown[5:] else "")
    return (Problem(field, "shape", f"call() does not state the shape of {listed}"),)


def slots(names: list[str], sizes: dict[str, Size | None], arguments: Sequence[str]) -> tuple[Slot, ...]:
    """Return a record for each of the inputs `names`, with its size and which of a wrapper's `arguments` it gets."""
    found = [sizes.get(name) for name in names]
    repeats, bound = Counter(found), dict(enumerate(arguments))
    return tuple(
        Slot(ordinal, name, size, bound.get(ordinal), repeats[size] > 1)
        if isinstance(size, tuple)
        else Slot(ordinal, name, None, bound.get(ordinal), False, size)
        for ordinal, (name, size) in enumerate(zip(names, found, strict=True))
    )
