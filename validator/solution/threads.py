"""Lets a torch mode see the threads that a solution starts. A mode that is entered holds only for its own thread."""

import _thread
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any

from torch import overrides
from torch.utils import _python_dispatch

from .. import patches

_modes: tuple[Any, Any] | None = None  # the function mode and the dispatch mode of `in_all_threads`


@contextmanager
def in_all_threads(functions: overrides.TorchFunctionMode, ops: _python_dispatch.TorchDispatchMode) -> Iterator[None]:
    """Enter the modes `functions` and `ops`, here and for each thread that has started since `follow_new_threads`."""
    global _modes
    _modes = functions, ops
    try:
        with functions, ops:
            yield
    finally:
        _modes = None


def follow_new_threads() -> None:
    """Have each thread that starts from now on obey `in_all_threads`, for as long as it lives."""
    with patches.required("thread_watch") as patch:
        start: Any = _thread.start_new_thread  # Python's own, now that an earlier row's patch is gone
        patch.replace(threading.Thread, "_bootstrap_inner", _followed(vars(threading.Thread)["_bootstrap_inner"]))
        for name in ("start_new_thread", "start_new"):
            patch.add(_thread, name, lambda function, *rest: start(_followed(function), *rest))


class _FunctionRelay(overrides.TorchFunctionMode):  # type: ignore[misc]
    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        modes = _modes
        return modes[0].__torch_function__(func, types, args, kwargs) if modes else func(*args, **(kwargs or {}))


class _DispatchRelay(_python_dispatch.TorchDispatchMode):  # type: ignore[misc]
    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        modes = _modes
        return modes[1].__torch_dispatch__(func, types, args, kwargs) if modes else func(*args, **(kwargs or {}))


def _followed(function: Callable[..., object]) -> Callable[..., None]:
    @wraps(function)
    def run(*args: Any, **kwargs: Any) -> None:
        _python_dispatch._push_mode(_DispatchRelay())  # `with` would turn `torch.compile` off for all threads
        try:
            with _FunctionRelay():
                function(*args, **kwargs)
        finally:
            _python_dispatch._pop_mode()

    return run
