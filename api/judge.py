"""`Judge`: verdicts on a model's answers, from workers that stay warm. It needs no index."""

import atexit
import os
import re
import sys
import weakref
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from typing import TYPE_CHECKING, NoReturn, Self, Unpack

from ..runtime.errors import KernelIndexError
from ..runtime.progress import Notice, no_notice
from ..validator.records import Environment, Settings, Task, Verdict
from .options import SettingsOptions, as_settings, check_type

if TYPE_CHECKING:
    from ..validator.job.machine import WorkerGroup


class Judge:
    """Compares answers in Triton with their PyTorch references, in worker processes. This executes both.

    The constructor returns once the workers have started. Any number of threads may then call the judge. The workers
    end at `close`, at the end of a `with` block, when the judge is garbage collected, or when the program exits.

    Args:
        backend: `gpu`, `interpreter`, `compile`, or `auto` for the GPU if there is one and else the interpreter.
        workers: How many answers are judged at once. The default is one for each core, up to 16 for each GPU.
        ray: The address of a Ray cluster to work on. A program that is already connected keeps its connection.
        memory_limit: Gigabytes for each worker.
        notice: Called with each message about the cluster, such as the loss of a node.
        settings: The other flags of `validate`, such as `timeout=30` or `preset="kernelbench"`.

    Attributes:
        backend: The back end in use, which is never `auto`.
        workers: The number of workers.
        environment: The workers' versions of torch and Triton, and their GPU.
        protections: The ways in which this system confines the workers, such as `network` and `writes`.
        timed: Whether an answer that passes is timed, which takes `time=True` and a GPU.
        other_shapes: Whether it also checks what passes at odd sizes, and on non-contiguous inputs.

    Raises:
        KernelIndexError: A setting is not allowed, or the workers could not start.
        TypeError: A setting is unknown, or has the wrong type.
    """

    def __init__(
        self,
        backend: str = "auto",
        *,
        workers: int | None = None,
        ray: str | None = None,
        memory_limit: float | None = None,
        notice: Notice = no_notice,
        **settings: Unpack[SettingsOptions],
    ) -> None:
        chosen = as_settings(backend, settings)
        with ExitStack() as stack, _flags_as_keywords():
            group = _start(stack, chosen, workers, ray, memory_limit, notice)
            self.backend: str = group.host.backend
            self.workers: int = group.size
            self.environment: Environment = group.pool.environment()
            self.protections: tuple[str, ...] = ("network",) * group.host.offline + group.host.protections
            self.timed: bool = chosen.time and self.backend == "gpu"
            self.other_shapes: bool = chosen.other_shapes
            group.pool.warm()
            self._pool, self._pid = group.pool, os.getpid()
            self._stop = weakref.finalize(self, _stop, stack.pop_all(), self._pid)
        atexit.register(self._stop)  # so that it runs before Ray's own exit handler, which is registered by now

    def __repr__(self) -> str:
        return f"<{'' if self._stop.alive else 'closed '}Judge: {self.backend} back end, {self.workers} workers>"

    def __enter__(self) -> Self:
        self._check_usable()
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __reduce__(self) -> NoReturn:
        raise TypeError("a Judge cannot be pickled or copied: create one in each process that needs it")

    def close(self) -> None:
        """End the workers and remove their files. Calls under way raise a `KernelIndexError`."""
        self._stop()
        atexit.unregister(self._stop)

    def judge(self, reference_code: str | None, answer_text: str | None, entry_point: str | None = None) -> Verdict:
        """Judge one answer. A fault in either text is a verdict, never an exception.

        Args:
            reference_code: A PyTorch module with `get_inputs` and `get_init_inputs`. It may stand in a fence.
            answer_text: Triton code, or a model's whole answer with prose, drafts and tags.
            entry_point: The reference's class. The default is `Model`, or else the last module.

        Returns:
            The verdict, with `status`, `cause`, `detail`, `feedback`, `checks`, `torch_ops`, `timing` and `speedup`.

        Raises:
            KernelIndexError: The judge is closed, belongs to another process, or has lost its workers.
        """
        return self.judge_batch([(reference_code, answer_text, entry_point)])[0]

    def judge_batch(self, pairs: Iterable[Sequence[str | None]]) -> list[Verdict]:
        """Judge many answers, `workers` at a time. A pair that is repeated is judged once.

        Args:
            pairs: The arguments of `judge` for each: `(reference_code, answer_text)`, with `entry_point` if needed.

        Returns:
            A verdict for each pair, in the order of `pairs`.
        """
        from .tasks import as_task

        self._check_usable()
        items = [as_task(pair) for pair in pairs]
        verdicts = self._run([item for item in items if isinstance(item, Task)])
        return [verdicts[item.code_hash] if isinstance(item, Task) else item for item in items]

    def _run(self, tasks: list[Task]) -> dict[str, Verdict]:
        """Return the verdicts by code hash. Other threads talk to the workers, so Ctrl-C leaves the judge usable."""
        from ..validator.job.batch import judge_all
        from ..validator.job.order import effort, schedule

        distinct = {task.code_hash: task for task in tasks}
        feeds = schedule({key: effort(task) for key, task in distinct.items()}, self.workers, distinct.__getitem__)
        try:
            verdicts = {result.code_hash: result.verdict for result in judge_all(self._pool.judge, feeds)}
        except Exception:
            self._check_usable()
            raise
        self._check_usable()  # a worker that `close` ended looks like a crash
        return verdicts

    def _check_usable(self) -> None:
        if os.getpid() != self._pid:
            raise KernelIndexError("this Judge belongs to the process that created it: create another after a fork")
        if not self._stop.alive:
            raise KernelIndexError("this Judge is closed")


@contextmanager
def _flags_as_keywords() -> Iterator[None]:
    """Have an error in this block name `memory_limit` where a command would name `--memory-limit`."""
    try:
        yield
    except KernelIndexError as error:
        error.args = (re.sub(r"(?<!\S)--([a-z-]+)", lambda flag: flag[1].replace("-", "_"), str(error)),)
        raise


def _start(
    stack: ExitStack, settings: Settings, workers: int | None, ray: str | None, gigabytes: float | None, notice: Notice
) -> "WorkerGroup":
    from ..validator.job.machine import ResourceRequest
    from ..validator.job.settings import check_settings
    from ..validator.job.starting import start

    check_settings(settings)
    if workers is not None and not (isinstance(workers, int) and workers > 0):
        raise KernelIndexError(f"workers must be a whole number above 0, not {workers!r}")
    if gigabytes is not None:
        check_type("memory_limit", gigabytes, float)
        if not gigabytes > 0:
            raise KernelIndexError(f"memory_limit must be above 0 gigabytes, not {gigabytes!r}")
    runner = start(settings, ray, notice)
    stack.enter_context(closing(runner))
    from . import tasks  # noqa: F401  # its parser loads while the workers import torch, and not in the first call

    request = ResourceRequest(sys.maxsize, workers, gigabytes and gigabytes * 1e9)
    return stack.enter_context(runner.worker_group(request))


_inherited: list[ExitStack] = []  # in a forked child; collecting one would run its clean-up


def _stop(stack: ExitStack, owner: int) -> None:
    """End the workers, unless this is a forked child: its parent still uses them."""
    if os.getpid() == owner:
        stack.close()
    else:
        _inherited.append(stack)
