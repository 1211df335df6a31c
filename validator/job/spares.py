"""Starts the processes for solutions ahead of time, so that a row need not wait for its CUDA context."""

import threading
from collections import deque

from .client import ForkServer
from .worker import Process

MOST_SPARES = 8
_ROWS_PER_SPARE = 2  # in a batch, where a few spares smooth out the times at which rows end


class Spares:
    """The unused solution processes on `device`, which judges up to `size` rows at a time."""

    def __init__(self, server: ForkServer, device: str, size: int) -> None:
        self._server, self._device, self._size = server, device, size
        self._role, self._kept = "solution", min(size // _ROWS_PER_SPARE, MOST_SPARES)
        self._processes: deque[Process] = deque()
        self._lock = threading.Lock()

    def warm(self) -> None:
        """Start some now, and from now on have each load what a first call would."""
        with self._lock:
            self._role, self._kept = "warm solution", min(self._size + 1, MOST_SPARES)
            self._fill(self._kept)

    def take(self) -> Process:
        """Return the oldest one, which may still be starting, and start another."""
        with self._lock:
            self._fill(self._kept + 1)
            return self._processes.popleft()

    def _fill(self, count: int) -> None:
        while len(self._processes) < count:
            self._processes.append(Process(self._server, self._role, self._device))

    def close(self) -> None:
        """Let them exit. This does not wait for them."""
        with self._lock:
            for process in self._processes:
                process.channel.socket.close()
