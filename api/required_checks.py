"""Lets a reward ask for more than a `pass`: that certain checks have passed too."""

from dataclasses import replace

from ..runtime.errors import KernelIndexError
from ..validator.job.variations import VARIATIONS
from ..validator.records import CheckResult, Verdict
from .options import Names, as_texts

# The checks that a reward can require.
CHECKS = ("weights", "values", "launches", "bounds", "repeats", "extremes", "autotune", "contribution", *VARIATIONS)


def check_names(checks: Names) -> tuple[str, ...]:
    """Return `checks` as a tuple, or raise a `KernelIndexError` if one is not in `CHECKS`."""
    names = as_texts(checks)
    if unknown := [name for name in names if name not in CHECKS]:
        raise KernelIndexError(f"there is no check {unknown[0]!r} to require: choose from {', '.join(CHECKS)}")
    return names


def needs_other_shapes(checks: Names) -> bool:
    """Whether one of `checks` is made only with the setting `other_shapes`."""
    return any(name in VARIATIONS for name in check_names(checks))


def requiring(verdict: Verdict, checks: Names) -> Verdict:
    """Return the verdict to score. A `pass` is a `mismatch` if one of `checks` failed, with that check as its cause.

    It is `inconclusive` if one was skipped, or made in part or not at all.
    """
    made = {check.name: check for check in verdict.checks}
    required = [made.get(name, CheckResult(name, "skipped", "it was not made")) for name in check_names(checks)]
    missed = sorted((check for check in required if check.outcome != "passed"), key=lambda c: c.outcome != "failed")
    if verdict.status != "pass" or not missed:
        return verdict
    name, outcome, detail = missed[0]
    return replace(verdict, status="mismatch" if outcome == "failed" else "inconclusive", cause=name, detail=detail)
