"""Keeps processes ready for solutions, since a GPU's driver creates one CUDA context at a time, and slowly."""

import threading
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress

from ...runtime.errors import KernelIndexError
from .client import ForkServer
from .worker import SolutionProcess

CONCURRENT_STARTS = 4  # more would only delay them all
_MOST_ROWS = 64  # for one process, which never unloads a kernel
_RESET_TIMEOUT = 5.0  # seconds


class Spares:
    """The idle solution processes on `device`, which judges up to `size` rows at a time.

    New ones start in the order in which they will be taken. While rows are running there is one for every two, which
    smooths out the times at which rows end. Used ones have only run self-contained code, and only get such code.
    """

    def __init__(self, server: ForkServer, device: str, size: int, closed: threading.Event) -> None:
        self._server, self._device, self._closed = server, device, closed
        self._is_warm, self._size, self.kept = False, size, size // 2
        self._new: deque[Future[SolutionProcess]] = deque()
        self._used: deque[Future[SolutionProcess]] = deque()
        self._threads, self._lock = ThreadPoolExecutor(CONCURRENT_STARTS), threading.Lock()

    def warm(self) -> None:
        """From now on have each load what a first call would, and let `replenish` work."""
        self._is_warm = True
        self.replenish()

    def replenish(self) -> None:
        """After `warm`, start enough for `size` rows to begin at once. Call this when no row is running."""
        with self._lock:
            self._fill(self._size + 1 - len(self._used) if self._is_warm else 0)

    def prepare(self) -> None:
        """Start some for the rows to come, unless that is done."""
        with self._lock:
            self._fill(max(self.kept, 1))

    def take(self, may_be_used: bool) -> SolutionProcess:
        """Wait for one, and return it. A used one comes first, if it `may_be_used`."""
        while True:
            with self._lock:
                for idle in (self._new, self._used):
                    while idle and _has_died(idle[0]):
                        _end(idle.popleft().result())
                if not (is_used := may_be_used and bool(self._used)):
                    self._fill(self.kept + 1)
                process = (self._used if is_used else self._new).popleft()
            if not (is_used and process.exception()):
                return process.result()

    def give_back(self, process: SolutionProcess, keep: bool) -> Future[SolutionProcess]:
        """End `process` after its row, or `keep` it if possible. The future is done once its GPU memory is free."""
        done: Future[SolutionProcess] = Future()
        with self._lock:
            has_room = len(self._used) + len(self._new) <= self._size and not self._closed.is_set()
            if keep := keep and has_room and process.reusable and process.rows < _MOST_ROWS:
                self._used.append(done)
        threading.Thread(target=_finish, args=(process, keep, done), daemon=True).start()
        return done

    def _fill(self, count: int) -> None:
        while len(self._new) < count:
            self._new.append(self._threads.submit(self._start))

    def _start(self) -> SolutionProcess:
        if self._closed.is_set():
            raise KernelIndexError("the workers have been closed")
        process = SolutionProcess(self._server, "warm solution" if self._is_warm else "solution", self._device)
        process.wait_until_ready()
        return process

    def close(self) -> None:
        """Let them exit, once `closed` is set. This does not wait for them."""
        with self._lock:
            for process in (*self._new, *self._used):
                process.add_done_callback(_disconnect)


def _has_died(idle: Future[SolutionProcess]) -> bool:
    """Whether a process that was ready has ended since, as when the system ran out of memory."""
    return idle.done() and not idle.exception() and idle.result().channel.is_readable()


def _finish(process: SolutionProcess, keep: bool, done: Future[SolutionProcess]) -> None:
    with suppress(Exception):
        if keep:
            process.wait_until_ready(_RESET_TIMEOUT)
            done.set_result(process)
            return
    _end(process)
    done.set_exception(KernelIndexError("the process has ended"))


def _end(process: SolutionProcess) -> None:
    with suppress(KernelIndexError):  # it has ended with the fork server
        process.end()


def _disconnect(process: Future[SolutionProcess]) -> None:
    if not process.exception():
        process.result().channel.socket.close()
