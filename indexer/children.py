"""How many worker processes to start, and what those of `index` and `analyze` have in common."""

import os
import sys
import threading
import time


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def environment() -> dict[str, str]:
    """A child finds the modules that its parent finds, and keeps to one core."""
    return os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path)), "OMP_NUM_THREADS": "1"}


def end_with(parent: int) -> None:
    """End this process when `parent` is gone, which it may be already. An orphan would else go on with its batch."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.1)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
