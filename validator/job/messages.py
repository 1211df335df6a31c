"""Messages between the processes, as one JSON value per line. Workers run corpus code, so pickle is not used."""

import json
import selectors
import socket
import weakref
from contextlib import suppress
from typing import Any, get_args

from ..records import (
    CheckResult,
    CompiledKernel,
    Derived,
    Environment,
    KernelVerdict,
    Status,
    Timing,
    TrialResult,
    Verdict,
)

_MAX_MESSAGE = 64 << 20  # bytes
_OPEN: weakref.WeakSet[socket.socket] = weakref.WeakSet()


def close_channels() -> None:
    """Close every connection of this process. A child that corpus code forks calls it, or it would answer too."""
    for connection in list(_OPEN):
        connection.close()


class Channel:
    """Sends and receives messages over a socket."""

    def __init__(self, connection: socket.socket) -> None:
        self.socket = connection
        self._unread = bytearray()
        _OPEN.add(connection)

    def is_readable(self, timeout: float = 0.0) -> bool:
        """Whether something arrives within `timeout` seconds, or the channel is closed."""
        with selectors.DefaultSelector() as selector, suppress(ValueError):
            selector.register(self.socket, selectors.EVENT_READ)
            return bool(selector.select(timeout))
        return True

    def send_socket(self, connection: socket.socket) -> None:
        """Hand `connection` to the other side, which must be waiting in `receive_socket`."""
        socket.send_fds(self.socket, [b"."], [connection.fileno()])

    def receive_socket(self) -> socket.socket:
        """Return the connection that the other side hands over. Raises EOFError if it has closed the channel."""
        self.socket.settimeout(None)
        if not (descriptors := socket.recv_fds(self.socket, 1, 1)[1]):
            raise EOFError
        _OPEN.add(connection := socket.socket(fileno=descriptors[0]))
        connection.set_inheritable(False)
        return connection

    def send(self, message: object, timeout: float | None = None) -> None:
        """Send `message`, waiting at most `timeout` seconds."""
        self.socket.settimeout(timeout)
        self.socket.sendall(json.dumps(message).encode() + b"\n")

    def receive(self, timeout: float | None = None) -> Any:
        """Return the next message.

        Raises TimeoutError after `timeout` seconds without data, EOFError if the other side has closed the socket, and
        ValueError for a malformed message.
        """
        self.socket.settimeout(timeout)
        while (end := self._unread.find(b"\n")) < 0:
            if not (chunk := self.socket.recv(1 << 18)):
                raise EOFError
            self._unread += chunk
            if len(self._unread) > _MAX_MESSAGE:
                raise ValueError("the message has no end")
        line, self._unread = self._unread[:end], self._unread[end + 1 :]
        return json.loads(line)


def read_environment(fields: list[Any]) -> Environment:
    """Rebuild an `Environment` from the JSON list `fields`."""
    found = Environment(*fields)
    return found if found.patches is None else found._replace(patches=tuple(found.patches))


def read_verdict(fields: dict[str, Any]) -> Verdict:
    """Rebuild a `Verdict` from `fields`, the JSON form of its attributes."""
    if fields["status"] not in get_args(Status):
        raise ValueError("not a status")
    records: dict[str, Any] = {
        "rewrites": tuple(fields["rewrites"]),
        "trials": tuple(TrialResult(*trial) for trial in fields["trials"]),
        "compiled": tuple(CompiledKernel(*kernel) for kernel in fields["compiled"]),
        "checks": tuple(CheckResult(*check) for check in fields["checks"]),
        "kernels": tuple(KernelVerdict(*kernel) for kernel in fields["kernels"]),
        "torch_ops": None if fields["torch_ops"] is None else tuple(fields["torch_ops"]),
        "timing": fields["timing"] and Timing(*fields["timing"]),
    }
    return (Derived if "python_code" in fields else Verdict)(**fields | records)
