"""The tracer's symbolic values. They hold enough to tell tensors from sizes, and to resolve the target of a call.

Those that compare by their fields are never changed. They are not frozen, because that makes them slow to create.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import Enum

from ..records import Shape
from ..syntax import Statement

_MAX_OPTIONS = 40


class Kind(Enum):
    """A value of which at most the general kind is known."""

    UNKNOWN = "unknown"
    DATA = "a number, size, array or other plain data"
    TENSORS = "a tuple or list of tensors"

    __hash__ = object.__hash__  # quicker than that of `Enum`


UNKNOWN, DATA, TENSORS = Kind.UNKNOWN, Kind.DATA, Kind.TENSORS


@dataclass(slots=True, unsafe_hash=True)
class Tensor:
    """A tensor, with the function that created it, its shape and its dtype where they are known."""

    factory: str | None = None
    shape: Shape | None = None
    dtype: str | None = None


@dataclass(slots=True, unsafe_hash=True)
class Const:
    """A known number, string, boolean or None."""

    value: object


@dataclass(slots=True, unsafe_hash=True)
class PartialStr:
    """A string of which only a prefix is known, such as the name in `setattr(self, f"conv{i}", ...)`."""

    prefix: str


@dataclass(slots=True, unsafe_hash=True)
class Ref:
    """An object that is defined outside the file, identified by its qualified name."""

    name: str


@dataclass(slots=True, eq=False)
class ListValue:
    """A list, tuple, set or iterator."""

    values: list["Value"]
    exact: bool = True  # if False, `values` are possible elements, in unknown order and number


@dataclass(slots=True, eq=False)
class DictValue:
    """A dictionary."""

    values: dict[object, "Value"]


@dataclass(slots=True, eq=False)
class OneOf:
    """A value that may be any of several alternatives."""

    options: tuple["Value", ...]
    each: bool  # every option occurs, as for a loop variable; otherwise only one does, as after an `if`


@dataclass(slots=True, eq=False)
class Scope:
    """The variables of a function, class or module, and the scope that encloses it."""

    names: dict[str, "Value"]
    outer: "Scope | None"


@dataclass(slots=True, eq=False)
class Function:
    """A function or lambda that is defined in this file."""

    statement: Statement  # for a lambda, the statement that contains it
    name: str
    positional: list[str]
    defaults: dict[str, "Value"]
    keyword_only: list[str]
    star: str | None
    double_star: str | None
    body: list[Statement]
    scope: Scope
    owner: "Class | None"
    decorator: str = ""  # staticmethod, classmethod or property


@dataclass(slots=True, eq=False)
class Class:
    """A class that is defined in this file."""

    name: str
    line: int
    bases: list["Value"]
    members: dict[str, "Value"]
    mro: list["Class"] = field(default_factory=list)  # itself, then its ancestors in this file
    external: tuple[str, ...] = ()  # the qualified names of its ancestors from other files
    instance: "Instance | None" = None  # the first one made


@dataclass(slots=True, eq=False)
class Instance:
    """An object of a class in this file, a torch.nn layer or container, or a subclass of one."""

    cls: Class | None
    layer: str | None
    site: "Site"
    conditional: bool
    attributes: dict[str, "Value"] = field(default_factory=dict)


@dataclass(slots=True, eq=False)
class Bound:
    """A function with its first arguments given: a method, or a `functools.partial`."""

    function: "Value"
    args: tuple["Value", ...]
    kwargs: dict[str, "Value"] = field(default_factory=dict)


@dataclass(slots=True, eq=False)
class Method:
    """A method that this file does not define."""

    receiver: "Value"
    name: str


@dataclass(slots=True, eq=False)
class Super:
    """The result of `super()` in a method of the class `after`."""

    receiver: "Value"
    after: Class


Site = tuple[int, int]  # a line, and the identity of a node on it
Value = (
    Kind
    | Tensor
    | Const
    | PartialStr
    | Ref
    | ListValue
    | DictValue
    | OneOf
    | Function
    | Class
    | Instance
    | Bound
    | Method
    | Super
)
TENSOR = Tensor()
NONE = Const(None)


def options(value: Value) -> tuple[Value, ...]:
    """Return the alternatives of a `OneOf`, or else the value alone."""
    return value.options if type(value) is OneOf else (value,)


def is_tensor(value: Value) -> bool:
    """Return whether `value` is a tensor, or has a tensor among its alternatives."""
    return type(value) is Tensor or (type(value) is OneOf and Tensor in map(type, value.options))


def join(values: Iterable[Value], each: bool = False) -> Value:
    """Merge `values` into one value that stands for any of them. `each` means that all occur, as in a loop."""
    flat: list[Value] = []
    for value in values:
        if type(value) is OneOf:
            each = each and value.each
            flat += value.options
        else:
            flat.append(value)
    if len(flat) == 1 or (len(flat) == 2 and flat[0] is flat[1]):
        return flat[0]
    distinct = list(dict.fromkeys(flat))
    if len(distinct) <= 1:
        return distinct[0] if distinct else UNKNOWN
    structured = [v for v in distinct if v is TENSORS or type(v) not in (Kind, Const, PartialStr, Tensor)]
    if Tensor in map(type, distinct):
        return OneOf((TENSOR, *structured[:_MAX_OPTIONS]), each) if structured else TENSOR
    if not structured:
        return UNKNOWN if UNKNOWN in distinct else DATA
    sequences = [value for value in structured if type(value) is ListValue and value.exact]
    if len(sequences) == len(structured) > 1 and len({len(items.values) for items in sequences}) == 1:
        columns = zip(*(items.values for items in sequences), strict=True)
        return ListValue([_shallow_join(column, each) for column in columns])
    if len(structured) == 1 and (structured[0] is TENSORS or type(structured[0]) in (ListValue, DictValue)):
        return structured[0]
    return OneOf(tuple(structured[:_MAX_OPTIONS]), each)


def _shallow_join(column: tuple[Value, ...], each: bool) -> Value:
    """Join without descending into nested lists, because a list can contain itself."""
    if any(type(option) is ListValue for value in column for option in options(value)):
        return OneOf(tuple(option for value in column for option in options(value))[:_MAX_OPTIONS], each)
    return join(column, each)


def children(instance: Instance) -> list[Value]:
    """Return the sub-modules of `instance`, in the order in which they were added."""
    return [v for v in instance.attributes.values() if any(type(option) is Instance for option in options(v))]


def contents(value: Value) -> list[Value]:
    """Return the values that iterating over `value` yields."""
    if type(value) is ListValue:
        return value.values
    if type(value) is Instance:
        return [PartialStr("")] if value.layer == "ModuleDict" else children(value)
    if type(value) is OneOf:
        return [item for option in value.options for item in contents(option)][:_MAX_OPTIONS]
    if type(value) is DictValue:
        return [Const(key) if type(key) in (str, int) else DATA for key in value.values]
    if type(value) is Tensor or value is TENSORS:
        return [TENSOR]
    return [UNKNOWN if value is UNKNOWN or value == NONE else DATA]


def element(value: Value) -> Value:
    """Return one value that stands for every element of `value`, as a loop variable does."""
    return join(contents(value), each=True)
