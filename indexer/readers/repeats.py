"""Recognises redundant copies of a graph. Inductor writes each in several forms, and only its output file counts."""

import hashlib
import re
from collections.abc import Iterable

_EMBEDDED = re.compile(r"async_compile\.triton\((?:'\w+', )?'''(.*?)'''", re.DOTALL)
_INLINE = re.compile(r"^@triton_heuristics\..*?^def .*?(?=^\S)", re.DOTALL | re.MULTILINE)  # from torch 2.16 on
_DOCSTRING = re.compile(r'\A\s*r?""".*?^"""', re.DOTALL | re.MULTILINE)  # Inductor quotes autotuned kernels there
_DEFINITION = re.compile(r"@triton\.jit\s+def \w+")
_CACHE_NAME = re.compile(r"(?:^|/)c[a-z2-7]{51}\.py$")
_INTERMEDIATE = re.compile(r"(?:^|/)(?:fx_graph_(?:readable|runnable|transformed)\.py$|c[a-z2-7]{51}\.debug/)")


def is_cached(path: str) -> bool:
    """Return whether `path` is named like a file in Inductor's cache."""
    return _CACHE_NAME.search(path) is not None


def is_intermediate(path: str) -> bool:
    """Return whether `path` is an FX graph before compilation, or is in the cache's copy of a debug folder."""
    return _INTERMEDIATE.search(path) is not None


def graph_key(code: str) -> bytes:
    """Hash `code`, ignoring whitespace and backslashes."""
    return hashlib.sha256(re.sub(r"[\s\\]+", "", code).encode()).digest()  # a string in a dump escapes its backslashes


def kernel_key(code: str) -> bytes:
    """Hash a kernel without its name and decorators, which differ between a template and its autotuning candidate."""
    return graph_key(_DEFINITION.split(code, maxsplit=1)[-1])


def contained_keys(dumps: Iterable[str]) -> frozenset[bytes]:
    """Return the keys of the Inductor output files `dumps` and of the kernels embedded in them."""
    keys: set[bytes] = set()
    for dump in dumps:
        code = _DOCSTRING.sub("", dump)
        keys |= {graph_key(dump), *map(kernel_key, _EMBEDDED.findall(code) or _INLINE.findall(code))}
    return frozenset(keys)
