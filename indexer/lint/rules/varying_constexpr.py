"""A size that varies between calls is declared `tl.constexpr`.

Triton compiles a kernel again for each new value of a `constexpr`. If that value follows the number of elements, rows
or tokens, then most new shapes stall for a compilation and the cache keeps growing. Sizes of the
model, such as a head dimension, are accepted. So is a size that is rounded to a power of two, or capped, and a
count of blocks in the autotuner's `key`, which asks for a new tuning anyway. A batch size is reported only if the
kernel never reads it. `constexpr-batch-size` reports the others.

Remove the annotation. If the size must be a constant, round it with `triton.next_power_of_2`.
"""

from collections.abc import Iterator

from ...flow import Function, Launch, Value, trace
from ...flow.launches import constants
from ...flow.tuning import autotuner
from ...syntax.nodes import line_offset
from ..block_sizes import block_sizes, parameters_in
from ..rule import File, Rule, Violation
from ..sizes import kind_by_name, name_of, sizes

_COUNTS = {"elements": "the number of elements", "rows": "the number of rows or tokens", "batch": "the batch size"}


def violations(file: File, of_batches: bool) -> Iterator[Violation]:
    """Yield a violation at the declaration of each such parameter.

    Args:
        file: The file that is being checked.
        of_batches: Whether to report the batch sizes that a kernel computes with, or all other sizes.
    """
    for kernel in file.kernels:
        for name in (each for each in kernel.declared if each in kernel.constexprs):
            causes = list(_causes(name, kernel, file.launches_of(kernel)))
            if causes and name not in _must_be_constant(kernel):
                cause, is_batch = min(causes, key=lambda each: each[1])
                is_read = any(kernel.parameters[name] in value.inputs for value in trace(kernel).values)
                if (is_batch and is_read) == of_batches:
                    message = f"`{name}` follows {cause}, so each new shape compiles the kernel again"
                    yield Violation(_declared_at(kernel, name), f"{message}: remove its `tl.constexpr`", kernel)


def _causes(name: str, kernel: Function, launches: list[Launch]) -> Iterator[tuple[str, bool]]:
    """Yield what the parameter follows, and whether that counts whole sequences or images."""
    tuner = autotuner(kernel)
    is_key = tuner is not None and name in tuner.names("key")
    passed = [launch.arguments[name] for launch in launches if name in launch.arguments]
    for size in (size for value in passed for size in sizes(value)):
        is_meant = is_key and (size.divided or size.kind == "batch")  # a coarse count that is meant to tune again
        if size.kind != "fixed" and not is_meant:
            is_batch = size.kind == "batch" and ((size.rank or 0) > 2 or kind_by_name(name_of(size.value)) == "batch")
            counted = "the number of rows" if size.kind == "batch" and not is_batch else _COUNTS[size.kind]
            yield f"{counted} (`{name_of(size.value)}`)", is_batch
    kind = kind_by_name(name) if not launches or any(map(_is_callers, passed)) else None
    if kind and not (is_key and kind == "batch"):
        yield _COUNTS[kind], kind == "batch"


def _is_callers(value: Value) -> bool:
    return value.op == "parameter" or any(size.axis is not None for size in sizes(value) if size.value is value)


def _must_be_constant(kernel: Function) -> set[str]:
    """Return the parameters that size a block or an unrolled loop."""
    unrolled = (value for value in trace(kernel).values if value.op == "tl.static_range")
    needed = [*(size for _, size in block_sizes(kernel, constants(kernel, {}))), *unrolled]
    return {name for value in needed for name in parameters_in(value)}


def _declared_at(kernel: Function, name: str) -> int:
    line = kernel.statement.line
    return line.number + line_offset(kernel.node, line.text, kernel.declared[name].name)


_EXAMPLE = """
@triton.jit
def fill(x_ptr, n{}, BLOCK: tl.constexpr):{}
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(x_ptr + i, 0, mask=i < n)

def clear(x):
    {}
    fill[(triton.cdiv(n, 256),)](x, n, BLOCK=256)
"""
_TUNED = '@triton.autotune(CONFIGS, key=["n"])'

RULE = Rule(
    lambda file: violations(file, of_batches=False),
    "warning",
    invalid=(
        _EXAMPLE.format(": tl.constexpr", "  # !", "n = x.numel()"),
        _EXAMPLE.format(": tl.constexpr", "  # !", "n = math.ceil(x.view(-1, 64).shape[0] / cores())"),
        _EXAMPLE.format(": tl.constexpr", "  # !", "B, T, H, K, V = *x.shape, 64; n = T"),
        _EXAMPLE.format(": tl.constexpr", "  # !", "n, T, D = x.shape").replace("i < n", "i < 9"),
        _TUNED + _EXAMPLE.format(": tl.constexpr", "  # !", "n = x.numel()"),
        "@triton.jit\ndef kernel(\n    x_ptr,\n    seq_len: tl.constexpr,  # !\n):\n    tl.store(x_ptr, seq_len)",
    ),
    valid=(
        _EXAMPLE.format("", "", "n = x.numel()"),
        _EXAMPLE.format(": tl.constexpr", "", "n = x.shape[-1]"),
        _TUNED + _EXAMPLE.format(": tl.constexpr", "", "n = x.shape[0]"),
        _EXAMPLE.format(": tl.constexpr", "", "n, T, D = x.shape"),
        _EXAMPLE.format(": tl.constexpr", "", "n = x.numel() // x.shape[0]"),
        _EXAMPLE.format(": tl.constexpr", "", "n = triton.next_power_of_2(x.numel())"),
        _EXAMPLE.format(": tl.constexpr", "", "n = min(x.numel(), 4)"),
        _EXAMPLE.format(": tl.constexpr", "", "n = weight.shape[0]").replace("clear(x)", "clear(x, weight)"),
    ),
)
