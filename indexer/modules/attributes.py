"""Attribute lookup on traced values, through instances, classes and their bases."""

from .frame import Frame
from .values import (
    DATA,
    TENSOR,
    TENSORS,
    UNKNOWN,
    Bound,
    Class,
    Const,
    Function,
    Instance,
    Method,
    Ref,
    Super,
    Table,
    Tensor,
    Text,
    Value,
    join,
)

_TENSOR_FIELDS = frozenset({"data", "grad", "real", "imag", "H", "mH"})
_PLAIN_FIELDS = frozenset({"shape", "ndim", "dtype", "device", "layout", "is_cuda", "is_sparse", "requires_grad"})
_LAYER_TENSORS = ("weight", "bias", "running_", "in_proj_", "saved_tensors", "saved_variables")
_LAYER_SETTINGS = frozenset({"training", "stride", "padding", "dilation", "groups", "kernel_size", "eps", "momentum"})
_ANY_NAME = "*"  # in an attribute's name, marks the part that was formatted in


def attribute(value: Value, name: str) -> Value:
    if type(value) is Ref:
        return Ref(f"{value.name}.{name}")
    if type(value) is Instance:
        return _of_instance(value, name)
    if type(value) is Class:
        return _member(value.lineage, name, value) or Method(value, name)
    if type(value) is Super:
        receiver = value.receiver
        cls = receiver.cls if type(receiver) is Instance else None
        lineage = cls.lineage if cls and value.after in cls.lineage else value.after.lineage
        return _member(lineage[lineage.index(value.after) + 1 :], name, receiver) or Method(receiver, name)
    if name in _PLAIN_FIELDS:
        return DATA
    if (type(value) is Tensor and name in _TENSOR_FIELDS) or (value is TENSORS and name in ("values", "indices")):
        return TENSOR
    if type(value) is Table and name in value.values:  # a config that is read by attribute
        return value.values[name]
    if value is UNKNOWN and name in ("weight", "bias"):
        return TENSOR
    return Method(value, name)


def _of_instance(instance: Instance, name: str) -> Value:
    if name in instance.attributes:
        return instance.attributes[name]
    if instance.cls and (member := _member(instance.cls.lineage, name, instance)):
        return member
    formatted = [v for k, v in instance.attributes.items() if _ANY_NAME in k and name.startswith(_stem(k))]
    if formatted and name not in ("add_module", "append", "training"):
        return join(formatted, each=True)
    if name.startswith(_LAYER_TENSORS):
        return TENSORS if name.startswith("saved_") else TENSOR
    if name == "_modules":
        return Table(dict(instance.attributes.items()))
    return DATA if name in _LAYER_SETTINGS else Method(instance, name)


def _member(lineage: list[Class], name: str, receiver: Value) -> Value | None:
    found = next((cls.members[name] for cls in lineage if name in cls.members), None)
    if type(found) is not Function or found.decorator == "staticmethod":
        return found
    if found.decorator == "classmethod":
        return Bound(found, ((receiver.cls or UNKNOWN) if type(receiver) is Instance else receiver,))
    return found if type(receiver) is Class else Bound(found, (receiver,))


def _stem(name: str) -> str:
    return name.partition(_ANY_NAME)[0]


def named(value: Value, name: Value) -> Value:
    """`getattr`, where the name may be known only by its start."""
    if type(name) is Const:
        return attribute(value, str(name.value))
    if type(value) is not Instance:
        return UNKNOWN
    prefix = name.prefix if type(name) is Text else ""
    fitting = {key: found for key, found in value.attributes.items() if key.startswith(prefix)}
    formatted = [found for key, found in fitting.items() if _ANY_NAME in key and _stem(key) == prefix]
    return join(formatted or fitting.values(), each=bool(formatted or prefix))


def set_named(frame: Frame, target: Value, name: Value, value: Value) -> None:
    if type(target) is not Instance:
        return
    if type(name) is Const:
        frame.store(target.attributes, str(name.value), value)
    else:
        prefix = name.prefix if type(name) is Text else "_"
        target.attributes[f"{prefix}{_ANY_NAME}{len(target.attributes)}"] = value
