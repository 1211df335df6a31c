"""The part of a kernel's graph that carries data, from its loads to its stores, without the index arithmetic."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

from ..syntax.caches import cached_property
from .accesses import Access, accesses
from .modules import Function, memoized
from .shapes import JOINT_REDUCTIONS, is_reduction
from .values import Value

SCANS = frozenset({"cumsum", "cumprod", "associative_scan"})
# These hand a value on, in another type, shape or variable.
COPIES = frozenset(
    {"to", "cast", "expand", "expand_dims", "broadcast_to", "reshape", "view", "ravel", "trans", "permute", "attribute"}
    | {"index", "tuple", "choice", "where", "carried", "after", "promote_to_tensor", "multiple_of", "float"}
)
_COMBINES = frozenset({"+", "maximum", "minimum"})


def operands(value: Value) -> tuple[Value, ...]:
    """Return the inputs whose numbers go into `value`. Conditions, dtypes and shapes only steer it."""
    if value.name in ("where", "choice"):
        return value.inputs[1:]
    if value.op == "carried":
        return value.args[::2]
    if value.name == "zeros_like" or (value.op == "attribute" and value.data != "T"):
        return ()
    return value.inputs


class DataGraph:
    """The values that are computed from a kernel's loads and that reach its stores."""

    def __init__(self, kernel: Function) -> None:
        self.memo: dict[object, Any] = {}  # what analyses have worked out about it
        self.loads = {access.value: access for access in accesses(kernel) if access.kind != "store"}
        self.stores = {access: stored for access in accesses(kernel) if (stored := access.stored)}
        self.users: dict[Value, list[Value]] = defaultdict(list)
        self._operands: dict[Value, list[Value]] = {}
        needed = _reach(self.stores.values(), self._link)
        loaded = [value for value in needed if value in self.loads]
        self.values = dict.fromkeys(_reach(loaded, self.users.__getitem__))
        self._by_name: dict[str, list[Value]] = defaultdict(list)
        for value in self.values:
            self._by_name[value.name].append(value)

    def _link(self, value: Value) -> tuple[Value, ...]:
        """Record `value` as a user of what it needs, and return that."""
        needs = () if value in self.loads else operands(value)
        if value.name == "where":  # its condition may be data too
            needs += value.args[:1]
        for source in needs:
            self.users[source].append(value)
        return needs

    def named(self, names: Iterable[str]) -> list[Value]:
        """Return its values whose `name` is one of `names`."""
        return [value for name in sorted(self._by_name.keys() & names) for value in self._by_name[name]]

    def operands(self, value: Value) -> list[Value]:
        """Return those operands of `value` that are data. A load has none."""
        if value not in self._operands:
            inputs = () if value in self.loads else operands(value)
            self._operands[value] = [each for each in inputs if each in self.values]
        return self._operands[value]

    def before(self, value: Value, through: frozenset[str] | None = None) -> list[Value]:
        """Return `value` and the data that it is computed from, looking only `through` ops of these names if given."""
        if through is None:
            return _reach([value], self.operands)
        return _reach([value], lambda each: self.operands(each) if each.name in through else ())

    def after(self, value: Value, through: frozenset[str]) -> list[Value]:
        """Return `value` and what it becomes by ops that are named in `through`."""
        users = self.users
        return _reach([value], lambda v: [u for u in users[v] if u.name in through and v in operands(u)])

    def loaded(self, value: Value, through: frozenset[str] | None = None) -> list[Access]:
        """Return the loads among the values `before` this one."""
        return [self.loads[each] for each in self.before(value, through) if each in self.loads]

    def arguments(self, value: Value) -> set[str]:
        """Return the kernel's parameters from which `value` gets data."""
        return {name for load in self.loaded(value) for name in load.arguments}

    @cached_property
    def reductions(self) -> set[Value]:
        """The values that combine many elements: reductions, scans, and Inductor's unrolled form of a short one."""
        return {value for value in self.values if reduces(value) or self._is_unrolled(value)}

    def _is_unrolled(self, value: Value) -> bool:
        """Whether `value` combines two terms that are computed alike from different elements of one tensor."""
        if value.name not in _COMBINES or len(terms := self.operands(value)) != 2 or terms[0].name != terms[1].name:
            return False
        left, right = map(set, map(self.loaded, terms))
        return any(
            one.arguments == other.arguments and (one.address - other.address).integer
            for one in left - right
            for other in right - left
        )


def reduces(value: Value) -> bool:
    """Return whether `value` is a reduction or a scan of a block, by Triton's functions or by Inductor's helpers."""
    return is_reduction(value) or value.name in SCANS or value.name in JOINT_REDUCTIONS


def _reach(starts: Iterable[Value], neighbours: Callable[[Value], Iterable[Value]]) -> list[Value]:
    seen = set(queue := list(dict.fromkeys(starts)))
    for value in queue:
        for each in neighbours(value):
            if each not in seen:
                seen.add(each)
                queue.append(each)
    return queue


@memoized
def data_graph(kernel: Function) -> DataGraph:
    """Return the data graph of `kernel`, which is built once."""
    return DataGraph(kernel)
