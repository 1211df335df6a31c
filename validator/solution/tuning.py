"""Decides which configuration an autotuned kernel runs in, so that no verdict depends on a timing."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from triton.runtime import Autotuner
from triton.testing import do_bench

from .. import patches
from . import screening
from .launches import Launches

TUNE = -1  # as a choice: run every configuration on the call's own tensors first, as Triton's autotuner does
TIME = -2  # as a choice: let Triton's autotuner time the configurations
_TUNING_MS = 5  # for each of them; the job's other rows wait meanwhile
_UNFIT = ("OutOfResources", "CompileTimeAssertionFailure", "PTXASError")  # the autotuner passes over these


class Tuning:
    """Hooks into Triton's autotuner until the next `Tuning` is made.

    Attributes:
        choice: A configuration's number, or `TUNE` or `TIME`.
        spares_builds: Whether to look for `slow` kernels, and count their configurations from the quickest to build.
        screens: Whether the kernels in `slow` run with TF32. See `screening`.
        slow: The autotuners, of those launched so far, whose kernels build much faster with TF32.
        reordered: Whether some kernel's configurations are not counted from its first.
        configs: The most configurations that a kernel has.
        in_use: The configuration of each kernel's last launch.
    """

    def __init__(self, launches: Launches) -> None:
        self.choice, self.spares_builds, self.screens, self.configs = 0, False, False, 1
        self.slow: set[Any] = set()
        self.reordered = False
        self.in_use: dict[str, str] = {}
        self._launches, self._skipped, self._unpipelined = launches, 0, False
        self._chosen: dict[Any, tuple[int, bool]] = {}  # by autotuner, the choice that its cache holds
        with patches.required("autotune_choice") as patch:
            self._run, self._prune, self._bench = Autotuner.run, Autotuner.prune_configs, Autotuner._bench
            patch.replace(Autotuner, "run", _as_method(self._run_chosen))
            patch.replace(Autotuner, "prune_configs", _as_method(self._pruned))
            patch.replace(Autotuner, "_bench", _as_method(self._benchmark))

    def _run_chosen(self, tuner: Any, /, *args: Any, **kwargs: Any) -> Any:
        tuner.cache_results, failure, is_new = False, self._launches.failure, tuner not in self._chosen
        if self._chosen.get(tuner) != (self.choice, self.screens):
            self._chosen[tuner] = self.choice, self.screens
            tuner.cache.clear()
        result = (self._screened if self.screens and tuner in self.slow else self._fitting)(tuner, args, kwargs)
        if is_new and self.spares_builds and len(tuner.configs) > 1 and screening.is_slow_to_build(result):
            self.slow.add(tuner)
        self._launches.failure = failure
        self.in_use[tuner.base_fn.__name__] = str(getattr(tuner, "best_config", "")).partition(", num_ctas")[0]
        return result

    def _screened(self, tuner: Any, args: Any, kwargs: Any) -> Any:
        """Launch with TF32, if need be in one stage. If that fails too, launch without."""
        for unpipelined in (False, True):
            with suppress(Exception), screening.with_tf32():
                return self._attempt(tuner, args, kwargs | screening.OPTIONS, 0, unpipelined)
        return self._fitting(tuner, args, kwargs)

    def _fitting(self, tuner: Any, args: Any, kwargs: Any) -> Any:
        """Launch in the chosen configuration, or in the next one that fits the GPU."""
        for skipped in range(len(tuner.configs) - 1):
            try:
                return self._attempt(tuner, args, kwargs, skipped)
            except Exception as error:
                if type(error).__name__ not in _UNFIT:
                    raise
        return self._attempt(tuner, args, kwargs, len(tuner.configs) - 1)

    def _attempt(self, tuner: Any, args: Any, kwargs: Any, skipped: int, unpipelined: bool = False) -> Any:
        self._skipped, self._unpipelined, known = skipped, unpipelined, dict(tuner.cache)
        try:
            return self._run(tuner, *args, **kwargs)
        except Exception:
            tuner.cache = known
            raise

    def _pruned(self, tuner: Any, kwargs: Any) -> list[Any]:
        configs = [screening.unpipelined(each) if self._unpipelined else each for each in self._prune(tuner, kwargs)]
        self.configs = max(self.configs, len(configs))
        start = screening.quickest_to_build(tuner, configs) if self.spares_builds else 0
        self.reordered |= start > 0
        first = (start + max(self.choice, 0) + self._skipped) % len(configs)
        return configs[first:] + configs[:first] if self.choice < 0 else [configs[first]]

    def _benchmark(self, tuner: Any, /, *args: Any, config: Any, **meta: Any) -> Any:
        if self.choice >= 0:
            return [0.0] * 3
        if self.choice == TIME:
            vars(tuner)["do_bench"] = partial(do_bench, warmup=1, rep=_TUNING_MS)
        else:
            vars(tuner)["do_bench"] = lambda call, quantiles: (call(), [0.0] * 3)[1]
        return self._bench(tuner, *args, config=config, **meta)


def _as_method(bound: Callable[..., Any]) -> Callable[..., Any]:
    """A plain function that calls `bound`. As a class's attribute, it gets the instance as its first argument."""
    return lambda *args, **kwargs: bound(*args, **kwargs)
