"""A process that extracts batches. It ends when its parent closes the connection, or dies."""

import gc
import os
import sys
import threading
import time
from multiprocessing.connection import Connection

from .extraction import extract, write_part


def serve(connection: Connection) -> None:
    gc.disable()  # libcst makes a great many nodes and no cycles; collecting as it goes doubles the time
    while True:
        entries, path = connection.recv()
        rows = [extract(entry) for entry in entries]
        try:
            if path:
                write_part(path, rows)
            connection.send(None if path else rows)
        except OSError as error:
            connection.send(error)
        del entries, rows
        gc.collect(0)  # the tracer's scopes do form cycles


def _end_with(parent: int) -> None:
    """An orphan must not finish its batch: the folder may by then belong to another run."""
    while os.getppid() == parent:
        time.sleep(0.1)
    os._exit(0)


if __name__ == "__main__":
    threading.Thread(target=_end_with, args=[os.getppid()], daemon=True).start()
    try:
        serve(Connection(int(sys.argv[1])))
    except (EOFError, ConnectionError):
        sys.exit(0)
