"""Every configuration of an autotuned kernel is right, as any may win on some GPU, and tuning has no side effect."""

import time

from ..checking.compare import compare
from ..solution.records import Call
from ..solution.tuning import TUNE
from .case import SolutionCase
from .feedback import mismatch

_SHARE_OF_TIMEOUT = 0.5  # after which the remaining configurations are left out


class _Screening:
    """Spares slow builds: a configuration is right if, with TF32, it gives what a right one gives with TF32.

    Both round their operands alike, so the usual tolerance holds. A difference proves nothing, and costs a real call.
    The calls are made between guard bands, so a solution that is wrong there is not screened.
    """

    def __init__(self, case: SolutionCase) -> None:
        self._case, self._is_on = case, case.guarded_matched and case.runner.can_screen()
        self._right: Call | None = None
        self._last = self._call(0)
        self.confirm(case.calls[-1])

    def _call(self, config: int) -> Call | None:
        case = self._case
        return case.checked(case.runner.screen(case.inputs(case.base), case.base.seed, config)) if self._is_on else None

    def passes(self, config: int) -> bool:
        """Whether `config` is known to be right, after a call with TF32."""
        right, self._last = self._right, (last := self._call(config))
        if not (right and last and right.outcome.inputs.keys() == last.outcome.inputs.keys()):
            return False
        return not compare(right.outcome, last.outcome, self._case.base.slack or ()).cause

    def confirm(self, call: Call) -> None:
        """Take note that `call`, the last configuration's without TF32, has matched the reference."""
        if self._last and self._last.config == call.config:
            self._right = self._last


def check(case: SolutionCase) -> tuple[str, str] | None:
    """Force each configuration in turn. Then run them one after the other on the same tensors, as Triton does."""
    count, trial = max(call.configs for call in case.calls), case.base
    if count < 2:
        return None
    deadline = time.monotonic() + _SHARE_OF_TIMEOUT * case.settings.timeout
    screening = _Screening(case)
    for config in (*range(1, count), TUNE):
        if time.monotonic() > deadline:
            return "partial", f"there was time for {config if config > 0 else count} of {count} configurations"
        if screening.passes(config):
            continue
        call = case.run(trial, config)
        if difference := case.compare(trial, call):
            if config != TUNE:
                raise mismatch(trial, call, difference, "autotune_config", f"in {call.config}")
            when = "on the call that tunes, which runs a kernel many times (see `restore_value` and `reset_to_zero`)"
            raise mismatch(trial, call, difference, "autotune_side_effect", when)
        screening.confirm(call)
    return "passed", f"{count} configurations"
