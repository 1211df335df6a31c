"""The checks that make up a verdict, one a file.

A check is a function of a `Case`. It returns its outcome and a detail, or raises `StopJudging` with the row's verdict.
"""

from collections.abc import Callable
from dataclasses import replace
from types import ModuleType
from typing import Any

from ..checking.errors import verdict_for
from ..records import CheckResult, Verdict
from . import (
    autotune,
    bounds,
    build,
    contribution,
    depends_on_inputs,
    extremes,
    finite,
    launches,
    non_contiguous,
    other_shapes,
    repeatable,
    repeats,
    runs,
    speed,
    values,
    weights,
)
from .case import Case, GeneratedCase
from .task import TaskCase

FOR_INDUCTOR: tuple[ModuleType, ...] = (values, extremes, speed)
# `contribution` comes last, because it runs the solution without its kernels, which may leave it in a broken state.
FOR_SOLUTIONS: tuple[ModuleType, ...] = (
    *(weights, values, launches, bounds, repeats, extremes, autotune, speed, contribution),
)
# For each of `job.variations`. Inductor's rows get only the check with the variation's name.
FOR_VARIATIONS: dict[str, tuple[ModuleType, ...]] = {
    "other_shapes": (weights, other_shapes, launches, bounds, contribution),
    "non_contiguous": (weights, non_contiguous, launches),
}
FOR_TASKS: tuple[ModuleType, ...] = (runs, finite, repeatable, depends_on_inputs)
WITHOUT_RUNNING: tuple[ModuleType, ...] = (build,)


def judge_case(case: Case, variation: str = "") -> Verdict:
    """Run the checks for the kind of `case`, or for its `variation`. The first that fails gives the verdict."""
    checks = FOR_INDUCTOR if isinstance(case, GeneratedCase) else FOR_SOLUTIONS
    if variation:
        checks = FOR_VARIATIONS[variation][1:2] if isinstance(case, GeneratedCase) else FOR_VARIATIONS[variation]
    verdict = Verdict("pass")
    if not case.backend.computes:
        checks, verdict = WITHOUT_RUNNING, Verdict("compiles", detail=f"built for {case.settings.arch}")
    verdict = _checked(case, checks, verdict)
    timing = case.timing if verdict.status == "pass" else None
    found = {"trials": tuple(case.results), "torch_ops": case.torch_ops, "compiled": case.compiled}
    return replace(verdict, timing=timing, **found)  # type: ignore[arg-type]


def vet(case: TaskCase) -> Verdict:
    """Run the checks of a task in order. One that is fit `runs`, as there is no Triton code that could pass."""
    return _checked(case, FOR_TASKS, Verdict("runs", detail="it has no Triton code, and is fit as a task"))


def _checked(case: Case | TaskCase, checks: tuple[ModuleType, ...], verdict: Verdict) -> Verdict:
    """Return the verdict of the first of `checks` that fails, or else `verdict`, with the outcomes up to there."""
    # What leaves a comparison undecided is the very fault that a task is checked for.
    undecided = ("unsupported",) if isinstance(case, TaskCase) else ("inconclusive", "unsupported", "reference_error")
    results = []
    for module in checks:
        name = module.__name__.rpartition(".")[2]
        check: Callable[[Any], tuple[str, str] | None] = module.check
        case.begin(name)
        try:
            results += [CheckResult(name, *found) for found in [check(case)] if found]
        except Exception as error:
            verdict = verdict_for(error, case.stage, case.backend)
            if module is weights and verdict.cause != "missing_weights" and verdict.status not in undecided:
                name = "values"  # it called the solution to try a pairing, and the call itself failed
            results.append(CheckResult(name, "skipped" if verdict.status in undecided else "failed", verdict.detail))
            break
    return replace(verdict, checks=tuple(results))
