"""Posting lists: for each term, the vectors that have it."""

import math
from itertools import pairwise

import numpy as np

from docsim.linking.vectors import Vectors, term_of, weight_of
from docsim.runtime.arrays import bounds_of
from docsim.runtime.intrinsics import prefetch
from docsim.runtime.jit import Array, kernel, signed, unsigned
from docsim.runtime.keys import pair, rank_key
from docsim.runtime.ragged import Ragged
from docsim.runtime.workers import Workers, ranges

# A posting is the rank key of a vector's weight for the term; or of its length over that term and all commoner ones;
# or, as an index stores it, pair(vector, weight).
BY_WEIGHT, BY_REST, BY_NUMBER = range(3)
_ALONE = Workers(1)
_MOST_SHARES = 4  # Each takes a count for every term.
_POSTINGS_PER_TASK = 1 << 18
_SHORT = 48  # NumPy's vectorised sort beats a compiled one from this length on, even at a Python call for each list.


def post(vectors: Vectors, members: Array, is_posted: Array, kind: int, workers: Workers = _ALONE) -> Ragged:
    """Rank keys come best first. The list of a term that is not posted is empty."""
    shares = [
        members[slice(*span)] for span in ranges(len(members), len(members) // min(workers.threads, _MOST_SHARES) + 1)
    ]
    places = np.zeros((len(shares) + 1, len(is_posted)), np.int64)
    list(workers.map(lambda share: _count(vectors, shares[share], places[share + 1]), range(len(shares))))
    np.cumsum(places, axis=0, out=places)
    bounds = bounds_of(places[-1] * is_posted)
    places = np.where(is_posted, places[:-1] + bounds[:-1], -1)
    keys = np.empty(bounds[-1], np.int64)
    list(workers.map(lambda share: _fill(vectors, shares[share], kind, places[share], keys), range(len(shares))))

    def sort(span: tuple[int, int]) -> None:
        own = bounds[span[0] : span[1] + 1]
        _sort_short(keys, own)
        is_long = np.diff(own) > _SHORT
        for start, stop in zip(own[:-1][is_long].tolist(), own[1:][is_long].tolist(), strict=True):
            keys[start:stop].sort()
        np.negative(keys[own[0] : own[-1]], out=keys[own[0] : own[-1]])

    if kind != BY_NUMBER:
        cuts = np.unique(bounds.searchsorted([*range(0, len(keys), _POSTINGS_PER_TASK), len(keys)]))
        list(workers.map(sort, pairwise(cuts.tolist())))
    return Ragged(keys, bounds)


@kernel
def _count(vectors: Vectors, members: Array, counts: Array) -> None:
    for vector in members:
        for at in range(unsigned(vectors.spans[vector, 0]), unsigned(vectors.spans[vector, 1])):
            counts[unsigned(term_of(vectors.entries[at]))] += 1


@kernel
def _fill(vectors: Vectors, members: Array, kind: int, places: Array, keys: Array) -> None:
    """Rank keys are negated, so that a sort puts the best first. A term whose place is negative is left out."""
    for at, vector in enumerate(members):
        squares, ahead = 0, members[min(at + 2, len(members) - 1)]
        for place in range(unsigned(vectors.spans[ahead, 0]), unsigned(vectors.spans[ahead, 1])):
            prefetch(keys, places[unsigned(term_of(vectors.entries[place]))])
        for entry in vectors.entries[vectors.spans[vector, 0] : vectors.spans[vector, 1]]:
            term, value, squares = (
                unsigned(term_of(entry)),
                weight_of(entry),
                squares + weight_of(entry) * weight_of(entry),
            )
            if kind == BY_REST:
                value = signed(math.sqrt(squares) + 1.01)  # Rounded up, since it serves as a bound.
            if places[term] >= 0:
                keys[unsigned(places[term])] = pair(vector, value) if kind == BY_NUMBER else -rank_key(value, vector)
                places[term] += 1


@kernel
def _sort_short(keys: Array, bounds: Array) -> None:
    for row in range(len(bounds) - 1):
        start, stop = bounds[row], bounds[row + 1]
        for last in range(start + 1, stop if stop - start <= _SHORT else start):
            key = keys[last]
            for at in range(unsigned(start), unsigned(last)):  # Without a branch, which would be mispredicted.
                keys[at], key = min(keys[at], key), max(keys[at], key)
            keys[last] = key
