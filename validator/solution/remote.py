"""The two ends of the remote calls from the judge to a `Runner` in a solution's process."""

import socket
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import torch

from ..checking.errors import is_shortage
from ..records import LOST, Stage, StopJudging, Verdict
from .runner import Runner
from .window import Window
from .wire import Wire

_FAILURES = ("compile_error", "runtime_error", "crash", "unsupported")  # all that the process may say about itself
_WINDOW, _MOST_WINDOWS = 1 << 27, 8  # the bytes of the smallest shared buffer, and its largest multiple
_CLOSING = 2.0  # seconds
_OF_A_DUMP = (*_FAILURES, "runs", "compiles")


def serve(runner: Runner, connection: socket.socket) -> None:
    """Answer the judge's calls of `runner`, until it closes `connection`."""
    wire = Wire(connection)
    while True:
        try:
            method, arguments = wire.receive()
        except EOFError:
            if wire.window:
                wire.window.close()
            return
        try:
            answer = "result", _open(wire, *arguments) if method == "window" else getattr(runner, method)(*arguments)
        except BaseException as error:
            answer = "failure", runner.failure(error)
        del arguments
        wire.send(answer)
        del answer


def _open(wire: Wire, size: int, handle: bytes) -> bool:
    with suppress(OSError, AttributeError):
        wire.window = Window(size, handle)
    return wire.window is not None


class RemoteRunner:
    """Has the methods of `Runner`, and calls them over `connection`. A failure there raises `StopJudging` here.

    `enter` is told when the solution's code starts to run, and when the turn is the reference's again.
    """

    def __init__(self, connection: socket.socket, enter: Callable[[Stage], None]) -> None:
        self._wire, self._enter = Wire(connection), enter

    def share_memory(self, largest: int) -> None:
        """Let GPU tensors of up to `largest` elements pass through a shared buffer, or else through the host.

        Each filling of the buffer waits for the GPU in both processes, so large tensors get a large one.
        """
        with suppress(OSError, AttributeError):
            window = Window(min(max(2 * largest // _WINDOW, 1), _MOST_WINDOWS) * _WINDOW)
            if self._call("window", window.size, window.handle) is True:
                self._wire.window = window
            else:
                window.close()

    @property
    def shares_memory(self) -> bool:
        """Whether `share_memory` has succeeded."""
        return self._wire.window is not None

    def close(self) -> None:
        """End the connection, and free the shared buffer."""
        with self._wire.socket as connection:
            if self._wire.window:
                with suppress(OSError):  # the other end closes once it has let go of the buffer
                    connection.shutdown(socket.SHUT_WR)
                    connection.settimeout(_CLOSING)
                    connection.recv(1)
                self._wire.window.close()

    def __getattr__(self, method: str) -> Callable[..., Any]:
        return lambda *arguments: self._call(method, *arguments)

    def _call(self, method: str, *arguments: object) -> Any:
        self._enter("triton")
        try:
            self._wire.send((method, arguments))
            kind, value = self._wire.receive()
            if kind != "result" or isinstance(value, Verdict):
                value = _checked(value, _OF_A_DUMP if method == "dump" else _FAILURES)
        except (EOFError, OSError) as error:
            raise StopJudging("crash", LOST, "the Triton side ended its process") from error
        except (ValueError, TypeError, AttributeError, RuntimeError) as error:
            if is_shortage(error) or isinstance(error, torch.AcceleratorError):
                raise
            raise StopJudging("crash", "noise", "the Triton side wrote to its process's connection") from error
        self._enter("reference")
        if kind != "result":
            raise StopJudging.of(value)
        return value


def _checked(claimed: Verdict, allowed: tuple[str, ...]) -> Verdict:
    """Take from a verdict that a solution's process sent only what it is entitled to say."""
    if claimed.status not in allowed:
        raise ValueError("not a failure")
    imported, rewrites = bool(claimed.imports_as_published), tuple(map(str, claimed.rewrites))
    cause, detail, feedback = map(str, (claimed.cause, claimed.detail, claimed.feedback))
    return Verdict(claimed.status, cause, detail, None, imported, rewrites, feedback=feedback)
