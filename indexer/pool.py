"""Spreads batches over worker processes. A row that kills or stalls its worker costs that row's facts, no more."""

import multiprocessing
import os
import queue
import subprocess
import sys
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, as_completed, wait
from pathlib import Path
from typing import Any, Self

from .extraction import Row, unread, write_part
from .records import Entry, Rejected

Batch = Sequence[Entry | Rejected]
DEADLINE = 300.0  # seconds for a batch, which normally takes one or two


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class _LostError(Exception):
    pass


class _Worker:
    """Started as a module of its own, so the caller's script is not imported again and its threads are not forked."""

    def __init__(self) -> None:
        self.process: subprocess.Popen[bytes] | None = None

    def _start(self) -> None:
        self.connection, theirs = multiprocessing.Pipe()
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path)), "OMP_NUM_THREADS": "1"}
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", f"{__package__}.worker", str(theirs.fileno())],
            env=environment,
            pass_fds=[theirs.fileno()],
            stdin=subprocess.DEVNULL,
            start_new_session=True,  # Ctrl-C is the parent's to handle
        )
        theirs.close()

    def call(self, entries: Batch, path: Path | None) -> Any:
        if self.process is None:
            self._start()
        try:
            self.connection.send((entries, path))
            if not self.connection.poll(DEADLINE):
                raise TimeoutError
            reply = self.connection.recv()
        except (EOFError, OSError) as error:
            status = self.stop()
            late = isinstance(error, TimeoutError)
            raise _LostError(f"took over {DEADLINE:g} s" if late else f"ended the parser (status {status})") from error
        if isinstance(reply, OSError):
            raise reply
        return reply

    def stop(self) -> int | None:
        process, self.process = self.process, None
        if process is None:
            return None
        process.kill()
        return process.wait()


class Pool:
    def __init__(self, size: int) -> None:
        self._workers = [_Worker() for _ in range(size)]
        self._idle: queue.LifoQueue[_Worker] = queue.LifoQueue()
        for worker in self._workers:
            self._idle.put(worker)
        self._threads = ThreadPoolExecutor(size)
        self._closed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._closed = True
        for worker in self._workers:
            worker.stop()
        self._threads.shutdown(cancel_futures=True)
        for worker in self._workers:  # a thread may have started one meanwhile
            worker.stop()

    def run(self, batches: Iterable[tuple[Batch, Path]]) -> Iterator[int]:
        """Write each batch's facts to its path, and yield its size when that is done."""
        running: set[Future[int]] = set()
        try:
            for batch, path in batches:
                running.add(self._threads.submit(self._extract, batch, path))
                if len(running) > len(self._workers):
                    done, running = wait(running, return_when=FIRST_COMPLETED)
                    yield from (future.result() for future in done)
            yield from (future.result() for future in as_completed(running))
        except Exception:
            wait(running)  # the caller may now remove the folder that they write to
            raise

    def _extract(self, batch: Batch, path: Path) -> int:
        worker = self._idle.get()
        try:
            worker.call(batch, path)
        except _LostError:
            write_part(path, [self._alone(worker, entry) for entry in batch])
        finally:
            self._idle.put(worker)
        return len(batch)

    def _alone(self, worker: _Worker, entry: Entry | Rejected) -> Row:
        if self._closed:
            raise InterruptedError
        try:
            row: Row = worker.call([entry], None)[0]
        except _LostError as error:
            if self._closed:
                raise InterruptedError from error
            return unread(entry, f"reading it {error}")
        return row
