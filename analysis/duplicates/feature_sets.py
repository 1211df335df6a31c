"""Many sets of features in one array, so that one set can be compared with all of them at once."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .fingerprint import Features

_LOW_BITS = np.uint32(2**22 - 1)


class FeatureSets(NamedTuple):
    """Sets of features, one after another."""

    values: Features
    starts: NDArray[np.intp]  # of each set in `values`, and then the end of the last

    @classmethod
    def of(cls, sets: Sequence[Features]) -> "FeatureSets":
        """Join `sets`."""
        return cls(np.concatenate([np.empty(0, np.uint32), *sets]), np.cumsum([0, *map(len, sets)]))

    @classmethod
    def from_arrow(cls, lists: Any) -> "FeatureSets":
        """Read an Arrow array of lists."""
        starts = lists.offsets.to_numpy()
        return cls(lists.values.to_numpy()[starts[0] : starts[-1]], starts - starts[0])

    def at(self, index: int) -> Features:
        """Return one of the sets."""
        return self.values[self.starts.item(index) : self.starts.item(index + 1)]

    def similarities(self, features: Features) -> NDArray[np.float64]:
        """Return the Jaccard similarity of `features` with each set, or rarely a little more: it compares low bits."""
        wanted = np.zeros(_LOW_BITS + 1, np.bool_)
        wanted[features & _LOW_BITS] = True
        shared = np.diff(np.searchsorted(np.flatnonzero(wanted[self.values & _LOW_BITS]), self.starts))
        return np.asarray(shared / np.maximum(np.diff(self.starts) + len(features) - shared, 1))
