"""Turns index arithmetic into a normal form, so that two ways to write one offset compare equal."""

from ..syntax.limits import deep_recursion
from .polynomials import Atom, Polynomial, applied
from .values import Value

Axes = tuple[int, ...] | None  # where the axes of a block end up in the expression around it; None if they stay
_MAX_TERMS, _MAX_POWER, _MAX_BITS, _MAX_WEIGHT = 200, 16, 128, 5_000
_UNCHANGED = frozenset({"to", "cast", "multiple_of", "max_contiguous", "max_constancy", "broadcast_to", "int"})
_SYNONYMS = {"minimum": "min", "maximum": "max", "choice": "where", "and": "&", "or": "|", "not": "~"}
_ARITHMETIC = frozenset({"+", "-", "*", "neg", "<<", "<", "<=", ">", ">="})
_FUNCTIONS = frozenset({"//", "%", "&", "|", "~", ">>", "==", "!=", "where", "cdiv", "next_power_of_2", "is", "is not"})
_ON_THE_HOST = frozenset({".size", ".stride", ".numel", "len", "index", "attribute"})


def polynomial(value: Value) -> Polynomial:
    """Return `value` in normal form. Casts are dropped, and a variable that a loop advances evenly is solved."""
    with deep_recursion():
        return _normal(value, None)


def _normal(value: Value, axes: Axes) -> Polynomial:
    if value.op == "constant" and type(value.data) is int and value.data.bit_length() <= _MAX_BITS:
        return Polynomial.of(value.data)
    axes = None if value.shape == () else axes
    value.memo = memo = value.memo or {}
    if axes not in memo:
        memo[axes] = None  # a cycle that comes back here sees it as opaque
        found = _worked_out(value, axes)
        memo[axes] = found if found and _is_modest(found) else opaque(value, axes)
    result: Polynomial = memo[axes] or opaque(value, axes)
    return result


def _is_modest(found: Polynomial) -> bool:
    """Whether it is small enough to compute with. Squaring a value again and again soon is not."""
    terms, weight = found.terms, found.weight
    if weight > _MAX_WEIGHT or len(terms) > _MAX_TERMS:
        return False
    if weight > _MAX_POWER and any(power > _MAX_POWER for term in terms for _, power in term):
        return False
    return not terms or max(map(int.bit_length, terms.values())) <= _MAX_BITS


def opaque(value: Value, axes: Axes = None) -> Polynomial:
    """Return `value` as one atom. A block of unknown shape is taken to vary along its last axis."""
    shape = value.shape
    own = [-1] if shape is None else [axis for axis in range(-len(shape), 0) if shape[axis].integer != 1]
    return Polynomial.of(Atom("opaque", (), (value, tuple([_moved(axis, axes) for axis in own])), value))


def _moved(axis: int, axes: Axes) -> int:
    return axes[axis] if axes and -len(axes) <= axis else axis


def _worked_out(value: Value, axes: Axes) -> Polynomial | None:
    if (op := value.op) in _ARITHMETIC and not value.keywords:
        return _arithmetic(value, _normal(value.args[0], axes), _normal(value.args[-1], axes))
    if op == "parameter":
        return None
    name = _SYNONYMS.get(value.name, value.name)
    if op == "constant":
        return Polynomial.of(Atom(op, (), repr(value.data), value) if value.integer is None else value.integer)
    if op == "expand":
        return _normal(value.args[0], tuple(_moved(axis, axes) for axis in value.data[1]))
    if name in _UNCHANGED and value.args:
        return _normal(value.args[0], axes)
    if name in ("program_id", "num_programs") and (axis := value.argument(0, "axis")):
        return Polynomial.of(Atom("program" if name == "program_id" else "programs", (), axis.integer, value))
    if op == "tl.arange" and value.shape and (start := value.argument(0, "start")):
        size = _normal(value.shape[0], None)
        return _normal(start, None) + (0 if size.integer == 1 else applied("lane", (size,), _moved(-1, axes), value))
    if op in ("tl.zeros", "tl.zeros_like"):
        return Polynomial()
    if op == "tl.full" and (fill := value.argument(1, "value")):
        return _normal(fill, None)
    if op in ("loop", "carried"):
        return _in_loop(value, axes)
    return _function(value, name, axes)


def _arithmetic(value: Value, left: Polynomial, right: Polynomial) -> Polynomial | None:
    if (op := value.op) == "+":
        return left + right
    if op == "*":
        return left * right if len(left.terms) * len(right.terms) <= _MAX_TERMS else None
    if op in ("-", "neg"):
        return left - right if op == "-" else left * -1
    if op == "<<":
        return left * 2**shift if (shift := right.integer) is not None and 0 <= shift < 64 else None
    difference = left - right if op[0] == "<" else right - left
    return applied("<0", (difference - 1 if op.endswith("=") else difference,), None, value)


def _function(value: Value, name: str, axes: Axes) -> Polynomial | None:
    on_host = value.op in _ON_THE_HOST
    known = (
        value.shape == () if on_host else name in _FUNCTIONS or value.op in ("min", "max") or value.name in _SYNONYMS
    )
    if value.keywords or not known:
        return None
    return applied(value.op if on_host else name, tuple([_normal(arg, axes) for arg in value.args]), value.data, value)


def _in_loop(value: Value, axes: Axes) -> Polynomial | None:
    loop = value if value.op == "loop" else value.args[1]
    bounds = tuple(_normal(arg, None) for arg in loop.args)
    iteration = Polynomial.of(Atom("iteration", bounds, loop, loop))
    if value is loop:
        return bounds[0] + iteration * bounds[2] if bounds else iteration
    step = _step(value, axes)
    if step is None or any(atom.value and _varies(atom.value, loop) for atom in step.atoms()):
        return None
    return _normal(value.args[0], axes) + iteration * step


def _step(carried: Value, axes: Axes) -> Polynomial | None:
    """Return what each iteration adds to `carried`, if it is only ever added to."""
    step, value = Polynomial(), carried.args[-1]
    while value is not carried:
        if len(carried.args) < 3 or value.op not in ("+", "-"):
            return None
        step += _normal(value.args[1], axes) * (1 if value.op == "+" else -1)
        value = value.args[0]
    return step


def _varies(value: Value, loop: Value) -> bool:
    """Whether an atom that stands for `value` may differ between the iterations of `loop`."""
    inside = value.place is not None and loop in value.place.loops
    return value is loop or (inside and (value.op == "carried" or value.name not in (*_FUNCTIONS, "arange")))
