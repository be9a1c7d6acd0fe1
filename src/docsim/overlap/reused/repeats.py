"""Where a document has a passage again. A pair counts it once, but a reader must see each use."""

from collections.abc import Iterator

import numpy as np

from docsim.overlap.reused.words import SPAN, SPELLING, TERM, characters
from docsim.runtime import Array
from docsim.runtime.keys import first_of

Span = tuple[int, int]


class Repeats:
    """Of one document, whose `words` are as `words_of` gives them. All spans are in characters."""

    def __init__(self, words: Array) -> None:
        self._words, self._starts = words, first_of(words[:, SPAN])
        _, self._names, self._counts = np.unique(words[:, SPELLING], return_inverse=True, return_counts=True)
        self._places, self._ends = np.argsort(self._names, kind="stable"), np.cumsum(self._counts)

    def find(self, passages: list[Span]) -> list[list[int]]:
        """For each of one pair's passages, how many words on it is used again. No use overlaps another."""
        ranges = np.searchsorted(self._starts, passages).tolist()
        is_taken = np.zeros(len(self._words), bool)
        for first, stop in ranges:
            is_taken[first:stop] = True
        return [list(self._shifts(*self._core(first, stop), is_taken)) for first, stop in ranges]

    def moved(self, passage: Span, shift: int, parts: list[Span]) -> list[Span]:
        """These parts of a passage, in its use `shift` words on."""
        first, stop = np.searchsorted(self._starts, passage).tolist()
        first, stop = self._core(first, stop, shift)
        ranges = np.searchsorted(self._starts, parts).reshape(-1, 2).clip(first, stop) + shift
        firsts, stops = ranges[ranges[:, 0] < ranges[:, 1]].T
        return [(start, end) for start, end in characters(self._words, firsts, stops - 1).tolist()]

    def _core(self, first: int, stop: int, shift: int | None = None) -> Span:
        """Less the stop words at its edges, which may be a neighbour's. With `shift`, less those that differ there."""
        terms = (np.flatnonzero(self._words[first:stop, TERM]) + first).tolist()
        low, high = (terms[0], terms[-1] + 1) if terms else (first, first)
        if shift is not None:
            while low > max(first, -shift) and self._names[low - 1] == self._names[low - 1 + shift]:
                low -= 1
            while high < min(stop, len(self._names) - shift) and self._names[high] == self._names[high + shift]:
                high += 1
        return low, high

    def _shifts(self, first: int, stop: int, is_taken: Array) -> Iterator[int]:
        if first == stop:
            return
        names = self._names[first:stop]
        rarest = int(self._counts[names].argmin())
        end = self._ends[names[rarest]]
        starts = self._places[end - self._counts[names[rarest]] : end] - rarest
        starts = starts[(starts >= 0) & (starts + len(names) <= len(is_taken))]
        for at in range(min(len(names), 8)):  # Most are ruled out at once.
            starts = starts[(self._names[starts + at] == names[at]) & ~is_taken[starts + at]]
        for start in starts.tolist():
            there = slice(start, start + len(names))
            if not is_taken[there].any() and np.array_equal(self._names[there], names):
                is_taken[there] = True
                yield start - first
