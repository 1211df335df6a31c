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

from .children import environment
from .records import Entry, Rejected
from .store.work import replacing

Batch = Sequence[Entry | Rejected]
USUAL_MOST = 8  # workers, unless the user asks for more: so many stay within 2 GB
DEADLINE = 300.0  # seconds for a batch, which normally takes one or two


class _LostError(Exception):
    pass


class _Worker:
    """Started as a module of its own, so the caller's script is not imported again and its threads are not forked."""

    def __init__(self) -> None:
        self.process: subprocess.Popen[bytes] | None = None

    def start(self) -> None:
        if self.process:
            return
        self.connection, theirs = multiprocessing.Pipe()
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", f"{__package__}.worker", str(theirs.fileno()), str(os.getpid())],
            env=environment(),
            pass_fds=[theirs.fileno()],
            stdin=subprocess.DEVNULL,
            start_new_session=True,  # Ctrl-C is the parent's to handle
        )
        theirs.close()

    def call(self, entries: Batch, packed: bool) -> Any:
        """The entries' rows, or if `packed` a Parquet file of them."""
        self.start()
        try:
            self.connection.send((entries, packed))
            if not self.connection.poll(DEADLINE):
                raise TimeoutError
            return self.connection.recv()
        except (EOFError, OSError) as error:
            status = self.stop()
            late = isinstance(error, TimeoutError)
            raise _LostError(f"took over {DEADLINE:g} s" if late else f"ended the parser (status {status})") from error

    def stop(self) -> int | None:
        process, self.process = self.process, None
        if process is None:
            return None
        process.kill()
        return process.wait()


class Pool:
    def __init__(self, size: int) -> None:
        self._workers = [_Worker() for _ in range(size)]
        self._idle: queue.PriorityQueue[int] = queue.PriorityQueue()  # by number, so that few start for little work
        for number in range(size):
            self._idle.put(number)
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

    def prepare(self) -> None:
        """Start the first worker, whose imports then overlap with reading the source. Others start when needed."""
        self._workers[0].start()

    def run(self, batches: Iterable[tuple[Batch, Path]]) -> Iterator[int]:
        """Write each batch's facts to its path, and yield its size when that is done."""
        running: set[Future[int]] = set()
        self.prepare()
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
        for worker in self._workers[1:]:  # the merge needs their memory
            worker.stop()

    def _extract(self, batch: Batch, path: Path) -> int:
        part = self.facts(batch)
        with replacing(path) as partial:
            partial.write_bytes(part)
        return len(batch)

    def facts(self, batch: Batch) -> bytes:
        """A batch's facts as a Parquet file."""
        worker = self._workers[number := self._idle.get()]
        try:
            return bytes(worker.call(batch, True))
        except _LostError:
            if self._closed:
                raise InterruptedError from None
            return self._one_by_one(worker, batch)
        finally:
            self._idle.put(number)

    def _one_by_one(self, worker: _Worker, batch: Batch) -> bytes:
        from .extraction import as_parquet, unread

        rows = []
        for entry in batch:
            if self._closed:
                break
            try:
                rows += worker.call([entry], False)
            except _LostError as error:
                rows.append(unread(entry, f"reading it {error}"))
        if self._closed:  # the last row may have been stopped, and not have failed
            raise InterruptedError
        return as_parquet(rows)
