"""`kernelindex recompile`"""

from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from ..validator.deriving import DEFAULT_TIMEOUT
from ..validator.recompiling.records import RecompileOptions
from . import deriving
from .filters import with_filters
from .options import DEFAULT_DB, DEFAULT_WAIT, Db, FormatOption, MemoryLimit, Ray, Wait, Workers

if TYPE_CHECKING:
    from ..api.options import FilterOptions


class Dtype(StrEnum):
    """The values of `--dtype`."""

    float32 = "float32"
    bfloat16 = "bfloat16"
    float16 = "float16"


@with_filters
def recompile(
    name: deriving.Name,
    dtype: Annotated[Dtype, typer.Option(help="The dtype of the parameters and float inputs.")] = Dtype.float32,
    gradients: Annotated[
        bool, typer.Option("--gradients", help="Also save what a backward pass needs, as KernelBook's rows do.")
    ] = False,
    seed: deriving.Seed = RecompileOptions.seed,
    *,
    filters: "FilterOptions",
    sample: deriving.Sample = None,
    limit: deriving.Limit = None,
    again: deriving.Again = False,
    replace: deriving.Replace = False,
    workers: Workers = None,
    ray: Ray = None,
    timeout: deriving.Timeout = DEFAULT_TIMEOUT,
    memory_limit: MemoryLimit = None,
    db: Db = DEFAULT_DB,
    wait: Wait = DEFAULT_WAIT,
    format: FormatOption = None,
    output: deriving.Rows = None,
) -> None:
    """Make a new source that has the modules compiled by the installed Inductor. This executes corpus code, on a GPU.

    Example: kernelindex recompile --name compiled --source real --dtype bfloat16
    """
    deriving.derive("recompile", locals(), dtype=dtype.value, gradients=gradients)
