"""A process that extracts batches. It ends when its parent closes the connection, or dies."""

import gc
import sys
from multiprocessing.connection import Connection

from .extraction import extract, write_part


def serve(connection: Connection) -> None:
    gc.disable()  # libcst makes a great many nodes and no cycles; collecting as it goes doubles the time
    while True:
        entries, path = connection.recv()
        rows = [extract(entry) for entry in entries]
        try:
            connection.send(write_part(path, rows) if path else rows)
        except OSError as error:
            connection.send(error)
        del entries, rows
        gc.collect(0)  # the tracer's scopes do form cycles


if __name__ == "__main__":
    try:
        serve(Connection(int(sys.argv[1])))
    except (EOFError, ConnectionError):
        sys.exit(0)
