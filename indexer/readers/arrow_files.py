"""Reads Parquet files, and Arrow's own formats: IPC files, IPC streams and Feather."""

import itertools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import cast

import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import feather

from .columns import column_name
from .file_tools import CHUNK, FILTERED_OUT, ReadOptions, Rows

_BATCH_ROWS = 1_024


def read_parquet(path: Path, options: ReadOptions) -> Rows:
    """Yield the rows of a Parquet file, reading about a megabyte at a time."""
    with pq.ParquetFile(path, buffer_size=CHUNK, pre_buffer=False) as file:
        for group in range(file.num_row_groups):
            group_metadata = file.metadata.row_group(group)
            size = min(_BATCH_ROWS, 1 + CHUNK * group_metadata.num_rows // (1 + group_metadata.total_byte_size))
            for batch in file.iter_batches(batch_size=size, row_groups=[group], use_threads=False):
                yield from _filter_batch(batch, options)


def read_arrow(path: Path, options: ReadOptions) -> Rows:
    """Yield the rows of an Arrow IPC file or stream, or of a Feather file."""
    for batch in _arrow_batches(path):
        batch.validate(full=True)  # Arrow trusts the offsets in a file, so a damaged one could crash the process
        size = min(_BATCH_ROWS, 1 + CHUNK * len(batch) // (1 + batch.nbytes))
        for start in range(0, len(batch), size):
            yield from _filter_batch(batch.slice(start, size), options)


def _arrow_batches(path: Path) -> Iterator[pa.RecordBatch]:
    with path.open("rb") as file:
        magic = file.read(6)
        file.seek(0)
        if magic == b"ARROW1":
            reader = pa.ipc.open_file(file)
            yield from map(reader.get_batch, range(reader.num_record_batches))
        elif magic.startswith(b"FEA1"):  # Feather before Arrow 0.17
            yield from feather.read_table(file).to_batches()
        else:
            yield from pa.ipc.open_stream(file)


def _filter_batch(batch: pa.RecordBatch, options: ReadOptions) -> Rows:
    """Filter in Arrow, so that only the rows that contain one of the words are converted to Python objects."""
    cells = next((batch[name] for name in batch.schema.names if column_name(name) == options.column), None)
    if cells is None or str(cells.type).removeprefix("large_") not in ("string", "binary"):
        yield from batch.to_pylist()
        return
    import pyarrow.compute as pc

    found = pc.match_substring_regex(cells, "|".join(map(re.escape, options.words)))
    done = 0
    for index in cast(list[int], pc.indices_nonzero(found).to_pylist()):
        yield from itertools.repeat(FILTERED_OUT, index - done)
        yield from batch.slice(index, 1).to_pylist()
        done = index + 1
    yield from itertools.repeat(FILTERED_OUT, len(batch) - done)
