"""The processes on one GPU, or on the CPU, and the attempts to judge a row there."""

import math
import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple, TypeVar

from ...runtime.errors import KernelIndexError
from ..records import Task, Verdict
from .admission import Ledger, Turns
from .client import ForkServer
from .spares import CONCURRENT_STARTS, Spares
from .supervision import Limits, PollutedError, Supervision
from .worker import SolutionProcess, Worker

T = TypeVar("T")
_RETRY_DELAYS = (0.5, 2.0, 8.0)  # seconds between tries to start a process; another row may be filling the GPU
_CONTEXT_BYTES = 0.8e9  # of a GPU, for each process with cuBLAS and cuDNN loaded
_MIN_CAPACITY = 0.25  # the share of a GPU that rows may reserve, however many processes there are
_SLOW_RETRY = 2.0  # seconds; a new process for each of a problem's answers then costs less than judging some twice
_SOUND_CAUSES = ("no_wrapper", "no_launch", "decoy", "copy", "token", "NameError", "TypeError", "AttributeError")


def _is_sound(verdict: Verdict) -> bool:
    """Whether `verdict` neither hints at a stray write on the GPU, nor could come from an earlier solution's."""
    return verdict.status in ("pass", "compile_error") or verdict.cause in _SOUND_CAUSES


class _Attempt(NamedTuple):
    verdict: Verdict
    worker: Worker
    solutions: int  # how many the row's solution process has run, this one included; 0 without such a process

    def may_blame_a_shortcut(self, task: Task) -> bool:
        """Whether the verdict for `task` could come from a used solution process, or from screening with TF32."""
        verdict = self.verdict
        if verdict.spoiled or _is_sound(verdict) or verdict.cause == "extreme_values":  # after many right calls there
            return False
        screens = task.may_be_screened and "tf32_screening" in (self.worker.environment.patches or ())
        return screens or (self.solutions > 1 and verdict.status != "timeout")


class WorkerSlot:
    """A place for a judge process, which the rows of one `problem` use together."""

    def __init__(self) -> None:
        self.worker: Worker | None = None
        self.problem: object = None
        self.slow_to_retry: object = None  # a problem whose answers get no used solution process
        self.users = 0
        self.lock = threading.Lock()  # held while the worker is started


class Device:
    """Up to `size` rows at a time on the device `name`. The pool assigns `slots`, under its own lock.

    With `reuses`, self-contained solutions may follow each other in one process.
    """

    def __init__(self, server: ForkServer, name: str, size: int, limits: Limits, reuses: bool) -> None:
        self._server, self._name, self._limits, self._reuses = server, name, limits, reuses
        self.slots = [WorkerSlot() for _ in range(size)]
        self._starts, self._ledger = threading.Semaphore(CONCURRENT_STARTS), Ledger()
        self._turns = Turns(lambda spared: server.pause(name, spared))
        self._closed = threading.Event()
        self._spares = Spares(server, name, size, self._closed)

    @property
    def room(self) -> int:
        """How many more rows it takes now."""
        return len(self.slots) - sum(slot.users for slot in self.slots)

    def open(self) -> Worker:
        """Start the first judge process. The GPU's free memory at that time is what the rows share.

        A GPU is slow to start processes, so there one for every two rows starts beside it.
        """
        for slot in self.slots[1 : len(self.slots) // 2] if self._name else ():
            threading.Thread(target=self._start_ahead, args=(slot,), daemon=True).start()
        try:
            worker = self.slots[0].worker = Worker(self._server, self._name, self._limits.memory)
        except BaseException:
            self._closed.set()
            raise
        if free := worker.free_memory:
            contexts = 2 * len(self.slots) + self._spares.kept + 1
            self._ledger.capacity = max(free - contexts * _CONTEXT_BYTES, _MIN_CAPACITY * free)
        return worker

    def _start_ahead(self, slot: WorkerSlot) -> None:
        with suppress(KernelIndexError):  # a row that needs one tries again
            self._worker(slot)

    def warm(self) -> None:
        """Start solution processes in the background, so that a batch of rows need not wait for theirs."""
        self._spares.warm()

    def release(self, slot: WorkerSlot) -> None:
        """Take note that a row has left `slot`."""
        slot.users -= 1
        if self.room == len(self.slots):
            self._spares.replenish()

    def close(self) -> None:
        """Let the idle processes exit. This does not wait for them."""
        self._closed.set()
        self._spares.close()
        for slot in self.slots:
            if slot.worker and not slot.users:
                slot.worker.channel.socket.close()

    def judge(self, slot: WorkerSlot, task: Task) -> tuple[Verdict, bool]:
        """Return the verdict for `task` in `slot`, and whether the row had a solution's process.

        A failure that may not be the row's own doing is tried again: in a new solution process if a shortcut may be to
        blame, and in a new judge process too if it lost one that others had used, or if memory ran out. If memory runs
        out in that one, the row gets the GPU to itself, for which all other rows must wait.
        """
        attempt, again = self._attempt(slot, task, 1), task._replace(is_retry=True)
        if attempt.may_blame_a_shortcut(task):
            start, attempt = time.monotonic(), self._attempt(slot, again, 1)
            if time.monotonic() - start > _SLOW_RETRY:
                slot.slow_to_retry = slot.problem
        if self._was_crowded_out(attempt) or (attempt.verdict.spoiled and attempt.worker.rows > 1):
            attempt = self._on_its_own(again, 1)
        if self._was_crowded_out(attempt):
            attempt = self._on_its_own(again, math.inf)
        return attempt.verdict, attempt.solutions > 0

    def _was_crowded_out(self, attempt: _Attempt) -> bool:
        return attempt.verdict.cause == "out_of_memory" and bool(self._name) and len(self.slots) > 1

    def _on_its_own(self, task: Task, size: float) -> _Attempt:
        slot = WorkerSlot()
        try:
            return self._attempt(slot, task, size)
        finally:
            if slot.worker:
                slot.worker.end()

    def _attempt(self, slot: WorkerSlot, task: Task, size: float) -> _Attempt:
        """Judge `task` once, holding `size` bytes of the GPU from the start."""
        ticket, taken, keep = object(), list[SolutionProcess](), False

        def connect(self_contained: bool) -> tuple[SolutionProcess, socket.socket]:
            if taken:
                raise ValueError("a row has one solution")
            needs_new = task.is_retry or (slot.problem is not None and slot.problem == slot.slow_to_retry)
            taken.append(self._patiently(lambda: self._spares.take(self_contained and not needs_new)))
            return taken[0], taken[0].connect(self_contained and self._reuses)

        try:
            self._ledger.reserve(ticket, size)
            if slot.problem is not None:
                self._spares.prepare()  # they start while the reference runs
            while True:
                worker = self._worker(slot)
                supervision = Supervision(
                    worker, self._limits, connect, lambda n: self._ledger.reserve(ticket, n), self._turns
                )
                try:
                    keep = _is_sound(verdict := supervision.verdict(worker.submit(task, slot.problem)))
                    return _Attempt(verdict, worker, sum(process.rows for process in taken))
                except PollutedError:
                    worker.end()
        finally:
            if not taken:
                self._ledger.release(ticket)
            else:
                done = self._spares.give_back(taken[0], keep)
                done.add_done_callback(lambda _: self._ledger.release(ticket))
                if not self._name:  # a GPU's driver takes long to let a process go, and no verdict needs that
                    done.exception()

    def _worker(self, slot: WorkerSlot) -> Worker:
        with slot.lock:
            if slot.worker is None or slot.worker.ended:
                with self._starts:
                    slot.worker = self._patiently(lambda: Worker(self._server, self._name, self._limits.memory))
            return slot.worker

    def _patiently(self, start: Callable[[], T]) -> T:
        for pause in _RETRY_DELAYS:
            with suppress(KernelIndexError):
                return start()
            self._closed.wait(pause)
        return start()
