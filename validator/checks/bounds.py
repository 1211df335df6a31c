"""No kernel writes just outside its tensors. The interpreter checks every access anyway, so this is for the GPU."""

from ..records import StopJudging
from .case import PASSED, SolutionCase


def check(case: SolutionCase) -> tuple[str, str]:
    """Run the solution once with guard bands around the tensors of each launch."""
    if case.backend.device != "cuda":
        return PASSED
    call, stray = case.runner.run_guarded(case.inputs(case.base), case.base.seed)
    if stray:
        detail = f"illegal memory access: {stray}"
        raise StopJudging("runtime_error", "illegal_access", detail, f"{stray}. Check the mask of each store.")
    case.guarded_matched = case.matches(case.base, case.checked(call))
    return PASSED
