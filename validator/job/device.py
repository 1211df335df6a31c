"""The processes on one GPU, or on the CPU, and the attempts to judge a row there."""

import math
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import TypeVar

from ...runtime.errors import KernelIndexError
from ..records import Task, Verdict
from .admission import Ledger, Turns
from .client import ForkServer
from .spares import CONCURRENT_STARTS, Spares
from .supervision import Limits, PollutedError, Supervision
from .worker import Process, Worker

T = TypeVar("T")
_RETRY_DELAYS = (0.5, 2.0, 8.0)  # seconds between tries to start a process; another row may be filling the GPU
_CONTEXT_BYTES = 0.8e9  # of a GPU, for each process with cuBLAS and cuDNN loaded
_MIN_CAPACITY = 0.25  # the share of a GPU that rows may reserve, however many processes there are


class WorkerSlot:
    """A place for a judge process, which the rows of one `problem` use together."""

    def __init__(self) -> None:
        self.worker: Worker | None = None
        self.problem: object = None
        self.users = 0
        self.lock = threading.Lock()  # held while the worker is started


class Device:
    """Up to `size` rows at a time on the device `name`. The pool assigns `slots`, under its own lock."""

    def __init__(self, server: ForkServer, name: str, size: int, limits: Limits) -> None:
        self._server, self._name, self._limits = server, name, limits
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
        """Start the first judge process. The GPU's free memory at that time is what the rows share."""
        worker = self.slots[0].worker = Worker(self._server, self._name, self._limits.memory)
        if free := worker.free_memory:
            contexts = 2 * len(self.slots) + self._spares.kept + 1
            self._ledger.capacity = max(free - contexts * _CONTEXT_BYTES, _MIN_CAPACITY * free)
        return worker

    def warm(self) -> None:
        """Start processes in the background, so that a batch of rows need not wait for theirs."""
        self._spares.warm()
        if self._name:
            threading.Thread(target=self._start_judges, args=(self.slots[: len(self.slots) // 2],), daemon=True).start()

    def _start_judges(self, slots: list[WorkerSlot]) -> None:
        with suppress(KernelIndexError):  # a row that needs one tries again
            for slot in slots:
                self._worker(slot)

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

        If another row may be why it failed, it is judged again in a new judge process: if it lost one that others had
        used, or if memory ran out. If that happens twice it gets the GPU to itself, for which all other rows must wait.
        """
        verdict, worker, solved = self._attempt(slot, task, 1)
        if verdict.cause == "out_of_memory" and self._name and len(self.slots) > 1:
            verdict, _, solved = self._on_its_own(task, 1)
            if verdict.cause == "out_of_memory":
                verdict, _, solved = self._on_its_own(task, math.inf)
        elif verdict.spoiled and worker.rows > 1:
            verdict, _, solved = self._on_its_own(task, 1)
        return verdict, solved

    def _on_its_own(self, task: Task, size: float) -> tuple[Verdict, Worker, bool]:
        slot = WorkerSlot()
        try:
            return self._attempt(slot, task, size)
        finally:
            if slot.worker:
                slot.worker.end()

    def _attempt(self, slot: WorkerSlot, task: Task, size: float) -> tuple[Verdict, Worker, bool]:
        """Judge `task` once, holding `size` bytes of the GPU from the start."""
        ticket, solutions = object(), list[Future[Process]]()
        try:
            self._ledger.reserve(ticket, size)
            if slot.problem is not None:
                solutions.append(self._spares.take())  # if it is still starting, it does so while the reference runs
            while True:
                worker = self._worker(slot)
                supervision = Supervision(
                    worker,
                    self._limits,
                    lambda: self._patiently(lambda: self._solution(solutions)),
                    lambda n: self._ledger.reserve(ticket, n),
                    self._turns,
                )
                try:
                    verdict = supervision.verdict(worker.submit(task, slot.problem))
                    return verdict, worker, supervision.solution is not None
                except PollutedError:
                    worker.end()
        finally:
            if self._name and solutions:  # a GPU's driver takes long to let a process go, and no verdict needs that
                threading.Thread(target=self._end, args=(solutions, ticket), daemon=True).start()
            else:
                self._end(solutions, ticket)

    def _end(self, solutions: list[Future[Process]], ticket: object) -> None:
        """End a row's `solutions`, and then release the GPU memory that it has reserved."""
        for process in solutions:
            with suppress(KernelIndexError):  # it did not start, or has ended with the fork server
                process.result().end()
        self._ledger.release(ticket)

    def _worker(self, slot: WorkerSlot) -> Worker:
        with slot.lock:
            if slot.worker is None or slot.worker.ended:
                with self._starts:
                    slot.worker = self._patiently(lambda: Worker(self._server, self._name, self._limits.memory))
            return slot.worker

    def _solution(self, taken: list[Future[Process]]) -> Process:
        """Return the last process in `taken`, once it has started. One is added if there is none, or it failed."""
        if not taken or taken[-1].exception():
            taken.append(self._spares.take())
        return taken[-1].result()

    def _patiently(self, start: Callable[[], T]) -> T:
        for pause in _RETRY_DELAYS:
            with suppress(KernelIndexError):
                return start()
            self._closed.wait(pause)
        return start()
