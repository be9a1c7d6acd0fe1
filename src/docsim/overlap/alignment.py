"""Aligns one sequence of terms with another, through edits, rewording and changes of order.

Each term is explained in one of two ways. Either it was *taken* from the other text, from near where the last taken
term came from; or it is there by chance, as often as the two texts use it anyway. The log of the ratio of the two
likelihoods is its *evidence*. So a topic's own words count for little, and rare words in a like order for much. The
best explanation of the whole sequence is found by dynamic programming over the *matches*: places with the same term.
"""

import math
from typing import NamedTuple

import numpy as np

from docsim.runtime import Array, Ragged, kernel

_TAKEN = 0.7  # The share of a reused stretch's terms that come from its source.
_IN_STEP = 0.35  # The share of those that keep their distance from the last.
_SPREAD = 4  # How far the others move, on average.
_RAREST = 1 / 2000  # Two texts cannot show that a term is rarer than this.
_FEWEST = 200  # Nor do two short ones show that it is common, so they count as this many terms.
_OPENING = 10  # The evidence that a chain must have to be worth beginning.
_LONGEST_MISS = 12  # Terms in a row.
_REACH = 40  # The farthest that a term may have moved.
_MOST_PLACES = 24  # A term that the other text has more often is matched only inside a common run.
_MOVED = _TAKEN * (1 - _IN_STEP) * np.exp(-np.arange(_REACH + 1) / _SPREAD) / (2 * _SPREAD)
_MOVED[0] = _TAKEN * _IN_STEP


class Chains(NamedTuple):
    """Stretches of the first sequence, in order, each with the stretch of the other that explains it."""

    bounds: Array  # Rows of: first, last, other first, other last.
    evidence: Array  # Beyond what it takes to begin one.


class _Matches(NamedTuple):
    """Grouped by the first sequence's places."""

    other_places: Array
    totals: Array  # The evidence of the best explanation that ends in this match.
    previous: Array  # The match before it in that, or -1.
    opens: Array  # Whether it begins a chain.


class Aligner:
    """One sequence, ready to be aligned with many. Terms that are not `counted` are no evidence either way."""

    def __init__(self, terms: Array, counted: Array | None = None) -> None:
        self._distinct, self._numbers, self._counts = np.unique(terms, return_inverse=True, return_counts=True)
        self._is_counted = np.ones(len(terms), bool) if counted is None else counted
        self._counted = np.flatnonzero(self._is_counted)

    def chains(self, other: Array, hints: Array | None = None, within: Array | None = None) -> Chains:
        """`hints` has, for each place inside a known common run, its place in `other`; and otherwise -1.

        With `within`, only these ascending places are aligned.
        """
        if not (len(self._numbers) and len(other)):
            return Chains(np.empty((0, 4), np.int64), np.empty(0))
        places = self._counted if within is None else within[self._is_counted[within]]
        hints = np.full(len(places), -1) if hints is None else hints[places]
        lists = Ragged(np.empty(len(other), np.int32), np.zeros(len(self._distinct) + 1, np.int64))
        _list_places(self._distinct, np.ascontiguousarray(other), np.empty(len(other), np.int64), *lists)
        places, numbers, chance = places.copy(), self._numbers[places], np.empty(len(places))
        bounds, total = np.zeros(len(places) + 1, np.int64), max(len(self._numbers) + len(other), _FEWEST)
        rows = _count_matches(self._counts, lists.bounds, total, places, numbers, hints, chance, bounds)
        places, bounds = places[:rows], bounds[: rows + 1]
        matches = _Matches(*(np.empty(bounds[-1], kind) for kind in (np.int64, float, np.int64, bool)))
        found = Chains(np.empty((len(places), 4), np.int64), np.empty(len(places)))
        count = _align(places, numbers, hints, lists, chance, bounds, matches, np.empty(_LONGEST_MISS, np.int64), found)
        return Chains(found.bounds[:count][::-1], found.evidence[:count][::-1])


@kernel
def _list_places(distinct: Array, other: Array, numbers: Array, places: Array, bounds: Array) -> None:
    """For each of the ascending `distinct` terms, its places in `other`. `bounds` comes as zeros."""
    for place in range(len(other)):
        number, size = 0, len(distinct)
        while size > 1:
            number += (size >> 1) * (distinct[number + (size >> 1)] <= other[place])
            size -= size >> 1
        numbers[place] = number if distinct[number] == other[place] else -1
        bounds[number] += numbers[place] >= 0
    for number in range(len(distinct)):
        bounds[number + 1] += bounds[number]
    for place in range(len(other) - 1, -1, -1):
        if numbers[place] >= 0:
            bounds[numbers[place]] -= 1
            places[bounds[numbers[place]]] = place


@kernel
def _count_matches(
    counts: Array, lists: Array, total: int, places: Array, numbers: Array, hints: Array, chance: Array, bounds: Array
) -> int:
    """Move the places that take part to the front, with their numbers and hints; fill the rest beside them; count them.

    `counts` and the bounds `lists` say how often each sequence has a term, and `total` is the length of both.
    """
    rows = 0
    for at in range(len(places)):
        size = lists[numbers[at] + 1] - lists[numbers[at]]
        if size <= _MOST_PLACES or hints[at] >= 0:
            places[rows], numbers[rows], hints[rows] = places[at], numbers[at], hints[at]
            chance[rows] = max((counts[numbers[at]] + size - 1) / total, _RAREST)
            bounds[rows + 1] = bounds[rows] + (size if size <= _MOST_PLACES else 1)
            rows += 1
    return rows


@kernel
def _align(
    places: Array,
    numbers: Array,
    hints: Array,
    lists: Ragged,
    chance: Array,
    bounds: Array,
    matches: _Matches,
    cursors: Array,
    found: Chains,
) -> int:
    """Fill `found` from the last chain to the first, and count them."""
    other_places, totals, previous, opens = matches
    missed, best, best_match = math.log(1 - _TAKEN), 0.0, -1
    for row in range(len(places)):
        first, before, before_match = lists.bounds[numbers[row]], best, best_match
        is_common = lists.bounds[numbers[row] + 1] - first > _MOST_PLACES
        for earlier in range(max(row - _LONGEST_MISS, 0), row):
            cursors[row - earlier - 1] = bounds[earlier]
        for match in range(bounds[row], bounds[row + 1]):
            other_places[match] = hints[row] if is_common else lists.values[first + match - bounds[row]]
            total, origin, is_first = before - _OPENING, before_match, True
            for earlier in range(row - 1, max(row - _LONGEST_MISS, 0) - 1, -1):
                expected = other_places[match] - (places[row] - places[earlier])
                start, stop = cursors[row - earlier - 1], bounds[earlier + 1]
                while start < stop and other_places[start] < expected - _REACH:
                    start += 1
                cursors[row - earlier - 1] = start  # A place's matches ascend, so none before this is needed again.
                for candidate in range(start, stop):
                    shift = abs(other_places[candidate] - expected)
                    if shift > _REACH:
                        break
                    if other_places[candidate] != other_places[match]:
                        value = totals[candidate] + missed * (row - earlier - 1)
                        value += math.log(_MOVED[shift] / chance[row] + 1 - _TAKEN)
                        if value > total:
                            total, origin, is_first = value, candidate, False
            totals[match], previous[match], opens[match] = total, origin, is_first
            if total > best:
                best, best_match = total, match
    count, match, row, is_last = 0, best_match, len(places) - 1, True
    while match >= 0:
        while bounds[row] > match:
            row -= 1
        chain = found.bounds[count]
        if is_last:
            chain[1], chain[2], chain[3], found.evidence[count] = places[row], other_places[match], 0, totals[match]
        chain[0], chain[2], chain[3] = (
            places[row],
            min(chain[2], other_places[match]),
            max(chain[3], other_places[match]),
        )
        is_last = opens[match]
        if is_last:
            found.evidence[count] -= totals[match] + _OPENING
            count += 1
        match = previous[match]
    return count
