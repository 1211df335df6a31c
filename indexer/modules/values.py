"""What the tracer knows about a Python value: enough to tell tensors from sizes, and to know what a call reaches."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import Enum

from ..records import Shape
from ..syntax import Statement

_MOST_OPTIONS = 40


class Kind(Enum):
    UNKNOWN = "unknown"
    DATA = "a number, size, array or other plain data"
    TENSORS = "a tuple or list of tensors"


UNKNOWN, DATA, TENSORS = Kind.UNKNOWN, Kind.DATA, Kind.TENSORS


@dataclass(frozen=True, slots=True)
class Tensor:
    factory: str | None = None
    shape: Shape | None = None
    dtype: str | None = None


@dataclass(frozen=True, slots=True)
class Const:
    value: object


@dataclass(frozen=True, slots=True)
class Text:
    """A formatted string, such as the name in `setattr(self, f"conv{i}", ...)`."""

    prefix: str


@dataclass(frozen=True, slots=True)
class Ref:
    """Something from outside the file, by its qualified name."""

    name: str


@dataclass(slots=True, eq=False)
class Items:
    values: list["Value"]
    exact: bool = True  # if not, these are only the kinds of thing that it holds


@dataclass(slots=True, eq=False)
class Table:
    values: dict[object, "Value"]


@dataclass(frozen=True, slots=True, eq=False)
class OneOf:
    options: tuple["Value", ...]
    each: bool  # every option gets its turn, as in a loop


@dataclass(slots=True, eq=False)
class Scope:
    names: dict[str, "Value"]
    outer: "Scope | None"


@dataclass(slots=True, eq=False)
class Function:
    statement: Statement  # for a lambda, the one that it stands in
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
    name: str
    line: int
    bases: list["Value"]
    members: dict[str, "Value"]
    lineage: list["Class"] = field(default_factory=list)  # itself, then its ancestors in this file
    external: tuple[str, ...] = ()  # its ancestors from elsewhere
    instance: "Instance | None" = None  # the first one made


@dataclass(slots=True, eq=False)
class Instance:
    """An object of a class in this file, a torch.nn layer or container, or a subclass of one."""

    cls: Class | None
    layer: str | None
    site: "Site"
    conditional: bool
    attributes: dict[str, "Value"] = field(default_factory=dict)


@dataclass(frozen=True, slots=True, eq=False)
class Bound:
    """A function with its first arguments given: a method, or a `functools.partial`."""

    function: "Value"
    args: tuple["Value", ...]
    kwargs: dict[str, "Value"] = field(default_factory=dict)


@dataclass(frozen=True, slots=True, eq=False)
class Method:
    """A method that this file does not define."""

    receiver: "Value"
    name: str


@dataclass(frozen=True, slots=True, eq=False)
class Super:
    receiver: "Value"
    after: Class


Site = tuple[int, int]  # a line, and the identity of a node on it
Value = (
    Kind | Tensor | Const | Text | Ref | Items | Table | OneOf | Function | Class | Instance | Bound | Method | Super
)
TENSOR = Tensor()
NONE = Const(None)


def options(value: Value) -> tuple[Value, ...]:
    return value.options if type(value) is OneOf else (value,)


def is_tensor(value: Value) -> bool:
    return type(value) is Tensor or (type(value) is OneOf and any(type(o) is Tensor for o in value.options))


def join(values: Iterable[Value], each: bool = False) -> Value:
    """One value that stands for any of these."""
    flat: list[Value] = []
    for value in values:
        each = each and (type(value) is not OneOf or value.each)
        flat += options(value)
    distinct = list(dict.fromkeys(flat))
    if len(distinct) <= 1:
        return distinct[0] if distinct else UNKNOWN
    rich = [v for v in distinct if v is TENSORS or type(v) not in (Kind, Const, Text, Tensor)]
    if any(type(value) is Tensor for value in distinct):
        return OneOf((TENSOR, *rich[:_MOST_OPTIONS]), each) if rich else TENSOR
    if not rich:
        return UNKNOWN if UNKNOWN in distinct else DATA
    sequences = [value for value in rich if type(value) is Items and value.exact]
    if len(sequences) == len(rich) > 1 and len({len(items.values) for items in sequences}) == 1:
        columns = zip(*(items.values for items in sequences), strict=True)
        return Items([_shallow_join(column, each) for column in columns])
    if len(rich) == 1 and (rich[0] is TENSORS or type(rich[0]) in (Items, Table)):
        return rich[0]
    return OneOf(tuple(rich[:_MOST_OPTIONS]), each)


def _shallow_join(column: tuple[Value, ...], each: bool) -> Value:
    """Lists can hold themselves, so lists in lists are not joined any deeper."""
    if any(type(option) is Items for value in column for option in options(value)):
        return OneOf(tuple(option for value in column for option in options(value))[:_MOST_OPTIONS], each)
    return join(column, each)


def children(instance: Instance) -> list[Value]:
    """The sub-modules, in the order they were added."""
    return [v for v in instance.attributes.values() if any(type(option) is Instance for option in options(v))]


def contents(value: Value) -> list[Value]:
    """What a loop over the value sees."""
    if type(value) is Items:
        return value.values
    if type(value) is Instance:
        return [Text("")] if value.layer == "ModuleDict" else children(value)
    if type(value) is OneOf:
        return [item for option in value.options for item in contents(option)][:_MOST_OPTIONS]
    if type(value) is Table:
        return [Const(key) if type(key) in (str, int) else DATA for key in value.values]
    if type(value) is Tensor or value is TENSORS:
        return [TENSOR]
    return [UNKNOWN if value is UNKNOWN or value == NONE else DATA]


def element(value: Value) -> Value:
    return join(contents(value), each=True)
