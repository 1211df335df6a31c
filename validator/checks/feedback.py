"""Tells a solution's author which values differ, and in which trial."""

from collections.abc import Iterator

import numpy
import torch

from ..checking.compare import Difference, chunks, differing, scale
from ..checking.trial import Trial
from ..records import StopJudging
from ..solution.records import Call

_EXAMPLES = 3


def mismatch(trial: Trial, call: Call, difference: Difference, cause: str = "", when: str = "") -> StopJudging:
    """The verdict for the `difference` that `call` showed in `trial`.

    Args:
        cause: The verdict's cause, if it is not that of the difference.
        when: What was special about the call, if it was not the trial's inputs.
    """
    detail = f"{when or f'with {trial.inputs} inputs'}, {difference.detail}"
    inputs = [f"{name}: {_summary(values)}" for name, values in trial.values.items() if name.startswith("input_")]
    lines = [f"Wrong result {detail}.", f"Trial {trial.number} had {'; '.join(inputs[:4]) or 'no tensor inputs'}."]
    lines += [*_examples(trial, call), *_hints(trial, difference, cause)]
    return StopJudging("mismatch", cause or difference.cause, detail, "\n".join(lines))


def _hints(trial: Trial, difference: Difference, cause: str) -> Iterator[str]:
    if difference.cause == "mutated_input":
        yield "Leave the inputs as the reference leaves them, and write the result to a new tensor."
    elif cause:  # a later check's, so it was right with new weights
        return
    elif difference.cause == "values" and any(name.startswith(("self", "getattr")) for name in trial.values):
        yield "The weights get new values in each trial, so do not rely on their initial ones."


def _summary(tensor: torch.Tensor) -> str:
    kind = f"{str(tensor.dtype).removeprefix('torch.')}{list(tensor.shape)}"
    if not tensor.numel() or tensor.is_complex():
        return kind
    return f"{kind} from {float(tensor.min()):.3g} to {float(tensor.max()):.3g}"


def _examples(trial: Trial, call: Call) -> Iterator[str]:
    """The first few wrong elements of the first wrong output."""
    pairs = zip(trial.expected.leaves, call.outcome.leaves_like(trial.expected), strict=False)
    for place, (expected, actual) in enumerate(pairs):
        if not (isinstance(expected, torch.Tensor) and isinstance(actual, torch.Tensor)):
            continue
        if (expected.shape, expected.dtype) != (actual.shape, actual.dtype) or expected.is_complex():
            continue
        largest, slack, start = scale(expected), trial.slack[place] if trial.slack else 0.0, 0
        for want, got in zip(chunks(expected), chunks(actual.to(expected.device)), strict=True):
            wrong = differing(want, got, expected.dtype, largest, slack).nonzero()[:_EXAMPLES, 0].tolist()
            for flat in wrong:
                index = [int(part) for part in numpy.unravel_index(start + flat, tuple(expected.shape) or (1,))]
                unwritten = " (NaN also marks an element that no kernel wrote)" if got[flat].isnan() else ""
                yield f"output {place} at {index}: expected {want[flat]:.7g}, got {got[flat]:.7g}{unwritten}"
            if wrong:
                return
            start += len(want)
