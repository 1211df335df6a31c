"""Progress on stderr: a bar on a terminal, and a line now and then in a log."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from ..runtime.errors import printable
from ..runtime.interrupts import STATUS
from ..runtime.progress import Progress, no_progress
from .output import say

if TYPE_CHECKING:
    from ..api import Index

_LOG_EVERY = 10.0  # seconds


def index_at(db: Path, wait: float, progress: Progress = no_progress) -> "Index":
    """Return an `Index` for `db` whose notices go to stderr."""
    from ..api import Index
    from ..indexer.storable import spare_pandas

    spare_pandas()
    return Index(db, wait=wait, progress=progress, notice=say)


@contextmanager
def reporting(db: Path, wait: float) -> Iterator["Index"]:
    """Give an `Index` for `db` whose progress and notices go to stderr."""
    with _progress_bar() as progress:
        yield index_at(db, wait, progress)


@contextmanager
def resumable(results: str) -> Iterator[None]:
    """If Ctrl-C ends the block, say that its `results`, such as `verdicts`, are kept."""
    try:
        yield
    except KeyboardInterrupt:
        say(f"Interrupted. The {results} so far are kept, and the same command resumes.")
        sys.exit(STATUS)


@contextmanager
def _progress_bar() -> Iterator[Progress]:
    if not sys.stderr.isatty():
        yield _logger()
        return
    from rich import progress
    from rich.console import Console

    label = progress.TextColumn("{task.description}", markup=False)
    columns = (progress.BarColumn(), progress.MofNCompleteColumn(), progress.TimeRemainingColumn(), label)
    with progress.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("", total=None)
        yield lambda text, done, total: bar.update(task, description=printable(text), completed=done, total=total)


def _logger() -> Progress:
    last = time.monotonic()

    def log(text: str, done: int, total: int | None) -> None:
        nonlocal last
        if time.monotonic() - last >= _LOG_EVERY:
            last = time.monotonic()
            say(f"{done:,}{f' of {total:,}' if total else ''} rows: {text}")

    return log
