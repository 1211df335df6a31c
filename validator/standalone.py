"""What a reproducer calls: judges one row with the validator's own workers, and prints the verdict."""

from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from typing import Any

from ..runtime.errors import KernelIndexError, printable
from .job.client import ForkServer
from .job.pool import Pool
from .job.settings import check_settings
from .records import Settings, Task, Verdict

_UNDECIDED = (2, "The comparison cannot be made here.")
# The exit status and the last line, by the verdict's status.
_ENDINGS = {
    "pass": (0, "The two sides agree."),
    **dict.fromkeys(("mismatch", "wrapper_fault"), (1, "The two sides differ.")),
    "bypassed": (1, "The Triton kernels do not compute the result."),
    **dict.fromkeys(("compile_error", "runtime_error", "timeout", "crash"), (1, "The Triton side fails.")),
}


def task(entry_point: str, python_code: str, triton_code: str, indexed: tuple[str | None, str | None]) -> Task:
    """The task for two ported sides. `indexed` has each side before porting, or None if that is the same."""
    return Task(
        "", entry_point, indexed[0] or python_code, indexed[1] or triton_code, False, (python_code, triton_code)
    )


@contextmanager
def workers(settings: Settings) -> Iterator[Pool]:
    """A pool for one row at a time, which shows what the row's code prints."""
    check_settings(settings)
    with ForkServer(settings, quiet=False) as server, closing(Pool(server, server.ready(), settings, 1, None)) as pool:
        yield pool


def main(title: str, row: Task, settings: Mapping[str, Any]) -> int:
    """Judge `row` under `settings`, print the verdict below `title`, and return the script's exit status."""
    try:
        with workers(Settings(**settings)) as pool:
            found = pool.environment()
            print(f"{title}: torch {found.torch}, Triton {found.triton}, {found.gpu or 'no GPU'}", flush=True)
            return report(pool.judge(row).verdict)
    except KernelIndexError as error:
        print(str(error).replace("'kernelindex[validate]'", "torch triton numpy"), _UNDECIDED[1], sep="\n")
        return _UNDECIDED[0]


def report(verdict: Verdict) -> int:
    """Print `verdict`, and return the script's exit status."""
    status, ending = _ENDINGS.get(verdict.status, _UNDECIDED)
    print(printable("\n".join([*_lines(verdict), ending])))
    return status


def _lines(verdict: Verdict) -> Iterator[str]:
    for trial in verdict.trials:
        if trial.phase == "published":
            error = "" if trial.max_abs_error is None else f", max error {trial.max_abs_error:.3g}"
            values = f"seed {trial.seed}, {trial.inputs} inputs, {trial.parameters} weights"
            yield f"Trial {trial.trial} ({values}): {'agrees' if trial.matched else 'DIFFERS'}{error}"
    for check in verdict.checks:
        yield f"Check {check.name}: {check.outcome}" + f", {check.detail}" * (check.outcome in ("partial", "skipped"))
    yield f"Verdict: {verdict.status}" + f" ({verdict.cause})" * bool(verdict.cause)
    yield from filter(None, (verdict.detail not in verdict.feedback and verdict.detail, verdict.feedback))
