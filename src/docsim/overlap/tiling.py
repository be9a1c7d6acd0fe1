"""Covers two sequences with their common runs: the longest first, and no term twice."""

import heapq
import re
from collections.abc import Iterator

import numpy as np

from docsim.runtime import Array, bounds_of
from docsim.runtime.keys import first_of, pair, second_of

Tile = tuple[int, int, int]  # start, other start, length
_FEW_PLACES = 4


def name_runs(one: Array, other: Array, shortest: int) -> Iterator[tuple[int, Array, Array]]:
    """Yield (length, names in one, names in other) for the runs of `shortest` terms, twice that, and so on.

    Runs have equal names exactly when they are equal. It stops at the first length at which none is shared.
    """
    # The mark between the two is unlike any term, so a run across it matches nothing.
    names = np.insert(np.unique(np.concatenate([one, other]), return_inverse=True)[1] + 1, len(one), 0)
    length = 1
    while length < min(len(one), len(other)):
        step = min(length, shortest - length) if length < shortest else length
        length += step
        names = np.unique(pair(names[:-step], names[step:]), return_inverse=True)[1]
        found = names[: max(len(one) - length + 1, 0)], names[len(one) + 1 :]
        if length >= shortest:
            if not np.isin(*found).any():
                return
            yield length, *found


def tile(one: Array, other: Array, shortest: int) -> list[Tile]:
    """Common runs of at least `shortest` terms that overlap on neither side, in their order in `one`."""
    free, other_free = np.ones(len(one), bool), np.ones(len(other), bool)
    tiles: list[Tile] = []
    levels = name_runs(one, other, shortest)
    first = next(levels, None)
    if first is None:
        return []
    if np.bincount(first[2]).max() <= _FEW_PLACES:  # As in most prose. Then every common run is a candidate at once.
        found = _candidates(*first[1:], np.arange(len(first[1])), np.arange(len(first[2])), shortest)
        return _place_longest_first(found, free, other_free, shortest)
    for length, names, other_names in reversed([first, *levels]):
        while found := _candidates(
            names, other_names, _free_starts(free, length), _free_starts(other_free, length), length
        ):
            for start, other_start, size in found:
                # A run that a longer one has cut into comes up again, as what is left of it.
                if free[start : start + size].all() and other_free[other_start : other_start + size].all():
                    before = _reach(one, other, free, other_free, start - 1, other_start - 1, -1)
                    size += before + _reach(one, other, free, other_free, start + size, other_start + size, 1)
                    start, other_start = start - before, other_start - before
                    free[start : start + size] = other_free[other_start : other_start + size] = False
                    tiles.append((start, other_start, size))
    return sorted(tiles)


def _place_longest_first(runs: list[Tile], free: Array, other_free: Array, shortest: int) -> list[Tile]:
    tiles, waiting = [], [(-size, start, other_start) for start, other_start, size in runs]
    heapq.heapify(waiting)
    while waiting:
        size, start, other_start = heapq.heappop(waiting)
        own, others = slice(start, start - size), slice(other_start, other_start - size)
        is_free = (free[own] & other_free[others]).tobytes()
        if 0 not in is_free:
            free[own] = other_free[others] = False
            tiles.append((start, other_start, -size))
            continue
        for piece in re.finditer(b"\x01{%d,}" % shortest, is_free):  # What longer runs have left of it.
            heapq.heappush(waiting, (-len(piece[0]), start + piece.start(), other_start + piece.start()))
    return sorted(tiles)


def _free_starts(free: Array, length: int) -> Array:
    taken = bounds_of(~free)
    return np.flatnonzero(taken[length:] == taken[:-length])


def _candidates(names: Array, other_names: Array, starts: Array, other_starts: Array, length: int) -> list[Tile]:
    """Common runs, longest first. Where a run has many places, the k-th in one is tried with the k-th in the other."""
    starts = starts[np.argsort(names[starts], kind="stable")]
    other_starts = other_starts[np.argsort(other_names[other_starts], kind="stable")]
    own, others = names[starts], other_names[other_starts]
    first = np.searchsorted(others, own)
    places = np.searchsorted(others, own, "right") - first
    rank = np.arange(len(own)) - np.searchsorted(own, own)
    tried = np.where(places <= _FEW_PLACES, places, rank < places)
    rows = np.repeat(np.arange(len(own)), tried)
    which = np.where(places[rows] <= _FEW_PLACES, np.arange(len(rows)) - bounds_of(tried)[rows], rank[rows])
    starts, shifts = starts[rows], other_starts[first[rows] + which] - starts[rows]

    keys = np.sort(pair(shifts, starts))
    heads = np.flatnonzero(np.diff(keys, prepend=keys[:1] - 2) != 1)
    starts, shifts, sizes = second_of(keys[heads]), first_of(keys[heads]), np.diff(heads, append=len(keys)) + length - 1
    order = np.lexsort((shifts, starts, -sizes))
    return list(zip(starts[order].tolist(), (starts + shifts)[order].tolist(), sizes[order].tolist(), strict=True))


def _reach(one: Array, other: Array, free: Array, other_free: Array, at: int, other_at: int, step: int) -> int:
    """How many free, equal terms there are from these places on, in the direction `step`."""
    count = 0
    while 0 <= at < len(one) and 0 <= other_at < len(other):
        if not (free[at] and other_free[other_at] and one[at] == other[other_at]):
            break
        at, other_at, count = at + step, other_at + step, count + 1
    return count
