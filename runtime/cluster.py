"""Connects to a Ray cluster that the user has started. Ray is optional, so it is imported only here, when needed."""

import logging
import re
import socket
import threading
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from functools import cache
from importlib.metadata import version
from typing import Any

from .digest import code_digest
from .errors import KernelIndexError, first_line

RETRIES = 3  # for work whose Ray process died
_CONNECT_TIMEOUT = 10.0  # seconds
_users: list[str] = []  # an item for each open block that shares a connection made here
_lock = threading.RLock()  # the garbage collector may end one block while another starts


@contextmanager
def connected(address: str) -> Iterator[Any]:
    """Connect to a Ray cluster and yield the `ray` module. Leaving the block stops this job's work on the cluster.

    Blocks in one process share a connection, which ends with the last of them. If the program has connected to Ray
    itself, that connection is used and stays open.

    Args:
        address: The head node's HOST:PORT, or `auto`.

    Raises:
        KernelIndexError: Ray is not installed, or the cluster cannot be reached.
    """
    try:
        import ray
    except ImportError as error:
        raise KernelIndexError("--ray needs Ray: pip install 'kernelindex[ray]'") from error
    with _lock:
        if ours := bool(_users) or not ray.is_initialized():
            if not ray.is_initialized():
                _connect(ray, address)
            _users.append(address)
    try:
        yield ray
    finally:
        with _lock:
            if ours:
                _users.remove(address)
                if not _users:
                    ray.shutdown()


def _connect(ray: Any, address: str) -> None:
    try:
        _check_address(address)
        with chdir("/"):  # Ray puts the working folder, which may hold a corpus, on its workers' import path
            ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (OSError, RuntimeError, ValueError, ray.exceptions.RayError) as error:
        raise KernelIndexError(f"could not join a Ray cluster at {address}: {first_line(error)}") from error


def _check_address(address: str) -> None:
    """Fail early on a bad address.

    Ray would retry an unreachable address for minutes, and for some other values would start a cluster of its own.
    """
    if address == "auto":
        return
    found = re.fullmatch(r"([^/]+):([0-9]{1,5})", address)
    if not found or int(found[2]) > 65535:
        raise KernelIndexError(f"--ray takes the head node's HOST:PORT, or auto, not {address!r}")
    socket.create_connection((found[1].strip("[]"), int(found[2])), _CONNECT_TIMEOUT).close()


def result(ray: Any, reference: Any) -> Any:
    """Wait for a remote call and return its result.

    Args:
        ray: The module that `connected` yields.
        reference: The call's object reference.

    Raises:
        KernelIndexError: The call failed. The message is one line, without the remote traceback.
    """
    try:
        return ray.get(reference)
    except ray.exceptions.RayError as error:
        cause = getattr(error, "cause", None) or error
        raise KernelIndexError(f"on the Ray cluster: {first_line(cause)}") from error


@cache
def release() -> str:
    """Return a digest of all the code that runs on a node, with libcst's version."""
    return f"{code_digest('runtime', 'indexer', 'validator')} {version('libcst')}"


def check_release(wanted: str) -> None:
    """Raise `KernelIndexError` unless this node's `release()` equals `wanted`, that of the submitting machine.

    Otherwise, results from different code would be stored as if the submitting machine's release had produced them.
    """
    if release() != wanted:
        raise KernelIndexError(f"{socket.gethostname()} has another release of kernelindex or libcst than this machine")
