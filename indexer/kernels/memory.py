"""Turns a kernel's loads, stores and atomics into records, and tells from them what each argument is for."""

from collections.abc import Iterable
from typing import NamedTuple

from ..flow import Access, Function, Value, accesses, trace
from ..flow.accesses import address_sources
from ..flow.frames import TooLargeError
from ..flow.values import sources
from ..records import KernelAccess
from ..syntax.nodes import code
from .definitions import Definition

_KNOWN_MODULES = frozenset({"", "tl", "tl_math", "libdevice", "triton", "triton_helpers", "math"})


class _Memory(NamedTuple):
    rows: tuple[KernelAccess, ...]  # without the kernel's name, and with lines that count from its `def`
    roles: dict[str, str]


def kernel_accesses(name: str, kernel: Definition) -> list[KernelAccess]:
    """Return the accesses of the kernel `name`. Raises `TooLargeError` if they cannot all be found."""
    first = kernel.first_line
    return [KernelAccess(name, first + row.line, *row[2:]) for row in kernel.cached(_memory).rows]


def pointer_roles(kernel: Definition) -> dict[str, str]:
    """Return `in`, `out` or `in_out` for each parameter that `kernel` reads or writes through."""
    return kernel.cached(_memory).roles


def is_unread(op: str) -> bool:
    """Return whether `op` is a call of a function whose code was not read. Such a function may access memory."""
    module, dot, _ = op.partition(".")
    return op == "call" or (bool(dot) and module not in _KNOWN_MODULES)


def _has_unread(values: Iterable[Value]) -> bool:
    return any(map(is_unread, {value.op for value in values}))


def _memory(kernel: Function) -> _Memory:
    if not trace(kernel).complete:
        raise TooLargeError
    roles: dict[str, str] = {}
    for access in accesses(kernel):
        role = {"load": "in", "store": "out"}.get(access.kind, "in_out")
        roles |= {name: role if roles.get(name, role) == role else "in_out" for name in access.arguments}
    has_unread = _has_unread(address_sources(kernel))
    return _Memory(tuple([_row(access, has_unread) for access in accesses(kernel)]), roles)


def _row(access: Access, has_unread: bool) -> KernelAccess:
    """Return the record of `access`. `has_unread` says whether any address in its kernel comes from unread code."""
    masked = access.masked
    return KernelAccess(
        "",
        access.value.line - access.kernel.statement.line.number,
        access.kind,
        access.arguments[0] if len(access.arguments) == 1 else None,
        masked,
        access.indirect or (None if has_unread and _has_unread(sources(access.pointer)) else False),
        bool(access.loops),
        _text(access, access.mask) if masked else None,  # `atomic_cas` has its value in that place
        _text(access, access.other),
        access.layout,
    )


def _text(access: Access, value: Value | None) -> str | None:
    """Return the expression that computed an argument of `access`. If a branch chose it, return its variable."""
    if value is None:
        return None
    if text := value.text:
        return text
    call, written = access.value, getattr(access.value.node, "args", ())
    positional = zip(reversed(call.args), reversed([arg for arg in written if not arg.keyword]), strict=False)
    named = ((call.keywords[arg.keyword.value], arg) for arg in written if arg.keyword)
    return next((code(arg.value) for passed, arg in (*named, *positional) if passed is value), None)
