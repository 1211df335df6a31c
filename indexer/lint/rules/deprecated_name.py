"""A function or keyword that the chosen release of Triton deprecates.

It still works, but Triton warns of it or its documentation calls it deprecated. Block pointers are deprecated in 3.7
and 3.8.
"""

import re
from collections.abc import Iterator

from ..references import spelling
from ..releases import release
from ..rule import File, Rule, Violation


def check(file: File) -> Iterator[Violation]:
    target, newest = file.release, release()
    for use in file.references:
        name, kernel = use.name, use.kernel
        definition = target.resolve(name)[0]
        if (warning := target.facts.get(f"deprecated {definition}")) is not None:
            gone = f", and {newest.version} no longer has it" if newest.resolve(name)[1] else ""
            advice = "".join(f". Use {each}" for each in re.findall(r"\b[Uu]se (.*?)\.?$", warning))
            yield Violation(use.line(), f"Triton {target.version} deprecates `{spelling(name)}`{gone}{advice}", kernel)
        for keyword in use.keywords:
            if target.has(f"deprecated {definition}({keyword.value})"):
                message = f"Triton {target.version} deprecates the keyword `{keyword.value}` of `{spelling(name)}`"
                yield Violation(use.line(keyword), message, kernel)


RULE = Rule(
    check,
    "warning",
    invalid=(
        """
        @triton.jit
        def product(a, b):
            return tl.dot(a, b, allow_tf32=False)  # !
        """,
        """
        @triton.autotune(configs, key=[], warmup=5)  # !
        @triton.jit
        def kernel(x):
            return tl.view(x, (4, 4))  # !
        """,
    ),
    valid=(
        """
        @triton.jit
        def product(a, b):
            return tl.dot(a, b, input_precision="ieee")
        """,
        "triton.testing.do_bench(print, warmup=5)",
    ),
)
