"""Judges rows on the local host, from any number of threads. Rows of one problem share a judge process."""

import re
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ...runtime.errors import KernelIndexError
from ...runtime.files import has_room, mentions_full_disk
from ..records import DISK_FULL, CheckResult, Environment, Settings, Task, Verdict
from .client import ForkServer, ServerInfo
from .device import Device, WorkerSlot
from .isolation import triton_cache
from .supervision import Limits
from .variations import Variations

_FROM_INDUCTOR = re.compile(r"^ *def call\(", re.MULTILINE)
# What the interpreter may say about code that the compiler rejects.
_INTERPRETED = ("pass", "inconclusive", "mismatch", "bypassed", "runtime_error", "wrapper_fault")
_REUSING = ("gpu",)  # the back ends on which a new process costs enough to be used for several solutions
_ROOM = 16 << 20  # bytes on a disk that are enough for any one build


class Judged(NamedTuple):
    """A verdict, with the code that it is for and the time that it took."""

    code_hash: str
    verdict: Verdict
    seconds: float


def combined(found: list[Environment]) -> Environment:
    """Merge the workers' environments `found` into one that names each kind of GPU in use."""
    return found[0]._replace(gpu=", ".join(sorted({each.gpu for each in found if each.gpu})) or None)


def problem_of(task: Task) -> object:
    """What the rows that can share a reference have in common. None for Inductor's output, which shares none."""
    if not task.is_answer and _FROM_INDUCTOR.search(task.triton_code or ""):
        return None
    return (task.entry_point, task.python_code, task.variation) if task.python_code and task.triton_code else None


def _blames_disk(verdict: Verdict) -> bool:
    return verdict.status != "pass" and mentions_full_disk(verdict.detail)


def _disks_have_room() -> bool:
    return all(has_room(folder, _ROOM) for folder in (Path(tempfile.gettempdir()), triton_cache()))


class Pool:
    """Judges up to `size` rows at a time, on the devices that the started `server` has reported in `host`.

    Args:
        settings: The job's settings.
        memory_limit: The bytes that each process may hold, or None for no limit.
    """

    def __init__(
        self, server: ForkServer, host: ServerInfo, settings: Settings, size: int, memory_limit: float | None
    ) -> None:
        self._settings, self._size, self._memory_limit = replace(settings, backend=host.backend), size, memory_limit
        names = (host.devices if host.backend == "gpu" else [])[:size] or [""]
        limits = Limits(settings.timeout, memory_limit or float("inf"))
        reuses = host.backend in _REUSING and settings.speed_patches and not settings.time
        shares = {name: len(range(place, size, len(names))) for place, name in enumerate(names)}
        self._devices = [Device(server, name, share, limits, reuses) for name, share in shares.items()]
        self._changed, self._closed = threading.Condition(), False
        self._compiler = _Compiler(self._settings, size, memory_limit) if host.backend == "interpreter" else None
        self._variations = Variations(lambda task: self._judge(task).verdict, settings.seed)
        with ThreadPoolExecutor(len(names)) as threads:
            workers = list(threads.map(Device.open, self._devices))
        self._environment = combined([worker.environment for worker in workers])
        self.protections = workers[0].protections

    def environment(self) -> Environment:
        """The versions and the GPUs in use."""
        return self._environment

    def warm(self) -> None:
        """Keep processes ready for solutions from now on, so that a single call is answered sooner."""
        for device in self._devices:
            device.warm()
        if self._compiler:
            self._compiler.start()

    def judge(self, task: Task) -> Judged:
        """Judge `task`. This waits while `size` other rows are being judged."""
        judged = self._judge(task)
        if not self._settings.other_shapes:
            return judged
        start = time.monotonic()
        verdict = self._variations.added_to(judged.verdict, task)
        return Judged(task.code_hash, verdict, judged.seconds + time.monotonic() - start)

    def _judge(self, task: Task) -> Judged:
        problem = problem_of(task)
        if self._compiler and problem is not None:
            self._compiler.start()
        device, slot = self._take_slot(problem)
        try:
            start = time.monotonic()
            verdict = self._verdict(device, slot, task)
            if _blames_disk(verdict) and _disks_have_room():  # another row may have filled one for a while
                verdict = self._verdict(device, slot, task)
            if _blames_disk(verdict) and not _disks_have_room():
                verdict = Verdict("unsupported", DISK_FULL, verdict.detail)
            return Judged(task.code_hash, verdict, time.monotonic() - start)
        finally:
            with self._changed:
                device.release(slot)
                self._changed.notify()

    def _verdict(self, device: Device, slot: WorkerSlot, task: Task) -> Verdict:
        verdict, solved = device.judge(slot, task)
        if self._compiler and solved and task.variation != "non_contiguous":
            return self._compiler.reviewed(task, verdict)
        return verdict

    def _take_slot(self, problem: object) -> tuple[Device, WorkerSlot]:
        """Prefer the slot that has this problem's reference, then one whose process has started."""
        with self._changed:
            self._changed.wait_for(lambda: self._closed or any(device.room for device in self._devices))
            if self._closed:
                raise KernelIndexError("the workers have been closed")

            def shares(slot: WorkerSlot) -> bool:
                return problem is not None and slot.problem == problem

            def is_open(slot: WorkerSlot) -> bool:  # a row that is timed could not pause another in its own process
                return not slot.users or (shares(slot) and not self._settings.time)

            usable = [(d, slot) for d in self._devices if d.room for slot in d.slots if is_open(slot)]
            device, slot = max(usable, key=lambda pair: (shares(pair[1]), pair[0].room, pair[1].worker is not None))
            slot.problem, slot.users = problem, slot.users + 1
            device.slots.append(device.slots.pop(device.slots.index(slot)))  # the least recently used stays in front
            return device, slot

    def close(self) -> None:
        """Refuse further rows, and let the idle processes exit. Closing the fork server ends the others."""
        with self._changed:
            self._closed = True
            self._changed.notify_all()
        for device in self._devices:
            device.close()
        if self._compiler:
            self._compiler.close()


class _Compiler:
    """A second pool on the `compile` back end. The interpreter runs a kernel as Python, and so accepts far more."""

    def __init__(self, settings: Settings, size: int, memory_limit: float | None) -> None:
        self._arguments = replace(settings, backend="compile"), size, memory_limit
        self._server: ForkServer | None = None
        self._pool: Pool | KernelIndexError | None = None
        self._starting, self._opening, self._closed = threading.Lock(), threading.Lock(), False

    def start(self) -> ForkServer:
        """Start its fork server in the background, unless that is done."""
        with self._starting:
            if self._closed:
                raise KernelIndexError("the workers have been closed")
            self._server = self._server or ForkServer(self._arguments[0])
            return self._server

    def reviewed(self, task: Task, verdict: Verdict) -> Verdict:
        """Return the interpreter's `verdict` on a solution, or the compiler's if that rejects one of its kernels."""
        if verdict.status not in _INTERPRETED and verdict.cause not in ("too_large", "not_interpretable"):
            return verdict
        if verdict.status == "bypassed" and verdict.cause in ("fallback", "no_launch"):
            return verdict
        pool = self._opened()
        built = pool.judge(task).verdict if isinstance(pool, Pool) else Verdict("unsupported", detail=str(pool))
        outcome = {"compiles": "passed", "compile_error": "failed"}.get(built.status, "skipped")
        checks = (*verdict.checks, CheckResult("build", outcome, built.detail))
        if outcome != "failed":
            return replace(verdict, checks=checks)
        status = "bypassed" if built.cause == "fallback" else built.status
        return replace(built, status=status, trials=verdict.trials, checks=checks, spoiled=False)

    def _opened(self) -> "Pool | KernelIndexError":
        with self._opening:
            try:
                self._pool = self._pool or Pool(server := self.start(), server.ready(), *self._arguments)
            except KernelIndexError as error:  # the interpreter's verdicts then say that nothing was built
                self._pool = error
            return self._pool

    def close(self) -> None:
        with self._starting:
            self._closed = True
        if isinstance(self._pool, Pool):
            self._pool.close()
        if self._server:
            self._server.close()
