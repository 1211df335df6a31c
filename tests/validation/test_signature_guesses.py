"""The first signature that is inferred for a kernel. Nothing here builds one."""

import textwrap

import pytest

from kernelindex.indexer.flow import Module, launches
from kernelindex.indexer.syntax import parse
from kernelindex.validator.signatures.guesses import candidates
from kernelindex.validator.signatures.uses import Uses

STORE = "tl.store(out + tl.arange(0, 16), {})"
# The parameters after `out`, the kernel's body, and the first guess for each.
BY_USE = {
    "gather": ("x, rows", STORE.format("tl.load(x + tl.load(rows))"), "*float32 *int32"),
    "lengths": ("ends", STORE.format("1, mask=tl.arange(0, 16) < tl.load(ends)"), "*int32"),
    "mask": ("keep", STORE.format("1, mask=tl.load(keep + tl.arange(0, 16))"), "*bool"),
    "addresses": ("table", STORE.format("tl.load(tl.load(table).to(tl.pointer_type(tl.float32)))"), "*int64"),
    "lock": ("lock", "tl.atomic_cas(lock, 0, 1)\n" + STORE.format("1"), "*int32"),
    "numbers": ("n, scale", STORE.format("scale, mask=tl.arange(0, 16) < n"), "int float"),
    "dropout": ("seed, p", STORE.format("tl.rand(seed, tl.arange(0, 16)) > p"), "int float"),
    "block": ("B: tl.constexpr", "tl.store(out + tl.arange(0, B), 1)", "32"),
    "flag": ("ON: tl.constexpr", "if ON:\n    " + STORE.format("1"), "True"),
    "mode": ("MODE: tl.constexpr", "if MODE == 'sum':\n    " + STORE.format("1"), "'sum'"),
    "dtype": ("T: tl.constexpr", STORE.format("tl.zeros([16], T)"), "tl.float32"),
    "unrolled": ("N: tl.constexpr", "for i in tl.static_range(N):\n    " + STORE.format("i"), "2"),
    "unrolled_size": ("N: tl.constexpr", "for i in tl.static_range(N):\n    tl.store(out + tl.arange(0, N), i)", "4"),
    "descriptor": ("tiles", STORE.format("tiles.load([0, 0])"), "descriptor[2d]"),
    "strides": ("strides", "tl.store(out + tl.arange(0, 16) * strides[2] + strides[0], 1)", "(int, int, int)"),
    "unpacked": ("strides", "a, b = strides\ntl.store(out + tl.arange(0, 16) * a + b, 1)", "(int, int)"),
    "pointers": ("xs", STORE.format("tl.load(xs[1] + tl.arange(0, 16))"), "(*float32, *float32)"),
    "shape": ("SHAPE: tl.constexpr", "tl.store(out + tl.arange(0, SHAPE[1]), 1)", "(32, 32)"),
    "last_stride": ("s", "tl.make_tensor_descriptor(out, [8, 8], [8, s], [8, 8]).store([0, 0], 1.0)", "1"),
}


def inferred(parameters, body, above="", below=""):
    text = f"import torch, triton\nimport triton.language as tl\n{above}\n@triton.jit\ndef kernel(out, {parameters}):\n"
    module = Module(parse(f"{text}{textwrap.indent(body, '    ')}\n{below}\n"))
    return candidates(Uses(module.jit_functions()[-1]), launches(module))


def first(found):
    return " ".join(str(each.guesses[0]) for each in found.values())


@pytest.mark.parametrize(("parameters", "body", "expected"), BY_USE.values(), ids=BY_USE)
def test_from_use(parameters, body, expected):
    assert first(inferred(parameters, body)) == f"*float32 {expected}"


def test_from_a_launch_heuristics_and_configurations():
    above = (
        "@triton.autotune([triton.Config({'B': size}) for size in (256, 128)], key=[])\n"
        "@triton.heuristics({'C': lambda args: 7})"
    )
    below = "def run(x):\n    kernel[(1,)](torch.empty(4, dtype=torch.long).view(2, 2), 1 / x.numel(), D=tl.float16)"
    parameters = "step, B: tl.constexpr, C: tl.constexpr, D: tl.constexpr"
    found = inferred(parameters, "tl.store(out + tl.arange(0, B), (step + C).to(D))", above, below)
    assert first(found) == "*int64 float 128 7 tl.float16"
    assert [name for name, each in found.items() if each.exhaustive] == ["C", "D"]


def test_a_launch_with_hidden_arguments_leaves_a_constant_open():
    below = "def run(x, **more):\n    kernel[(1,)](x, 48)\n    kernel[(1,)](x, **more)"
    size = inferred("B: tl.constexpr", "tl.store(out + tl.arange(0, B), 1)", below=below)["B"]
    assert [guess.value for guess in size.guesses[:2]] == [48, 32] and not size.exhaustive
