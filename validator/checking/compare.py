"""Decides whether two results are the same, with a tolerance that follows the dtype and the result's own scale."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import torch

from .outcome import Outcome
from .precision import tolerance

_CHUNK = 1 << 24  # elements that are compared at a time, since each needs several float64 temporaries
_PLAIN_CHUNK = 1 << 26  # the same where one float32 temporary is enough
_PREFIX = 4096  # elements that show whether two results differ everywhere
_FLOATS = (torch.float16, torch.bfloat16, torch.float32, torch.float64)


class Difference(NamedTuple):
    """How two results differ, and their largest absolute and relative error."""

    cause: str = ""  # empty if there is none
    detail: str = ""
    error: float | None = None
    relative: float | None = None


def wide(tensor: torch.Tensor) -> torch.Tensor:
    """`tensor` as float64, with complex numbers as pairs of reals."""
    return (torch.view_as_real(tensor.resolve_conj()) if tensor.is_complex() else tensor).double()


def chunks(tensor: torch.Tensor) -> Iterator[torch.Tensor]:
    """The elements of `tensor` in row-major order, as `wide` pieces of a bounded size."""
    return (wide(piece).flatten() for piece in tensor.reshape(-1).split(_CHUNK) if piece.numel())


def magnitude(tensor: torch.Tensor) -> float:
    """The largest magnitude in `tensor`, from one pass. It is not finite if an element is not, or is no plain float."""
    if tensor.dtype not in _FLOATS or not tensor.numel():
        return math.nan
    return float(_largest(tensor.reshape(-1).split(_PLAIN_CHUNK)))


def _largest(pieces: Iterable[torch.Tensor]) -> torch.Tensor:
    return torch.stack([end for piece in pieces for end in torch.aminmax(piece)]).abs().max()


def _distance_and_magnitude(one: torch.Tensor, other: torch.Tensor) -> tuple[float, float]:
    """The `magnitude` of the difference between two tensors of one shape, and that of the first.

    This saves the float64 copies of `chunks`, and waits for the GPU only once.
    """
    if not (one.dtype in _FLOATS and other.dtype in _FLOATS and one.numel()):
        return math.nan, math.nan
    exact, pieces = torch.promote_types(one.dtype, torch.float32), one.reshape(-1).split(_PLAIN_CHUNK)
    pairs = zip(pieces, other.reshape(-1).split(_PLAIN_CHUNK), strict=True)
    distance, largest = _largest(a.to(exact) - b.to(a.device) for a, b in pairs), _largest(pieces)
    return tuple(torch.stack([distance, largest.to(distance.dtype)]).tolist())


def scale(tensor: torch.Tensor) -> float:
    """The largest finite magnitude in `tensor`."""
    if math.isfinite(largest := magnitude(tensor)):
        return largest
    return max((float(piece.nan_to_num(0, 0, 0).abs().max()) for piece in chunks(tensor)), default=0.0)


def gap(one: torch.Tensor, other: torch.Tensor) -> float:
    """The largest finite difference between two tensors of one shape."""
    if math.isfinite(distance := _distance_and_magnitude(one, other)[0]):
        return distance
    return max((scale(a - b.to(a.device)) for a, b in zip(chunks(one), chunks(other), strict=True)), default=0.0)


def differing(want: torch.Tensor, got: torch.Tensor, dtype: torch.dtype, largest: float, slack: float) -> torch.Tensor:
    """Mark where `got` is not close enough to `want`. Both are `chunks` of results of `dtype` and scale `largest`."""
    each, overall, absolute = tolerance(dtype)
    close = (want - got).abs() <= each * want.abs() + (overall * largest + absolute + slack)
    return ~torch.where(want.isfinite(), close, (want == got) | (want.isnan() & got.isnan()))


def compare_leaf(expected: Any, actual: Any, slack: float = 0.0) -> Difference:
    """Compare the tensor or plain value `actual` with `expected`. `slack` is a further absolute error to allow."""
    if not (isinstance(expected, torch.Tensor) and isinstance(actual, torch.Tensor)):
        same = type(expected) is type(actual) and expected == actual
        return Difference() if same else Difference("structure", f"is {_kind(actual)}, not {_kind(expected)}")
    if expected.shape != actual.shape:
        return Difference("shape", f"has shape {list(actual.shape)}, not {list(expected.shape)}")
    if expected.dtype != actual.dtype:
        return Difference("dtype", f"is {actual.dtype}, not {expected.dtype}")
    actual = actual.to(expected.device)
    distance, largest = _distance_and_magnitude(expected, actual)
    if distance == 0 or (not math.isfinite(distance) and torch.equal(expected, actual)):
        return Difference(error=0.0, relative=0.0)
    largest, (_, overall, absolute) = largest if math.isfinite(largest) else scale(expected), tolerance(expected.dtype)
    if distance < overall * largest + absolute + slack:  # so every element is close enough, whatever its own size
        return Difference(error=distance, relative=distance / largest if largest else None)
    return _by_element(expected, actual, largest, slack)


def _by_element(expected: torch.Tensor, actual: torch.Tensor, largest: float, slack: float) -> Difference:
    size = expected.numel() * (1 + expected.is_complex())
    not_numbers, count, error = 0, 0, 0.0
    for want, got in zip(chunks(expected), chunks(actual), strict=True):
        wrong, finite = differing(want, got, expected.dtype, largest, slack), want.isfinite() & got.isfinite()
        figures = torch.stack([(wrong & ~finite).sum(), wrong.sum(), torch.where(finite, want - got, 0).abs().max()])
        odd, off, worst = figures.tolist()  # in one read, since each waits for the GPU
        not_numbers, count, error = not_numbers + int(odd), count + int(off), max(error, worst)
    if not_numbers:
        return Difference("nan", f"differs in its NaNs or infinities at {not_numbers} of {size} places")
    relative = error / largest if largest else None
    if count or not (tolerance(expected.dtype).each or error):  # integers too large for float64 to tell apart
        detail = f"differs at {count} of {size} places, by up to {error:.3g} on a scale of {largest:.3g}"
        return Difference("values", detail, error, relative)
    return Difference(error=error, relative=relative)


def starts_differently(expected: Any, actual: Any) -> bool:
    """Whether two leaves are tensors that differ in their first elements, which spares comparing the rest."""
    if not all(isinstance(leaf, torch.Tensor) and leaf.numel() > _PREFIX for leaf in (expected, actual)):
        return False
    want, got = (wide(leaf.reshape(-1)[:_PREFIX].cpu()).flatten()[:_PREFIX] for leaf in (expected, actual))
    return bool(differing(want, got, expected.dtype, scale(expected), 0.0).any())


def _kind(value: object) -> str:
    return "a tensor" if isinstance(value, torch.Tensor) else repr(value)[:40]


def compare(expected: Outcome, actual: Outcome, slack: Sequence[float] = ()) -> Difference:
    """Return the first difference of `actual` from `expected`, or else the largest error.

    Results are compared leaf by leaf, each with its own `slack`, and then the inputs as the call left them.
    """
    if actual.foreign and not expected.foreign:
        return Difference("not_plain_tensor", f"it returns a {actual.foreign}, and only plain tensors are accepted")
    if len(expected.leaves) != len(actual.leaves):
        return Difference("structure", f"it returns {len(actual.leaves)} values, not {len(expected.leaves)}")
    if any(actual.keys) and (missing := [key for key in expected.keys if key and key not in actual.keys]):
        return Difference("structure", f"its result has no {missing[0]}")
    found = []
    for place, (want, got) in enumerate(zip(expected.leaves, actual.leaves_like(expected), strict=True)):
        difference = compare_leaf(want, got, slack[place] if slack else 0.0)
        found.append(difference._replace(detail=f"output {place} {difference.detail}"))
    for name, want in expected.inputs.items():
        difference = Difference() if want is actual.inputs[name] else compare_leaf(want, actual.inputs[name])
        if difference.cause:
            found.append(difference._replace(cause="mutated_input", detail=f"afterwards, {name} {difference.detail}"))
    worst = max(found, key=lambda difference: difference.relative or 0.0, default=Difference())
    return next((difference for difference in found if difference.cause), worst)
