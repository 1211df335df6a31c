"""A load, store or atomic has no mask for an index that can pass the end of its data.

A block has a fixed size, so the last one usually reaches beyond the tensor. Its extra lanes read or overwrite the next
row or another tensor, or stop the kernel with an illegal memory access. Tests with round sizes do not show it.

Pass `mask=offsets < n`, with one such condition for each axis, joined by `&`. For a block pointer, list the dimension
in `boundary_check`. If sizes are always multiples of the block, assert that before the launch.

The rule needs a sign that the index can overrun:

- the kernel has a mask for the same index, which it uses elsewhere or not at all;
- the index comes from a masked load;
- a loop steps by blocks to a size that need not be a multiple of the block;
- the launch rounds the grid up with `cdiv`, or the block with `next_power_of_2`; or
- no launch is in the file, and the kernel takes a size that it never uses.

A mask is incomplete if it leaves out an axis, joins axes with `|`, compares with `<=` or with another axis's size,
or leaves out the block's offset. The rule accepts an access that constants or assertions prove to be in bounds, one
into a buffer that the host pads, one whose block the host chooses to divide the size, and one in a branch for whole
blocks, such as `if EVEN_N:`. It also accepts a kernel that has `aligned` or `unmasked` in its name, or whose docstring
says that the size must be a multiple of the block.
"""

import re
from collections.abc import Iterator

from ...flow import Access, Atom, Launch, Polynomial, accesses, polynomial, sources
from ...flow.conditions import as_bound, guards_of, lanes
from ...flow.padding import checks
from ...flow.polynomials import applied
from ..callers import tests_sizes
from ..extents import Index, Overrun, indexes, overruns, swapped_limit
from ..places import SIZE_NAME, line_in, one_per_line, parameter_name, tensor_name
from ..rule import File, Rule, Violation

_WHOLE_BLOCKS = re.compile(r"(?i)even|divisible|aligned|pad|mask|check|bound|full")
_SAYS_SO = re.compile(r"(?i)(?<!non_)(?<!not_)(?<![a-z])(aligned|unmasked)(?![a-z])")


def _violations(file: File) -> Iterator[Violation]:
    for kernel in (each for each in file.kernels if not _SAYS_SO.search(each.name)):
        launches = file.launches_of(kernel)
        for access in accesses(kernel):
            for index in indexes(access):
                if (fault := _fault(file, access, index, launches)) and not _is_for_whole_blocks(
                    access, index.size.atom
                ):
                    message = f"the {access.kind} of {tensor_name(access)} {fault}"
                    yield Violation(line_in(file, access.value), message, kernel)
            if (source := _padded_index(access)) and not _is_for_whole_blocks(access, None):
                message = (
                    f"the {access.kind} of {tensor_name(access)} is not masked where its index, from "
                    f"{tensor_name(source)}, is only padding; give it the mask of line {line_in(file, source.value)}"
                )
                yield Violation(line_in(file, access.value), message, kernel)


def _padded_index(access: Access) -> Access | None:
    """Return the masked load whose padding `access` uses as an index. Reading at a stated `other` does no harm."""
    for atom in (each for each in access.address.factors() if each.op == "opaque" and len(each.axes) == 1):
        source = next((each for each in accesses(access.kernel) if each.value is atom.value), None)
        if source and source.mask and any(map(as_bound, checks(source))):
            unmasked = not any(_limits(each, min(atom.axes)) for each in checks(access))
            if unmasked and (source.other is None or access.kind == "store"):
                return source
    return None


def _is_ruled_out(file: File, index: Index, overrun: Overrun) -> bool:
    """Whether the block is the limit rounded up to a power of two, and a caller allows only certain sizes."""
    limit = overrun.limit
    return bool(overrun.launches) and all(
        limit
        and launch.on_host(index.size) == applied("next_power_of_2", (launch.on_host(limit),))
        and tests_sizes(file, launch.value)
        for launch in overrun.launches
    )


def _fault(file: File, access: Access, index: Index, launches: list[Launch]) -> str | None:
    conditions = [each for each in checks(access) if _limits(each, index.axis) and not _is_idle(each)]
    if conditions or (access.is_tiled and (access.value.keywords.get("boundary_check") and not checks(access))):
        return _wrong_bound(conditions[0], access, index, launches) if len(conditions) == 1 else None
    overrun = next((each for each in overruns(access, index, launches) if not _is_ruled_out(file, index, each)), None)
    if overrun is None:
        return None
    limit = f"`{overrun.limit}`" if overrun.limit else "the size"
    if access.is_tiled:
        return f"can pass {limit}, as {overrun.reason}; add that dimension to `boundary_check`"
    lacks = "has no mask" if access.mask is None else "has a mask that leaves out one axis"
    return f"{lacks}, and can pass {limit}, as {overrun.reason}; mask the lanes whose index is not below {limit}"


def _is_idle(condition: Polynomial) -> bool:
    """Whether `condition` compares a range with its own size."""
    bound = as_bound(condition)
    return bound is not None and not bound.start.terms and bound.limit == bound.size and bound.size.integer is None


def _limits(condition: Polynomial, axis: int) -> bool:
    """Whether `condition` may be an upper bound along `axis`. One that is not understood is taken to be."""
    atom = condition.atom
    if atom and atom.op in ("|", "&"):
        return (all if atom.op == "|" else any)(_limits(arg, axis) for arg in atom.args)
    if atom and atom.op == "<0":
        falling = [each for each in lanes(atom.args[0]) if (atom.args[0].coefficient(each).integer or 0) < 0]
        return any(axis in each.axes for each in atom.args[0].factors() if each not in falling)
    unshaped = any(each.value and each.value.shape is None for each in condition.atoms())
    return axis in condition.axes or unshaped


def _wrong_bound(condition: Polynomial, access: Access, index: Index, launches: list[Launch]) -> str | None:
    bound = as_bound(condition)
    if bound is None or bound.size != index.size:
        return None
    limits = (each.limit for each in overruns(access, index, launches))
    if _is_inclusive(condition) and index.is_bounded_by(bound):
        size = bound.limit - 1
        if SIZE_NAME.fullmatch(parameter_name(size.atom)) or size in limits:
            return f"has a mask that lets in the index `{size}`, one past the end; compare with `<`"
    elif not bound.start.terms and index.start.terms and bound.limit in limits:
        return f"has a mask that leaves out the block's offset; compare the whole index with `{bound.limit}`"
    elif index.is_bounded_by(bound) and launches and all(swapped_limit(index, bound.limit, each) for each in launches):
        return f"has a mask that compares an index with `{bound.limit}`, the size of another axis; use its own size"
    return None


def _is_inclusive(condition: Polynomial) -> bool:
    return bool(condition.atom and condition.atom.value and condition.atom.value.op in ("<=", ">="))


def _is_for_whole_blocks(access: Access, block: Atom | None) -> bool:
    """Whether an `if` around `access` may keep it to blocks that need no mask."""
    for condition, holds in guards_of(access.value):
        names = (each.data for each in sources(condition) if each.op == "parameter")
        mentions_size = block is not None and block in polynomial(condition).atoms()
        opposite = (each for each in accesses(access.kernel) if (condition, not holds) in guards_of(each.value))
        twin = any(each.arguments == access.arguments and len(checks(each)) > len(checks(access)) for each in opposite)
        if twin or (mentions_size and "+" in condition.text) or any(map(_WHOLE_BLOCKS.search, names)):
            return True
    return False


RULE = Rule(
    lambda file: one_per_line(_violations(file)),
    "error",
    invalid=(
        """
        @triton.jit
        def double(x, n, BLOCK: tl.constexpr):
            offsets = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
            values = tl.load(x + offsets)  # !
            tl.store(x + offsets, 2 * values, mask=offsets < n)
        """,
    ),
    valid=(
        """
        @triton.jit
        def double(x, n, BLOCK: tl.constexpr):
            offsets = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
            values = tl.load(x + offsets, mask=offsets < n)
            tl.store(x + offsets, 2 * values, mask=offsets < n)
        """,
        """
        @triton.jit
        def concatenate(first, second, out):
            i = tl.program_id(0) * 256 + tl.arange(0, 256)
            left = tl.load(first + i, mask=i < 128, other=0.0)
            right = tl.load(second + i - 128, mask=i >= 128, other=0.0)
            tl.store(out + i, left + right)
        """,
    ),
)
