"""Many strings in one buffer of bytes, which NumPy and Arrow can both work on without a copy."""

from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

Integers = NDArray[np.int64]
_SLICES = 1024  # that are copied at a time, since each byte needs an index of eight
_LONG = 150  # bytes in a slice, above which it is quicker to copy slice by slice


class Strings(NamedTuple):
    """String `n` is the UTF-8 in `data[offsets[n] : offsets[n + 1]]`."""

    data: NDArray[np.uint8]
    offsets: Integers

    @classmethod
    def of(cls, array: "pa.Array[Any]") -> Self:
        """Return the strings of an Arrow array that has no NULL."""
        buffers: Any = array.cast(pa.large_string()).buffers()
        _, offsets, data = buffers
        bounds = np.frombuffer(offsets or bytes(8), np.int64)[array.offset : array.offset + len(array) + 1]
        return cls(np.frombuffer(data or b"", np.uint8)[bounds[0] : bounds[-1]], bounds - bounds[0])

    def arrow(self) -> "pa.Array[Any]":
        """Return the strings as an Arrow array."""
        buffers = [None, pa.py_buffer(self.offsets.data), pa.py_buffer(self.data.data)]
        return pa.Array.from_buffers(pa.large_string(), len(self.offsets) - 1, buffers)

    def holding(self, positions: Integers) -> Integers:
        """Return the number of the string that holds each of the `positions` in `data`."""
        return np.searchsorted(self.offsets, positions, "right") - 1

    def slices(self, starts: Integers, ends: Integers) -> Self:
        """Return the parts of `data` from each of `starts` to each of `ends`. They may overlap."""
        lengths = ends - starts
        offsets = np.append(0, np.cumsum(lengths))
        if offsets[-1] > _LONG * len(starts):
            views: Any = pa.LargeListViewArray  # whose stub lacks the lengths
            return type(self)(views.from_arrays(starts, lengths, pa.array(self.data)).flatten().to_numpy(), offsets)
        data, shifts = np.empty(offsets[-1], np.uint8), starts - offsets[:-1]
        for first in range(0, len(starts), _SLICES):
            some, start, end = slice(first, first + _SLICES), *offsets[first : first + _SLICES + 1][[0, -1]]
            data[start:end] = self.data[np.repeat(shifts[some], lengths[some]) + np.arange(start, end)]
        return type(self)(data, offsets)


def joined(keys: Integers, sorted_keys: Integers, size: int) -> tuple[Integers, Integers]:
    """Return the positions in `keys` and in `sorted_keys` of each pair of equal keys, which are below `size`."""
    counts = np.bincount(sorted_keys, minlength=size)
    starts, repeats = np.cumsum(counts) - counts, counts[keys]
    left = np.repeat(np.arange(len(keys)), repeats)
    return left, np.arange(len(left)) + (starts[keys] - np.cumsum(repeats) + repeats)[left]


def distinct(array: "pa.Array[Any]") -> tuple["pa.Array[Any]", Integers]:
    """Return the distinct values of `array`, and where each of its items is among them."""
    encoded = array.dictionary_encode()
    return encoded.dictionary, encoded.indices.to_numpy().astype(np.int64)
