"""Models torch.nn's layers and containers: their construction, their methods, and the ops that calling them runs."""

from functools import lru_cache

from ..catalog import api
from ..records import ModuleLayer
from ..syntax.nodes import code
from . import containers, tensors
from .attributes import set_attribute
from .frame import Call
from .values import (
    NONE,
    TENSOR,
    TENSORS,
    UNKNOWN,
    Const,
    DictValue,
    Instance,
    ListValue,
    PartialStr,
    Value,
    children,
    contents,
)

CONTAINERS = frozenset({"Sequential", "ModuleList", "ModuleDict"})
_RETURNS_SELF = frozenset({"to", "cuda", "cpu", "float", "double", "half", "train", "eval", "requires_grad_", "type"})


@lru_cache(maxsize=2_000)
def layer_name(qualified: str) -> str | None:
    """Return `Conv2d` for `torch.nn.Conv2d` or `torch.nn.modules.conv.Conv2d`, or None if the name is not a layer's."""
    module, _, name = qualified.rpartition(".")
    in_nn = module == "torch.nn" or module.startswith("torch.nn.modules")
    return name if in_nn and (name in api().layers or name in CONTAINERS) else None


def make(call: Call, name: str) -> Instance:
    """Construct the torch.nn layer or container `name` with the arguments in `call`, and record it in the trace."""
    frame = call.frame
    instance = Instance(None, name, frame.site(call.at), frame.conditional)
    if instance.site not in frame.trace.layers:
        written = call.node.args if call.node and name not in CONTAINERS else ()
        arguments = ", ".join(
            f"{arg.star}{arg.keyword.value + '=' if arg.keyword else ''}{code(arg.value)}" for arg in written
        )
        found = ModuleLayer(frame.name, frame.assigned_name(), name, arguments, instance.site[0])
        frame.trace.layers[instance.site] = found
    _initialise(call, instance)
    return instance


def _initialise(call: Call, instance: Instance) -> None:
    """Model a layer's `__init__`: store a container's children, or an RNN's `nonlinearity`."""
    first = call.args[0] if call.args else None
    if instance.layer not in CONTAINERS:
        instance.attributes |= {name: value for name, value in call.kwargs.items() if name == "nonlinearity"}
    elif first is not None and (type(first) is DictValue or instance.layer == "ModuleDict"):
        for key, child in containers.pairs(first).items():
            set_attribute(call.frame, instance, Const(key) if isinstance(key, str) else PartialStr("_"), child)
    else:
        _append(instance, contents(first) if first is not None and instance.layer == "ModuleList" else call.args)


def _append(instance: Instance, layers: list[Value]) -> None:
    for layer in layers:
        instance.attributes[str(len(instance.attributes))] = layer


def apply(call: Call, instance: Instance) -> Value:
    """Trace a call of a layer that is not a container: record its ops and return its result."""
    ops = api().layers.get(instance.layer or "")
    if ops is None:
        return TENSOR
    if instance.attributes.get("nonlinearity") == Const("relu"):
        ops = [op.replace("tanh", "relu") for op in ops]
    for op in ops:
        call.frame.record_op(op, f"torch.nn.{instance.layer}", "layer", call.at, instance.site)
    if not ops:
        return call.args[0] if call.args else TENSOR
    return tensors.result(ops[0], call) if len(ops) == 1 else TENSOR


def method(call: Call, instance: Instance, name: str) -> Value:
    """Trace a call of the `nn.Module` or container method `name`, other than `forward`, and return its result."""
    frame, args = call.frame, call.args
    if name == "__init__":
        _initialise(call, instance)
    elif name in ("add_module", "register_module", "register_parameter", "__setattr__") and len(args) == 2:
        set_attribute(frame, instance, *args)
    elif name == "register_buffer" and len(args) >= 2:
        set_attribute(frame, instance, args[0], tensors.parameter(call, "buffer", args[1]) if args[1] != NONE else NONE)
    elif name in ("append", "insert", "extend") and args:
        _append(instance, contents(args[0]) if name == "extend" else args[-1:])
    elif name == "update":
        _initialise(call, instance)
    elif name in ("children", "modules", "values", "named_children", "named_modules", "items"):
        return containers.view(children(instance), name.startswith("named") or name == "items")
    elif name in ("parameters", "buffers"):
        return TENSORS
    elif name in ("named_parameters", "named_buffers"):
        return ListValue([ListValue([PartialStr(""), TENSOR])], exact=False)
    return instance if name in _RETURNS_SELF else UNKNOWN
