"""The parent's handle on the fork server."""

import shutil
import socket
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, Self

from ...indexer.errors import KernelIndexError
from ..records import Settings
from . import isolation
from .messages import Channel


class Host(NamedTuple):
    """What the fork server found."""

    backend: str
    devices: list[str]  # each GPU, as CUDA_VISIBLE_DEVICES names it
    offline: bool


class ForkServer:
    """Starts importing torch at once, so that the parent can read the index meanwhile."""

    def __init__(self, settings: Settings) -> None:
        self._scratch = Path(tempfile.mkdtemp(prefix="kernelindex-"))
        self._lock, self._serving = threading.Lock(), False
        (ours, control), (self._handover, handover) = socket.socketpair(), socket.socketpair()
        self._channel = Channel(ours)
        with control, handover:
            descriptors = [control.fileno(), handover.fileno()]
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", f"{__package__}.serving", *map(str, descriptors)],
                cwd=self._scratch,
                env=isolation.environment(self._scratch),
                pass_fds=descriptors,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,  # Ctrl-C is the parent's to handle
            )
        self._channel.send(vars(settings))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """End the server and every worker."""
        with suppress(OSError):
            self._channel.socket.shutdown(socket.SHUT_RDWR)
        if not self._serving:
            self._process.kill()
        self._process.wait()
        self._channel.socket.close()
        self._handover.close()
        shutil.rmtree(self._scratch, ignore_errors=True)

    def ready(self) -> Host:
        answer = self._ask(None)
        if "error" in answer:
            raise KernelIndexError(answer["error"])
        self._serving = True
        return Host(**answer)

    def fork(self, device: str) -> tuple[int, Channel]:
        ours, theirs = socket.socketpair()
        with theirs:
            return self._ask(("fork", device), theirs), Channel(ours)

    def end(self, pid: int) -> int | None:
        code: int | None = self._ask(("end", pid))
        return code

    def _ask(self, request: tuple[str, object] | None, handed: socket.socket | None = None) -> Any:
        with self._lock:
            try:
                if handed:
                    socket.send_fds(self._handover, [b"."], [handed.fileno()])
                if request:
                    self._channel.send(request)
                return self._channel.receive()
            except (EOFError, OSError) as error:
                raise KernelIndexError(f"the workers' fork server ended (status {self._process.wait()})") from error
