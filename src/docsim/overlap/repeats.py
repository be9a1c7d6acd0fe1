"""Finds the runs of one sequence in others. Terms are compared, so a match is exact."""

import numpy as np

from docsim.runtime import Array, kernel, signed, unsigned
from docsim.runtime.hashing import GOLDEN
from docsim.runtime.numbering import are_equal


class RunTable:
    """The runs of `length` terms in a sequence. A run's *name* is the first place at which it begins."""

    def __init__(self, sequence: Array, length: int) -> None:
        self._sequence, self._length = sequence, length
        self._slots = np.full(4 << len(sequence).bit_length(), -1, np.int32)
        self.names = self.find(sequence, enter=True)

    def find(self, other: Array, where: Array | None = None, enter: bool = False) -> Array:
        """For each place of `other`, the name of the run that begins there, or -1. Only `where` is looked at."""
        names, where = np.full(len(other), -1, np.int32), np.ones(len(other), bool) if where is None else where
        _match(self._sequence, self._slots, self._length, other, where, enter, names)
        return names

    def starts_of(self, names: Array) -> Array:
        """For each place of the sequence: whether one of these runs begins there."""
        is_named = np.zeros(len(self.names) + 1, bool)
        is_named[names] = True
        is_named[-1] = False
        return is_named[self.names]


def within_runs(starts: Array, length: int) -> Array:
    """The places inside runs of `length` terms that begin at the marked places."""
    inside = starts.copy()
    for shift in range(1, length):
        inside[shift:] |= starts[:-shift]
    return inside


@kernel
def _match(sequence: Array, slots: Array, length: int, other: Array, where: Array, enter: bool, names: Array) -> None:
    mask = len(slots) - 1
    for place in range(len(other) - length + 1):
        if not where[place]:
            continue
        state, is_run = unsigned(0), True
        for at in range(place, place + length):
            state = (state + other[at]) * GOLDEN
            is_run &= other[at] != 0
        if is_run:
            slot = signed(state >> unsigned(32)) & mask
            while slots[slot] >= 0 and not are_equal(sequence, slots[slot], other, place, length):
                slot = (slot + 1) & mask
            if enter and slots[slot] < 0:
                slots[slot] = place
            names[place] = slots[slot]
