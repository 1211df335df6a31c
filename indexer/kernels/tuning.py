"""Reads a kernel's `@triton.autotune` and `@triton.heuristics` decorators."""

import libcst as cst

from ..flow import Function, Value, sources, trace
from ..flow.expressions import evaluate
from ..flow.frames import Frame
from ..records import KernelConfig
from ..syntax import Statement
from ..syntax.nodes import as_int, code, dotted


def _decorators(kernel: Function, name: str) -> list[Statement]:
    found = kernel.statement.decorators
    return [each for each in found if type(each.node) is cst.Call and dotted(each.node.func).endswith(name)]


def _computed(kernel: Function, name: str) -> list[Value]:
    """Return all that is computed for the decorators `name`, also in the variables and functions that they use."""
    values: list[Value] = []
    for statement in _decorators(kernel, name):
        frame = Frame(kernel.module, None, statement, values)
        for arg in cst.ensure_type(statement.node, cst.Call).args:
            values.append(evaluate(frame, arg.value))
    if not values:
        return []
    called = dict.fromkeys(value.data for value in sources(*values) if value.op == "call" and value.shape is None)
    return list(sources(*values, *(value for function in called if function for value in trace(function).values)))


def is_autotuned(kernel: Function) -> bool:
    """Return whether `kernel` has an `autotune` decorator."""
    return bool(_decorators(kernel, "autotune"))


def heuristics(kernel: Function) -> tuple[str, ...]:
    """Return the names of the parameters that a `heuristics` decorator on `kernel` computes at launch."""
    tables = (value.keywords for value in _computed(kernel, "heuristics") if value.op == "dict")
    return tuple(dict.fromkeys(name for table in tables for name in table))


def configs(name: str, kernel: Function) -> list[KernelConfig]:
    """Return a record for each `Config(...)` that is written for the `autotune` decorator of the kernel `name`."""
    found: dict[object, KernelConfig] = {}
    for value in _computed(kernel, "autotune"):
        if value.name == "Config" and type(value.node) is cst.Call and value.place:
            meta = next((code(arg.value) for arg in value.node.args if dotted(arg.keyword) in ("", "kwargs")), None)
            options = value.argument(1, "num_warps"), value.argument(2, "num_stages")
            config = KernelConfig(name, meta, *(as_int(option.integer) if option else None for option in options))
            found[value.place.statement, value.node, config] = config
    return list(found.values())
