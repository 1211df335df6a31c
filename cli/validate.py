"""`kernelindex validate`"""

from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from ..validator.records import Settings
from .options import DEFAULT_DB, DEFAULT_WAIT, Db, FormatOption, MemoryLimit, Output, Ray, Wait, Workers
from .output import emit, say
from .progress import reporting, resumable

if TYPE_CHECKING:
    from ..validator.job import ValidationReport


class Backend(StrEnum):
    """The values of `--backend`."""

    auto = "auto"
    gpu = "gpu"
    interpreter = "interpreter"
    compile = "compile"


class Mode(StrEnum):
    """The values of `--mode`."""

    eval = "eval"
    train = "train"


class Preset(StrEnum):
    """The values of `--preset`."""

    strict = "strict"
    kernelbench = "kernelbench"


def validate(
    db: Db = DEFAULT_DB,
    backend: Annotated[Backend, typer.Option(help="Where kernels run. auto: gpu, else interpreter.")] = Backend.auto,
    where: Annotated[
        str | None, typer.Option(metavar="SQL", help="A condition on the columns of entries and verdicts.")
    ] = None,
    shard: Annotated[
        str | None, typer.Option(metavar="I/N", help="Judge only part I of N, from 1/N to N/N, as in a job array.")
    ] = None,
    workers: Workers = None,
    ray: Ray = None,
    timeout: Annotated[
        float,
        typer.Option(metavar="SECONDS", help="The time allowed for a row. A solution gets it again for each check."),
    ] = Settings.timeout,
    trials: Annotated[int, typer.Option(metavar="N", help="Trials for each row, at least 2.")] = Settings.trials,
    seed: Annotated[
        int, typer.Option(min=0, max=2**31 - 1, metavar="N", help="The seed that the trials' seeds follow from.")
    ] = Settings.seed,
    tf32: Annotated[bool, typer.Option("--tf32", help="Allow TF32 on both sides.")] = False,
    mode: Annotated[Mode, typer.Option(help="The mode of both modules, for hand-written solutions.")] = Mode.eval,
    preset: Annotated[
        Preset, typer.Option(help="kernelbench: that benchmark's tolerances and precision, and train mode.")
    ] = Preset.strict,
    arch: Annotated[
        str, typer.Option(metavar="sm_NN", help="The GPU that the back end compile builds for.")
    ] = Settings.arch,
    time: Annotated[bool, typer.Option("--time", help="Time the rows that pass against eager.")] = False,
    time_compile: Annotated[bool, typer.Option("--time-compile", help="Time them against torch.compile too.")] = False,
    other_shapes: Annotated[
        bool, typer.Option("--other-shapes", help="Also check right rows at odd sizes and on non-contiguous inputs.")
    ] = False,
    function: Annotated[
        str, typer.Option(metavar="NAME", help="What to call in a solution that is a function.")
    ] = Settings.function,
    speed_patches: Annotated[
        bool, typer.Option(help="Apply the patches of torch and Triton that only save time.")
    ] = Settings.speed_patches,
    again: Annotated[bool, typer.Option("--again", help="Judge rows that already have a verdict, too.")] = False,
    memory_limit: MemoryLimit = None,
    wait: Wait = DEFAULT_WAIT,
    format: FormatOption = None,
    output: Output = None,
) -> None:
    """Run each row's Triton code, compare it with eager PyTorch, and repair wrong wrappers. This executes corpus code.

    Example: kernelindex validate --backend interpreter --where "n_library_calls = 0"
    """
    from ..queries import Result
    from ..validator import job

    say("This executes the corpus's code, in a scratch folder and without your environment's secrets.")
    with resumable("verdicts"), reporting(db, wait) as index:
        report = index.validate(
            backend.value,
            where=where,
            shard=shard,
            again=again,
            workers=workers,
            ray=ray,
            memory_limit=memory_limit,
            trials=trials,
            seed=seed,
            timeout=timeout,
            tf32=tf32,
            mode=mode.value,
            preset=preset.value,
            arch=arch,
            time=time,
            time_compile=time_compile,
            other_shapes=other_shapes,
            function=function,
            speed_patches=speed_patches,
        )
    emit(Result.of(report.counts, job.Count._fields), format, output)
    if report.counts:
        _finish(report, time or time_compile)
    else:
        say("There is no entry to judge" + (": none meets --where." if where and not shard else "."))


def _finish(report: "ValidationReport", time: bool) -> None:
    run = f" in run {report.run_id}" if report.run_id else ""
    hint = " (--again judges them again)" if report.skipped else ""
    say(
        f"{report.judged + report.skipped:,} chosen = {report.judged:,} judged{run} + {report.skipped:,} "
        f"already judged with these settings and this environment{hint}"
    )
    if report.without_triton:
        say(f"{report.without_triton:,} of the unsupported simply have no Triton code, so there is nothing to judge.")
    if report.outranked:
        say(f"{report.outranked:,} keep their verdict from another run, which is better evidence (see `runs diff`).")
    if report.disk_full:
        say(f"{report.disk_full:,} are unsupported because a worker's disk was full. The same command retries them.")
    if report.launch_bound:
        say(
            f"{report.launch_bound:,} of the {report.timed:,} timings measure launch overhead, not the kernels: "
            "their tensors are too small to keep a GPU busy."
        )
    elif time and not report.timed:
        say("Nothing was timed: --time applies to rows that pass on the gpu back end.")
