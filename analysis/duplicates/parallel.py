"""Fingerprints many texts in worker processes. Each reads a pickled batch on stdin and answers on stdout."""

import gc
import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

from ...indexer.children import cores, end_with, environment
from ...indexer.errors import KernelIndexError
from .fingerprint import Fingerprint, fingerprint

Text = tuple[str, str | None]  # code and entry point
SMALLEST_BATCH, LARGEST_BATCH = 300, 2_500  # a process takes as long to start as some hundreds of texts


def fingerprints(
    texts: Sequence[Text], workers: int | None, progress: Callable[[str, int, int], None]
) -> list[Fingerprint]:
    if len(texts) <= SMALLEST_BATCH:
        return [fingerprint(*text) for text in texts]
    workers = workers or cores()
    count = workers * -(-len(texts) // (workers * LARGEST_BATCH))
    size = max(-(-len(texts) // count), SMALLEST_BATCH)
    found: list[Fingerprint] = []
    with ThreadPoolExecutor(workers) as threads:
        for batch in threads.map(_in_worker, (texts[start : start + size] for start in range(0, len(texts), size))):
            found += batch
            progress("distinct texts", len(found), len(texts))
    return found


def _in_worker(texts: Sequence[Text]) -> list[Fingerprint]:
    """Not `multiprocessing`, which would import the caller's script again or fork its threads."""
    command = [sys.executable, "-P", "-c", f"from {__name__} import serve; serve({os.getpid()})"]
    done = subprocess.run(command, input=pickle.dumps(texts), capture_output=True, env=environment(), check=False)
    if done.returncode:
        reason = done.stderr.decode(errors="replace").strip().rpartition("\n")[2] or f"status {done.returncode}"
        raise KernelIndexError(f"a process that compares modules ended early ({reason}); the index is unchanged")
    found: list[Fingerprint] = pickle.loads(done.stdout)
    return found


def serve(parent: int) -> None:
    end_with(parent)
    gc.disable()  # syntax trees have no cycles, and the process ends with its batch
    pickle.dump([fingerprint(*text) for text in pickle.load(sys.stdin.buffer)], sys.stdout.buffer)
