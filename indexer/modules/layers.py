"""torch.nn's layers and containers: making them, filling them, and the ops that a call of one stands for."""

from ..catalog import api
from ..records import ModuleLayer
from ..syntax.nodes import code
from . import containers, tensors
from .attributes import set_named
from .frame import Call
from .values import NONE, TENSOR, TENSORS, UNKNOWN, Const, Instance, Items, Table, Text, Value, children, contents

CONTAINERS = frozenset({"Sequential", "ModuleList", "ModuleDict"})
_CHAINING = frozenset({"to", "cuda", "cpu", "float", "double", "half", "train", "eval", "requires_grad_", "type"})


def layer_name(qualified: str) -> str | None:
    """`Conv2d` for `torch.nn.Conv2d` or `torch.nn.modules.conv.Conv2d`."""
    module, _, name = qualified.rpartition(".")
    in_nn = module == "torch.nn" or module.startswith("torch.nn.modules")
    return name if in_nn and (name in api().layers or name in CONTAINERS) else None


def make(call: Call, name: str) -> Instance:
    frame = call.frame
    instance = Instance(None, name, frame.site(call.at), frame.conditional)
    if instance.site not in frame.trace.layers:
        written = call.node.args if call.node and name not in CONTAINERS else ()
        arguments = ", ".join(
            f"{arg.star}{arg.keyword.value + '=' if arg.keyword else ''}{code(arg.value)}" for arg in written
        )
        found = ModuleLayer(frame.name, frame.assigned_name(), name, arguments, instance.site[0])
        frame.trace.layers[instance.site] = found
    fill(call, instance)
    return instance


def fill(call: Call, instance: Instance) -> None:
    """What a layer's `__init__` does with its arguments."""
    first = call.args[0] if call.args else None
    if instance.layer not in CONTAINERS:
        instance.attributes |= {name: value for name, value in call.kwargs.items() if name == "nonlinearity"}
    elif first is not None and (type(first) is Table or instance.layer == "ModuleDict"):
        for key, child in containers.pairs(first).items():
            set_named(call.frame, instance, Const(key) if isinstance(key, str) else Text("_"), child)
    else:
        _append(instance, contents(first) if first is not None and instance.layer == "ModuleList" else call.args)


def _append(instance: Instance, layers: list[Value]) -> None:
    for layer in layers:
        instance.attributes[str(len(instance.attributes))] = layer


def apply(call: Call, instance: Instance) -> Value:
    """Call a layer that is not a container."""
    ops = api().layers.get(instance.layer or "")
    if ops is None:
        return TENSOR
    if instance.attributes.get("nonlinearity") == Const("relu"):
        ops = [op.replace("tanh", "relu") for op in ops]
    for op in ops:
        call.frame.use(op, f"torch.nn.{instance.layer}", "layer", call.at, instance.site)
    if not ops:
        return call.args[0] if call.args else TENSOR
    return tensors.result(ops[0], call) if len(ops) == 1 else TENSOR


def method(call: Call, instance: Instance, name: str) -> Value:
    """The methods that every module has, other than `forward`."""
    frame, args = call.frame, call.args
    if name == "__init__":
        fill(call, instance)
    elif name in ("add_module", "register_module", "register_parameter", "__setattr__") and len(args) == 2:
        set_named(frame, instance, *args)
    elif name == "register_buffer" and len(args) >= 2:
        set_named(frame, instance, args[0], tensors.parameter(call, "buffer", args[1]) if args[1] != NONE else NONE)
    elif name in ("append", "insert", "extend") and args:
        _append(instance, contents(args[0]) if name == "extend" else args[-1:])
    elif name == "update":
        fill(call, instance)
    elif name in ("children", "modules", "values", "named_children", "named_modules", "items"):
        return containers.views(children(instance), name.startswith("named") or name == "items")
    elif name in ("parameters", "buffers"):
        return TENSORS
    elif name in ("named_parameters", "named_buffers"):
        return Items([Items([Text(""), TENSOR])], exact=False)
    return instance if name in _CHAINING else UNKNOWN
