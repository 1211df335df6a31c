"""A `Pool` whose calls run as Ray tasks. Ray carries arguments and results, so the nodes need no shared files."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from .cluster import RETRIES, check_release, connected, release, result
from .errors import KernelIndexError
from .pool import Call, Pool, WorkerLostError

_POLL_SECONDS = 0.2  # between checks of whether the pool has closed


@cache
def _node_pool(initializer: str) -> Pool:
    """Return this Ray worker's own process, so that a call that crashes or hangs is handled as in a local pool."""
    return Pool(1, initializer)


def _call_on_node(call: Call, initializer: str, wanted_release: str) -> tuple[Any, str | None]:
    """Return the call's result, and the message of the `WorkerLostError` if there was one."""
    check_release(wanted_release)
    try:
        return _node_pool(initializer).call(call), None
    except WorkerLostError as error:
        return None, str(error)


class _RayPool(Pool):
    """Each thread waits on a task, and no local worker starts. Ray runs a task again if its worker or node dies."""

    def __init__(self, ray: Any, size: int, initializer: str) -> None:
        super().__init__(size, initializer)
        self._ray, self._task = ray, ray.remote(num_cpus=1, max_retries=RETRIES)(_call_on_node)

    def warm_up(self) -> None:
        """Do nothing: there is no local worker to start."""

    def call(self, call: Call) -> Any:
        reference = self._task.remote(call, self.initializer, release())
        while not self._ray.wait([reference], timeout=_POLL_SECONDS)[0]:
            if self._closed:
                raise InterruptedError
        try:
            value, lost = result(self._ray, reference)
        except KernelIndexError as error:
            raise OSError(str(error)) from error  # callers take an OSError for a fault of the machine, not of the data
        if lost:
            raise WorkerLostError(lost)
        return value


@contextmanager
def ray_pool(address: str, size: int | None, initializer: str = "") -> Iterator[Pool]:
    """Connect to the cluster at `address`, and yield a pool of `size` tasks at a time (default: one for each CPU)."""
    with connected(address) as ray:
        size = size or int(ray.cluster_resources().get("CPU", 0)) or 1
        with _RayPool(ray, size, initializer) as pool:
            yield pool
