"""Calls functions in worker processes, so that a call that crashes or hangs costs only its own result.

`multiprocessing` is not used because it either forks the caller's threads or imports the caller's script again,
and its pools cannot stop a single call.
"""

import multiprocessing
import os
import queue
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, as_completed, wait
from typing import Any, NamedTuple, Self, TypeVar

from .processes import child_environment

T = TypeVar("T")
R = TypeVar("R")


class WorkerLostError(Exception):
    """A worker died during a call, or was killed for taking too long. The message completes "the call ..."."""


class Call(NamedTuple):
    """A function call for a worker to make."""

    function: str  # `module:name`, so that the caller need not import what only the worker uses
    arguments: tuple[object, ...] = ()
    timeout: float | None = None  # seconds


class _Worker:
    """One worker process. It starts on first use, and again after it was stopped."""

    def __init__(self, initializer: str) -> None:
        self._initializer = initializer
        self.process: subprocess.Popen[bytes] | None = None

    def start(self) -> None:
        if self.process:
            return
        self.connection, theirs = multiprocessing.Pipe()
        arguments = [str(theirs.fileno()), str(os.getpid()), self._initializer]
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", f"{__package__}.worker", *arguments],
            env=child_environment(),
            pass_fds=[theirs.fileno()],
            stdin=subprocess.DEVNULL,
            start_new_session=True,  # Ctrl-C is the parent's to handle
        )
        theirs.close()

    def call(self, call: Call) -> Any:
        self.start()
        try:
            self.connection.send((call.function, call.arguments))
            if not self.connection.poll(call.timeout):
                raise TimeoutError
            return self.connection.recv()
        except TimeoutError as error:
            self.stop()
            raise WorkerLostError(f"took over {call.timeout:g} s") from error
        except (EOFError, OSError) as error:
            raise WorkerLostError(f"ended its process (status {self.stop()})") from error

    def stop(self) -> int | None:
        """Kill the process, and return its exit status if there was one."""
        process, self.process = self.process, None
        if process is None:
            return None
        process.kill()
        return process.wait()


class Pool:
    """Up to `size` worker processes, each started when it is first needed. Use it in a `with` block.

    Args:
        size: The most workers, and so the most calls at a time.
        initializer: A function, as `module:name`, that each worker calls when it starts.
    """

    def __init__(self, size: int, initializer: str = "") -> None:
        self.size, self.initializer = size, initializer
        self._workers = [_Worker(initializer) for _ in range(size)]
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

    def warm_up(self) -> None:
        """Start the first worker now, so that its imports overlap with the caller's work."""
        self._workers[0].start()

    def call(self, call: Call) -> Any:
        """Make `call` in an idle worker, and return its result. Any thread may use this.

        Raises:
            WorkerLostError: The call crashed or timed out. The pool stays usable.
            InterruptedError: The pool was closed.
        """
        if self._closed:
            raise InterruptedError
        worker = self._workers[number := self._idle.get()]
        try:
            return worker.call(call)
        except WorkerLostError:
            if self._closed:
                raise InterruptedError from None
            raise
        finally:
            self._idle.put(number)

    def map_unordered(self, task: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
        """Yield `task(item)` for each item, as each finishes. Tasks run in threads, and do their work through `call`.

        Items are drawn only as workers become free. At the end, all workers but one are stopped to free their memory.
        """
        running: set[Future[R]] = set()
        self.warm_up()
        try:
            for item in items:
                running.add(self._threads.submit(task, item))
                if len(running) > self.size:
                    done, running = wait(running, return_when=FIRST_COMPLETED)
                    yield from (future.result() for future in done)
            yield from (future.result() for future in as_completed(running))
        except Exception:
            wait(running)  # the caller may now remove the folder that they write to
            raise
        for worker in self._workers[1:]:
            worker.stop()
