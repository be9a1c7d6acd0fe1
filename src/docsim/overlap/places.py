"""Sorts the places of a collection by their terms, and takes a value for each back to the order of the texts.

A place travels with the terms that follow it. So both ways, the texts are read in order and never at random.
"""

from typing import NamedTuple

import numpy as np

from docsim.overlap.texts import Texts
from docsim.runtime import Array, Workers, bounds_of, helper, kernel, signed, unsigned
from docsim.runtime.intrinsics import prefetch

# The columns of a sorted place: its text's label, its offset in that text, and the terms that follow it.
LABEL, OFFSET, FOLLOWING = range(3)
CARRIED_TERMS = 3  # Few runs that repeat are longer.
COLUMNS = FOLLOWING + CARRIED_TERMS
MOST_STRETCHES = 8  # Each has a counter for every term.
_PIECE = 512


class _Stretch(NamedTuple):
    """Texts that lie together, for one thread."""

    terms: Array
    spans: Array
    labels: Array


class _Piece(NamedTuple):
    places: Array
    rows: Array


class Places:
    """The places of term `t` are those from `bounds[t]` to `bounds[t + 1]`, and those of one text are adjacent."""

    def __init__(self, texts: Texts, labels: Array, term_count: int, workers: Workers) -> None:
        order, count = np.argsort(texts.spans[:, 0]), min(workers.threads, MOST_STRETCHES)
        cuts = np.searchsorted(texts.spans[order, 0], np.arange(1, count) * len(texts.terms) // count)
        self._stretches = [_Stretch(texts.terms, texts.spans[some], labels[some]) for some in np.split(order, cuts)]
        self._workers, self._sizes = workers, np.zeros((count, term_count + 1), np.int64)
        list(workers.map(lambda number: _count(self._stretches[number], self._sizes[number]), range(count)))
        self._sizes[:, 0] = 0  # The end of a field is no term.
        self.bounds = bounds_of(self._sizes.sum(axis=0))

    def sort(self, low: int, high: int, rows: Array) -> None:
        """Fill the rows with the places of the terms from `low` to `high`."""
        list(self._workers.map(lambda share: _sort(*share, rows), self._shares(low, high)))

    def unsort(self, low: int, high: int, values: Array, added: Array, by_place: Array) -> None:
        """Give each of those places the value that stands beside its row, plus what is `added` for its term."""
        list(self._workers.map(lambda share: _unsort(*share, values, added, by_place), self._shares(low, high)))

    def _shares(self, low: int, high: int) -> list[tuple[_Stretch, int, Array, _Piece]]:
        """Each stretch with its first row for each term, and room for a piece."""
        sizes = self._sizes[:, low:high]
        starts = np.cumsum(sizes, axis=0) - sizes + (self.bounds[low:high] - self.bounds[low])
        return [
            (stretch, low, own, _Piece(*np.empty((2, _PIECE), np.uint64)))
            for stretch, own in zip(self._stretches, starts, strict=True)
        ]


@kernel
def _count(stretch: _Stretch, sizes: Array) -> None:
    for text in range(len(stretch.spans)):
        for place in range(unsigned(stretch.spans[text, 0]), unsigned(stretch.spans[text, 1])):
            sizes[stretch.terms[place]] += 1


@helper
def _take_rows(terms: Array, start: int, stop: int, low: int, ends: Array, piece: _Piece) -> int:
    """Of a piece of a text, the places that have one of the terms from `low` on. Returns how many there are.

    A load that may follow a store to its address waits for all earlier stores, so the rows get a loop of their own.
    """
    count = 0
    for place in range(unsigned(start), unsigned(min(start + _PIECE, stop))):
        piece.places[unsigned(count)] = place
        count += unsigned(terms[place] - low) < unsigned(len(ends))
    for at in range(count):
        term = unsigned(terms[piece.places[at]] - low)
        piece.rows[at] = ends[term]
        ends[term] += 1
    return count


@kernel
def _sort(stretch: _Stretch, low: int, ends: Array, piece: _Piece, rows: Array) -> None:
    terms, last = stretch.terms, unsigned(len(stretch.terms) - 1)
    for text in range(len(stretch.spans)):
        first, stop, label = stretch.spans[text, 0], stretch.spans[text, 1], stretch.labels[text]
        for start in range(first, stop, _PIECE):
            count = _take_rows(terms, start, stop, low, ends, piece)
            for at in range(count):
                prefetch(rows, signed(piece.rows[at]) * COLUMNS + COLUMNS - 1)
                prefetch(terms, signed(piece.places[at]) + _PIECE)
            for at in range(count):
                place, row = piece.places[at], piece.rows[at]
                rows[row, LABEL], rows[row, OFFSET] = label, place - unsigned(first)
                for step in range(CARRIED_TERMS):
                    rows[row, FOLLOWING + step] = terms[min(place + unsigned(step + 1), last)]


@kernel
def _unsort(
    stretch: _Stretch, low: int, ends: Array, piece: _Piece, values: Array, added: Array, by_place: Array
) -> None:
    for text in range(len(stretch.spans)):
        for start in range(stretch.spans[text, 0], stretch.spans[text, 1], _PIECE):
            for at in range(_take_rows(stretch.terms, start, stretch.spans[text, 1], low, ends, piece)):
                place = piece.places[at]
                prefetch(stretch.terms, signed(place) + _PIECE)
                prefetch(by_place, signed(place) + _PIECE)
                by_place[place] = values[piece.rows[at]] + added[unsigned(stretch.terms[place] - low)]
