"""Reasons to believe that a size is a whole number of blocks, so that an access needs no mask."""

import re

from ..flow import Access, Function, Launch, Polynomial, Value, polynomial, sources, trace
from ..flow.conditions import guards_of
from ..flow.modules import memoized
from ..flow.ranges import constants, rounded_up
from .places import BLOCK_NAME, parameter_name

_USUAL_BLOCK = 256  # a multiple of this is taken to be a multiple of any block whose size is not known
_ASSERTIONS = ("static_assert", "device_assert", "assume")


def fits(access: Access, block: Polynomial, total: Polynomial, launch: Launch) -> bool:
    """Return whether `launch` shows that blocks divide a size, checks that they do, or pads the tensor.

    Args:
        access: What has no mask.
        block: The size of its block, in the kernel's terms.
        total: The size of its data, in the host's terms.
        launch: A launch of its kernel.
    """
    size = launch.on_host(block)
    if total == size or _divide(constants(launch, size), total):
        return True
    if size.atom and all((size.atom, 1) in term for term in total.terms):
        return True
    if size.atom and size.atom.op == "//" and size.atom.args[0] == total:  # one of several equal parts
        return True
    if total.atom and total.atom.op == "next_power_of_2":
        return True
    if _is_chosen_to_divide(size, total, launch):
        return True
    tests = [condition for condition, _ in guards_of(launch.value)]
    tensors = [launch.arguments[name] for name in access.arguments if name in launch.arguments]
    return _tests_multiple(tests, total + size) or any(map(_is_padded, tensors)) or _has_padded_rows(access, launch)


def is_checked(access: Access, block: Polynomial, limit: Polynomial) -> bool:
    """Return whether the kernel shows, asserts or documents that `block` divides `limit`, or that is a block too."""
    if BLOCK_NAME.fullmatch(parameter_name(limit.atom)) or _divide([block.integer] if block.integer else None, limit):
        return True
    if _is_documented(access.kernel, parameter_name(limit.atom)):
        return True
    tests = [*_assertions(access.kernel), *(condition for condition, _ in guards_of(access.value))]
    return _tests_multiple(tests, limit)


@memoized
def _assertions(kernel: Function) -> list[Value]:
    return [each for each in trace(kernel).values if each.name in _ASSERTIONS]


def _is_chosen_to_divide(size: Polynomial, total: Polynomial, launch: Launch) -> bool:
    """Whether the host has tried block sizes in a loop, and taken the remainder of `total` by each."""
    value = size.atom.value if size.atom else None
    if value is None or value.op not in ("element", "after"):
        return False
    tried = value.args[0] if value.op == "after" else value
    return _tests_multiple([each for each in launch.host.values if each.op == "%" and each.args[1] is tried], total)


def _is_documented(kernel: Function, size: str) -> bool:
    """Whether the kernel's docstring makes it the caller's duty that `size` is a whole number of blocks."""
    first = kernel.statement.body[0].line.text if size and kernel.statement.body else ""
    return bool(re.search(rf"\b{size}\b\W+((is|must|should|be|an?)\s+)+(multiple|divisible)", first))


def _has_padded_rows(access: Access, launch: Launch) -> bool:
    """Whether the address steps from row to row by a size that the host has rounded up to whole blocks."""
    passed = (launch.arguments.get(parameter_name(atom)) for atom in access.address.factors())
    return any(each and each.op == "*" and rounded_up(each) for each in passed)


def _divide(sizes: list[int] | None, total: Polynomial) -> bool:
    return all(size and not factor % size for size in sizes or [_USUAL_BLOCK] for factor in total.terms.values())


def _tests_multiple(tests: list[Value], total: Polynomial) -> bool:
    """Whether one of `tests` takes a remainder of `total`, or compares it with given sizes."""
    for test in sources(*tests):
        fixed = test.op in ("==", "!=") and any(arg.integer or arg.name == "next_power_of_2" for arg in test.args)
        operands = test.args if fixed or test.op in ("%", "&", "in", "not in") else ()
        if any(set(polynomial(arg).factors()) & set(total.factors()) for arg in operands):
            return True
    return False


def _is_padded(tensor: Value) -> bool:
    """Whether the host allocates or pads `tensor` with a size that it has rounded."""
    if tensor.name not in ("empty", "zeros", "full", "ones", "new_empty", "new_zeros", "pad"):
        return False
    sizes = sources(*tensor.args, stop=lambda value: value.op in ("attribute", ".size"))
    return tensor.name == "pad" or any(_rounds(each) for each in sizes)


def _rounds(size: Value) -> bool:
    return size.name == "next_power_of_2" or (size.op == "*" and bool(rounded_up(size)))
