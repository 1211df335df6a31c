"""`kernelindex resize`"""

from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from ..validator.deriving import DEFAULT_TIMEOUT
from ..validator.resizing.records import ResizeOptions
from . import deriving
from .filters import with_filters
from .options import DEFAULT_DB, DEFAULT_WAIT, Db, FormatOption, MemoryLimit, Ray, Wait, Workers

if TYPE_CHECKING:
    from ..api.options import FilterOptions


class Sizes(StrEnum):
    """The values of `--sizes`."""

    realistic = "realistic"
    odd = "odd"


@with_filters
def resize(
    name: deriving.Name,
    sizes: Annotated[Sizes, typer.Option(help="odd: small, and no multiple of a block.")] = Sizes.realistic,
    max_memory: Annotated[
        float, typer.Option(metavar="GIB", help="The most memory that one call of a module may allocate.")
    ] = ResizeOptions.max_bytes / 2**30,
    max_gflops: Annotated[
        float, typer.Option(metavar="N", help="The most GFLOP that one call may compute.")
    ] = ResizeOptions.max_flops / 1e9,
    seed: deriving.Seed = ResizeOptions.seed,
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
    """Make a new source that has the modules at other sizes. This executes corpus code, and needs no GPU.

    Example: kernelindex resize --name real --distinct exact --sample 600
    """
    deriving.derive("resize", locals(), sizes=sizes.value, max_memory=max_memory, max_gflops=max_gflops)
