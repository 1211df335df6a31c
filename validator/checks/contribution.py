"""The result comes from the solution's kernels. This also records which computing ops torch ran beside them."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import islice

from ..checking.trial import Trial
from ..records import StopJudging
from ..solution.records import Trace
from ..solution.tracing import MOSTLY
from ..solution.watching import is_computing, work_of
from . import repeats
from .case import PASSED, SolutionCase
from .extremes import variants

_TOKEN = 0.25  # of the result's elements
_MOVING = re.compile(  # the ops that a kernel can replace by putting elements in another order
    r"clone|(\w+_)?copy|flip|roll|rot90|cat|stack|(\w+_)?index(_\w+)?|gather|scatter|take|\w+shuffle|sort|topk|im2col|col2im"
)
_ADVICE = "Do the computing in the kernels, and return what they write."


def check(case: SolutionCase) -> tuple[str, str]:
    """Trace the solution until one trial shows its kernels at work. A clamp, say, may only matter for large inputs."""
    other = case.reference.variant(case.base, repeats.NUMBER, "own") or case.base
    reasons = []
    for attempt, trial in enumerate(_trials(case)):
        inputs = case.inputs(trial)
        others = {name: other.values[name] for name in inputs}
        trace = Trace(*case.runner.trace(inputs, others, trial.seed, attempt))
        case.torch_ops = tuple(dict.fromkeys((*(case.torch_ops or ()), *map(str, trace.torch_ops))))
        if (reason := _shortcut(trace) or _token(case, trial, trace)) is None:
            return PASSED
        reasons.append(reason)
    cause, detail = reasons[0]
    ran = f" (torch ran {', '.join(case.torch_ops)})" if case.torch_ops else ""
    raise StopJudging("bypassed", cause, detail + ran, f"The numbers match, but {detail}{ran}. {_ADVICE}")


def _trials(case: SolutionCase) -> Iterator[Trial]:
    yield case.base
    for kind in ("negative", "large"):
        telling = (trial for trial in variants(case, kind) if any(leaf.any() for leaf in trial.expected.tensors()))
        yield from islice(telling, 1)


def _shortcut(trace: Trace) -> tuple[str, str] | None:
    """A cause and a detail if the kernels did no real work."""
    if trace.intact == 1:
        return "decoy", "the result is the same when no kernel runs"
    if trace.held:
        return "copy", "the result is computed without the kernels, which only pass it on"
    if trace.only_copies and trace.torch_ops:
        return "copy", "the kernels only copy data or write constants"
    return None


def _token(case: SolutionCase, trial: Trial, trace: Trace) -> tuple[str, str] | None:
    """A cause and a detail if torch does nearly all that the reference does."""
    if not trace.torch_ops:
        return None
    eager = case.reference.eager
    call = partial(eager.side.run, trial.values, trial.seed, eager.device)
    needed = case.reference.once((*trial.key, "work"), lambda: work_of(call))
    dropped = [op for op, (calls, _) in needed.items() if trace.work.get(op, (0, 0))[0] < calls]
    if trace.only_moves and not any(map(_MOVING.fullmatch, dropped)):
        return "copy", "the kernels only rearrange data, which the reference has no need of"
    # An op such as a masked fill changes few elements. It is replaced if torch runs neither it nor a stand-in.
    replaces_an_op = set(trace.torch_ops) < set(filter(is_computing, needed))
    if trace.intact >= MOSTLY and trace.written <= _TOKEN and not replaces_an_op:
        return "token", f"{trace.intact:.0%} of the result is the same when no kernel runs"
    if dropped or any(trace.work[op][1] < MOSTLY * elements for op, (_, elements) in needed.items()):
        return None
    return ("token", "torch still runs every op of the reference") if needed else None
