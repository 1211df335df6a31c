"""The methods of `Index` that make a new source from the modules of others."""

import dataclasses
import math
from functools import partial
from typing import TYPE_CHECKING, Any, Unpack, get_args

from ..analysis.filters import Filters
from ..runtime.errors import KernelIndexError, check_choice
from ..store import reading
from ..store.sql import quoted
from ..validator.recompiling.records import DTYPES, RecompileOptions
from ..validator.records import Derivation
from ..validator.resizing.records import Profile, ResizeOptions
from .analyses import AnalysisMethods
from .options import DerivationOptions, FilterOptions, with_options

if TYPE_CHECKING:
    from ..validator.deriving.records import DerivationReport

_NOT_FROM = """entry_id NOT IN (SELECT entry_id FROM entries WHERE source = {name} UNION ALL
    SELECT entry_id FROM ancestors WHERE ancestor_id IN (SELECT entry_id FROM entries WHERE source = {name}))"""


class DerivationMethods(AnalysisMethods):
    """The commands `resize` and `recompile`."""

    def resize(
        self,
        name: str,
        filters: Filters | None = None,
        *,
        sizes: Profile = ResizeOptions.profile,
        seed: int = ResizeOptions.seed,
        max_memory: float = ResizeOptions.max_bytes / 2**30,
        max_gflops: float = ResizeOptions.max_flops / 1e9,
        **options: Unpack[DerivationOptions],
    ) -> "DerivationReport":
        """Make a source that has the modules at other sizes, without Triton code. This executes them, on the CPU.

        An interrupted call resumes, and a repeated one does only what is missing.

        Args:
            name: The new source's name.
            filters: The entries to start from. Its fields can also be given as keywords, such as `where="stars > 9"`.
            sizes: `realistic`, or `odd` for small sizes that are no multiple of a block.
            seed: The seed of the sizes, and of `sample`.
            max_memory: GiB for the inputs, parameters and intermediate results of one call.
            max_gflops: Billions of operations for one call.
            options: The command's other flags, such as `sample=600`, `workers=8` or `replace=True`.

        Returns:
            How many entries were made into rows, and how many were left out for each cause.
        """
        check_choice("sizes", sizes, get_args(Profile))
        if not (0 < max_memory < math.inf and 0 < max_gflops < math.inf):
            raise KernelIndexError("--max-memory and --max-gflops must be numbers above 0")
        chosen = ResizeOptions(sizes, seed, round(max_memory * 2**30), max_gflops * 1e9)
        return self._derive(name, Derivation("resize", dataclasses.asdict(chosen)), filters, **options)

    def recompile(
        self,
        name: str,
        filters: Filters | None = None,
        *,
        dtype: str = RecompileOptions.dtype,
        gradients: bool = RecompileOptions.gradients,
        seed: int = RecompileOptions.seed,
        **options: Unpack[DerivationOptions],
    ) -> "DerivationReport":
        """Make a source that has the modules with the installed Inductor's code. This executes them, on the GPU.

        An interrupted call resumes, and a repeated one does only what is missing.

        Args:
            name: The new source's name.
            filters: As for `resize`.
            dtype: `float32`, `bfloat16` or `float16`, for the parameters and the floating-point inputs.
            gradients: Also save what a backward pass needs, as KernelBook's rows do.
            seed: The seed of the example inputs, and of `sample`.
            options: As for `resize`.

        Returns:
            How many entries were made into rows, and how many were left out for each cause.
        """
        check_choice("dtype", dtype, DTYPES)
        chosen = RecompileOptions(dtype=dtype, gradients=gradients, seed=seed)
        return self._derive(name, Derivation("recompile", dataclasses.asdict(chosen)), filters, **options)

    def _derive(
        self,
        name: str,
        derivation: Derivation,
        filters: Filters | None,
        sample: int | None = None,
        limit: int | None = None,
        memory_limit: float | None = None,
        **options: Any,
    ) -> "DerivationReport":
        from ..analysis.prerequisites import selected
        from ..validator.deriving.job import DerivationJob
        from ..validator.deriving.records import Choice

        if (sample is not None and limit is not None) or any(n is not None and n < 1 for n in (sample, limit)):
            raise KernelIndexError("give either --sample or --limit, with a number from 1 on")
        given: Any = {key: options.pop(key) for key in FilterOptions.__annotations__ if key in options}
        filters = with_options(filters or Filters(keep_broken=True), given)
        with self._job():
            self._prepare(filters)
            choice = Choice(
                partial(selected, filters=_without(filters, name)),
                sample or limit,
                derivation.options["seed"] if sample else None,
            )
            options |= {"wait": self.wait, "progress": self._progress, "notice": self._notice}
            memory = memory_limit and memory_limit * 1e9
            return DerivationJob(self.path, name, derivation, choice, memory_limit=memory, **options).run()

    def _prepare(self, filters: Filters) -> None:
        """Run `analyze` if `filters` need it and it is outdated, as it is after an earlier run added a source."""
        from ..analysis.prerequisites import needs_analysis
        from ..store.freshness import analysis_is_current

        with reading(self.path, self.wait) as con:
            outdated = needs_analysis(filters) and not analysis_is_current(con)
        if outdated:
            self._notice("Running `analyze` first: the filters need it, and it has not seen the present rows.")
            self.analyze()
        self._warn_of(filters.where)


def _without(filters: Filters, name: str) -> Filters:
    """Leave out the source `name` and all that was made from it, so that a second run chooses what the first did."""
    others = _NOT_FROM.format(name=quoted(name))
    return dataclasses.replace(filters, where=f"({filters.where}\n) AND {others}" if filters.where else others)
