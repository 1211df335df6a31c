"""Gives global names their values, following imports through the project."""

import builtins

from ..syntax.imports import Imported
from .frames import Frame, TooLargeError
from .modules import Binding, Module
from .values import Value

_ASSUMED = {"tl": "triton.language", "triton": "triton", "torch": "torch"}  # for a fragment without its imports
_LIBRARIES = ("triton", "torch")  # external even in their own source trees


def external(name: str) -> Value:
    """Return the value of a qualified `name` from outside the project."""
    return Value("external", (), name)


def global_value(module: Module, name: str) -> Value:
    """Return the value that `name` has in `module`, outside any function."""
    if found := member(module, name):
        return found
    if name in _ASSUMED or hasattr(builtins, name):
        return external(_ASSUMED.get(name, name))
    stars = [each for each in module.star_imports if each.startswith("triton")]
    return external(f"{stars[-1]}.{name}") if stars else Value("unknown", data=name)


def resolve(module: Module, name: str) -> Value:
    """Return the value of the dotted `name` in `module`, outside any function. It is `unknown` if it is too deep."""
    if name not in module.resolved:
        first, *rest = name.split(".")
        try:
            module.resolved[name] = _attributes(module, global_value(module, first), rest)
        except (TooLargeError, RecursionError):
            return Value("unknown", data=name)
    return module.resolved[name]


def not_in_use(module: Module, name: str) -> list[Value]:
    """Return the other values that fallbacks and branches give the dotted `name`, here or where it is defined."""
    first, *rest = name.split(".")
    found, queue = [], [(module, first)]
    try:
        for home, bound in queue:
            used = home.binding(bound)
            for each in home.bindings.get(bound, ()):
                if each is not used and each.statement.line.indent and (value := _bound(home, each, bound)):
                    found.append(_attributes(home, value, rest))
            item = used.source if used else None
            origins = [(item.module, item.name)] if item else [(star, bound) for star in home.star_imports if not used]
            for origin, inner in origins:
                if (parent := home.load(origin)) and inner and (parent, inner) not in queue:
                    queue.append((parent, inner))
    except (TooLargeError, RecursionError):
        pass
    return found


def _attributes(module: Module, value: Value, names: list[str]) -> Value:
    if value.op == "external":
        return external(".".join([value.data, *names])) if names else value
    from .operators import attribute

    for name in names:
        value = attribute(Frame(module, None, module.source.body[0]), value, name, None)
    return value


def member(module: Module, name: str) -> Value | None:
    """Return what `module` binds to `name`, or None if it binds nothing."""
    if name not in module.globals:
        module.globals[name] = None  # so that a circular import ends
        binding = module.binding(name)
        starred = (member(other, name) for other in map(module.load, reversed(module.star_imports)) if other)
        module.globals[name] = _bound(module, binding, name) if binding else next(filter(None, starred), None)
    return module.globals[name]


def imported_value(module: Module, item: Imported) -> Value:
    """Return the value that an import in `module` binds."""
    if item.module.partition(".")[0] in _LIBRARIES:
        return external(item.target)
    parent = module.load(item.module) if item.name else None
    if parent and item.name and (found := member(parent, item.name)):
        return found
    if other := module.load(item.target):
        return Value("module", data=other)
    return external(_ASSUMED.get(item.name or "", item.target))  # as in `from .compat import tl`


def _bound(module: Module, binding: Binding, name: str) -> Value | None:
    statement = binding.statement
    if binding.source:
        return imported_value(module, binding.source)
    if statement.keyword == "def":
        return Value("function", data=module.functions[statement])
    if statement.keyword == "class":
        return Value("class", data=module.classes[statement])
    from .statements import execute

    frame = Frame(module, None, statement)
    earlier = module.bindings[name][: module.bindings[name].index(binding)]
    if earlier and (before := _bound(module, earlier[-1], name)):  # as in `kernel = triton.jit(kernel)`
        frame.variables[name] = before
    execute(frame, [statement])
    return frame.variables.get(name)
