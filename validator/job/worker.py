"""The parent's handles on the fork server's children."""

import resource
import signal
import socket
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

from ...runtime.errors import KernelIndexError
from ..records import Task
from .client import ForkServer
from .messages import Channel, read_environment

_START_TIMEOUT = 300.0  # seconds for a process to start its device


class Process:
    """A process that `server` forks for `role` on `device`. It starts in the background."""

    def __init__(self, server: ForkServer, role: str, device: str) -> None:
        self._server = server
        self.pid, self.channel = server.fork(role, device)
        self.rows = 0  # that it has been given
        self._lock, self._exit = threading.Lock(), ("", "")

    def wait_until_ready(self, timeout: float = _START_TIMEOUT) -> dict[str, Any]:
        """Return the message that says so. If none comes in `timeout` seconds, end the process and raise an error."""
        try:
            answer: dict[str, Any] = self.channel.receive(timeout)
        except TimeoutError:
            self.end()
            raise KernelIndexError(f"a worker did not start within {timeout:g} s") from None
        except (EOFError, OSError) as error:
            raise KernelIndexError(f"a starting worker {self.end()[1]}") from error
        if "error" in answer:
            self.end()
            raise KernelIndexError(answer["error"])
        return answer

    def resident_bytes(self) -> int:
        """The memory that it holds, without shared libraries. 0 on a system without /proc."""
        with suppress(OSError):
            _, held, shared, *_ = Path(f"/proc/{self.pid}/statm").read_text().split()
            return (int(held) - int(shared)) * resource.getpagesize()
        return 0

    @property
    def ended(self) -> bool:
        """Whether `end` has been called."""
        return bool(self._exit[0])

    def end(self) -> tuple[str, str]:
        """Kill it with its children, unless that is done. Return how it ended, as a verdict's cause and in words."""
        with self._lock:
            if not self.ended:
                self._exit = ("exit", "ended its process")
                try:
                    self._exit = _exit_reason(self._server.end(self.pid))
                finally:
                    self.channel.socket.close()
            return self._exit


def _exit_reason(code: int | None) -> tuple[str, str]:
    if code is None or code >= 0:
        return "exit", f"ended its process with status {code}"
    return "signal", f"ended its process with signal {-code} ({signal.strsignal(-code)})"


class SolutionProcess(Process):
    """A process for solutions. If it is `reusable`, it gets ready for another row once its connection is closed."""

    reusable = False

    def connect(self, reusable: bool) -> socket.socket:
        """Return a connection for the next row's judge."""
        ours, theirs = socket.socketpair()
        self.rows, self.reusable = self.rows + 1, reusable
        with theirs, suppress(OSError):  # if the process is gone, the connection shows that
            self.channel.send_socket(theirs)
            self.channel.send({"reusable": reusable})
        return ours


class Worker(Process):
    """A judge process, once it has started. It may hold `memory_limit` bytes."""

    def __init__(self, server: ForkServer, device: str, memory_limit: float) -> None:
        super().__init__(server, "judge", device)
        answer = self.wait_until_ready()
        if (held := self.resident_bytes()) > memory_limit:
            self.end()
            raise KernelIndexError(f"--memory-limit is too low: an idle worker holds {held / 1e9:.2f} GB")
        self.environment = read_environment(answer["environment"])
        self.protections: tuple[str, ...] = tuple(answer["protections"])
        self.free_memory: int = answer["memory"]  # of its GPU, when it started
        self._problem: object = None
        self._sending = threading.Lock()

    def submit(self, task: Task, problem: object) -> Channel:
        """Start judging `task`, and return the row's channel.

        Rows with the same `problem` share a reference, and may run at once. A row whose problem is None runs alone.
        """
        ours, theirs = socket.socketpair()
        row = Channel(ours)
        with self._sending, theirs, suppress(OSError):  # if the process is gone, the row's channel shows that
            new_problem = self.rows > 0 and (problem is None or problem != self._problem)
            self.rows, self._problem = self.rows + 1, problem
            self.channel.send_socket(theirs)
            theirs.close()
            row.send({"task": task, "new_problem": new_problem, "shared": problem is not None})
        return row
