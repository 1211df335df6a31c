"""A process that extracts batches. It ends when its parent closes the connection, or dies."""

import gc
import sys
from multiprocessing.connection import Connection

from .children import end_with


def serve(connection: Connection) -> None:
    gc.disable()  # libcst makes a great many nodes and no cycles; collecting as it goes doubles the time
    from .extraction import as_parquet, extract
    from .storable import spare_pandas

    spare_pandas()
    while True:
        entries, packed = connection.recv()
        rows = []
        for entry in entries:
            rows.append(extract(entry))
            gc.collect(0)  # the tracer's scopes do form cycles, and are cheapest to find while in the CPU's cache
        connection.send(as_parquet(rows) if packed else rows)


if __name__ == "__main__":
    descriptor, parent = map(int, sys.argv[1:])
    end_with(parent)
    try:
        serve(Connection(descriptor))
    except (EOFError, ConnectionError):
        sys.exit(0)
