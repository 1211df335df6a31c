"""Starts the processes for solutions ahead of time, so that a row need not wait for its CUDA context."""

import threading
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor

from ...runtime.errors import KernelIndexError
from .client import ForkServer
from .worker import Process

CONCURRENT_STARTS = 4  # CUDA creates contexts one at a time, so more would delay them all


class Spares:
    """The unused solution processes on `device`, which judges up to `size` rows at a time.

    They start in the order in which they will be taken. While rows are running there is one for every two, which
    smooths out the times at which rows end. More would only delay the last rows, which also need the driver.
    """

    def __init__(self, server: ForkServer, device: str, size: int, closed: threading.Event) -> None:
        self._server, self._device, self._closed = server, device, closed
        self._is_warm, self._size, self.kept = False, size, size // 2
        self._processes: deque[Future[Process]] = deque()
        self._threads, self._lock = ThreadPoolExecutor(CONCURRENT_STARTS), threading.Lock()

    def warm(self) -> None:
        """From now on have each load what a first call would, and let `replenish` work."""
        self._is_warm = True
        self.replenish()

    def replenish(self) -> None:
        """After `warm`, start enough for `size` rows to begin at once. Call this when no row is running."""
        with self._lock:
            self._fill(self._size + 1 if self._is_warm else 0)

    def take(self) -> Future[Process]:
        """Return the oldest one, which may still be starting, and start another if few are left."""
        with self._lock:
            self._fill(self.kept + 1)
            return self._processes.popleft()

    def _fill(self, count: int) -> None:
        while len(self._processes) < count:
            self._processes.append(self._threads.submit(self._start))

    def _start(self) -> Process:
        if self._closed.is_set():
            raise KernelIndexError("the workers have been closed")
        process = Process(self._server, "warm solution" if self._is_warm else "solution", self._device)
        process.wait_until_started()
        return process

    def close(self) -> None:
        """Let them exit, once `closed` is set. This does not wait for them."""
        with self._lock:
            for process in self._processes:
                process.add_done_callback(_disconnect)


def _disconnect(process: Future[Process]) -> None:
    if not process.exception():
        process.result().channel.socket.close()
