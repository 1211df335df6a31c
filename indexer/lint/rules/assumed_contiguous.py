"""A kernel addresses a tensor as if it were contiguous, and nothing makes it so.

A kernel gets only a tensor's first address. If it steps from there without the strides, it silently reads the wrong
elements of a transposed, sliced or expanded tensor. Autograd often passes such gradients to `backward`.

The rule follows each argument back through views, `empty_like`, saved tensors and the project's callers, also those
that use an alias. It accepts `.contiguous()`, a new tensor, any test of the layout, and a decorator that makes
arguments contiguous. It reports a strided view, or a parameter of a function that others call: `backward`, one that a
script does not call itself, one that a package exports and does not call behind such a decorator, or one that lacks the
decorator which its file's other launchers have. `unguarded-layout` is the broad form.

Call `.contiguous()` before the launch and before any `empty_like`, or pass all the strides and use them.
"""

from collections.abc import Iterator

from ..addressing import exposed, violation
from ..rule import File, Rule, Violation


def check(file: File) -> Iterator[Violation]:
    """Yield one violation for each launch, which names all the arguments at fault."""
    for launch in file.launches:
        if origins := exposed(file, launch, strict=False):
            yield violation(launch, origins)


_KERNEL = """
@triton.jit
def double(x_ptr, y_ptr, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(y_ptr + i, 2 * tl.load(x_ptr + i, mask=i < n), mask=i < n)
"""
_HOST = """
def twice(x):{}
    y = torch.empty_like(x)
    double[(triton.cdiv(x.numel(), 256),)](x, y, x.numel(), BLOCK=256){}
    return y
"""
_ROWS = """
@triton.jit
def copy(x_ptr, bias_ptr, y_ptr, s0, s1, N: tl.constexpr):
    row, i = tl.program_id(0), tl.arange(0, N)
    tl.store(y_ptr + row * N + i, tl.load(x_ptr + row * s0 + {}) + tl.load(bias_ptr + i))

def run(x, bias):
    copy[(len(x),)](x, bias, x.new_empty(x.shape), *x.stride(), N=64){}
"""
_FUNCTION = """
class Twice(torch.autograd.Function):
    def forward(ctx, x):
        return twice(x.contiguous())

    def backward(ctx, grad):
        return twice({})
"""
_GUARD = """
def checked(function):
    def wrapper(*args):
        return function(*[each.contiguous() for each in args])
    return wrapper

@checked"""
_PLACEHOLDER = """
def twice(y, x=None):
    x = x.contiguous()
    double[(1,)](y if x is None else x, y.contiguous(), 256, BLOCK=256)
"""
_BIAS = """
@triton.jit
def shift(x_ptr, bias_ptr, s0, s1, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(x_ptr + tl.arange(0, 4)[:, None] * s0 + i[None, :] * s1, tl.load(bias_ptr + i)[None, :])

def run(x, bias):
    shift[(8,)](x, bias, *x.stride(), BLOCK=64)
"""
_FAULTY, _PLAIN = _HOST.format("", "  # !"), _HOST.format("", "")

RULE = Rule(
    check,
    "warning",
    invalid=(
        _KERNEL + _FAULTY,
        _KERNEL + _HOST.format("\n    x.contiguous()", "  # !"),
        _KERNEL + _HOST.format("\n    x = x.contiguous().t()", "  # !"),
        _KERNEL + _HOST.format("\n    x = x.contiguous()[:, :8]", "  # !"),
        _KERNEL + _HOST.format("\n    x, _ = x.contiguous().chunk(2, dim=-1)", "  # !"),
        _KERNEL + _FAULTY.replace("(x, y", "(x.contiguous(), y"),
        _KERNEL + _FAULTY + _FUNCTION.format("grad"),
        _KERNEL + "@input_guard(no_guard_contiguous=['x'])" + _FAULTY,
        _ROWS.format("i", "  # !"),
    ),
    valid=(
        _KERNEL + _HOST.format("\n    x = x.contiguous()", ""),
        _KERNEL + _HOST.format("\n    assert all(each.is_contiguous() for each in [x])", ""),
        _KERNEL + _HOST.format("\n    if x.stride(-1) != 1:\n        x = x.contiguous()", ""),
        _KERNEL + _HOST.format("\n    x = x.contiguous()[1:]", ""),
        _KERNEL + _HOST.format("\n    x = x.flatten()", ""),
        _KERNEL + _PLAIN + _FUNCTION.format("grad.contiguous()"),
        _KERNEL + "@ensure_contiguous" + _PLAIN,
        _KERNEL + _GUARD + _PLAIN,
        _ROWS.format("i * s1", ""),
        _ROWS.format("i", "").replace("x_ptr", "ids_ptr"),
        _KERNEL + _PLACEHOLDER,
        _BIAS,
    ),
)
