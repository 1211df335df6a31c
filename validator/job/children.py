"""The fork server's children: a judge process runs references and compares, and a solution process runs solutions."""

import gc
import shutil
import socket
import threading
from contextlib import suppress
from pathlib import Path

from ...runtime.errors import KernelIndexError, first_line
from ..backends.base import Backend, executed_files, forget_modules
from ..judge import Judge, free_gpu_memory, start_backend
from ..records import Settings, Stage, Task
from . import isolation
from .messages import Channel

_IDLE = 0.3  # seconds without a request before a process warms up; in a batch, few are idle for that long


def reason(error: Exception) -> str:
    """Why a process could not start, in a line."""
    if isinstance(error, ModuleNotFoundError) and error.name in ("torch", "triton", "numpy"):
        return f"executing code needs {error.name}: pip install 'kernelindex[validate]'"
    if isinstance(error, KernelIndexError):
        return str(error)
    return f"the back end did not start: {type(error).__name__}: {first_line(error)}"


def _warm_up_while_idle(channel: Channel, backend: Backend) -> None:
    """On a GPU, load what a first call would, unless a request on `channel` comes first."""
    if backend.device == "cuda" and not channel.is_readable(_IDLE):
        from ..solution.warm_up import warm_up

        with suppress(Exception):  # the row meets the same error, and reports it
            warm_up(channel.is_readable)


def solution_process(channel: Channel, settings: Settings, warm: bool) -> None:
    """Start the back end, and serve a row's judge, and further ones while the parent allows that and no trace is left.

    With `warm`, load what a first call would, ahead of it.
    """
    from ..global_state import GlobalState
    from ..solution import remote, runner

    try:
        served = runner.Runner(backend := start_backend(settings))
    except Exception as error:
        channel.send({"error": reason(error)})
        return
    channel.send({})
    if warm:
        _warm_up_while_idle(channel, backend)
    state: GlobalState | None = None
    while True:
        with channel.receive_socket() as connection:
            state = (state or GlobalState()) if channel.receive()["reusable"] else None
            remote.serve(served, connection)
        if state is None:
            return
        served = runner.Runner(backend)
        forget_modules()
        backend.compiled.clear()
        gc.collect()
        if not (backend.healthy() and backend.release_memory() and state.restore()):
            return
        channel.send({})


class _Supervisor:
    """Passes a row's requests to the parent."""

    def __init__(self, channel: Channel) -> None:
        self._channel = channel

    def enter(self, stage: Stage) -> None:
        self._channel.send({"stage": stage})

    def begin(self, check: str) -> None:
        self._channel.send({"check": check})

    def reserve(self, size: int) -> None:
        self._channel.send({"reserve": size})
        self._channel.receive()

    def take_gpu(self, stage: Stage | None) -> None:
        self._channel.send({"gpu": stage})
        self._channel.receive()

    def solution_process(self, self_contained: bool) -> socket.socket:
        self._channel.send({"solution": self_contained})
        return self._channel.receive_socket()


class JudgeProcess:
    """Gets a connection of its own for each row over `channel`."""

    def __init__(self, channel: Channel, settings: Settings) -> None:
        self._channel, self._settings = channel, settings
        self._threads: list[threading.Thread] = []
        self._active, self._lock, self._folder = 0, threading.Lock(), Path.cwd()

    def serve(self, protections: tuple[str, ...]) -> None:
        """Judge rows until the parent closes the channel, or until a row has left its mark on this process."""
        try:
            self._judge = Judge(self._settings)
            memory = free_gpu_memory() if self._judge.backend.device == "cuda" else 0
            self._channel.send({"environment": self._judge.environment(), "protections": protections, "memory": memory})
        except Exception as error:
            self._channel.send({"error": reason(error)})
            return
        _warm_up_while_idle(self._channel, self._judge.backend)
        while self._accept(Channel(self._channel.receive_socket())):
            pass

    def _accept(self, row: Channel) -> bool:
        request = row.receive()
        if request["new_problem"]:
            while self._threads:
                self._threads.pop().join()
            if not self._judge.next_problem():
                row.send({"polluted": True})
                return False
        with self._lock:
            self._active += 1
        if request["shared"]:
            self._threads = [thread for thread in self._threads if thread.is_alive()]
            self._threads.append(threading.Thread(target=self._row, args=(row, Task(*request["task"])), daemon=True))
            self._threads[-1].start()
        else:  # on the main thread, which some corpus code expects
            self._row(row, Task(*request["task"]))
        return True

    def _row(self, row: Channel, task: Task) -> None:
        with row.socket:
            verdict = self._judge.judge(task, _Supervisor(row))
            with self._lock:
                self._active -= 1
                if not self._active:
                    self._clean_up()
            row.send({"verdict": vars(verdict)})

    def _clean_up(self) -> None:
        """End the processes and remove the files that references have left."""
        isolation.end_descendants()
        for path in set(self._folder.iterdir()) - executed_files():
            with suppress(OSError):
                shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()
