"""Summarises the body of a `@triton.jit` function."""

import hashlib
import re
from collections import Counter
from collections.abc import Hashable, Mapping
from functools import lru_cache
from typing import NamedTuple

from ..flow import Function, Value
from ..flow.lookup import not_in_use, resolve
from ..flow.modules import memoized
from ..flow.names import short_name
from ..syntax.imports import Imported
from ..syntax.limits import CACHED_KERNELS
from .summary import Summary, summary

_KINDS = {"tl": "tl", "tl_math": "tl", "libdevice": "libdevice", "triton_helpers": "helper"}
_DESCRIPTOR = re.compile(r"\w+\.(load|store|gather|scatter|atomic_\w+)")
_COUNTED = {
    "loads": re.compile(
        r"tl\.((_experimental_descriptor_|tensor_descriptor\.)?load(_tensor_descriptor)?|tensor_descriptor\.gather)$"
    ),
    "stores": re.compile(
        r"tl\.((_experimental_descriptor_|tensor_descriptor\.)?store(_tensor_descriptor)?|tensor_descriptor\.scatter)$"
    ),
    "atomics": re.compile(r"tl\.(tensor_descriptor\.)?atomic_"),
    "reductions": re.compile(
        r"tl\.(sum|max|min|argmax|argmin|xor_sum|reduce)$"
        r"|triton_helpers\.(max2|min2|prod|any|welford|(max|min)_with_index|online_softmax_reduce)$"
    ),
    "scans": re.compile(r"tl\.(associative_scan|cumsum|cumprod)$"),
}
_SIZE = re.compile(r" \d++(?= )")


class Body(NamedTuple):
    """The summary of a kernel, including the device functions that it uses."""

    calls: Counter[tuple[str, str]]  # by kind and name
    alternatives: dict[str, tuple[str, ...]]  # for a name in `calls`: what a fallback or another branch calls instead
    keywords: Counter[tuple[str, str, str]]  # by function, keyword and value
    counts: Counter[str]
    constants: dict[str, int]
    stores_to: frozenset[str]
    uses: tuple[Function, ...]  # the device functions that it refers to, directly or not
    returns: bool  # whether it returns a value
    text: str  # the canonical form that is hashed

    def digest(self, sizes: bool = True) -> str:
        """Return a hash of the canonical text. With `sizes=False`, it ignores the values of integer literals."""
        return _digest(self.text, sizes)


@lru_cache(maxsize=2 * CACHED_KERNELS)
def _digest(text: str, sizes: bool) -> str:
    return hashlib.sha256((text if sizes else _SIZE.sub(" 0", text)).encode()).hexdigest()[:16]


def read_body(kernel: Function, same_text: Mapping[str, Function]) -> Body:
    """Summarise a kernel together with the device functions that it uses, each counted once.

    Args:
        kernel: The kernel.
        same_text: The `@triton.jit` functions of its own text, by name. Only these are part of its hash.
    """
    imports = _imports_read(kernel)
    if imports is None or not same_text.keys().isdisjoint(summary(kernel).reads):
        return _read(kernel, same_text)
    if not (known := _bodies(summary(kernel), imports)):
        known.append(_read(kernel, same_text))
    return known[0]


def _imports_read(kernel: Function) -> tuple[Imported | None, ...] | None:
    """Return the imports that `kernel` reads, or None unless each global that it reads is one import of a library."""
    module = kernel.module
    found = [module.bindings[name] for name in sorted(module.bindings.keys() & summary(kernel).reads)]
    imports = tuple([each[0].source if len(each) == 1 else None for each in found])
    return None if module.in_project or module.star_imports or None in imports else imports


@lru_cache(maxsize=CACHED_KERNELS)
def _bodies(written: Summary, imports: Hashable) -> list[Body]:
    """Return a list to keep the one body in that all kernels with this text and these imports have."""
    return []


def _read(kernel: Function, same_text: Mapping[str, Function]) -> Body:
    calls: Counter[tuple[str, str]] = Counter()
    keywords: Counter[tuple[str, str, str]] = Counter()
    counts: Counter[str] = Counter()
    alternatives: dict[str, tuple[str, ...]] = {}
    queue = [kernel]
    for function in queue:
        written = summary(function)
        counts["loops"] += written.n_loops
        counts["statements"] += written.n_statements
        meanings = _meanings(function, same_text if function.module is kernel.module else {})
        for name, count in written.calls.items():
            if used := _classify(meanings.get(name, name)):
                calls[used] += count
                if others := _alternatives(function, name):
                    alternatives[used[1]] = tuple(sorted(others.union(alternatives.get(used[1], ())) - {used[1]}))
        for (name, key, value), count in written.keywords.items():
            keywords[_callee(meanings.get(name, name)), key, value] += count
        queue += dict.fromkeys(each for each in meanings.values() if isinstance(each, Function) and each not in queue)
    for (_, name), count in calls.items():
        counts[_counted_as(name)] += count
    own, text = summary(kernel), "\n".join([summary(each).text for each in _hashed(kernel, same_text)])
    uses = tuple(queue[1:])
    return Body(calls, alternatives, keywords, counts, own.constants, own.stores_to, uses, own.returns, text)


def _hashed(kernel: Function, same_text: Mapping[str, Function]) -> list[Function]:
    """Return `kernel` and the functions of its own text that it names, directly or not."""
    queue, seen = [kernel], set[str]()
    for function in queue:
        for name in sorted((same_text.keys() & summary(function).reads) - seen):
            seen.add(name)
            queue += [same_text[name]] if same_text[name] is not kernel else []
    return queue


@memoized
def functions_used(function: Function) -> list[Function]:
    """Return the device functions that `function` itself calls or passes on."""
    return [each for each in _meanings(function, {}).values() if isinstance(each, Function)]


def _alternatives(function: Function, name: str) -> set[str]:
    values = filter(_is_callee, not_in_use(function.module, name))
    return {value.data.name if value.op == "function" else short_name(value.data) for value in values}


def _is_callee(value: Value) -> bool:
    return value.op == "external" or (value.op == "function" and value.data.is_jit)


def _meanings(function: Function, same_text: Mapping[str, Function]) -> dict[str, Function | str]:
    """Return the device function or the qualified name behind the names that `function` calls, or passes on."""
    written = summary(function)
    found: dict[str, Function | str] = {name: same_text[name] for name in sorted(same_text.keys() & written.reads)}
    for name in written.global_names:
        if _is_callee(value := resolve(function.module, name)):
            found[name] = value.data
    return found


def _classify(callee: Function | str) -> tuple[str, str] | None:
    """Return the kind and the usual name of a function that is called, or None if it is not Triton's."""
    return ("helper", callee.name) if isinstance(callee, Function) else _classify_external(callee)


@lru_cache(maxsize=1_000)
def _classify_external(qualified: str) -> tuple[str, str] | None:
    name = short_name(qualified)
    kind = _KINDS.get(name.partition(".")[0]) if "." in name else None
    if kind is None and (method := _DESCRIPTOR.fullmatch(name)):
        return "tl", f"tl.tensor_descriptor.{method[1]}"
    return (kind, name) if kind else None


def _callee(callee: Function | str) -> str:
    """Return the name of a function as `calls` has it. Any other method is named without its receiver, as in `.to`."""
    if found := _classify(callee):
        return found[1]
    _, dot, name = str(callee).rpartition(".")
    return dot + name


@lru_cache(maxsize=1_000)
def _counted_as(call: str) -> str:
    return next((what for what, pattern in _COUNTED.items() if pattern.match(call)), "other")
