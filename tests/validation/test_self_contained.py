"""Which solutions may follow each other in one process."""

import pytest

from kernelindex.validator.checking.self_contained import is_self_contained

HEADER = """
import math, torch, triton
import torch.nn.functional as F
import triton.language as tl
from torch import nn
"""
USUAL = """
from typing import Optional
from triton.language.extra import libdevice
@triton.autotune([triton.Config({"B": b}) for b in (32, 64)], key=["n"])
@triton.jit
def _kernel(x, out, n, B: tl.constexpr):
    i = tl.program_id(0) * B + tl.arange(0, B)
    tl.store(out + i, libdevice.tanh(tl.load(x + i).to(tl.float32)).to(out.dtype.element_ty))
class Launch(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        _kernel[lambda meta: (triton.cdiv(x.numel(), meta["B"]),)](x, out := torch.empty_like(x), x.numel())
        return out
class ModelNew(nn.Module):
    "A docstring."
    expansion = 4
    def __init__(self, size: int, bias: Optional[torch.Tensor] = None):
        super(ModelNew, self).__init__()
        self.conv, self.act = nn.Conv2d(size, size, 1), F.gelu
        fan_in, _ = nn.init._calculate_fan_in_and_fan_out(self.conv.weight)
        self.conv.bias.data = torch.full((size,), 1 / math.sqrt(fan_in), dtype=torch.float32)
    def forward(self, input: torch.Tensor) -> torch.Tensor:
        assert isinstance(self.conv, (nn.Conv2d, nn.Linear)) and torch.cuda.is_available()
        return Launch.apply(self.act(self.conv(input)).contiguous())
"""
CHANGER = "class C(nn.Module):\n    def add(self): self.name = 0\n"


@pytest.mark.parametrize("code", [USUAL, "def broken(:", "tl.no_such_function(1)", "undefined(1)", CHANGER])
def test_usual_code_and_usual_mistakes_are_self_contained(code):
    assert is_self_contained(HEADER + code)


@pytest.mark.parametrize(
    "code",
    [
        *(
            "import os",
            "import torch.utils.cpp_extension",
            "from torch import *",
            "from . import x",
            "import math as F",
        ),
        *("from torch import set_default_dtype", "from typing import get_type_hints", "from torch.nn import modules"),
        *("F.gelu = F.relu", "del F.gelu", "F.gelu += 1", "for F.gelu in [0]: pass", "nn.GELU.forward = 0"),
        *("torch.backends.fp32_precision = 'tf32'", "torch.set_grad_enabled(False)", "torch.library.define('a::b')"),
        *("torch.compile(len)", "torch.from_file('x')", "torch.cuda.set_stream(0)", "triton.knobs.runtime.debug"),
        *("module = F", "[F][0].gelu", "F.torch.add", "F.warnings", "F = len", "def f(F): pass", "kind = nn.GELU"),
        *("setattr(len, 'a', 0)", "getattr(len, 'a')", "eval('1')", "open('x')", "globals()", "type(0)", "vars()"),
        *("__import__('os')", "__builtins__", "F.gelu.__globals__", "f = F.gelu; f.__code__", "f = F.gelu; f.a = 0"),
        *("triton.jit(len).get_capture_scope()", "(x for x in ()).gi_frame", "torch.ones(1).numpy().ctypes"),
        *("kind = tl.float32; kind.name = ''", "kind = tl.float32; kind.__init__('fp16')", "self = tl.float32"),
        *("def f(self): self.name = 0", "lambda self: self.fn", "def isinstance(a, b): return b"),
        *(f"{CHANGER}C.add(tl.float32)", f"{CHANGER}kind = C", f"{CHANGER}    def g(self, f=add): f(tl.float32)"),
        *(f"{CHANGER}    plain = [add]", f"{CHANGER}    import torch", f"{CHANGER}    def __del__(self): pass"),
        "class C:\n    @staticmethod\n    def f(self): self.name = 0",
        "class C:\n    def f(self, other):\n        self = other",
        "class C:\n    def f(self):\n        self.__class__",
        "class C(metaclass=len): pass",
        "match len:\n    case int(real=found): pass",
    ],
)
def test_code_that_could_reach_what_outlives_it_is_not(code):
    assert not is_self_contained(HEADER + code)
