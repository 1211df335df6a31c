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

    They start in the order in which they will be taken. At first there is one for every two rows, which smooths out
    the times at which rows end.
    """

    def __init__(self, server: ForkServer, device: str, size: int) -> None:
        self._server, self._device = server, device
        self._role, self._kept = "solution", size // 2
        self.most = size + 1
        self._processes: deque[Future[Process]] = deque()
        self._threads, self._lock, self._closed = ThreadPoolExecutor(CONCURRENT_STARTS), threading.Lock(), False

    def warm(self) -> None:
        """From now on keep enough for `size` rows to begin at once, and have each load what a first call would."""
        with self._lock:
            self._role, self._kept = "warm solution", self.most
            self._fill(self._kept)

    def take(self) -> Future[Process]:
        """Return the oldest one, which may still be starting, and start another."""
        with self._lock:
            self._fill(self._kept + 1)
            return self._processes.popleft()

    def _fill(self, count: int) -> None:
        while len(self._processes) < count:
            self._processes.append(self._threads.submit(self._start))

    def _start(self) -> Process:
        if self._closed:
            raise KernelIndexError("the workers have been closed")
        process = Process(self._server, self._role, self._device)
        process.wait_until_started()
        return process

    def close(self) -> None:
        """Let them exit. This does not wait for them."""
        with self._lock:
            self._closed = True
            for process in self._processes:
                process.add_done_callback(_disconnect)


def _disconnect(process: Future[Process]) -> None:
    if not process.exception():
        process.result().channel.socket.close()
