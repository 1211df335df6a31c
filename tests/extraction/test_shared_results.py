"""Kernels with the same text share their analyses, but only as far as the text decides them."""

import random
import re

import pytest

from kernelindex.indexer.kernels import triton_facts
from kernelindex.indexer.syntax.words import has_word

KERNEL = """
import triton
import triton.language as tl
{imports}

@triton.jit
def {name}(x, n):
    for i in range(n):
        y = exp(tl.load(x + i))
    {indent}tl.store(x, y)
"""


def facts(name="k", imports="from triton.language import exp", indent=""):
    return triton_facts(KERNEL.format(name=name, imports=imports, indent=indent))


def test_a_copy_has_the_same_hash_and_its_own_lines():
    first, copy = facts(), facts("other", "\nfrom triton.language import exp")
    assert first.kernels[0].body_hash == copy.kernels[0].body_hash
    assert [access.line + 1 for access in first.accesses] == [access.line for access in copy.accesses]


def test_a_copy_calls_what_its_own_file_imports():
    assert "tl.exp" in {call.name for call in facts().calls}
    assert "tl.exp" not in {call.name for call in facts(imports="from triton.language import exp2 as exp").calls}


def test_a_copy_has_the_alternatives_and_device_functions_of_its_own_file():
    first, second = (f"from triton.language import {name} as exp" for name in ("exp", "exp2"))
    for used, other, name in ((first, second, "tl.exp"), (second, first, "tl.exp2")):
        assert name in {call.name for call in facts(imports=used).calls if not call.alternatives}
        with_fallback = facts(imports=f"try:\n {used}\nexcept ImportError:\n {other}")
        assert [call.name for call in with_fallback.calls if call.alternatives] == [name]
    inner = [facts(imports=f"@triton.jit\ndef exp(x):\n return tl.{name}(x)") for name in ("sin", "cos")]
    assert inner[0].kernels[0].body_hash != inner[1].kernels[0].body_hash


def test_the_same_lines_in_other_blocks_are_another_kernel():
    after, inside = facts(), facts(indent="    ")
    assert after.kernels[0].body_hash != inside.kernels[0].body_hash
    assert [each.accesses[-1].in_loop for each in (after, inside)] == [False, True]


@pytest.mark.parametrize("launch", ["kernel[(1,)](x, 1)", "start(x, 1)"])
def test_launchers_that_pass_on_the_same_argument_make_a_launch_each(launch):
    launcher = "def {0}(kernel, x):\n start = kernel[(1,)]\n {0}_result = keep({1})\n"
    host = "".join(launcher.format(name, launch) for name in "ab") + "def run(x):\n return a(k, x), b(k, x)\n"
    assert len(triton_facts(KERNEL.format(name="k", imports=host, indent="")).launches) == 2


def test_a_launchers_launch_is_apart_from_an_equal_one_in_the_line_that_calls_it():
    host = "def a(kernel, x):\n keep(kernel[(1,)](x, 1))\n"
    host += "def run(x):\n kernel = k\n keep(a(k, x), kernel[(1,)](x, 1))\n"
    assert len(triton_facts(KERNEL.format(name="k", imports=host, indent="")).launches) == 2


def test_a_launcher_in_the_line_that_calls_it_makes_one_launch():
    host = "def run(x):\n keep((lambda kernel: kernel[(1,)](x, 1))(k))\n"
    assert len(triton_facts(KERNEL.format(name="k", imports=host, indent="")).launches) == 1


def test_a_name_is_mentioned_only_as_a_whole_word():
    rng = random.Random(0)
    for _ in range(2_000):
        name, text = ("".join(rng.choices(letters, k=rng.randint(1, k))) for letters, k in (("a_", 2), ("a_é1 .", 8)))
        assert has_word(text, name) == bool(re.search(rf"\b{name}\b", text)), (name, text)
