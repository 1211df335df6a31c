"""Saves a short command time that Python spends on managing memory."""

import gc
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import TypeVar

F = TypeVar("F", bound=Callable[..., object])


@contextmanager
def uncollected() -> Iterator[None]:
    """Exempt the objects that the block creates from garbage collection. Use it for those that live to the end."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


@cache
def keep_modules() -> None:
    """Keep what the imported modules hold from being freed piece by piece. Call it only as the process exits."""
    cycle: list[object] = [dict(getattr(module, "__dict__", {})) for module in list(sys.modules.values())]
    cycle.append(cycle)
    gc.freeze()


def on_roomy_stack(function: F) -> F:
    """Give `function` room for some thousands of frames in one piece of memory.

    CPython keeps frames in pieces of 16 kB, and maps and unmaps one whenever a recursion crosses the end of another.
    A larger frame gets a piece whose size is the next power of two, and leaves the rest to the calls that it makes.
    """
    function.__code__ = function.__code__.replace(co_stacksize=2**16)
    return function
