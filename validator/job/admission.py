"""Shares one GPU among rows: its memory, and turns at having it alone."""

import sys
import threading
import time
from collections.abc import Callable

_PATIENCE = 60.0  # seconds for which a row that waits for memory lets others pass


class Ledger:
    """The bytes of a GPU that rows may reserve.

    Rows that fit pass one that does not, because making room for it leaves the GPU idle until the slowest build has
    ended. In a batch it gets its room when the others run out, and in a long job once it has waited for `_PATIENCE`.
    """

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self.capacity, self._clock = float(sys.maxsize), clock
        self._held: dict[object, float] = {}
        self._waiting: dict[object, float] = {}  # since when, in the order of arrival
        self._changed = threading.Condition()

    def reserve(self, row: object, size: float) -> None:
        """Wait until `row` holds `size` bytes, in place of any that it held. One that needs them all runs alone."""
        with self._changed:
            if self._held.get(row, 0) >= size:
                return
            self._held.pop(row, None)
            self._waiting[row] = self._clock()
            self._changed.notify_all()
            try:
                self._changed.wait_for(lambda: self._may_go_next(row) and self._fits(size))
                self._held[row] = size
            finally:
                del self._waiting[row]
                self._changed.notify_all()

    def _may_go_next(self, row: object) -> bool:
        first, since = next(iter(self._waiting.items()))
        return row is first or self._clock() - since < _PATIENCE

    def _fits(self, size: float) -> bool:
        return not self._held or sum(self._held.values()) + size <= self.capacity

    def release(self, row: object) -> None:
        """Give back what `row` holds."""
        with self._changed:
            self._held.pop(row, None)
            self._changed.notify_all()


class Turns:
    """Lets one row at a time have the GPU to itself. `pause` pauses all processes on it but the given ones, or none.

    Pausing them with a signal takes effect at once. Asking each row to step aside would wait for the longest build.
    """

    def __init__(self, pause: Callable[[list[int] | None], None]) -> None:
        self._pause, self._free, self._lock = pause, threading.Lock(), threading.Lock()
        self._holder: object = None
        self._since = self._paused_for = 0.0

    def take(self, row: object, processes: list[int]) -> None:
        """Wait for the turn of `row`, unless it has it, and let only its `processes` run."""
        if self._holder is not row:
            self._free.acquire()
            with self._lock:
                self._holder, self._since = row, time.monotonic()
        self._pause(processes)

    def release(self, row: object) -> None:
        """End the turn of `row`, if it has it."""
        if self._holder is row:
            try:
                self._pause(None)
            finally:
                with self._lock:
                    self._holder, self._paused_for = None, self._paused_for + time.monotonic() - self._since
                self._free.release()

    def clock(self, row: object) -> float:
        """The time in seconds for the deadlines of `row`, which stands still while another row has the GPU.

        It jumps back when the row's own turn ends.
        """
        with self._lock:
            return (time.monotonic() if self._holder in (None, row) else self._since) - self._paused_for
