"""The bytes that each launch reads and writes, and the arithmetic that it does."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import reduce
from itertools import islice, product
from typing import Any, NamedTuple

from ..flow import Function, Launch, Value, trace
from ..flow.costs import cost, is_countable
from ..flow.launches import tuned
from ..syntax.nodes import as_int
from .host import RawLaunch
from .host_statements import item_bytes
from .host_values import HostValues
from .memory import is_unread
from .program import Program
from .tensors import Tensor

Counts = dict[str, int | None]  # by parameter. The key "" stands for accesses whose parameter is not known
_GRID = re.compile(r"(grid|split_scan_grid)?\((\d+(?:,\d+){0,2}),?\)")
_TUNED = {"XBLOCK": "xnumel", "YBLOCK": "ynumel", "RBLOCK": "rnumel", "R0_BLOCK": "r0_numel"}
_TILED_BY_NUMELS = frozenset({"pointwise", "reduction", "persistent_reduction"})
_MAX_CONFIGURATIONS = 32
_MAX_GRID_Y = 65_535


class LaunchCost(NamedTuple):
    """The bytes that a launch moves through each pointer, and its operations. None stands for unknown."""

    read: Counts
    written: Counts
    operations: int | None

    def columns(self) -> dict[str, Any]:
        """Return its columns of the table `launches`."""
        read, written, operations = _total(self.read.values()), _total(self.written.values()), as_int(self.operations)
        moved = _total([read, written])
        intensity = operations / moved if moved and operations is not None else None
        return {"bytes_read": read, "bytes_written": written, "operations": operations, "intensity": intensity}


class _Variant(NamedTuple):
    """One way in which a launch may run."""

    grid: tuple[int, ...] | None
    numbers: Mapping[str, int]  # by parameter
    dtypes: Mapping[str, str]


UNKNOWN = LaunchCost({"": None}, {"": None}, None)


def launch_cost(launch: RawLaunch, program: Program, category: str, dtypes: Mapping[str, str]) -> LaunchCost:
    """Work out what one launch costs. A figure is known if it is the same in every way that the launch may run.

    Args:
        launch: The launch.
        program: The program that it is in.
        category: Its kernel's category.
        dtypes: The dtypes that Inductor's code states, by parameter.
    """
    kernel = program.kernels[launch.kernel]
    variants: Iterable[_Variant] = ()
    if program.from_inductor:
        sizes = _block_sizes(kernel.function, launch.numbers)
        variants = [_Variant(_inductor_grid(launch.grid, each, category), each, dtypes) for each in sizes]
    elif traced := program.flow_launch(launch):
        variants = (each for given in program.examples.parameters(traced) for each in _hand_written(traced, given))
    known, found = kernel.cached(_by_sizes), []
    for grid, numbers, types in variants:
        if grid is None:
            return UNKNOWN
        if (key := (grid, frozenset(numbers.items()))) not in known:
            known[key] = _in_elements(kernel.function, grid, numbers)
        read, written, operations = known[key]
        found.append(LaunchCost(_in_bytes(read, types), _in_bytes(written, types), operations))
    return reduce(_in_common, found) if found else UNKNOWN


def _in_common(first: LaunchCost, second: LaunchCost) -> LaunchCost:
    read, written = (
        {name: one.get(name) if one.get(name) == other.get(name) else None for name in one | other}
        for one, other in ((first.read, second.read), (first.written, second.written))
    )
    return LaunchCost(read, written, first.operations if first.operations == second.operations else None)


def _by_sizes(kernel: Function) -> dict[object, LaunchCost]:
    """Return an empty cache, which `Definition.cached` shares between the copies of a kernel."""
    return {}


def _block_sizes(kernel: Function, numbers: dict[str, int]) -> list[dict[str, int]]:
    """Return the arguments to count with. Raw Inductor code leaves the block sizes to run time, so two are tried.

    A figure that depends on a block size differs between them.
    """
    unset = _TUNED.keys() & kernel.declared.keys() - numbers.keys()
    if not unset:
        return [numbers]
    return [numbers | {name: 1 if numbers.get(_TUNED[name]) == 1 else size for name in unset} for size in (1, 2)]


def _inductor_grid(written: str | None, numbers: Mapping[str, int], category: str) -> tuple[int, ...] | None:
    """Return the programs along each axis. From torch 2.7 on, a launch has no grid, and its sizes decide it."""
    if match := _GRID.fullmatch("".join((written or "").split())):
        helper, sizes = match[1], [int(size) for size in match[2].split(",")]
    elif written is None and category in _TILED_BY_NUMELS and "xnumel" in numbers and "RSPLIT" not in numbers:
        helper, sizes = "grid", [numbers[name] for name in ("znumel", "ynumel", "xnumel") if name in numbers]
    else:
        return None
    if helper is None:
        return tuple(sizes)
    blocks = ("RBLOCK", "XBLOCK") if helper == "split_scan_grid" else ("XBLOCK", "YBLOCK", "ZBLOCK")
    grid = [-(-size // max(numbers.get(block, 1), 1)) for size, block in zip(reversed(sizes), blocks, strict=False)]
    if len(grid) == 2 and grid[1] > _MAX_GRID_Y:  # the rest of y goes along z
        layers = -(-grid[1] // _MAX_GRID_Y)
        return grid[0], -(-grid[1] // layers), layers
    return tuple(grid)


def _hand_written(launch: Launch, given: Mapping[Value, Any]) -> Iterator[_Variant]:
    """Yield a variant for each combination of tuned values, where the launching function has the arguments `given`."""
    kernel, outside = launch.kernel, HostValues(launch.host, given)
    options = {
        name: dict.fromkeys(map(outside.of, each)) for name, each in tuned(kernel).items() if name in kernel.declared
    }
    combinations = list(islice(product(*options.values()), _MAX_CONFIGURATIONS + 1))
    for combination in combinations if 0 < len(combinations) <= _MAX_CONFIGURATIONS else [()]:
        chosen = dict(zip(options, combination, strict=False))
        host = HostValues(launch.host, {**given, **{kernel.parameters[name]: each for name, each in chosen.items()}})
        passed = chosen | {name: host.of(value) for name, value in launch.arguments.items()}
        with_heuristics = {kernel.parameters[name]: each for name, each in passed.items() if name in kernel.declared}
        grid = HostValues(launch.host, {**given, **with_heuristics}).of(launch.grid)
        is_known = isinstance(grid, tuple) and grid and all(isinstance(size, int) for size in grid)
        yield _Variant(
            tuple(max(size, 0) for size in grid) if is_known else None,
            {name: int(each) for name, each in passed.items() if isinstance(each, int)},
            {name: each.dtype for name, each in passed.items() if isinstance(each, Tensor) and each.dtype},
        )


def _in_elements(kernel: Function, grid: tuple[int, ...], numbers: Mapping[str, int]) -> LaunchCost:
    if not is_countable(kernel) or any(map(is_unread, {each.op for each in trace(kernel).values} - {"call"})):
        return UNKNOWN
    lanes, operations = cost(kernel, grid, numbers)
    found = LaunchCost({}, {}, operations)
    for access, count in lanes.items():
        name = access.arguments[0] if len(access.arguments) == 1 else ""
        for counts, other_kind in ((found.read, "store"), (found.written, "load")):  # an atomic does both
            if access.kind != other_kind and count != 0:
                counts[name] = _total([counts.get(name, 0), count])
    return found


def _in_bytes(elements: Counts, dtypes: Mapping[str, str]) -> Counts:
    sizes = {name: item_bytes(dtypes.get(name)) for name in elements}
    return {name: count * size if count and (size := sizes[name]) else None for name, count in elements.items()}


def _total(counts: Iterable[int | None]) -> int | None:
    listed = list(counts)
    return None if None in listed else as_int(sum(filter(None, listed)))
