"""Helpers for child processes: how many to start, their environment, and their end."""

import os
import sys
import threading
import time
from numbers import Integral

from .errors import KernelIndexError


def cores() -> int:
    """Return the number of cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def worker_count(asked: int | None, default: int) -> int:
    """Return how many workers to start: as many as the caller has `asked` for, or else `default`."""
    if asked and not (isinstance(asked, Integral) and asked > 0):
        raise KernelIndexError(f"workers must be a whole number above 0, not {asked!r}")
    return asked or default


def child_environment() -> dict[str, str]:
    """Return an environment in which a child finds the same modules as this process, and uses one core."""
    return os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path)), "OMP_NUM_THREADS": "1"}


def exit_with_parent(parent: int) -> None:
    """End this process once the process with id `parent` is gone, which it may be already."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.1)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
