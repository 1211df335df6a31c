"""Writes the class `Model`, which subclasses a module and makes up for KernelBench's evaluator."""

from collections.abc import Iterator
from typing import NamedTuple

_FLAT_ARGUMENTS = """    def __init__(self, *values):
        args, kwargs = {arguments}()
        super().__init__(*values[: len(args)], **dict(zip(kwargs, values[len(args) :])))
"""
_SAME_ARGUMENTS = """    def __init__(self, *args, **kwargs):
        super().__init__(*args, **kwargs)
"""
_GET_INIT_INPUTS = """def get_init_inputs():
    args, kwargs = {arguments}()
    return [*args, *kwargs.values()]
"""
_DTYPES = """import torch

# KernelBench casts every input to floating point. Model casts these back.
INPUT_DTYPES = {n: x.dtype for n, x in enumerate(get_inputs()) if torch.is_tensor(x) and not x.is_floating_point()}
"""
_CAST_BACK = "inputs = [x.to(INPUT_DTYPES[n]) if n in INPUT_DTYPES else x for n, x in enumerate(inputs)]"
_COPY = 'inputs = [x.clone() if hasattr(x, "clone") else x for x in inputs]  # the module may write to them'
_ONE_TENSOR = '''import torch


def as_one_tensor(output):
    """KernelBench compares one tensor, so several outputs are flattened and joined in order."""
    if torch.is_tensor(output):
        return output
    if isinstance(output, (int, float)):
        return torch.tensor(output)
    if isinstance(output, torch.distributions.Distribution):
        output = [vars(output).get(name) for name in output.arg_constraints]
    parts = output.values() if isinstance(output, dict) else output if isinstance(output, (list, tuple)) else ()
    tensors = [as_one_tensor(part).flatten() for part in parts]
    device = next((tensor.device for tensor in tensors if not tensor.is_cpu), "cpu")
    return torch.cat([tensor.to(device) for tensor in tensors]) if tensors else torch.empty(0)
'''
_SEED_OTHERS = '''import random as _random

import numpy
import torch


def seed_like_torch():
    """KernelBench seeds only torch, and the module may draw its weights from another generator."""
    _random.seed(torch.initial_seed())
    numpy.random.seed(torch.initial_seed() % 2**32)
'''


class Needs(NamedTuple):
    """The adaptations that a module needs to pass against itself in KernelBench's evaluator."""

    eval_mode: bool = False
    seeds: bool = False
    dtypes: bool = False
    copied_inputs: bool = False
    one_tensor: bool = False


def adapter(base: str, arguments: str | None, needs: Needs) -> str:
    """Return the code of `Model` and its helpers.

    Args:
        base: The module's class.
        arguments: The function that gives its constructor's `[args, kwargs]`, or None if its arguments are flat.
        needs: What to adapt.
    """
    parts = [
        _SEED_OTHERS * needs.seeds,
        _DTYPES * needs.dtypes,
        _ONE_TENSOR * needs.one_tensor,
        f"class Model({base}):\n" + "\n".join(_methods(arguments, needs)),
        _GET_INIT_INPUTS.format(arguments=arguments) * bool(arguments),
    ]
    return "\n\n".join(filter(None, parts))


def _methods(arguments: str | None, needs: Needs) -> Iterator[str]:
    if arguments or needs.eval_mode or needs.seeds:
        constructor = _FLAT_ARGUMENTS.format(arguments=arguments) if arguments else _SAME_ARGUMENTS
        head, _, body = constructor.partition("\n")
        seeding, eval_mode = "        seed_like_torch()\n" * needs.seeds, "        self.eval()\n" * needs.eval_mode
        yield f"{head}\n{seeding}{body}{eval_mode}"
    if needs.dtypes or needs.copied_inputs or needs.one_tensor:
        result = "as_one_tensor(super().forward(*inputs))" if needs.one_tensor else "super().forward(*inputs)"
        lines = [_CAST_BACK * needs.dtypes, _COPY * needs.copied_inputs, f"return {result}"]
        yield "    def forward(self, *inputs):\n" + "".join(f"        {line}\n" for line in lines if line)
