"""The trials that a reference remembers for the rows of its problem."""

import torch

from kernelindex.validator.checking import reference
from kernelindex.validator.checking.outcome import Outcome
from kernelindex.validator.checking.trial import Trial


def test_rows_under_way_pool_their_room_and_take_it_with_them(monkeypatch):
    monkeypatch.setattr(reference, "KEPT_BYTES", 400)
    shared = reference.Reference(None)

    def computed():
        """Ask for three trials of 400 bytes, and return those that were not remembered."""
        numbers = []
        for number in range(3):
            trial = Trial(number, 0, "own", "own", {"input_0": torch.zeros(100)}, Outcome())
            shared.once((number,), lambda trial=trial: numbers.append(trial.number) or trial)
        return numbers

    with shared.in_use():
        assert (computed(), computed()) == ([0, 1, 2], [1, 2])
        with shared.in_use(), shared.in_use():
            assert (computed(), computed()) == ([1, 2], [])
    assert computed() == [1, 2]
