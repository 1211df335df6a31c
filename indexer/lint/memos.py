"""Keeps what one rule has worked out about an access, for its next question and for the other rules."""

from collections.abc import Callable
from functools import wraps
from typing import TypeVar

from ..flow import Access

T = TypeVar("T")


def per_access(analysis: Callable[[Access], T]) -> Callable[[Access], T]:
    """Keep each result of `analysis` in the `memo` of the access's kernel, with which it is freed."""

    @wraps(analysis)
    def cached(access: Access) -> T:
        if (analysis, access) not in access.kernel.memo:
            access.kernel.memo[analysis, access] = analysis(access)
        result: T = access.kernel.memo[analysis, access]
        return result

    return cached
