"""What a kernel's own code shows about each of its parameters."""

from collections.abc import Iterable, Iterator
from functools import cached_property

from ...indexer.flow import Function, Value, accesses, alternatives, sources, trace
from ...indexer.flow.accesses import is_read

_EQUALITIES = frozenset({"==", "!=", "is", "is not", "in", "not in"})
_COMPARISONS = _EQUALITIES | {"<", "<=", ">", ">="}
LOGIC = frozenset({"and", "or", "not"})
_BITWISE = frozenset({"&", "|", "^", "~"})
_ON_INTEGERS = _BITWISE | {"<<", ">>", "//", "%", "cdiv", "loop", "rand", "randn", "randint", "rand4x", "randint4x"}
_INDEX_ARITHMETIC = frozenset({"+", "-", "*", "expand", "to"})
_INTEGER_ATOMICS = frozenset({"atomic_cas", "atomic_and", "atomic_or", "atomic_xor"})
_DTYPE_POSITIONS = {"to": 1, "cast": 1, "zeros": 1, "full": 2, "pointer_type": 0}
_DESCRIPTOR_METHODS = frozenset({".load", ".store", ".gather", ".scatter", ".atomic_add"})
_UNKNOWN_LENGTH = 4  # of a tuple whose index is no literal


def names_of(values: Iterable[Value]) -> set[str]:
    """Return the names of the parameters among `values`."""
    return {each.data for value in values for each in alternatives(value) if each.op == "parameter"}


def is_type(value: Value) -> bool:
    """Return whether `value` is a type or a shape, which is known at compile time."""
    return value.op == "attribute" and value.data in ("dtype", "type", "shape")


def _ends_integer(value: Value) -> bool:
    return is_read(value) or is_type(value) or value.op in _COMPARISONS or value.name in ("to", "cast", "floor")


def _is_index(value: Value) -> bool:
    parts = {each.name for each in sources(value, stop=lambda each: each.name not in _INDEX_ARITHMETIC)}
    return bool(parts & {"arange", "program_id", "loop"}) and "load" not in parts


class Uses:
    """Sorts the parameters of `kernel` by what it and its device functions do with them."""

    def __init__(self, kernel: Function) -> None:
        self.kernel, self.values = kernel, trace(kernel).values

    def _operands(self, *names: str) -> Iterator[Value]:
        return (arg for value in self.values if value.name in names for arg in value.args)

    def _read_by(self, values: Iterable[Value]) -> set[str]:
        """Return the pointers from which any of `values` was loaded."""
        loaded = set(values)
        return {name for access in accesses(self.kernel) if access.value in loaded for name in access.arguments}

    @cached_property
    def pointers(self) -> set[str]:
        """Those that memory is addressed through."""
        attributes = [value for value in self.values if value.op == "attribute" and value.data == "element_ty"]
        typed = names_of(owner for value in attributes for owner in value.args[0].args[:1])
        return typed | {name for access in accesses(self.kernel) for name in access.arguments}

    @cached_property
    def descriptors(self) -> dict[str, int]:
        """The rank of each that is a tensor descriptor."""
        calls = (value for value in self.values if value.op in _DESCRIPTOR_METHODS and len(value.args) > 1)
        return {name: len(c.args[1].args) for c in calls if c.args[1].op == "tuple" for name in names_of(c.args[:1])}

    @cached_property
    def tuples(self) -> dict[str, int]:
        """The least length of each that is a tuple, as `strides` in `strides[2]`."""
        found: dict[str, int] = {}
        for owner, *indexes in (value.args for value in self.values if value.op == "index"):
            if owner.op == "parameter" and len(indexes) == 1 and indexes[0].op != "slice":
                at = indexes[0].integer
                length = _UNKNOWN_LENGTH if at is None else max(at + 1, -at)
                found[owner.data] = max(found.get(owner.data, 0), length)
        return found

    @cached_property
    def unit_strides(self) -> set[str]:
        """Those that are the last stride of a tensor descriptor, which Triton requires to be 1."""
        calls = (value for value in self.values if value.name.endswith("make_tensor_descriptor"))
        return names_of(strides.args[-1] for call in calls if (strides := call.argument(2, "strides")) and strides.args)

    @cached_property
    def _integers(self) -> list[Value]:
        tiles = self._operands("make_block_ptr", "advance")
        roots = [*(access.pointer for access in accesses(self.kernel)), *self._operands(*_ON_INTEGERS), *tiles]
        tests = (value.args for value in self.values if value.op in _COMPARISONS)
        roots += [side for sides in tests if any(map(_is_index, sides)) for side in sides]
        return list(sources(*roots, stop=_ends_integer))

    @cached_property
    def integers(self) -> set[str]:
        """Those that an address, a bound or integer arithmetic is computed from."""
        return names_of(self._integers)

    @cached_property
    def integer_pointers(self) -> set[str]:
        """Those that point to such integers."""
        cast = [value.args[0] for value in self._integers if value.name in ("to", "cast") and value.args]
        atomics = (access.value for access in accesses(self.kernel) if access.value.name in _INTEGER_ATOMICS)
        return self._read_by([*self._integers, *cast, *atomics])

    @cached_property
    def address_tables(self) -> set[str]:
        """Those that point to addresses."""
        casts = (value for value in self.values if value.name in ("to", "cast") and len(value.args) > 1)
        return self._read_by(value.args[0] for value in casts if value.args[1].name == "pointer_type")

    @cached_property
    def mask_pointers(self) -> set[str]:
        """Those that point to what is used as a mask."""
        masks = [access.mask for access in accesses(self.kernel) if access.mask]
        masks += [value.args[0] for value in self.values if value.name == "where" and value.args]
        return self._read_by(sources(*masks, stop=lambda value: value.op not in _BITWISE and value.op != "expand"))

    @cached_property
    def flags(self) -> set[str]:
        """Those that are used as a condition."""
        guards = {guard for value in self.values if value.place for guard, _ in value.place.guards}
        return names_of([*guards, *(v.args[0] for v in self.values if v.op == "choice"), *self._operands(*LOGIC)])

    @cached_property
    def sizes(self) -> set[str]:
        """Those that the shape of a block is computed from."""
        lengths = {length for value in self.values for length in value.shape or ()}
        return names_of(sources(*lengths, *self._operands("arange"), stop=lambda value: value.op in _COMPARISONS))

    @cached_property
    def unrolled(self) -> set[str]:
        """Those that say how often a loop is unrolled."""
        return names_of(bound for value in self.values if value.name == "static_range" for bound in value.args[:2])

    @cached_property
    def dtypes(self) -> set[str]:
        """Those that are used as a type."""
        found = (value.argument(_DTYPE_POSITIONS.get(value.name, len(value.args)), "dtype") for value in self.values)
        return names_of(filter(None, found)) | self.passed_as("out_dtype")

    def passed_as(self, keyword: str) -> set[str]:
        """Return those that are passed to one of Triton's functions as `keyword`."""
        calls = (value for value in self.values if value.op != "call")
        return names_of(value.keywords[keyword] for value in calls if keyword in value.keywords)

    @cached_property
    def compared(self) -> dict[str, list[Value]]:
        """What each is tested to be equal to."""
        found: dict[str, list[Value]] = {}
        for value in (value for value in self.values if value.op in _EQUALITIES):
            for side, other in (value.args, value.args[::-1]):
                for name in names_of([side]):
                    found.setdefault(name, []).extend(other.args if other.op == "tuple" else [other])
        return found
