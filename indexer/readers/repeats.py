"""Inductor leaves one graph in several forms. Its output file counts, and the others are passed over."""

import hashlib
import re
from collections.abc import Iterable

_EMBEDDED = re.compile(r"async_compile\.triton\((?:'\w+', )?'''(.*?)'''", re.DOTALL)
_DOCSTRING = re.compile(r'\A\s*r?""".*?^"""', re.DOTALL | re.MULTILINE)  # where it quotes kernels that it tuned
_DEFINITION = re.compile(r"@triton\.jit\s+def \w+")
_CACHE_NAME = re.compile(r"(?:^|/)c[a-z2-7]{51}\.py$")
_BY_PRODUCT = re.compile(r"(?:^|/)(?:fx_graph_(?:readable|runnable|transformed)\.py$|c[a-z2-7]{51}\.debug/)")


def is_cached(path: str) -> bool:
    return _CACHE_NAME.search(path) is not None


def is_by_product(path: str) -> bool:
    """A graph before it is compiled, or the copy of a debug folder that the cache keeps beside the graph."""
    return _BY_PRODUCT.search(path) is not None


def graph_key(code: str) -> bytes:
    return hashlib.sha256(re.sub(r"[\s\\]+", "", code).encode()).digest()  # a string in a dump escapes its backslashes


def kernel_key(code: str) -> bytes:
    """Without the name and the decorator, which differ between a template and its trial."""
    return graph_key(_DEFINITION.split(code, maxsplit=1)[-1])


def held_by(dumps: Iterable[str]) -> frozenset[bytes]:
    """The keys of these graphs and of their kernels."""
    keys: set[bytes] = set()
    for dump in dumps:
        keys |= {graph_key(dump), *map(kernel_key, _EMBEDDED.findall(_DOCSTRING.sub("", dump)))}
    return frozenset(keys)
