"""Caches that cost less than those of `functools`, for what is looked up at every word or value."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar

V = TypeVar("V")
_LONGEST_KEY = 200


class Cache(dict[str, V]):
    """The results of `function` by text, each computed when it is first looked up. That of a long text is not kept.

    It is emptied when it holds `size` results. So a hit is one lookup, where `lru_cache` also has an order to keep.
    """

    __slots__ = ("_function", "_size")

    def __init__(self, function: Callable[[str], V], size: int) -> None:
        self._function, self._size = function, size

    def __missing__(self, text: str) -> V:
        if len(text) > _LONGEST_KEY:
            return self._function(text)
        if len(self) >= self._size:
            self.clear()
        result = self[text] = self._function(text)
        return result


class cached_property(functools.cached_property[V]):
    """`functools.cached_property` as it is from Python 3.12 on, without a lock."""

    def __get__(self, instance: Any, owner: Any = None) -> Any:
        if instance is None:
            return self
        value = instance.__dict__[self.attrname] = self.func(instance)
        return value
