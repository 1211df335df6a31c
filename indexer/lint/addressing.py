"""Finds the arguments that a kernel addresses without their strides, and the launches that may pass strided ones."""

from collections.abc import Callable, Iterator
from functools import cache, partial

from ..flow import Access, Launch, Polynomial, Value, accesses, sources
from ..flow.accesses import is_read
from .contiguity import Origin, Tracker
from .places import BLOCK_NAME, INDEX_NAME, parameter_name
from .rule import File, Violation
from .sizes import name_of

_INDEXES = ("lane", "program", "iteration")


def exposed(file: File, launch: Launch, strict: bool) -> dict[str, Origin]:
    """Return the parameters that are taken to be contiguous but may not be, each with the origin of its tensor.

    Args:
        file: The file that has the launch.
        launch: The launch.
        strict: Whether to report vectors and flattened tensors too, and not to rely on the project's callers.
    """
    has_stride = cache(partial(_has_stride, launch=launch))
    origins = {name: _origin(file, launch, name, strict, has_stride) for name in launch.arguments}
    return {name: origin for name, origin in origins.items() if origin}


def _origin(file: File, launch: Launch, name: str, strict: bool, has_stride: Callable[[Value], bool]) -> Origin | None:
    """The kernel is looked at first, because following the tensor may read much of the project."""
    if name in launch.kernel.constexprs:
        return None
    own = [each for each in accesses(launch.kernel) if name in each.arguments and launch.constants.reaches(each.value)]
    tensor, steps = launch.arguments[name], {step for each in own for step in _steps(each, has_stride)}
    if False not in steps or not (origin := Tracker(file, False, strict).origin(tensor, launch.caller)):
        return None
    if origin.entry and not strict and (_is_vector(own, launch) or (True in steps and _is_lookup(name, origin))):
        return None
    return Tracker(file, True, strict).origin(tensor, launch.caller) if True in steps else origin


def violation(launch: Launch, origins: dict[str, Origin]) -> Violation:
    """Return one violation for all these parameters of `launch`."""
    causes: dict[str, dict[str, None]] = {}
    for value, entry in origins.values():
        cause = f"`{entry.name}` may be given a strided {{}}" if entry else "the launch passes the strided view {}"
        causes.setdefault(cause, {})[f"`{value.data if entry else name_of(value)}`"] = None
    message = (
        f"`{launch.kernel.name}` addresses {', '.join(f'`{name}`' for name in origins)} as contiguous, but "
        + " and ".join(cause.format(" or ".join(names)) for cause, names in causes.items())
        + ": call `.contiguous()` first, or pass every stride"
    )
    return Violation(launch.value.line, message, launch.kernel)


def _steps(access: Access, has_stride: Callable[[Value], bool]) -> Iterator[bool]:
    """For each index in the address of `access`, yield whether a stride multiplies it."""
    if access.is_tiled:
        strides = access.tile.argument(2, "strides") if access.tile else None
        yield from map(has_stride, strides.args if strides and strides.op == "tuple" else ())
        return
    for term in access.address.terms:
        atoms = list(Polynomial({term: 1}).atoms())
        if any(atom.op == "opaque" and atom.value and has_stride(atom.value) for atom in atoms):
            yield True
        elif any(atom.op in _INDEXES for atom in atoms):
            yield False


def _has_stride(value: Value, launch: Launch) -> bool:
    """Whether the kernel's `value` may be computed from a stride."""
    for name in (each.data for each in sources(value, stop=is_read) if each.op == "parameter"):
        passed = launch.arguments.get(name)
        if "stride" in name.lower() or (
            passed is None and not launch.is_complete and name not in launch.kernel.constexprs
        ):
            return True
        if passed and any(each.op == ".stride" for each in sources(passed, stop=_is_tensor)):
            return True
    return False


def _is_tensor(value: Value) -> bool:
    return value.op[0] == "." or value.op.startswith("torch.")


def _is_vector(own: list[Access], launch: Launch) -> bool:
    """Whether they read single numbers, or a row that programs share, as of a bias. Those are hardly ever strided."""
    if all(each.value.shape == () and not each.is_tiled for each in own):
        return True
    is_row = all(len(each.value.shape or ()) == 1 if each.is_tiled else len(each.address.axes) <= 1 for each in own)
    every = accesses(launch.kernel)
    beside_matrix = all(map(_is_flat, own)) and any(len(each.address.axes) > 1 for each in every)
    return is_row and (beside_matrix or _programs(own) < _programs(every))


def _is_flat(access: Access) -> bool:
    """Whether no size of a row enters its address."""
    names = set(map(parameter_name, access.address.factors())) - {"", *access.arguments}
    return not access.is_tiled and all(map(BLOCK_NAME.fullmatch, names))


def _is_lookup(name: str, origin: Origin) -> bool:
    """Whether it is a table, a mask or a tensor of indexes. Those are often sliced, but hardly ever transposed."""
    is_table = origin.value.data in ("cos", "sin") or "mask" in origin.value.data
    return is_table or bool(INDEX_NAME.fullmatch(name))


def _programs(used: list[Access]) -> set[Value]:
    return {each for each in sources(*(access.pointer for access in used)) if each.name == "program_id"}
