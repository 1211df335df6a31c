"""Finds the 32-bit products in a kernel's addresses, for the rules on overflow."""

import re
from collections.abc import Iterator, Sequence
from functools import cache, partial
from typing import NamedTuple

from ..flow import Access, Atom, Function, Launch, Polynomial, Value, accesses, polynomial, sources
from ..flow.accesses import is_read
from ..flow.conditions import assume, guards_of
from ..flow.dtypes import Types
from ..flow.modules import memoized
from ..flow.ranges import largest, rounded_up
from .elements import elements, largest_input
from .places import BLOCK_NAME, INDEX_NAME, parameter_name, tensor_name
from .rule import File
from .sizes import kind_by_name, name_of, sizes

_LIMIT = 2**31
_HEAD = re.compile(r"(?i)(\w+_)?(h[qkv]?|heads?)(_idx?|_index)?\b")
_LENGTHS, _HEAD_COUNTS = frozenset({"T", "N_CTX"}), frozenset({"H", "HQ", "HV"})
_PASSES = frozenset(
    {"+", "-", "expand", "to", "cast", "multiple_of", "max_contiguous", "broadcast_to", "advance", "after"}
)


class Product(NamedTuple):
    """A multiplication in `int32` whose result is added to the pointer of `access`."""

    access: Access
    product: Value
    is_likely: bool  # realistic sizes overflow it

    @property
    def message(self) -> str:
        """The fault and its remedy."""
        return (
            f"`{self.product.text}` is computed in int32, and overflows if {tensor_name(self.access)} has more than "
            "2**31 elements; convert the index with `.to(tl.int64)` before multiplying"
        )


def narrow_products(file: File, kernel: Function) -> Iterator[Product]:
    """Yield the products in the addresses of `kernel` that nothing is known to keep below 2**31.

    Those in the likely largest tensor come first.
    """
    launches = file.launches_of(kernel)
    if file.embedded or any(_minds_limit(launch.host.values) for launch in launches):
        return
    products = list(_products(kernel))
    if not any("int32" in dtypes for _, _, dtypes in products):
        return
    wide_axes = max((_grid_axes(access) for access, _, dtypes in products if dtypes == {"int64"}), default=0)
    widened = {access for access, _, dtypes in products if "int32" not in dtypes}
    every: Sequence[Launch | None] = launches or [None]
    top, is_small = cache(largest), cache(partial(_is_small, launches=launches))
    may_be_large = (largest_input(file) or _LIMIT) >= _LIMIT
    narrow = [(access, product) for access, product, dtypes in products if "int32" in dtypes]
    for access, product in sorted(narrow, key=lambda each: _rank(*each), reverse=True):
        tops = [_first_known(file, top(polynomial(product), launch), access, launch) for launch in every]
        if any(each is None or each >= _LIMIT for each in tops) and not _is_switched(product):
            large = may_be_large and access not in widened and _grid_axes(access) >= wide_axes
            large = large and not is_small(access)
            proven = any((each or 0) >= _LIMIT for each in tops)
            yield Product(access, product, proven or (large and _spans_rows(product, access, wide_axes > 0)))


def _products(kernel: Function) -> Iterator[tuple[Access, Value, frozenset[str]]]:
    """Yield the products in the addresses of `kernel` that grow with the input, each with its possible types."""
    types_under, grows = cache(lambda guards: Types(kernel, assume(guards))), cache(_grows)
    for access in accesses(kernel):
        types = types_under(guards_of(access.value))
        yield from ((access, each, types.of(each)) for each in _terms(access.pointer) if each.op == "*" and grows(each))


def _rank(access: Access, product: Value) -> tuple[int, int, int]:
    """The likely largest tensor is one that is not optional, on most grid axes."""
    return -len(guards_of(product)), _grid_axes(access), len(access.value.shape or ())


@memoized
def _atoms(access: Access) -> list[Atom]:
    address: Polynomial = access.address
    return address.atoms()


def _grid_axes(access: Access) -> int:
    return sum(atom.op == "program" for atom in _atoms(access))


def _terms(pointer: Value) -> list[Value]:
    """Return the values that are added up in `pointer`, on any branch, from the left."""
    found: dict[Value, None] = {}
    stack = [pointer]
    while stack:
        value = stack.pop()
        if value not in found:
            found[value] = None
            stack += reversed(_summands(value))
    return list(found)


def _summands(value: Value) -> tuple[Value, ...]:
    if value.op in ("+", "-", "*"):
        return value.args[:1] if _is_remainder(value) else value.args
    if value.op in ("choice", "carried"):
        return value.args[1:] if value.op == "choice" else value.args[::2]
    if value.name in ("make_block_ptr", "make_tensor_descriptor"):  # Triton widens the offsets and strides itself
        return (base,) if (base := value.argument(0, "base")) else ()
    return value.args[:1] if value.name in _PASSES else ()


def _is_remainder(value: Value) -> bool:
    """Whether `value` is `a - (a // b) * b`, in which the product cannot be larger than `a`."""
    if value.op != "-" or len(value.args) != 2 or value.args[1].op != "*":
        return False
    whole, factors = value.args[0], value.args[1].args
    return any(
        quotient.op == "//" and list(map(polynomial, quotient.args)) == [polynomial(whole), polynomial(divisor)]
        for quotient, divisor in (factors, factors[::-1])
    )


def _grows(product: Value) -> bool:
    atoms = polynomial(product).atoms()
    return any(atom.op in ("program", "iteration") or (atom.value and is_read(atom.value)) for atom in atoms)


def _spans_rows(product: Value, access: Access, careful: bool) -> bool:
    """Whether `product` is a growing index times the size of a row, in a tensor that is read in blocks.

    A kernel that is `careful` has 64-bit offsets elsewhere. It needs two sizes, as in `token * H * D`, or a matrix.
    """
    if access.value.shape == () or any(map(INDEX_NAME.fullmatch, access.arguments)):
        return False
    blocks = {factor for atom in _atoms(access) if atom.op == "lane" for factor in atom.args[0].factors()}
    for term in _expanded(polynomial(product)):
        names = [parameter_name(atom) for atom in term if _is_size(atom) and atom not in blocks]
        count = 0 if _counts_tokens(set(names), access) else len(names)
        spans = any(map(_is_row, term)) and count > (careful and product.shape == ())
        if spans or (any(map(_counts_input, term)) and count > 1):
            return not _HEAD.match(product.text)
    return False


def _counts_tokens(names: set[str], access: Access) -> bool:
    """Whether a product of the sizes `names` steps through a vector with one number for each token and head."""
    return len(access.value.shape or ()) == 1 and bool(names & _LENGTHS) and names <= _LENGTHS | _HEAD_COUNTS


def _expanded(offset: Polynomial) -> Iterator[list[Atom]]:
    """Yield the factors of each term, with a term for each branch of a choice."""
    for term in offset.terms:
        factors = [atom for atom, _ in term]
        choice = next((atom for atom in factors if atom.op == "where"), None)
        for branch in [each for arg in choice.args[1:] for each in _expanded(arg)] if choice else [[]]:
            yield [atom for atom in factors if atom.op != "where"] + branch


def _is_size(atom: Atom) -> bool:
    name = parameter_name(atom)
    return "stride" in name.lower() or bool(name and not BLOCK_NAME.fullmatch(name))


def _counts_input(atom: Atom) -> bool:
    """Whether `atom` is an index that was loaded, or the counter of a loop over a size."""
    if atom.op == "iteration":
        return bool(atom.args) and any(map(_is_size, atom.args[1].atoms()))
    return atom.op == "opaque" and atom.value is not None and is_read(atom.value)


def _is_row(atom: Atom) -> bool:
    """Whether `atom` grows with the grid. A scalar remainder, such as the head in `pid % H`, does not."""
    if atom.op == "program":
        return True
    if atom.op == "//" and atom.axes and atom.args[1].integer:  # several rows are packed into one, as in 4-bit weights
        return False
    inner = atom.args[:1] if atom.op in ("//", "min", "max") or (atom.op == "%" and atom.axes) else ()
    return any(_is_row(each) for arg in inner for each in arg.factors())


def _is_small(access: Access, launches: list[Launch]) -> bool:
    """Whether the tensor has one short row for each program, or one row for each sequence of a batch."""
    atoms = _atoms(access)
    if any(atom.value and is_read(atom.value) for atom in atoms):
        return False
    axes = {atom.data for atom in atoms if atom.op == "program"}
    if len(axes) == 1 and not access.masked and not access.is_tiled and not _walks_along(access):
        return True  # a row that fills its block exactly is a head or a few coefficients, not a hidden size
    is_row = len(access.address.axes) == 1 and all(atom.op != "iteration" for atom in atoms)
    return is_row and bool(launches) and all(_counts_sequences(each, axes) for each in launches)


def _walks_along(access: Access) -> bool:
    """Whether a loop around `access` may step through a long row in blocks."""
    blocks = {polynomial(size) for size in access.value.shape or ()}
    return any(not each.args or polynomial(each.args[2]) in blocks or rounded_up(each.args[1]) for each in access.loops)


def _counts_sequences(launch: Launch, axes: set[object]) -> bool:
    """Whether these `axes` of the grid are the batch size and the heads, as when one token is decoded."""
    extents = [each for axis, each in enumerate(launch.grid.args) if axis in axes and launch.grid.op == "tuple"]
    found = [size for each in extents for size in sizes(each) if size.value is each]
    is_batch = any(kind_by_name(name_of(size.value)) == "batch" for size in found)
    return len(found) == len(extents) == 2 and is_batch and any(size.kind == "fixed" for size in found)


def _first_known(file: File, top: int | None, access: Access, launch: Launch | None) -> int | None:
    """Return the size of the tensor, which an offset should not pass, or else `top`, the offset's largest value."""
    tensor = launch.arguments.get(access.arguments[0]) if launch and len(access.arguments) == 1 else None
    if launch and tensor and (top is None or top >= _LIMIT) and (count := elements(file, tensor, launch.caller)):
        return count - 1
    return top


def _minds_limit(host: list[Value]) -> bool:
    """Whether host code compares a size with the largest `int32`."""
    compared = (arg for value in host if value.op in ("<", "<=", ">", ">=") for arg in value.args)
    return any(_LIMIT // 2 <= (arg.integer or 0) <= _LIMIT or "int32).max" in arg.text for arg in compared)


def _is_switched(product: Value) -> bool:
    """Whether a flag chooses between a 32-bit and a 64-bit form of one index."""
    choices = (each for each in sources(product, stop=is_read) if each.op == "choice")
    return any(polynomial(each.args[1]) == polynomial(each.args[2]) for each in choices)
