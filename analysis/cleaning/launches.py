"""Reads and writes kernel launches, and gives them plain grids."""

from collections.abc import Iterable
from typing import NamedTuple

import libcst as cst

from ...indexer.syntax import Statement
from ...indexer.syntax.nodes import as_int, dotted, literal
from .script import Edits, Script, text_of

_MAX_Y = 65_535  # CUDA's limit. Inductor's kernels read the rest of y from the z axis
Axes = list[tuple[cst.BaseExpression | None, str]]  # each axis's element count, and the name of its block size


class Launch(NamedTuple):
    """A statement `kernel[grid](...)`, with its arguments by parameter. Options such as `num_warps` are among them."""

    kernel: str
    grid: cst.BaseExpression
    arguments: dict[str, cst.Arg]

    def text(self, grid: str = "", without: Iterable[str] = ()) -> str:
        """The launch as text, with another `grid` if one is given, and `without` the arguments for some parameters."""
        kept = (arg for name, arg in self.arguments.items() if name not in without)
        listed = ", ".join((f"{arg.keyword.value}=" if arg.keyword else "") + text_of(arg.value) for arg in kept)
        return f"{self.kernel}[{grid or text_of(self.grid)}]({listed})"


def parameters(function: Statement) -> dict[str, cst.Param]:
    """The ordinary parameters of `function`, by name."""
    return {each.name.value: each for each in cst.ensure_type(function.node, cst.FunctionDef).params.params}


def read_launch(script: Script, statement: Statement) -> Launch | None:
    """Return the launch that `statement` is, if its kernel is in `script` and all its arguments are spelled out."""
    match statement.node:
        case cst.Expr(cst.Call(cst.Subscript(cst.Name(kernel), slices), args)) if kernel in script.functions:
            pass
        case _:
            return None
    names = list(parameters(script.functions[kernel]))
    indexes = [each.slice.value for each in slices if type(each.slice) is cst.Index]
    if any(arg.star for arg in args) or sum(not arg.keyword for arg in args) > len(names) or not indexes:
        return None
    is_bare_tuple = type(slices[0].comma) is cst.Comma
    grid = cst.Tuple([cst.Element(index) for index in indexes]) if is_bare_tuple else indexes[0]
    return Launch(kernel, grid, {arg.keyword.value if arg.keyword else names[at]: arg for at, arg in enumerate(args)})


def plain_grids(script: Script) -> Edits:
    """Replace each call of `grid`, or of a function like it, with the tuple that it computes."""
    edits = {}
    for top, statement in script.statements():
        if "grid(" in statement.line.text and (launch := read_launch(script, statement)):
            if type(call := launch.grid) is not cst.Call or any(arg.keyword or arg.star for arg in call.args):
                continue
            function = script.meaning(dotted(call.func), top)
            axes = _axes(function.rpartition(".")[2], [arg.value for arg in call.args])
            if function.startswith("torch._inductor.") and (grid := _grid(script, launch, axes)):
                edits[statement] = launch.text(grid)
    return edits


def _axes(function: str, counts: list[cst.BaseExpression]) -> Axes:
    match function, counts:
        case "grid", [_] | [_, _] | [_, _, _]:
            return list(zip(reversed(counts), ("XBLOCK", "YBLOCK", "ZBLOCK"), strict=False))
        case "split_scan_grid", [rows, length]:
            return [(length, "RBLOCK"), (rows, "")]
        case "cooperative_reduction_grid", [rows]:
            return [(None, "RSPLIT"), (rows, "XBLOCK")]
    return []


def _grid(script: Script, launch: Launch, axes: Axes) -> str | None:
    declared = parameters(script.functions[launch.kernel])
    blocks = [_blocks(launch, count, name if name in declared else "") for count, name in axes]
    if [name for _, name in axes] == ["XBLOCK", "YBLOCK"]:
        if not isinstance(y := blocks[1], int):  # whether it passes CUDA's limit is not known
            blocks[1:] = [f"triton.cdiv({y}, triton.cdiv({y}, {_MAX_Y}))", f"triton.cdiv({y}, {_MAX_Y})"]
        elif (z := -(-y // _MAX_Y)) > 1:
            blocks[1:] = [-(-y // z), z]
    text = f"({', '.join(map(str, blocks))}{',' * (len(blocks) == 1)})"
    return None if not blocks else f"lambda meta: {text}" if "meta[" in text else text


def _blocks(launch: Launch, count: cst.BaseExpression | None, parameter: str) -> int | str:
    """The number of blocks that hold `count` elements, whose size is the kernel's `parameter`, or else 1."""
    given = launch.arguments.get(parameter)
    size = text_of(given.value) if given else f"meta[{parameter!r}]" if parameter else "1"
    if count is None:
        return size
    number = 1 if literal(count) is None else as_int(literal(count))
    if number is not None and size.isdecimal():
        return -(-number // int(size))
    return text_of(count) if size == "1" else f"triton.cdiv({text_of(count)}, {size})"
