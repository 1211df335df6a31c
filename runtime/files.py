"""Locks folders against other processes, and writes files atomically."""

import errno
import fcntl
import hashlib
import logging
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

log = logging.getLogger(__name__)
_NO_SPACE_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@contextmanager
def claim(folder: Path, block: bool = True) -> Iterator[bool]:
    """Lock a folder against other processes for the duration of the block.

    Args:
        folder: The folder. It is created if it is missing, and removed afterwards if it is empty.
        block: Whether to wait while another process holds the lock.

    Yields:
        True once the lock is held, or False if another process holds it and `block` is False.
    """
    descriptor = _lock(folder, block)
    if descriptor is None:
        yield False
        return
    try:
        with name_path_in_errors(folder):
            yield True
    finally:
        with suppress(OSError):
            folder.rmdir()
            folder.parent.rmdir()
        os.close(descriptor)


@contextmanager
def name_path_in_errors(path: Path) -> Iterator[None]:
    """Add `path` to out-of-space errors, which do not name the file that was being written."""
    try:
        yield
    except OSError as error:
        if error.errno in _NO_SPACE_ERRORS and not error.filename:
            raise OSError(error.errno, os.strerror(error.errno), str(path)) from error
        raise


def mentions_full_disk(message: str) -> bool:
    """Return whether an error's `message` says that a disk or a quota is full."""
    return any(os.strerror(number) in message for number in (errno.ENOSPC, errno.EDQUOT))


def has_room(folder: Path, size: int) -> bool:
    """Return whether a file of `size` bytes can be written in `folder`. Unlike the free space, this heeds quotas."""
    with suppress(OSError), tempfile.TemporaryFile(dir=folder) as file:
        file.write(bytes(size))
        file.flush()
        return True
    return False


def _lock(folder: Path, block: bool) -> int | None:
    while True:
        with suppress(FileNotFoundError):  # the last holder removed it
            folder.mkdir(parents=True, exist_ok=True)
            descriptor = os.open(folder, os.O_RDONLY)
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                if not block:
                    os.close(descriptor)
                    return None
                log.warning("Waiting for another kernelindex that is doing the same work")
                fcntl.flock(descriptor, fcntl.LOCK_EX)
            if os.fstat(descriptor).st_nlink:
                return descriptor
            os.close(descriptor)


def clear(folder: Path) -> None:
    """Empty a folder that the caller has locked. Its JSON files describe the other files, so they are deleted first."""
    for path in sorted(folder.iterdir(), key=lambda path: path.suffix != ".json"):
        shutil.rmtree(path) if path.is_dir() else path.unlink()


def scratch_path(target: Path) -> Path:
    """Return the scratch folder for `target`. The name is fixed, so that a run finds what a killed run left behind."""
    return target.with_name(f".kernelindex.{hashlib.sha256(os.fsencode(target.name)).hexdigest()[:16]}.partial")


@contextmanager
def scratch(target: Path) -> Iterator[Path]:
    """Yield a locked folder beside `target` in which to prepare it, and delete the folder afterwards.

    The folder may still contain the files of a run that was killed.
    """
    folder = scratch_path(target)
    folder.parent.stat()  # a missing parent is the caller's error, and is not created here
    descriptor = _lock(folder, True)
    assert descriptor is not None
    try:
        with name_path_in_errors(target):
            yield folder
    finally:
        try:
            shutil.rmtree(folder, ignore_errors=True)
        finally:
            if os.fstat(descriptor).st_nlink:  # Ctrl-C interrupted the removal
                shutil.rmtree(folder, ignore_errors=True)
            os.close(descriptor)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path to write to, and rename it to `path` atomically if the block succeeds."""
    with scratch(path) as folder:
        partial = folder / "partial"
        partial.unlink(missing_ok=True)
        yield partial
        partial.replace(path)
