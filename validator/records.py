"""The records that the validator's parts exchange. Nothing here needs torch."""

import socket
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Protocol

Status = Literal[
    "pass",
    "wrapper_fault",
    "mismatch",
    "bypassed",
    "inconclusive",
    "runs",
    "compiles",
    "compile_error",
    "runtime_error",
    "timeout",
    "crash",
    "reference_error",
    "unsupported",
]
# Whose code is running, so that a worker that dies or hangs is blamed on the right side. During `repair`, the
# wrapper is already known to fail, and other bindings are being tried.
Stage = Literal["reference", "triton", "repair"]
TIMING_METHOD = 2  # device time. 1 was a wall clock on warm tensors and a shared GPU
LOST = "lost"  # the cause that a judge gives when a solution's process has ended; its supervisor fills in why
DISK_FULL = "disk_full"  # a cause that says nothing about the row, so the next run tries it again


@dataclass(frozen=True)
class Settings:
    """Everything that can change a verdict, apart from the code and the environment."""

    backend: str = "auto"  # `gpu`, `interpreter` or `compile` once it is resolved
    trials: int = 3
    seed: int = 0
    timeout: float = 120.0
    tf32: bool = False
    arch: str = "sm_90"  # what the `compile` back end builds for
    time: bool = False  # time the rows that pass against eager
    function: str = "triton_kernel_wrapper"  # what a solution that is a function is called
    speed_patches: bool = True  # apply the patches of torch and Triton that only save time
    mode: str = "eval"  # or `train`, for hand-written solutions; Inductor compiled its rows in eval mode
    preset: str = "strict"  # or `kernelbench`: that benchmark's tolerances and precision, and train mode
    time_compile: bool = False  # also time the module under `torch.compile`; this sets `time`
    other_shapes: bool = False  # also check right rows at odd sizes, and on non-contiguous inputs

    def __post_init__(self) -> None:
        if self.time_compile:
            object.__setattr__(self, "time", True)

    @property
    def train(self) -> bool:
        """Whether solutions are judged in train mode."""
        return self.mode == "train" or self.preset == "kernelbench"


class KernelFile(NamedTuple):
    """A file whose kernels have no example inputs, with the files of its source that they may depend on."""

    path: str
    kernels: tuple[tuple[str, int], ...]  # each one's name, and the line of its `def`
    texts: dict[str, str]  # by path, its own included
    imports: dict[str, dict[str, str]]  # as in `ImportGraph`


class Derivation(NamedTuple):
    """How new rows are made from modules."""

    command: str  # `resize` or `recompile`
    options: dict[str, Any]  # that command's options record, as JSON


class Task(NamedTuple):
    """The code of one row, as it is sent to a worker."""

    code_hash: str
    entry_point: str | None
    python_code: str | None
    triton_code: str | None  # or, for a row without any, Inductor's raw output
    is_answer: bool = False  # a model wrote it, so it is judged as a solution even if it looks like Inductor's
    ported: tuple[str, str] | None = None  # a reproducer's two sides, which run as they are in place of those above
    file: KernelFile | None = None  # in place of any code: build these kernels from inferred signatures
    derivation: Derivation | None = None  # make a new row from the module, in place of judging it
    variation: str = ""  # make only this check of `job.variations`, on a row that is known to be right
    is_retry: bool = False  # if so it takes no shortcut: neither a used solution process, nor screening with TF32

    @property
    def may_be_screened(self) -> bool:
        """Whether this try may spare builds of an autotuned `tl.dot`. See `solution.screening`."""
        return not self.is_retry and all(word in (self.triton_code or "") for word in ("autotune", "dot("))


class Supervisor(Protocol):
    """What a row in a judge process can ask of the process that enforces its limits."""

    def enter(self, stage: Stage) -> None:
        """Say whose code runs from now on."""

    def begin(self, check: str) -> None:
        """Say that another check starts, which gets the whole timeout again."""

    def reserve(self, size: int) -> None:
        """Wait until `size` bytes of the GPU's memory are this row's."""

    def take_gpu(self, stage: Stage | None) -> None:
        """Wait until the job's other processes on the GPU are paused, or with None, let them go on.

        For the stage `reference`, the row's own solution is paused too.
        """

    def solution_process(self, self_contained: bool) -> socket.socket:
        """Return a connection to a process for the row's solution. It is a new one unless that is `self_contained`."""


class TrialResult(NamedTuple):
    """One comparison with eager."""

    phase: str  # `published`, or `repaired` for the check of a repair
    trial: int
    seed: int
    inputs: str  # `own`, `signed`, `binary`, or an extreme style such as `1000x`, `tiny` or `negative`
    parameters: str  # `signed`, `positive` or `own`
    matched: bool
    informative: bool
    max_abs_error: float | None
    max_rel_error: float | None  # the same, as a share of the output's largest value
    float64: bool  # whether rounding noise was measured against float64


class CompiledKernel(NamedTuple):
    """What the compiler reports about one build of a kernel."""

    kernel_name: str
    num_warps: int
    registers: int | None
    spill_bytes: int | None
    shared_bytes: int
    ptx_lines: int
    binary_bytes: int


class KernelVerdict(NamedTuple):
    """The result of building one kernel from inferred signatures."""

    kernel_name: str
    status: Status  # `compiles`, `compile_error` or `unsupported`
    cause: str = ""
    detail: str = ""
    signature: str | None = None  # the arguments that it built or failed with; None if none were tried


class Timing(NamedTuple):
    """The median microseconds of a call on each side. The fields with defaults are None for method 1."""

    eager_us: float
    triton_us: float
    launch_bound: bool  # the tensors are so small that this measures launch overhead
    timing_method: int = 1  # see `TIMING_METHOD`; only timings of one method can be compared
    timed_calls: int | None = None  # of the Triton side
    eager_spread: float | None = None  # the interquartile range of the calls, as a share of their median
    triton_spread: float | None = None
    compile_us: float | None = None  # the module under `torch.compile`, if that was asked for and worked
    compile_spread: float | None = None
    min_bytes: int | None = None  # of the inputs, the weights and the results, each counted once
    peak_bandwidth: float | None = None  # the bytes that a large copy read and wrote in a second on this GPU
    bandwidth_share: float | None = None  # `min_bytes` in the Triton side's time, as a share of that


class CheckResult(NamedTuple):
    """The outcome of one of the checks that make up a verdict."""

    name: str
    outcome: str  # `passed`, `failed`, `partial` or `skipped`
    detail: str = ""


@dataclass(frozen=True)
class Verdict:
    """The result of judging one row."""

    status: Status
    cause: str = ""  # a short name that failures of one kind share, such as `binding` or `missing_package`
    detail: str = ""
    repaired_code: str | None = None  # the whole Triton file, ported and with its wrapper rewritten, once verified
    imports_as_published: bool | None = None
    rewrites: tuple[str, ...] = ()
    trials: tuple[TrialResult, ...] = ()
    compiled: tuple[CompiledKernel, ...] = ()
    timing: Timing | None = None
    spoiled: bool = False  # the worker's device or state can no longer be trusted, as after a CUDA fault
    feedback: str = ""  # for whoever wrote the code: the failing line, or the trial and the values that differ
    checks: tuple[CheckResult, ...] = ()
    torch_ops: tuple[str, ...] | None = None  # the computing ops that torch ran for a solution; None if not traced
    kernels: tuple[KernelVerdict, ...] = ()  # for a row without example inputs

    @property
    def speedup(self) -> float | None:
        """How many times faster than eager the Triton side is. None if it was not timed."""
        return self.timing.eager_us / self.timing.triton_us if self.timing and self.timing.triton_us else None

    @property
    def compile_speedup(self) -> float | None:
        """The same against `torch.compile`."""
        return self.timing.compile_us / self.timing.triton_us if self.timing and self.timing.compile_us else None


@dataclass(frozen=True, kw_only=True)
class Derived(Verdict):
    """The result of a task with a `derivation` that made a row. A module that is left out gets a plain `Verdict`."""

    python_code: str
    triton_code: str | None = None
    original_triton_code: str | None = None


class Environment(NamedTuple):
    """The versions and the hardware that a run used."""

    python: str
    torch: str
    triton: str
    cuda: str | None
    driver: str | None
    gpu: str | None
    patches: tuple[str, ...] | None = None  # the patches of torch and Triton that were on; None if not recorded


class Ported(NamedTuple):
    """Code that imports on the installed torch, and the names of the rewrites that it took."""

    code: str
    rewrites: tuple[str, ...]


class StopJudging(Exception):
    """Ends a row's validation with this verdict."""

    def __init__(self, status: Status, cause: str, detail: str, feedback: str = "") -> None:
        super().__init__(detail)
        self.verdict = Verdict(status, cause, detail, feedback=feedback)

    @classmethod
    def of(cls, verdict: Verdict) -> "StopJudging":
        """The exception that ends a row with all of `verdict`."""
        stop = cls(verdict.status, verdict.cause, verdict.detail)
        stop.verdict = verdict
        return stop
