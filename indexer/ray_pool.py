"""Extracts batches as Ray tasks. The facts travel back, so the nodes need neither the source nor the index."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from .cluster import RETRIES, check_release, connected, release, result
from .errors import KernelIndexError
from .pool import Batch, Pool

_TICK = 0.2  # seconds between looks at whether the pool has closed


@cache
def _node_pool() -> Pool:
    """A Ray worker parses in a process of its own, so a row that kills or stalls the parser costs what it does here."""
    return Pool(1)


def _part(batch: Batch, wanted: str) -> bytes:
    check_release(wanted)
    return _node_pool().facts(batch)


class _RayPool(Pool):
    """Each thread waits on a task, and no local worker starts. Ray runs a task again if its worker or node dies."""

    def __init__(self, ray: Any, size: int) -> None:
        super().__init__(size)
        self._ray, self._task = ray, ray.remote(num_cpus=1, max_retries=RETRIES)(_part)

    def prepare(self) -> None:
        pass

    def facts(self, batch: Batch) -> bytes:
        reference = self._task.remote(batch, release())
        while not self._ray.wait([reference], timeout=_TICK)[0]:
            if self._closed:
                raise InterruptedError
        try:
            return bytes(result(self._ray, reference))
        except KernelIndexError as error:
            raise OSError(str(error)) from error  # not the source's fault, so its saved batches stay


@contextmanager
def ray_pool(address: str, workers: int | None) -> Iterator[Pool]:
    with connected(address) as ray, _RayPool(ray, workers or int(ray.cluster_resources().get("CPU", 0)) or 1) as pool:
        yield pool
