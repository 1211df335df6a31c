"""Fingerprints many modules and kernels, in worker processes if there are enough of them."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from ...runtime.errors import KernelIndexError
from ...runtime.pool import Call, Pool, WorkerLostError
from ...runtime.processes import cores, worker_count
from ...runtime.progress import Progress
from .fingerprint import Fingerprint, fingerprint
from .kernels import kernel_fingerprint

BATCH_SIZE = 300  # starting a process takes as long as some hundreds of texts


class Text(NamedTuple):
    """The code of a module or of a kernel."""

    code: str
    entry_point: str | None = None
    is_kernel: bool = False


def fingerprints(
    texts: Iterator[Text], count: int, workers: int | None, progress: Progress
) -> Iterator[tuple[int, list[Fingerprint]]]:
    """Yield the fingerprints of `count` `texts` in batches, each with the position of its first text.

    The texts are drawn as they are needed, by up to `workers` processes (default: one a core).
    """
    if count <= BATCH_SIZE:
        yield 0, fingerprint_batch(list(texts))
        return
    batches, done = ((start, list(islice(texts, BATCH_SIZE))) for start in range(0, count, BATCH_SIZE)), 0
    with Pool(worker_count(workers, cores())) as pool:

        def task(batch: tuple[int, list[Text]]) -> tuple[int, list[Fingerprint]]:
            return batch[0], pool.call(Call(f"{__name__}:fingerprint_batch", (batch[1],)))

        try:
            for start, found in pool.map_unordered(task, batches):
                progress("distinct texts", done := done + len(found), count)
                yield start, found
        except WorkerLostError as error:
            raise KernelIndexError(f"comparing modules and kernels {error}; the index is unchanged") from error


def fingerprint_batch(texts: Sequence[Text]) -> list[Fingerprint]:
    """Fingerprint `texts` in this process."""
    return [kernel_fingerprint(code) if is_kernel else fingerprint(code, name) for code, name, is_kernel in texts]
