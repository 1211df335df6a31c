"""Puts a trial's weights into a solution while it is being constructed.

A solution may derive tensors from its weights in `__init__`, such as a transposed copy. So a first construction
records which torch op writes which tensor. Later ones run the same ops, and right after the op that initialises a
weight, its values are replaced. Whatever is derived from it then follows.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import takewhile
from operator import attrgetter
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from ..checking.side import expression
from .records import Place, sample_of

# In-place ops whose result does not depend on what the tensor held.
_OVERWRITING = frozenset({"copy_", "fill_", "zero_", "normal_", "uniform_", "random_", "bernoulli_"})
_DRAWS_IN_PLACE = (torch.ops.aten.uniform_.default, torch.ops.aten.normal_.default)
_layout = attrgetter("shape", "stride", "offset")


def _has_data(value: object) -> bool:
    return (
        isinstance(value, torch.Tensor)
        and not torch.nn.parameter.is_lazy(value)
        and value.layout == torch.strided
        and not value.is_meta
        and value.numel() > 0
    )


def _address(tensor: torch.Tensor) -> int:
    return int(tensor.untyped_storage().data_ptr())


class _Writes(TorchDispatchMode):  # type: ignore[misc]
    """Counts the ops that write a tensor, and calls `written` after each."""

    def __init__(self) -> None:
        super().__init__()
        self.step = 0

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = self.result(func, args, kwargs or {})
        if not func.is_view or func is torch.ops.aten.lift_fresh.default:
            for tensor in filter(_has_data, tree_leaves(result)):
                self.written(tensor, func)
                self.step += 1
        return result

    def result(self, op: Any, args: Any, kwargs: Any) -> Any:
        return op(*args, **kwargs)

    def written(self, tensor: torch.Tensor, op: Any) -> None:
        raise NotImplementedError


class Recording(_Writes):
    """Records a construction. `draws` has the writes of its random ops."""

    def __init__(self) -> None:
        super().__init__()
        self.draws: list[Place] = []
        self._places: list[Place] = []
        self._tensors: list[torch.Tensor] = []  # held, so that no address is used twice
        self._overwritten: dict[int, int] = {}  # by storage, the last step that did so

    def written(self, tensor: torch.Tensor, op: Any) -> None:
        self._tensors.append(tensor)
        self._places.append(_place(self.step, "", tensor))
        if torch.Tag.nondeterministic_seeded in op.tags:
            self.draws.append(self._places[-1])
        if op._schema.name.rpartition(":")[2] in _OVERWRITING:
            self._overwritten[_address(tensor)] = self.step

    def places(self, model: torch.nn.Module) -> list[Place]:
        """Every write of the construction, and then each tensor that the finished `model` holds, by its name."""
        writes = [p._replace(lasts=self._overwritten.get(p.storage, 0) <= (p.step or 0)) for p in self._places]
        last = {place.storage: place.step for place in writes}
        return writes + [
            _place(last.get(_address(tensor)), name, tensor)
            if _has_data(tensor)
            else Place(None, -number, name, (-1,), (), 0, str(tensor.dtype), (), True)  # lazy: it takes any shape
            for number, (name, tensor) in enumerate(_held(model), 1)
        ]


def _place(step: int | None, name: str, tensor: torch.Tensor) -> Place:
    layout = tuple(tensor.shape), tensor.stride(), tensor.storage_offset()
    return Place(step, _address(tensor), name, *layout, str(tensor.dtype), sample_of(tensor), True)


def _held(model: torch.nn.Module) -> Iterator[tuple[str, torch.Tensor]]:
    """The parameters, buffers and tensor attributes of `model`, in the order of their modules."""
    for prefix, module in model.named_modules():
        for name, value in (module._parameters | module._buffers | vars(module)).items():
            if _has_data(value) or torch.nn.parameter.is_lazy(value):
                yield expression(model, f"{prefix}.{name}".lstrip(".")), value


class Injection(_Writes):
    """Repeats a construction, and puts each tensor of `values` into its place.

    Drawing large weights on the host is slow. So the last of the recorded `draws` are left out, as far back as each is
    replaced whole. Leaving out an earlier one would change the numbers of a later one that stays.
    """

    def __init__(self, values: Sequence[tuple[Place, torch.Tensor]], draws: Sequence[Place] = ()) -> None:
        super().__init__()
        self._values = defaultdict(list)
        for place, tensor in values:
            self._values[place.step].append((place, tensor))
        self._needless = {draw.step for draw in takewhile(self._is_replaced, reversed(draws))}

    def _is_replaced(self, draw: Place) -> bool:
        return _layout(draw) in [_layout(place) for place, _ in self._values.get(draw.step, ())]

    def result(self, op: Any, args: Any, kwargs: Any) -> Any:
        if self.step in self._needless and op in _DRAWS_IN_PLACE and kwargs.get("generator") is None:
            return args[0]
        return op(*args, **kwargs)

    def written(self, tensor: torch.Tensor, op: Any) -> None:
        for place, values in self._values.get(self.step, ()):
            tensor.as_strided(place.shape, place.stride, place.offset).copy_(values.reshape(place.shape))

    def finish(self, model: torch.nn.Module) -> None:
        """Set the tensors of the finished `model` that no torch op wrote, such as lazy ones."""
        held = dict(_held(model))
        for place, values in self._values.get(None, ()):
            if torch.nn.parameter.is_lazy(tensor := held[place.name]):
                tensor.materialize(values.shape)
            tensor.data.copy_(values.reshape(tensor.shape))
