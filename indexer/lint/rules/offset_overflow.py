"""An offset is computed in 32 bits, and wraps around for a large tensor.

`tl.program_id`, `tl.arange` and integer arguments are `int32`, and so is their product. `row * stride` turns negative
once the tensor has more than 2**31 elements, as 20,000 tokens with a vocabulary of 128,000 do. The kernel then reads
or overwrites other memory. Converting the product afterwards is too late.

Convert the index before it is multiplied: `tl.program_id(0).to(tl.int64)`.

The rule flags an index from `tl.program_id` that is multiplied by a size or a stride in the address of a block, once
for each kernel. It accepts an address that has a 64-bit term, and a launch whose constants, checks or tensors keep the
offset small. A program with a `get_inputs` is judged at those sizes. A kernel in a string of Inductor's is left out,
since its launches are not followed. `narrow-offset` flags the other 32-bit products.
"""

from collections.abc import Iterator

from ..offsets import narrow_products
from ..places import line_in, one_per_line
from ..rule import File, Rule, Violation


def _violations(file: File) -> Iterator[Violation]:
    for kernel in file.kernels:
        if found := next((each for each in narrow_products(file, kernel) if each.is_likely), None):
            yield Violation(line_in(file, found.product), found.message, kernel)


RULE = Rule(
    lambda file: one_per_line(_violations(file)),
    "warning",
    invalid=(
        """
        @triton.jit
        def clear_rows(x, stride, n, BLOCK: tl.constexpr):
            row = tl.program_id(0)
            columns = tl.arange(0, BLOCK)
            tl.store(x + row * stride + columns, 0.0, mask=columns < n)  # !
        """,
        """
        @triton.jit
        def clear_chunks(x, batch, batch_stride, chunk_stride, n, BLOCK: tl.constexpr):
            chunk = tl.program_id(0) // batch
            item = tl.program_id(0) - chunk * batch  # a remainder, which cannot overflow
            start = item * batch_stride + chunk * chunk_stride  # !
            columns = tl.arange(0, BLOCK)
            tl.store(x + start + columns, 0.0, mask=columns < n)
        """,
    ),
    valid=(
        """
        @triton.jit
        def clear_rows(x, stride, n, BLOCK: tl.constexpr):
            row = tl.program_id(0).to(tl.int64)
            columns = tl.arange(0, BLOCK)
            tl.store(x + row * stride + columns, 0.0, mask=columns < n)
        """,
    ),
)
