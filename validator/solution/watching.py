"""Watches a call of a solution: which ops torch runs, and whether the kernels only move data."""

import math
import re
from collections.abc import Callable
from contextlib import AbstractContextManager
from itertools import chain
from typing import Any, NamedTuple

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from ..checking.candidate import fill_sentinels
from ..checking.compare import chunks, magnitude
from ..checking.outcome import Outcome
from .launches import Interceptor, Launch, Launches, unobserved
from .records import Work
from .threads import in_all_threads

_DENSE, _STEP = 4096, 61  # a sample has the first of these many elements, and then one in each step or multiple of it
_SPARSE = 1 << 14  # about the most elements of the second kind
_ADDRESSES = (torch.int64, torch.uint64)
_EMPTY = frozenset({"empty", "empty_like", "empty_strided", "new_empty", "new_empty_strided"})
_EXPORTS = {"numpy": "numpy", "__array__": "numpy", "__dlpack__": "dlpack"}
_EXPORTS |= dict.fromkeys(("tolist", "item", "__float__"), "python")
_SCALARS = 8  # floats that one call may read into Python, such as a scale for a launch
_NOT_COMPUTING = re.compile(
    r"(new_)?(empty|zeros|ones|full)(_like|_strided)?|fill|zero|arange|scalar_tensor|copy|to_copy|clone|cat|stack"
    r"|constant_pad_nd|repeat|unsafe_view|unsafe_split|resize|set|lift_fresh_copy|pin_memory|(un)?squeeze|t|transpose"
    r"|as_strided"
)

Checksum = tuple[float, ...]
Caller = Callable[[AbstractContextManager[Any]], Outcome]  # calls the solution inside the given context


def is_computing(op: str) -> bool:
    """Whether the ATen op of this name computes, and does not just make, move or inspect data."""
    return not _NOT_COMPUTING.fullmatch(op)


class TorchOps(TorchDispatchMode):  # type: ignore[misc]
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


class _Exports(TorchFunctionMode):  # type: ignore[misc]
    """Adds to the `names` of the computing ops where floats leave torch: `numpy`, `dlpack` or `python`."""

    def __init__(self, names: dict[str, None]) -> None:
        super().__init__()
        self._names, self._in_python = names, 0

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if (target := _EXPORTS.get(getattr(func, "__name__", ""))) and args[0].is_floating_point():
            self._in_python += args[0].numel() if target == "python" else 0
            if target != "python" or self._in_python > _SCALARS:
                self._names[target] = None
        return func(*args, **(kwargs or {}))


def recording(ops: TorchOps) -> AbstractContextManager[None]:
    """A context in which `ops` records what any of the solution's threads has torch do."""
    return in_all_threads(_Exports(ops.names), ops)


def work_of(call: Caller) -> Work:
    """What torch does during `call`."""
    call(recording(ops := TorchOps()))
    return ops.work


def _in_order(values: torch.Tensor) -> list[torch.Tensor]:
    sizes = values.abs()
    return [sizes, values.square(), values[::3].clamp(min=0), sizes[1::7], sizes[:5]]


def _in_any_order(values: torch.Tensor) -> list[torch.Tensor]:
    return [values.abs(), values.square(), values.clamp(min=0)]


def _checksum(tensor: torch.Tensor, terms: Callable[[torch.Tensor], list[torch.Tensor]] = _in_order) -> Checksum:
    """The sums of `terms`. They differ between two tensors unless those have the same elements."""
    sums = [torch.stack([term.sum() for term in terms(piece.nan_to_num(0, 0, 0))]) for piece in chunks(tensor)]
    return tuple(torch.stack(sums).sum(0).tolist())


def _sampled_checksum(tensor: torch.Tensor) -> Checksum:
    """Sum a sample on the host. On a GPU, a new process takes longer to load each op's kernel than that takes."""
    flat = tensor.reshape(-1)
    step = _STEP * (len(flat) // (_STEP * _SPARSE) | 1)
    return _checksum(torch.cat([flat[:_DENSE].cpu(), flat[_DENSE::step].cpu()]))


class _Copies:
    """Watches the launches for one that writes anything but a constant, or the elements of another argument.

    `only_copies` holds while they keep the elements' order, and `only_moves` in any order.
    """

    def __init__(self, run: Interceptor, sampled: bool) -> None:
        self.only_copies = self.only_moves = True
        self._run, self._checksum = run, _sampled_checksum if sampled else _checksum

    def __call__(self, launch: Launch) -> Any:
        with unobserved():
            before = [(tensor, self._checksum(tensor)) for tensor in launch.tensors()] if self.only_moves else []
        result = self._run(launch)
        with unobserved():
            changed = [(tensor, new) for tensor, old in before if (new := self._checksum(tensor)) != old]
            read = [tensor for tensor, _ in before if not any(tensor is written for written, _ in changed)]
            for tensor, new in changed:
                if not (any(_same(new, sums, tensor, other) for other, sums in before) or _is_constant(tensor)):
                    self.only_copies = False
                    self.only_moves &= any(_is_permutation(tensor, other) for other in read)
            if not changed and any(tensor.dtype in _ADDRESSES for tensor, _ in before):
                self.only_copies = self.only_moves = False  # it may write through a table of pointers
        return result


def _is_permutation(target: torch.Tensor, source: torch.Tensor) -> bool:
    """Whether two float tensors have the same elements, as far as sums can tell. Their extremes rule most out."""
    if not target.is_floating_point() or (target.dtype, target.numel()) != (source.dtype, source.numel()):
        return False
    if magnitude(target) != magnitude(source):
        return False
    return _same(_checksum(target, _in_any_order), _checksum(source, _in_any_order), target, source)


def _is_constant(tensor: torch.Tensor) -> bool:
    """Whether `tensor` has several elements, all equal."""
    flat = tensor.reshape(-1)
    start = next(chunks(flat[:_DENSE].cpu()))  # which rules most tensors out
    return len(flat) > 1 and all(bool((piece == start[0]).all()) for piece in chain([start], chunks(flat)))


def _same(new: Checksum, old: Checksum, target: torch.Tensor, source: torch.Tensor) -> bool:
    precision = 1e-9 if target.dtype == source.dtype else 4e-3
    return source is not target and all(math.isclose(a, b, rel_tol=precision) for a, b in zip(new, old, strict=True))


class Watched(NamedTuple):
    """A call of a solution with its kernels running. The fields after `result` are those of `Trace`."""

    result: Outcome
    torch_ops: tuple[str, ...]
    only_copies: bool
    only_moves: bool
    work: Work


def _as_it_is(launch: Launch) -> Any:
    return launch.run(launch.arguments)


def watch(call: Caller, launches: Launches, run: Interceptor = _as_it_is, sampled: bool = False) -> Watched:
    """Make `call`, and watch what torch and the kernels do in it.

    `run` makes each launch. With `sampled`, a write to a large tensor can be missed.
    """
    ops, copies = TorchOps(), _Copies(run, sampled)
    with launches.intercepted(copies):
        result = call(recording(ops))
    return Watched(result, tuple(ops.names), copies.only_copies, copies.only_moves, ops.work)
