"""Builds the record of one launch, with its sizes and its cost."""

from typing import Any

from ..records import Launch, Problem
from . import fused
from .breaks import Launched
from .generated import GeneratedKernel
from .guard import guarded
from .host import RawLaunch
from .launch_costs import UNKNOWN, launch_cost
from .program import Program

_SIZES = ("xnumel", "ynumel", "rnumel", "XBLOCK", "YBLOCK", "RBLOCK", "num_warps", "num_stages")


def costed_launch(
    launch: RawLaunch, program: Program, generated: GeneratedKernel | None, failures: list[Problem]
) -> Launched:
    """Return `launch` with its row, its cost and its dtypes. If the cost cannot be worked out, `failures` says why."""
    kernel, declared = program.kernels[launch.kernel], generated.signature if generated else {}
    stated = ((name, declared.get(n) or declared.get(name)) for n, name in enumerate(kernel.function.declared))
    dtypes = launch.dtypes | {name: dtype for name, dtype in stated if dtype}
    kind = fused.category(launch.kernel, generated.heuristic if generated else None)
    [cost] = guarded(failures, "launch costs", lambda: [launch_cost(launch, program, kind, dtypes)]) or [UNKNOWN]
    return Launched(launch, launch_row(launch, kernel.body.constants, **cost.columns()), cost, dtypes)


def launch_row(launch: RawLaunch, constants: dict[str, int], **columns: Any) -> Launch:
    """Return the row of `launch`, with further `columns`. `constants` are the integers that its kernel assigns."""
    numbers = constants | launch.numbers
    renamed = {"rnumel": numbers.get("r0_numel"), "RBLOCK": numbers.get("R0_BLOCK")}  # from torch 2.7 on
    x, y, r, xblock, yblock, rblock, warps, stages = map((renamed | numbers).get, _SIZES)
    return Launch(
        launch.step,
        launch.kernel,
        launch.grid,
        x,
        y,
        r,
        xblock,
        yblock,
        rblock,
        warps,
        stages,
        launch.caller,
        **columns,
    )
