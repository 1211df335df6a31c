"""Ranks the arguments that each parameter of a kernel may take."""

from collections.abc import Iterable, Sequence
from typing import Any, Literal, NamedTuple

from ...indexer.flow import Function, Launch, Value
from .passed import Passed, dtype_name, passed
from .uses import Uses

_FLOATS = ("float32", "float16", "bfloat16")
_ELEMENTS = (*_FLOATS, "int32", "int64", "int8", "bool", "uint8")
BLOCK = 32  # `tl.dot` needs that for 8-bit operands, and small blocks build fastest
_SIZES = (BLOCK, 64, 16, 128, 2, 1)
_OTHER_CASES: dict[type, tuple[object, ...]] = {str: ("other", ""), float: (0.5, 0.0), bool: (True, False)}
_OPTIONS: dict[str, tuple[object, ...]] = {
    "input_precision": ("tf32",),
    "allow_tf32": (True,),
    "eviction_policy": ("",),
    "cache_modifier": ("",),
    "num_stages": (2,),
    "loop_unroll_factor": (1,),
    "axis": (0, 1),
}


class Guess(NamedTuple):
    """One argument. A `number` is known only at run time, and `constant` is any literal that the compiler sees."""

    kind: Literal["pointer", "descriptor", "number", "constant", "dtype", "function", "tuple"]
    value: Any  # a dtype's name in torch, a descriptor's rank, an example, the literal, the `Function`, or guesses

    def __str__(self) -> str:
        if self.kind == "pointer":
            return f"*{self.value}"
        if self.kind == "number":
            return type(self.value).__name__
        if self.kind == "function":
            return str(self.value.name)
        if self.kind == "tuple":
            return f"({', '.join(map(str, self.value))})"
        return {"dtype": "tl.{}", "descriptor": "descriptor[{}d]"}.get(self.kind, "{!r}").format(self.value)


class Candidates(NamedTuple):
    """The guesses for one parameter, best first."""

    guesses: tuple[Guess, ...]
    exhaustive: bool = False  # no other argument takes another branch, or the project passes no other


_INTEGER, _FLOAT, _BOOL, _NONE = (
    Guess("number", 64),
    Guess("number", 0.5),
    Guess("number", True),
    Guess("constant", None),
)


def candidates(uses: Uses, launches: Sequence[Launch]) -> dict[str, Candidates]:
    """Return the candidates for each parameter of the kernel that `uses` describes, which has these `launches`."""
    kernel = uses.kernel
    return {
        name: (_constexpr if name in kernel.constexprs else _argument)(name, uses, given)
        for name, given in passed(kernel, launches).items()
    }


def _distinct(guesses: Iterable[Guess]) -> tuple[Guess, ...]:
    return tuple({str(guess): guess for guess in guesses}.values())


def _constants(values: Iterable[object]) -> list[Guess]:
    return [Guess("constant", value) for value in values]


def _literal(value: Value) -> Guess | None:
    """Return the guess that is exactly `value`, if that is known at compile time."""
    if value.op == "constant":
        return Guess("constant", value.data)
    if value.op == "tuple" and all(item.op == "constant" for item in value.args):
        return Guess("constant", tuple(item.data for item in value.args))
    if value.op == "function" and isinstance(value.data, Function) and value.data.is_jit:
        return Guess("function", value.data)
    dtype = dtype_name(value)
    return Guess("dtype", dtype) if dtype and value.data.startswith("triton.") else None


def _richest_first(guess: Guess) -> tuple[bool, float]:
    """Order by how much code is built and how fast: what switches a feature on, and then the smallest."""
    return not guess.value, guess.value if type(guess.value) is int else 0


def _constexpr(name: str, uses: Uses, given: Passed) -> Candidates:
    literals = [_literal(value) for value in given.values]
    known = sorted(filter(None, literals), key=_richest_first)
    if known and given.complete and all(literals):
        return Candidates(_distinct(known), exhaustive=True)
    guesses, exhaustive = _by_use(name, uses, given)
    useful = [guess for guess in known if guess.value or guess.kind != "constant" or not exhaustive]
    return Candidates(_distinct([*(guess for guess in useful if guess != _NONE), *guesses, *known]), exhaustive)


def _by_use(name: str, uses: Uses, given: Passed) -> tuple[list[Guess], bool]:
    """Return the guesses for a `constexpr`, and whether they cover all of its branches."""
    compared = [guess for guess in map(_literal, uses.compared.get(name, [])) if guess]
    options = [value for keyword, values in _OPTIONS.items() if name in uses.passed_as(keyword) for value in values]
    if name in uses.unit_strides:
        return _constants([1]), False
    if name in uses.tuples:
        return _constants((size,) * uses.tuples[name] for size in _SIZES), False
    if name in uses.dtypes or any(guess.kind == "dtype" for guess in compared):
        return [*(Guess("dtype", dtype) for dtype in (*_FLOATS, "int32")), *compared], False
    if name in uses.sizes:
        return [*_constants((4, *_SIZES) if name in uses.unrolled else _SIZES), *compared], False
    if options or name in uses.unrolled:
        return _constants(options or (2, 1, 32)), False
    if name in uses.pointers - uses.integers:
        return [_NONE], False
    only_tested = _is_only_tested(name, uses)
    if cases := [guess for guess in compared if guess != _NONE]:
        others = _constants(_OTHER_CASES.get(type(cases[0].value), (*_SIZES, 0)))
        guesses = [*cases, *others] if only_tested or isinstance(cases[0].value, str) else [*others, *cases]
        return [*guesses, *compared], only_tested and len(compared) == len(uses.compared[name])
    if "bool" in given.kinds or (name in uses.flags and only_tested):
        return [*_constants((True, False)), *compared], True
    if "float" in given.kinds or not (name in uses.integers or "integer" in given.kinds):
        return [*_constants((0.5, 32, 1, 0)), *compared], False
    return [*_constants((*_SIZES, 0)), *compared], False


def _is_only_tested(name: str, uses: Uses) -> bool:
    """Whether the parameter is only tested for truth or equality, and never computed with."""
    parameter = uses.kernel.parameters[name]
    tests = ("==", "!=", "is", "is not", "in", "not in", "and", "or", "not", "choice", "call", "tl.static_assert")
    return all(value.op in tests for value in uses.values if parameter in value.inputs)


def _argument(name: str, uses: Uses, given: Passed) -> Candidates:
    """Return the candidates for a parameter that is no `constexpr`. The items of a tuple all get the same guess."""
    if name not in uses.tuples:
        return _single(name, uses, given)
    written = [value.args for value in given.values if value.op == "tuple"]
    items = _single(name, uses, Passed([item for args in written for item in args], complete=False)).guesses
    length = max([uses.tuples[name], *map(len, written)])
    tuples = [Guess("tuple", (item,) * length) for item in items]
    return Candidates(_distinct([*tuples, *filter(None, map(_literal, given.values))]))


def _single(name: str, uses: Uses, given: Passed) -> Candidates:
    if name in uses.descriptors:
        return Candidates((Guess("descriptor", uses.descriptors[name]),))
    if name in uses.unit_strides:  # a launch makes a constant of an integer that is 1
        return Candidates((Guess("constant", 1), _INTEGER))
    literals = [guess for guess in map(_literal, [*given.values, *uses.compared.get(name, [])]) if guess]
    special = [guess for guess in literals if not isinstance(guess.value, int | float) or guess.value == 1]
    pointers = [Guess("pointer", dtype) for dtype in _element_types(name, uses, given)]
    if "pointer" in given.kinds or (name in uses.pointers and not given.kinds):
        return Candidates(_distinct([*pointers, _INTEGER, *special]))
    if "bool" in given.kinds or (name in uses.flags and not given.kinds and name not in uses.integers):
        numbers = [_BOOL, _INTEGER]
    elif "float" in given.kinds or not (name in uses.integers or given.kinds):
        numbers = [_FLOAT, _INTEGER]
    else:
        numbers = [_INTEGER, _FLOAT]
    functions = [guess for guess in special if guess.kind != "constant" or isinstance(guess.value, str | tuple)]
    return Candidates(_distinct([*functions, *numbers, pointers[0], *special]))


def _element_types(name: str, uses: Uses, given: Passed) -> list[str]:
    by_use = (uses.address_tables, "int64"), (uses.mask_pointers, "bool"), (uses.integer_pointers, "int32")
    return [*given.element_types, *(dtype for names, dtype in by_use if name in names), *_ELEMENTS]
