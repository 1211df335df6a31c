"""Small modules that each need something of the wrapper, and Inductor's recorded output for them."""

import json
from functools import cache
from pathlib import Path

from kernelindex.validator.recompiling.cleaning import clean
from kernelindex.validator.recompiling.records import Binding, Output, TunedLaunch
from kernelindex.validator.recompiling.wrapper import wrapped

RECORDED = Path(__file__).with_name("dumps") / "recompiled.jsonl"
RECORDED_GPU = Path(__file__).with_name("recorded_gpu")  # see the file in it
_MODULE = """import collections
import numpy as np
import torch
from torch import nn
{top}

class Net(nn.Module):
    def __init__(self):
        super().__init__()
        {init}

    def forward(self, {parameters}):
        {forward}


def get_inputs():
    return {inputs}


def get_init_inputs():
    return [[], {{}}]
"""


def module(forward, init="pass", inputs="[torch.rand(8, 33)]", parameters="x", top=""):
    return _MODULE.format(forward=forward, init=init, inputs=inputs, parameters=parameters, top=top)


MODULES = {
    "holdings": module(
        "return self.heads['in'](self.b(self.a(x).tanh()) - self.shift) * self.scales[0].to(x)",
        "self.a, self.b, self.unused = (nn.Linear(33, 33) for _ in range(3)); self.b.weight = self.a.weight"
        "; self.register_buffer('shift', torch.rand(33)); self.scales = [torch.arange(33.0)]"
        "; self.heads = nn.ModuleDict({'in': nn.LayerNorm(33)})",
    ),
    "nested": module(
        "y = pair[0] - 2 * pair[1]['b']; return {'y': (y * scale).cumsum(1), 'rest': [None, 3, Pair(y.min(1), y)]}",
        inputs="[(torch.rand(8, 33), {'b': torch.rand(8, 33)}), 0.5, None]",
        parameters="pair, scale, mask",
        top="Pair = collections.namedtuple('Pair', 'low all')",
    ),
    "in_place": module(
        "x.mul_(y).sub_(1); self.total += x.sum(0); return x, x[1:, ::2], y.t(), y + self.total",
        "self.register_buffer('total', torch.zeros(33))",
        "[torch.rand(8, 33), torch.rand(8, 33)]",
        "x, y",
    ),
    "clipped": module(
        "self.w.data = self.w.data.clamp(-0.2, 0.2); return x * self.w", "self.w = nn.Parameter(torch.randn(33))"
    ),
    "constants": module(
        "return x[:2] * torch.from_numpy(np.linspace(-1, 1, 66).reshape(33, 2).T).to(x) + torch.arange(33)",
        top="device = 'cpu'",
    ),
    "noisy": module("return x + torch.randn(8, 33).to(x)"),
    "masked": module("return (x[x > 0.3] ** 2).mean() + (x[x > 0.5] * 2).cumsum(0).sum()"),
    "tiled": module(
        "return (x.t() + y).contiguous()", inputs="[torch.rand(40, 70), torch.rand(70, 40)]", parameters="x, y"
    ),
}


@cache
def recordings():
    """By name, each module with the `output` and `binding` that `compile_graph` returned for it."""
    found = {}
    for line in map(json.loads, RECORDED.read_text().splitlines()):
        code, launches, constants = line["output"]
        output = Output(code, {name: TunedLaunch(*launch) for name, launch in launches.items()}, constants)
        found[line["name"]] = line | {"output": output, "binding": Binding(*line["binding"])}
    return found


def recorded_row(name):
    """The row that `recompile` makes from the recording `name`."""
    made = recordings()[name]
    row, binding = {key: made[key] for key in ("entry_point", "python_code")}, made["binding"]
    triton = wrapped(clean(made["output"], binding.result), row["python_code"], row["entry_point"], binding)
    return row | {"triton_code": triton, "original_triton_code": made["output"].code}


def to_recompile():
    """Rows for a job on `RECORDED_GPU`, and the texts that it must make of each. The last row is left out."""
    made = [recorded_row(f"{name} 2.11") for name in ("holdings", "nested", "in_place", "tiled")]
    modules = [*(row["python_code"] for row in made), module("return x.no_such_method()")]
    rows = [{"uuid": n, "entry_point": "Net", "python_code": code} for n, code in enumerate(modules)]
    return rows, [(row["python_code"], row["triton_code"], row["original_triton_code"]) for row in made]
