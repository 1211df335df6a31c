"""Records in which order one eager call uses its tensors, and which of its operations a compiler cannot trace."""

from collections.abc import Callable
from typing import Any

import torch
from torch.overrides import TorchFunctionMode
from torch.utils import _pytree as pytree

from .outcome import Values
from .side import Side

# Each needs a tensor's values in Python, or gives a shape that depends on them, so the compiler ends its graph there.
_BREAKS = frozenset(
    {"item", "tolist", "numpy", "__array__", "__bool__", "__int__", "__float__", "__index__", "nonzero", "unique"}
    | {"masked_select", "data_ptr", "backward", "grad", "equal", "allclose", "argwhere", "bincount"}
)
# Outside their domain these raise an assertion on the GPU, after which the process cannot use CUDA.
_ASSERTS = frozenset({"binary_cross_entropy", "bernoulli", "bernoulli_", "multinomial", "poisson", "normal"})
_CASTS = frozenset({"long", "int", "to", "type", "type_as"})


class _ObservedParameters(dict[str, Any]):
    """A module's parameter table that reports each lookup."""

    on_lookup: Callable[[object], None]

    def __getitem__(self, name: str) -> Any:
        value = super().__getitem__(name)
        self.on_lookup(value)
        return value


class Watch(TorchFunctionMode):  # type: ignore[misc]
    """Records one call of `side`, whose input tensors are `inputs`."""

    def __init__(self, side: Side, inputs: Values) -> None:
        super().__init__()
        self._names = {id(tensor): name for name, tensor in (side.parameters | side.buffers | inputs).items()}
        self.touched: dict[str, None] = {}  # in the order that torch functions get them
        self.read: dict[str, None] = {}  # the same, but a parameter counts from when it is looked up
        self.breaks: list[str] = []
        self.can_assert = False
        self.largest = 0  # the elements of the largest tensor that a torch function has made
        for module in side.model.modules():  # the side's next `load` puts the plain ones back
            table = vars(module)["_parameters"] = _ObservedParameters(module._parameters)
            table.on_lookup = self._looked_up

    def _looked_up(self, tensor: object) -> None:
        if name := self._names.get(id(tensor)):
            self.read[name] = None

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        leaves = pytree.tree_leaves((args, kwargs))
        for name in filter(None, map(self._names.get, map(id, leaves))):
            self.touched[name] = self.read[name] = None
        result = func(*args, **(kwargs or {}))
        if isinstance(result, torch.Tensor) and not result._is_view():
            self.largest = max(self.largest, result.numel())
        called = getattr(func, "__name__", "")
        masks = (isinstance(leaf, torch.Tensor) and leaf.dtype == torch.bool for leaf in leaves[1:])
        if called in _BREAKS or (called == "__getitem__" and any(masks)):
            self.breaks.append("a boolean mask" if called == "__getitem__" else f"{called.strip('_')}()")
        to_index = called in _CASTS and isinstance(result, torch.Tensor) and not result.is_floating_point()
        self.can_assert |= called in _ASSERTS or to_index
        return result
