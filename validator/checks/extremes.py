"""The results also equal eager's for large, tiny and all-negative inputs, wherever eager is finite and stable."""

from collections.abc import Iterator

import torch

from ..checking.compare import compare, scale
from ..checking.outcome import Outcome
from ..checking.trial import Trial
from .case import Case, GeneratedCase, SolutionCase
from .feedback import mismatch
from .repeats import check_kept_results

# For each kind, the styles to try. The first that eager can compute stably is used.
_KINDS = {"large": ("1000x", "100x", "10x"), "tiny": ("tiny",), "negative": ("negative",)}
# Inductor fuses a softmax's scaling into its subtraction of the maximum, which overflows for logits of millions.
_BEYOND_INDUCTOR = "1000x"
_FIRST_NUMBER = 101
# A formula such as `2 * sigmoid(2 * x) - 1` loses a few bits of 1 at tiny values. That is rounding, and no fault.
_TINY_ERROR = 16  # times the dtype's epsilon, as a share of the result for ordinary inputs
_ORDINARY = 4.0  # the most that such a result counts for


def variants(case: Case, kind: str) -> Iterator[Trial]:
    """The trials of one `kind` of extreme inputs for which eager's result is finite, the most extreme first."""
    styles = [style for group in _KINDS.values() for style in group]
    for style in _KINDS[kind]:
        if style == _BEYOND_INDUCTOR and isinstance(case, GeneratedCase):
            continue
        if trial := case.reference.variant(case.base, _FIRST_NUMBER + styles.index(style), style):
            yield trial


def check(case: Case) -> tuple[str, str]:
    """Compare in one trial of each kind."""
    if not case.has_float_inputs:
        return "skipped", "it has no floating-point input"
    untried = [kind for kind in _KINDS if not any(_matches(case, trial) for trial in variants(case, kind))]
    if isinstance(case, SolutionCase) and case.keeps_results:
        case.keeps_results = False
        check_kept_results(case)
    if untried:
        outcome = "partial" if len(untried) < len(_KINDS) else "skipped"
        return outcome, f"eager is not finite and stable for {' or '.join(untried)} inputs"
    return "passed", ""


def _matches(case: Case, trial: Trial) -> bool:
    """Return whether the two sides match, or False if rounding or an undefined cast explains their difference."""
    call = case.run(trial)
    if compare(Outcome(trial.expected.leaves, keys=trial.expected.keys), call.outcome).cause:
        if case.reference.is_undefined(trial):
            return False
        case.reference.measure_noise(trial)  # also for NaNs: an unstable result may have them on one side only
        if trial.inputs == "tiny" and trial.informative and trial.slack:
            trial.slack = [
                max(pair) for pair in zip(trial.slack, map(_rounding, case.base.expected.leaves), strict=False)
            ]
    if difference := case.compare(trial, call):
        raise mismatch(trial, call, difference, "extreme_values")
    return trial.informative or trial.inputs == "tiny"


def _rounding(leaf: object) -> float:
    if not (isinstance(leaf, torch.Tensor) and leaf.is_floating_point()):
        return 0.0
    return float(_TINY_ERROR * torch.finfo(leaf.dtype).eps * min(scale(leaf), _ORDINARY))
