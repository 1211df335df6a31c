"""Reads how a `New` wrapper feeds `call()`, and writes its `forward` anew."""

import re
from typing import NamedTuple

import libcst as cst

from ..indexer.kernels.program import read_program
from ..indexer.records import Shape
from ..indexer.syntax import descend, parse
from ..indexer.syntax.lines import normalise
from ..indexer.syntax.nodes import as_shape, dotted, literal


class SlotLayout(NamedTuple):
    name: str
    shape: Shape | None
    stride: Shape | None


class Wrapping(NamedTuple):
    slots: list[SlotLayout]
    arguments: list[str]  # what the wrapper passes for each
    lines: list[str]
    forward: slice  # of `lines`
    margin: str

    def rewritten(self, n_inputs: int, binding: list[str], write_backs: dict[str, str], result: str) -> str:
        """The whole file with a `forward` that binds the slots as given."""
        body = [
            *(f"{slot.name} = {source}" for slot, source in zip(self.slots, binding, strict=True)),
            f"output = call([{', '.join(slot.name for slot in self.slots)}])",
            *(f"{name}.copy_({value})" for name, value in write_backs.items()),
            f"return {result}",
        ]
        header = f"def forward({', '.join(['self', *(f'input_{i}' for i in range(n_inputs))])}):"
        forward = [self.margin + line for line in (header, *(f"    {line}" for line in body))]
        return "\n".join([*self.lines[: self.forward.start], *forward, *self.lines[self.forward.stop :]])


def read_wrapping(code: str) -> Wrapping | None:
    """None unless the code is Inductor's `call()` behind a wrapper class."""
    source = parse(code)
    program = read_program(source, "triton_code")
    if program.wrapper is None or program.host.outputs is None or not program.from_inductor:
        return None
    layouts: dict[str, tuple[Shape | None, Shape | None]] = {}
    for statement in descend(source.body):
        match statement.node:
            case cst.Expr(value=cst.Call(func=cst.Name("assert_size_stride"), args=[name, shape, stride, *_])):
                layouts.setdefault(
                    dotted(name.value), (as_shape(literal(shape.value)), as_shape(literal(stride.value)))
                )
    slots = [SlotLayout(name, *layouts.get(name, (None, None))) for name in program.host.slots]
    forward = program.wrapper.forward
    last = [forward, *descend(forward.body)][-1].line
    lines = normalise(code).split("\n")
    first = forward.line.number - 1
    margin = lines[first][: len(lines[first]) - len(lines[first].lstrip())]
    arguments = [re.sub(r"\.(\d+)", r"[\1]", argument) for argument in program.wrapper.arguments]
    return Wrapping(slots, arguments, lines, slice(first, last.number + last.text.count("\n")), margin)
