"""Runs validation workers on the local host."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import NamedTuple, Protocol

from ...runtime.processes import cores, worker_count
from ..records import Environment, Settings, Task
from .client import ForkServer, ServerInfo
from .pool import Judged, Pool

_WORKERS_PER_GPU = 16  # each holds a CUDA context, and another for its solution
_MIN_MEMORY = 4e9  # bytes


class ResourceRequest(NamedTuple):
    """What a job asks of a machine or a cluster."""

    rows: int  # to be judged; no more workers than this are started
    workers: int | None  # None: as many as fit
    memory_limit: float | None


class WorkerPool(Protocol):
    """What the local pool and the Ray pool have in common."""

    def environment(self) -> Environment: ...

    def warm(self) -> None: ...

    def judge(self, task: Task) -> Judged: ...


class WorkerGroup(NamedTuple):
    """The workers that were started for a request."""

    pool: WorkerPool
    host: ServerInfo
    size: int


def capacity(cpus: int, gpus: int) -> int:
    """The default number of workers for a host with `cpus` cores and `gpus` GPUs."""
    return min(cpus, _WORKERS_PER_GPU * gpus or cpus)


class Machine:
    """The local host. Its fork server starts at once, for `command`, and its workers with `worker_group`."""

    def __init__(self, settings: Settings, command: str = "validate") -> None:
        self._settings, self._server = settings, ForkServer(settings, command=command)

    def close(self) -> None:
        """End the fork server and its workers."""
        self._server.close()

    @contextmanager
    def worker_group(self, request: ResourceRequest) -> Iterator[WorkerGroup]:
        """Start the workers for `request`, for the length of a `with` block."""
        host = self._server.ready()
        size = min(worker_count(request.workers, capacity(cores(), len(host.devices))), request.rows)
        share = max(_MIN_MEMORY, os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / size)
        with closing(Pool(self._server, host, self._settings, size, request.memory_limit or share)) as pool:
            yield WorkerGroup(pool, host._replace(protections=pool.protections), size)
