"""Lets the threads of the server read the index at the same time, for as long as it is the same file."""

import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_CHANGED = threading.Condition()
_READERS: Counter[tuple[Path, int | None]] = Counter()  # by the path and its inode


@contextmanager
def current_file(db: Path) -> Iterator[None]:
    """Wait until no thread reads a file that `db` has replaced. Open the index only within the block.

    Connections that overlap share one DuckDB instance, which would go on serving the old file.
    """
    file = (db, db.stat().st_ino if db.exists() else None)
    with _CHANGED:
        _CHANGED.wait_for(lambda: all(other == file or other[0] != db for other in +_READERS))
        _READERS[file] += 1
    try:
        yield
    finally:
        with _CHANGED:
            _READERS[file] -= 1
            _CHANGED.notify_all()
