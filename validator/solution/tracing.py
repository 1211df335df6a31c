"""Finds out what a solution's kernels contribute: it is called as it is, and again with no kernel running."""

import math
import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from itertools import chain
from typing import Any, NamedTuple

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from ..checking.candidate import fill_sentinels
from ..checking.compare import chunks, compare_leaf, differing, scale
from ..checking.outcome import Outcome
from .launches import Interceptor, Launch, Launches, Relocation, unobserved
from .records import Trace, Work

MOSTLY = 0.75  # of a result
_PREFIX = 256  # elements that are compared first, which rules most tensors out
_DENSE, _STEP = 4096, 61  # a sample has the first of these many elements, and then one in each step
_ADDRESSES = (torch.int64, torch.uint64)
_EMPTY = frozenset({"empty", "empty_like", "empty_strided", "new_empty", "new_empty_strided"})
_NOT_COMPUTING = re.compile(
    r"(new_)?(empty|zeros|ones|full)(_like|_strided)?|fill|zero|arange|scalar_tensor|copy|to_copy|clone|cat|stack"
    r"|constant_pad_nd|repeat|unsafe_view|unsafe_split|resize|set|lift_fresh_copy|pin_memory|(un)?squeeze|t|transpose"
    r"|as_strided"
)

Caller = Callable[[AbstractContextManager[Any]], Outcome]  # calls the solution inside the given context


def is_computing(op: str) -> bool:
    """Whether the ATen op of this name computes, and does not just make, move or inspect data."""
    return not _NOT_COMPUTING.fullmatch(op)


class _Ops(TorchDispatchMode):  # type: ignore[misc]
    """Records the computing ops that torch runs, and shows every tensor that it writes to `on_tensor`."""

    def __init__(self, on_tensor: Callable[[torch.Tensor], None] = lambda _: None) -> None:
        super().__init__()
        self.names: dict[str, None] = {}
        self.work: Work = {}
        self._on_tensor = on_tensor

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        given = [value for value in tree_leaves((args, kwargs)) if isinstance(value, torch.Tensor)]
        with unobserved():
            key = torch._C.DispatchKey.CUDA if any(t.is_cuda for t in given) else torch._C.DispatchKey.CPU
        if func.namespace not in ("aten", "prim", "prims", "profiler"):
            with self:  # a custom op: what counts is what runs inside it
                return func.redispatch(torch._C.DispatchKeySet(key), *args, **(kwargs or {}))
        result, name = func(*args, **(kwargs or {})), func._schema.name.rpartition(":")[2].strip("_")
        made = [] if func.is_view else [value for value in tree_leaves(result) if isinstance(value, torch.Tensor)]
        if made and is_computing(name) and any(tensor.numel() > 1 for tensor in given + made):
            self.names[name] = None
        if made and name not in _EMPTY:
            calls, elements = self.work.get(name, (0, 0))
            self.work[name] = calls + 1, elements + sum(tensor.numel() for tensor in made)
        with unobserved():
            for tensor in made:  # a new buffer may still hold an earlier result
                fill_sentinels(tensor, 0) if name in _EMPTY else self._on_tensor(tensor)
        return result


class _NumPy(TorchFunctionMode):  # type: ignore[misc]
    """Adds `numpy` to the `names` of the computing ops when a tensor is handed to NumPy."""

    def __init__(self, names: dict[str, None]) -> None:
        super().__init__()
        self._names = names

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if getattr(func, "__name__", "") in ("numpy", "__array__") and args[0].is_floating_point():
            self._names["numpy"] = None
        return func(*args, **(kwargs or {}))


@contextmanager
def _recording(ops: _Ops) -> Iterator[None]:
    with _NumPy(ops.names), ops:
        yield


def work_of(call: Caller) -> Work:
    """What torch does during `call`."""
    call(_recording(ops := _Ops()))
    return ops.work


def _checksum(tensor: torch.Tensor) -> tuple[float, ...]:
    """Sums that differ between two tensors unless they have the same elements in the same order."""
    sums = []
    for values in (piece.nan_to_num(0, 0, 0) for piece in chunks(tensor)):
        sizes = values.abs()
        parts = sizes, values.square(), values[::3].clamp(min=0), sizes[1::7], sizes[:5]
        sums.append(torch.stack([part.sum() for part in parts]))
    return tuple(torch.stack(sums).sum(0).tolist())


def _sampled_checksum(tensor: torch.Tensor) -> tuple[float, ...]:
    flat = tensor.reshape(-1)
    return _checksum(torch.cat([flat[:_DENSE], flat[_DENSE::_STEP]]))


class _Copies:
    """Watches the launches for one that writes anything but a constant, or a plain copy of another argument."""

    def __init__(self, run: Interceptor, sampled: bool) -> None:
        self.only_copies = True
        self._run, self._checksum = run, _sampled_checksum if sampled else _checksum

    def __call__(self, launch: Launch) -> Any:
        with unobserved():
            before = [(tensor, self._checksum(tensor)) for tensor in launch.tensors()] if self.only_copies else []
        result = self._run(launch)
        with unobserved():
            changed = [(tensor, new) for tensor, old in before if (new := self._checksum(tensor)) != old]
            for tensor, new in changed:
                copied = any(_same(new, sums, tensor, other) for other, sums in before)
                self.only_copies &= copied or _is_constant(tensor)
            if not changed and any(tensor.dtype in _ADDRESSES for tensor, _ in before):
                self.only_copies = False  # it may write through a table of pointers
        return result


def _is_constant(tensor: torch.Tensor) -> bool:
    """Whether `tensor` has several elements, all equal."""
    flat = tensor.reshape(-1)
    first = next(chunks(flat[:1]))[0]
    pieces = chain(chunks(flat[:_DENSE]), chunks(flat))  # the first elements rule most tensors out
    return len(flat) > 1 and all(bool((piece == first).all()) for piece in pieces)


def _same(new: tuple[float, ...], old: tuple[float, ...], target: torch.Tensor, source: torch.Tensor) -> bool:
    precision = 1e-9 if target.dtype == source.dtype else 4e-3
    return source is not target and all(math.isclose(a, b, rel_tol=precision) for a, b in zip(new, old, strict=True))


class _Search:
    """Looks for the tensors of a result among those that it is shown."""

    def __init__(self, wanted: list[torch.Tensor]) -> None:
        self.missing = list(wanted)

    def __call__(self, tensor: torch.Tensor) -> None:
        if tensor.layout == torch.strided and not tensor.is_meta:
            self.missing = [leaf for leaf in self.missing if not _holds(tensor, leaf)]

    def instead_of(self, launch: Launch) -> Any:
        """Look at the arguments of `launch`, and do not run it."""
        with unobserved():
            for tensor in launch.tensors():
                self(tensor)
        return launch.skip()


def _holds(tensor: torch.Tensor, leaf: torch.Tensor) -> bool:
    if tensor.numel() != leaf.numel() or tensor.is_complex() != leaf.is_complex():
        return False
    want, got = leaf.reshape(-1), tensor.reshape(-1).to(leaf.dtype)
    return not (compare_leaf(want[:_PREFIX], got[:_PREFIX]).cause or compare_leaf(want, got).cause)


def _intact(result: Outcome, without: Outcome) -> float:
    """The share of its elements that `without` has too, for the tensor of `result` where that is smallest.

    The counting stops once the share is known to be below `MOSTLY`.
    """
    shares = []
    for leaf, other in zip(result.tensors(), without.tensors(), strict=True):
        largest, changed, size = scale(leaf), 0, max(leaf.numel() * (1 + leaf.is_complex()), 1)
        for want, got in zip(chunks(leaf), chunks(other.to(leaf.device)), strict=True):
            changed += int(differing(want, got, leaf.dtype, largest, 0.0).sum())
            if 1 - changed / size < MOSTLY:
                break
        shares.append(1 - changed / size)
    return min(shares)


class _Coverage:
    """Counts the elements that the launches write, by running each on wide random values first."""

    def __init__(self) -> None:
        self.elements = 0

    def __call__(self, launch: Launch) -> Any:
        with unobserved():
            arguments = Relocation(launch).arguments
            tensors = [value for value in arguments if isinstance(value, torch.Tensor) and value.is_floating_point()]
            before = [tensor.copy_(100 * torch.randn_like(tensor)).clone() for tensor in tensors]
        launch.run(arguments)
        with unobserved():
            self.elements += sum(int((new != old).sum()) for new, old in zip(tensors, before, strict=True))
        return launch.run(launch.arguments)


class Watched(NamedTuple):
    """A call of a solution with its kernels running. The fields after `result` are those of `Trace`."""

    result: Outcome
    torch_ops: tuple[str, ...]
    only_copies: bool
    work: Work


def _as_it_is(launch: Launch) -> Any:
    return launch.run(launch.arguments)


def watch(call: Caller, launches: Launches, run: Interceptor = _as_it_is, sampled: bool = False) -> Watched:
    """Make `call`, and watch what torch and the kernels do in it.

    `run` makes each launch. With `sampled`, large tensors are not read whole, and `only_copies` can be wrongly true.
    """
    ops, copies = _Ops(), _Copies(run, sampled)
    with launches.intercepted(copies):
        result = call(_recording(ops))
    return Watched(result, tuple(ops.names), copies.only_copies, ops.work)


def trace(watched: Watched, call: Caller, inputs: list[torch.Tensor], launches: Launches) -> Trace:
    """Call a solution with no kernel running, and see what is left of its result.

    Args:
        watched: An ordinary call on the same inputs. Another call must have followed, or a buffer that the solution
            keeps could still hold the result.
        call: Calls it on those inputs.
        inputs: The inputs themselves. A result that equals one of them needs no computing.
        launches: The hooks into Triton.
    """
    result = watched.result
    computed = _Search(result.tensors())
    for tensor in inputs:
        computed(tensor)
    search, intact, written = _Search(computed.missing), 0.0, 1.0
    with suppress(Exception), launches.intercepted(search.instead_of):  # it may rely on what its kernels write
        intact = _intact(result, call(_Ops(search)))
    if MOSTLY <= intact < 1:
        with suppress(Exception), launches.intercepted(coverage := _Coverage()):
            call(nullcontext())
            written = coverage.elements / sum(leaf.numel() for leaf in result.tensors())
    held = bool(computed.missing) and not search.missing
    return Trace(watched.torch_ops, watched.only_copies, intact, held, written, watched.work)
