"""Traces calls: of a function or class in the file, a torch.nn layer, a torch function, or a built-in."""

import builtins

from . import containers, layers, tensors
from .attributes import attribute, get_attribute
from .frame import Call, Frame
from .values import (
    DATA,
    NONE,
    TENSOR,
    TENSORS,
    UNKNOWN,
    Bound,
    Class,
    Const,
    DictValue,
    Function,
    Instance,
    ListValue,
    Method,
    OneOf,
    PartialStr,
    Ref,
    Scope,
    Tensor,
    Value,
    children,
    element,
    is_tensor,
    join,
)

_MAX_CALL_DEPTH = 40
_BUILTINS = frozenset(dir(builtins))
_NON_TENSOR_PACKAGES = ("math.", "numpy.", "random.", "scipy.", "operator.", "itertools.")


def invoke(callee: Value, call: Call) -> Value:
    """Trace a call of `callee` with the arguments in `call`, record its ops, and return its symbolic result."""
    call.frame.trace.step()
    if type(callee) is not OneOf:
        return _invoke(callee, call)
    return call.frame.map_options(callee, lambda option: _invoke(option, call))


def _invoke(callee: Value, call: Call) -> Value:
    if type(callee) is Ref:
        return _external(callee.name, call)
    if type(callee) is Method:
        return _method(callee.receiver, callee.name, call)
    if type(callee) is Bound:
        return invoke(callee.function, call.with_arguments([*callee.args, *call.args], callee.kwargs | call.kwargs))
    if type(callee) is Function:
        return _trace_function(callee, call)
    if type(callee) is Class:
        return construct(callee, call)
    if type(callee) is Instance:
        if callee.cls and call.frame.trace.in_forward:
            call.frame.trace.reached.update(callee.cls.mro)
        with call.frame.branch(callee.conditional):
            return invoke(attribute(callee, "__call__"), call)
    return _unknown_result(call)


def _unknown_result(call: Call) -> Value:
    """Guess the result of code that cannot be traced: given a tensor, it most likely returns one."""
    return TENSOR if any(map(is_tensor, call.args)) else UNKNOWN


def construct(cls: Class, call: Call) -> Instance:
    """Create an instance of `cls`, and trace its `__init__` with the arguments in `call`."""
    layer = next(filter(None, map(layers.layer_name, cls.external)), None)
    instance = Instance(cls, layer, call.frame.site(call.at), call.frame.conditional)
    cls.instance = cls.instance or instance
    invoke(attribute(instance, "__init__"), call)
    return instance


def _trace_function(function: Function, call: Call) -> Value:
    caller, trace = call.frame, call.frame.trace
    over_budget = trace.steps > trace.once_after and function.statement in trace.called
    if over_budget or trace.stack.count(function) > 1 or len(trace.stack) > _MAX_CALL_DEPTH:
        return _unknown_result(call)
    scope = Scope(_bind(function, call), function.scope)
    frame = Frame(trace, scope, function.statement, function.name, function, None, caller.conditional, caller.looping)
    trace.called.add(function.statement)
    if function.owner and trace.in_forward:
        trace.reached.add(function.owner)
    trace.stack.append(function)
    try:
        trace.execute(frame, function.body)
    finally:
        trace.stack.pop()
    return join(frame.returned) if frame.returned else NONE


def _bind(function: Function, call: Call) -> dict[str, Value]:
    """Map the function's parameter names to the call's arguments."""
    declared = function.positional + function.keyword_only
    missing = TENSOR if function.name.endswith(".forward") else UNKNOWN
    names = {name: function.defaults.get(name, missing) for name in declared}
    names.update(zip(function.positional, call.args, strict=False))
    names.update((name, value) for name, value in call.kwargs.items() if name in names)
    if function.star:
        names[function.star] = ListValue(call.args[len(function.positional) :] or [missing], exact=False)
    if function.double_star:
        names[function.double_star] = DictValue({k: v for k, v in call.kwargs.items() if k not in declared})
    return names


def _external(name: str, call: Call) -> Value:
    """Trace a call of something that is defined outside the file, given its qualified name."""
    if name in containers.BUILTINS:
        return containers.BUILTINS[name](call)
    first = call.args[0] if call.args else UNKNOWN
    if layer := layers.layer_name(name):
        return layers.make(call, layer)
    if name == "map":
        return ListValue([invoke(first, call.with_args(*map(element, call.args[1:])))], exact=False)
    if name == "functools.reduce" and call.args[1:]:
        return invoke(first, call.with_args(join([element(call.args[1]), *call.args[2:]]), element(call.args[1])))
    if name == "torch.utils.checkpoint.checkpoint":
        return invoke(first, call.with_args(*call.args[1:]))
    if name == "_paritybench_helpers._mock_layer":
        return layers.make(call, "Linear" if len(call.args) > 1 or "out_features" in call.kwargs else "ReLU")
    if name.startswith("torch.nn.") and type(first) is Instance and name.endswith((".forward", ".__init__")):
        return _method(first, name.rpartition(".")[2], call.with_arguments(call.args[1:], call.kwargs))
    if name in ("torch.nn.ParameterList", "torch.nn.ParameterDict"):
        return ListValue([TENSOR], exact=False) if name.endswith("List") else DictValue({object(): TENSOR})
    if name.startswith("torch."):
        return tensors.torch_function(call, name)
    return DATA if name.startswith(_NON_TENSOR_PACKAGES) or name in _BUILTINS else _unknown_result(call)


def _method(receiver: Value, name: str, call: Call) -> Value:
    if type(receiver) is Instance:
        return _module_method(receiver, name, call)
    if type(receiver) is Class and name == "apply":  # a torch.autograd.Function
        context = Instance(None, None, call.frame.site(call.at), False)
        return invoke(attribute(receiver, "forward"), call.with_arguments([context, *call.args], call.kwargs))
    if type(receiver) is ListValue or type(receiver) is DictValue:
        return containers.method(call, receiver, name)
    if type(receiver) is Const and isinstance(receiver.value, str):
        if name in ("lower", "upper", "strip"):
            return Const(getattr(receiver.value, name)())
        return PartialStr(receiver.value.partition("{")[0]) if name == "format" else DATA
    if receiver is DATA or receiver is TENSORS or type(receiver) is PartialStr:
        return DATA
    found = tensors.tensor_method(call, receiver, name)
    return _unknown_result(call) if found is UNKNOWN and type(receiver) is not Tensor else found


def _module_method(instance: Instance, name: str, call: Call) -> Value:
    if name == "__call__":
        return invoke(attribute(instance, "forward"), call)
    if name == "__getattr__" and call.args:
        return get_attribute(instance, call.args[0])
    if name not in ("forward", "_conv_forward"):
        found = layers.method(call, instance, name)
        return _unknown_result(call) if found is UNKNOWN else found
    if instance.layer != "Sequential":
        return layers.apply(call, instance)
    value = call.args[0] if call.args else TENSOR
    inner = children(instance)
    instance.layer = None  # so that a Sequential that contains itself is traced only once
    try:
        for child in inner:
            value = invoke(child, call.with_args(value))
    finally:
        instance.layer = "Sequential"
    return value
