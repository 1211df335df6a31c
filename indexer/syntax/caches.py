"""Caches that cost less than those of `functools`, for what is looked up at every word or value."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar

K = TypeVar("K")
V = TypeVar("V")


class Cache(dict[K, V]):
    """The results of `function` by argument, each computed when it is first looked up.

    It is emptied when it holds `size` results. So a hit is one lookup, where `lru_cache` also has an order to keep.
    """

    __slots__ = ("_function", "_size")

    def __init__(self, function: Callable[[K], V], size: int) -> None:
        self._function, self._size = function, size

    def __missing__(self, argument: K) -> V:
        if len(self) >= self._size:
            self.clear()
        result = self[argument] = self._function(argument)
        return result


class cached_property(functools.cached_property[V]):
    """`functools.cached_property` as it is from Python 3.12 on, without a lock."""

    def __get__(self, instance: Any, owner: Any = None) -> Any:
        if instance is None:
            return self
        value = instance.__dict__[self.attrname] = self.func(instance)
        return value
