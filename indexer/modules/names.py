"""Resolves a plain name to a variable, a name from a star import, or a built-in."""

import libcst as cst

from ..catalog import op_name
from .frame import Frame
from .layers import layer_name
from .values import NONE, Const, Ref, Scope, Value

_SINGLETONS = {"None": NONE, "True": Const(True), "False": Const(False)}
_STAR_EXPORTS = {"torch": ("nn", "Tensor", "autograd"), "torch.nn": ("Module", "Parameter", "functional", "init")}
_SHADOWED_BUILTINS = frozenset({"range", "float", "int", "bool", "slice"})


def look_up(frame: Frame, node: cst.Name) -> Value:
    """Return the value of the name `node`, searching the frame's scopes, then star imports, then built-ins."""
    name = node.value
    scope: Scope | None = frame.scope
    while scope:
        if name in scope.names:
            return scope.names[name]
        scope = scope.outer
    stars = frame.trace.star_imports
    for module in reversed(stars) if stars and name not in _SHADOWED_BUILTINS else ():
        qualified = f"{module}.{name}"
        if op_name(qualified) or layer_name(qualified) or name in _STAR_EXPORTS.get(module, ()):
            return Ref(qualified)
    return _SINGLETONS.get(name) or Ref(name)
