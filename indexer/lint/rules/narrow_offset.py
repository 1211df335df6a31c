"""An offset is computed in 32 bits, in a way that is too common or too seldom harmful to flag by default.

These are the products that `offset-overflow` leaves out: `pid * BLOCK` in a flat tensor, one value for each row or
token, a tensor of indexes, an offset within a batch whose own offset has 64 bits, and a loop's counter times a stride.
So are rows that fill a block exactly, one row for each sequence, and a tensor of unknown size in a program whose
`get_inputs` are small. They wrap around after 2**31 elements in the same way. Nearly every elementwise kernel has the
first, and the others seldom get that large.

Select this rule for kernels that must take tensors of any size, and convert each index with `.to(tl.int64)` before it
is multiplied.
"""

from collections.abc import Iterator

from ..offsets import narrow_products
from ..places import line_in, one_per_line
from ..rule import File, Rule, Violation


def _violations(file: File) -> Iterator[Violation]:
    for kernel in file.kernels:
        products = list(narrow_products(file, kernel))
        if products and not any(each.is_likely for each in products):
            yield Violation(line_in(file, products[0].product), products[0].message, kernel)


RULE = Rule(
    lambda file: one_per_line(_violations(file)),
    "note",
    invalid=(
        """
        @triton.jit
        def clear(x, n, BLOCK: tl.constexpr):
            offsets = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)  # !
            tl.store(x + offsets, 0.0, mask=offsets < n)
        """,
    ),
    valid=(
        """
        @triton.jit
        def clear(x, n, BLOCK: tl.constexpr):
            offsets = tl.program_id(0).to(tl.int64) * BLOCK + tl.arange(0, BLOCK)
            tl.store(x + offsets, 0.0, mask=offsets < n)
        """,
    ),
    default=False,
)
