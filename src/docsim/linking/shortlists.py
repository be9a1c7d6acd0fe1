"""The best keys that each query has been offered. An offer is appended, and a list is cut down only when it is full.

That touches one cache line for an offer, where a sorted list takes eight.
"""

from typing import NamedTuple

import numpy as np

from docsim.linking.vectors import insert_best, select_largest
from docsim.runtime import Array, Run, helper, kernel, ranges, unsigned
from docsim.runtime.intrinsics import atomic_or, atomic_store, prefetch
from docsim.runtime.keys import rank_key, second_of

_LOCKED = 1 << 62
_ROWS_PER_TASK = 4096
_LOOK_AHEAD = 16


class Shortlists(NamedTuple):
    """Any threads may offer at once. No neighbour may be offered to one row twice."""

    keys: Array  # A row for each query, with room for more than `size`.
    marks: Array  # For each row: the key that an offer must beat, with its lock in _LOCKED; and how many keys it has.
    size: int

    @staticmethod
    def above(floors: Array, size: int) -> "Shortlists":
        marks = np.zeros((len(floors), 2), np.int64)
        marks[:, 0] = rank_key(floors - 1, -1)
        return Shortlists(np.empty((len(floors), room_for(size)), np.int64), marks, size)

    def finish(self, run: Run) -> Array:
        """Each row's `size` best, ascending. An unused place numbers no vector. This uses up the lists."""
        (count, room), size, flat = self.keys.shape, self.size, self.keys.reshape(-1)

        def sort(span: tuple[int, int]) -> Array:
            keys = self.keys[slice(*span)]
            _fill_up(keys, self.marks[slice(*span)])
            keys.sort()
            return keys[:, room - size :]

        spans = ranges(count, _ROWS_PER_TASK)
        for (start, stop), best in zip(spans, run.workers.map(sort, spans), strict=True):
            flat[start * size : stop * size].reshape(-1, size)[:] = best  # Only over rows that are done.
        return flat[: count * size].reshape(count, size)


def room_for(size: int) -> int:
    return size + size // 3 + 4


@helper
def threshold_of(lists: Shortlists, row: int) -> int:
    """Thresholds only rise, so a stale one is safe."""
    return lists.marks[unsigned(row), 0] & ~_LOCKED


@helper
def deliver(lists: Shortlists, takers: Array, offers: Array) -> None:
    """Each of `takers` is a row and where its offers end."""
    start = 0
    for ahead in range(len(takers) + _LOOK_AHEAD):
        if ahead < len(takers):
            place = takers[ahead, 0] * lists.keys.shape[1] + lists.marks[unsigned(takers[ahead, 0]), 1]
            prefetch(lists.keys, place)
            prefetch(lists.keys, place + 7)
        if ahead >= _LOOK_AHEAD:
            at = unsigned(ahead - _LOOK_AHEAD)
            _offer(lists, takers[at, 0], offers[unsigned(start) : unsigned(takers[at, 1])])
            start = takers[at, 1]


@helper
def _offer(lists: Shortlists, row: int, offers: Array) -> None:
    keys, threshold = lists.keys[unsigned(row)], _LOCKED
    while threshold & _LOCKED:
        threshold = atomic_or(lists.marks, 2 * row, _LOCKED)
    count = lists.marks[unsigned(row), 1]
    for key in offers:
        keys[unsigned(count)] = key
        count += key > threshold
        if count == len(keys):
            count, threshold = select_largest(keys, count, lists.size), keys[0]
            for at in range(unsigned(count)):
                threshold = min(threshold, keys[at])
    lists.marks[unsigned(row), 1] = count
    atomic_store(lists.marks, 2 * row, threshold)


@kernel
def _fill_up(keys: Array, marks: Array) -> None:
    for row in range(len(keys)):
        for at in range(unsigned(marks[row, 1]), unsigned(keys.shape[1])):
            keys[row, at] = rank_key(0, -1)


@kernel
def merge_offers(best: Array, rows: Array, keys: Array) -> None:
    """Enter each key in its row of `best`, whose rows ascend. A neighbour keeps its highest score."""
    for at, key in enumerate(keys):
        own, previous = best[rows[at]], 0
        if key > own[0]:
            for place in range(len(own)):
                previous |= own[place] if second_of(own[place] ^ key) == 0 else 0
            if previous < key:
                insert_best(own, 0, len(own), key, previous)
