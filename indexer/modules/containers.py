"""Python's built-ins and containers, as far as they carry tensors and layers from one place to another."""

from collections.abc import Callable

from .attributes import named, set_named
from .frame import Call
from .values import (
    DATA,
    NONE,
    TENSOR,
    UNKNOWN,
    Bound,
    Const,
    Instance,
    Items,
    Super,
    Table,
    Text,
    Value,
    children,
    contents,
    element,
    is_tensor,
    join,
)

_LONGEST = 1_000


def subscript(container: Value, key: Value | None) -> Value:
    """An item of something that is not a tensor. The key None is a slice."""
    if key is None:
        if type(container) is Instance:
            return Instance(None, container.layer, container.site, True, container.attributes)
        return Items(container.values[:], exact=False) if type(container) is Items else container
    if type(container) is Table:
        known = container.values.get(key.value) if type(key) is Const else None
        return known or join(container.values.values())
    if type(container) is Instance and container.layer == "ModuleDict":
        found = named(container, key)
        return found if type(found) is Instance else join(children(container))
    exact = type(container) is Instance or (type(container) is Items and container.exact)
    values = contents(container)
    if exact and type(key) is Const and isinstance(key.value, int) and -len(values) <= key.value < len(values):
        return values[key.value]
    return element(container)


def pairs(value: Value) -> dict[object, Value]:
    """The items of a dict, or of a list of pairs. A key that is not known gets a stand-in of its own."""
    if type(value) is Table:
        return dict(value.values)
    found = [item.values for item in contents(value) if type(item) is Items and len(item.values) == 2]
    return {key.value if type(key) is Const else object(): item for key, item in found}


def method(call: Call, receiver: Items | Table, name: str) -> Value:
    last = call.args[-1] if call.args else NONE
    if type(receiver) is Items and name in ("append", "insert", "extend", "add"):
        extend(call.frame.forked or name != "append", receiver, contents(last) if name == "extend" else [last])
    elif type(receiver) is Table and name == "update":
        receiver.values.update([*pairs(last).items(), *call.kwargs.items()])
    elif type(receiver) is Table and name in ("get", "pop", "setdefault") and call.args:
        key = call.args[0]
        known = receiver.values.get(key.value) if type(key) is Const else join(receiver.values.values())
        return known or (last if len(call.args) > 1 else NONE)
    elif type(receiver) is Table and name in ("values", "items"):
        return views(list(receiver.values.values()), name == "items")
    return element(receiver) if name == "pop" else receiver if name in ("copy", "keys") else DATA


def extend(unsure: bool, items: Items, values: list[Value]) -> None:
    items.values += values[: _LONGEST - len(items.values)]
    items.exact &= not unsure and len(items.values) < _LONGEST


def views(values: list[Value], with_names: bool) -> Value:
    return Items([Items([Text(""), value]) for value in values] if with_names else values, exact=False)


def _sequence(call: Call) -> Value:
    if not call.args:
        return Items([])
    source = call.args[0]
    return Items(contents(source)[:], exact=type(source) is Items and source.exact)


def _unordered(call: Call) -> Value:
    return Items(contents(call.args[0])[:] if call.args else [], exact=False)


def _arithmetic(op: str) -> Callable[[Call], Value]:
    def apply(call: Call) -> Value:
        operands = [element(call.args[0])] if op == "add" and call.args else call.args
        if not any(map(is_tensor, operands)):
            return DATA
        call.frame.use(op, "sum" if op == "add" else op, "function", call.at)
        return TENSOR

    return apply


def _extreme(call: Call) -> Value:
    candidates = call.args if len(call.args) != 1 else [element(call.args[0])]
    return TENSOR if any(map(is_tensor, candidates)) else DATA


def _getattr(call: Call) -> Value:
    return call.frame.spread(call.args[0], lambda value: named(value, call.args[1])) if call.args[1:] else UNKNOWN


def _setattr(call: Call) -> Value:
    if len(call.args) == 3:
        set_named(call.frame, *call.args)
    return NONE


def _super(call: Call) -> Value:
    function = call.frame.function
    if function is None or function.owner is None or not function.positional:
        return UNKNOWN
    return Super(call.frame.scope.names.get(function.positional[0], UNKNOWN), function.owner)


def _same(call: Call) -> Value:
    return call.args[0] if call.args else UNKNOWN


def _table(call: Call) -> Value:
    return Table({**(pairs(call.args[0]) if call.args else {}), **dict(call.kwargs.items())})


BUILTINS: dict[str, Callable[[Call], Value]] = {
    "list": _sequence,
    "tuple": _sequence,
    "iter": _unordered,
    "reversed": _unordered,
    "sorted": _unordered,
    "set": _unordered,
    "next": lambda call: element(_same(call)),
    "filter": lambda call: _unordered(call.with_args(*call.args[1:])),
    "enumerate": lambda call: Items([Items([DATA, element(_same(call))])], exact=False),
    "zip": lambda call: Items([Items([element(arg) for arg in call.args])], exact=False),
    "itertools.chain": lambda call: Items([element(arg) for arg in call.args], exact=False),
    "dict": _table,
    "collections.OrderedDict": _table,
    "_paritybench_helpers._mock_config": _table,
    "sum": _arithmetic("add"),
    "abs": _arithmetic("abs"),
    "pow": _arithmetic("pow"),
    "min": _extreme,
    "max": _extreme,
    "getattr": _getattr,
    "setattr": _setattr,
    "super": _super,
    "str": lambda call: _same(call) if type(_same(call)) is Const else Text(""),
    "copy.copy": _same,
    "copy.deepcopy": _same,
    "torch.jit.script": _same,
    "functools.partial": lambda call: Bound(_same(call), tuple(call.args[1:]), call.kwargs),
}
