"""Extracts the facts of entries in worker processes. A row that kills or stalls its worker loses only its own facts."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from importlib import import_module

import pyarrow as pa

from ..runtime.pool import Call, Pool, WorkerLostError
from ..runtime.processes import cores, worker_count
from .import_graph import ImportGraph
from .records import Entry, Rejected
from .storable import spare_pandas
from .syntax.unfreezing import unfreeze_nodes

Batch = Sequence[Entry | Rejected]
DEFAULT_MAX_WORKERS = 6  # so many stay within 2 GB
TIMEOUT = 300.0  # seconds for a batch, which normally takes one or two
_BATCH_ROWS, _BATCH_CHARACTERS = 100, 4_000_000
_EXTRACTION = f"{__package__}.extraction"  # imports libcst, which only the workers need


def extraction_pool(workers: int | None, ray: str | None) -> AbstractContextManager[Pool]:
    """Return a pool of `workers` processes for `batch_facts`, on the Ray cluster at `ray` if that is given."""
    initializer = f"{__name__}:prepare_worker"
    if ray is not None:
        from ..runtime.ray_pool import ray_pool

        return ray_pool(ray, workers, initializer)
    return Pool(worker_count(workers, min(cores(), DEFAULT_MAX_WORKERS)), initializer)


def prepare_worker() -> None:
    """Set up a worker process, and import the extractors while its first batch is being read."""
    spare_pandas()
    pa.set_memory_pool(pa.system_memory_pool())  # Arrow's own keeps what a batch has freed
    unfreeze_nodes()
    import_module(_EXTRACTION)


def batches(entries: Iterable[Entry | Rejected]) -> Iterator[Batch]:
    """Group `entries` in order, with a limit on each batch's rows and on its text."""
    batch: list[Entry | Rejected] = []
    size = 0
    for entry in entries:
        batch.append(entry)
        if isinstance(entry, Entry):
            size += sum(len(text or "") for text in (entry.python_code, entry.triton_code, entry.original_triton_code))
        if len(batch) >= _BATCH_ROWS or size >= _BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def batch_facts(pool: Pool, batch: Batch, graph: ImportGraph) -> bytes:
    """Return the facts of `batch` as a Parquet file. `graph` has the files that its entries depend on.

    If its worker is lost, its rows are tried one at a time.
    """
    try:
        return bytes(pool.call(Call(f"{_EXTRACTION}:extract_to_parquet", (batch, graph), TIMEOUT)))
    except WorkerLostError:
        return _one_by_one(pool, batch, graph)


def _one_by_one(pool: Pool, batch: Batch, graph: ImportGraph) -> bytes:
    from .extraction import unread
    from .fact_rows import as_parquet

    rows = []
    for entry in batch:
        around = graph.around([entry.path] if isinstance(entry, Entry) else [])
        try:
            rows.append(pool.call(Call(f"{_EXTRACTION}:extract_alone", (entry, around), TIMEOUT)))
        except WorkerLostError as error:
            rows.append(unread(entry, f"reading it {error}"))
    return as_parquet(rows)
