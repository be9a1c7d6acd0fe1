"""Posting lists: for each term, the vectors that have it."""

import math

import numpy as np

from docsim.linking.vectors import Vectors, term_of, weight_of
from docsim.runtime.jit import Array, kernel, signed
from docsim.runtime.keys import pair, rank_key
from docsim.runtime.ragged import Ragged, count_rows, invert
from docsim.runtime.workers import ranges

# A posting is the rank key of a vector's weight for the term; or of its length over that term and all commoner ones;
# or, as an index stores it, pair(vector, weight).
BY_WEIGHT, BY_REST, BY_NUMBER = range(3)
_VECTORS_AT_ONCE = 1024


def post(vectors: Vectors, members: Array, is_posted: Array, kind: int) -> Ragged:
    """Rank keys come best first. The list of a term that is not posted is empty."""
    pieces = [members[start:stop] for start, stop in ranges(len(members), _VECTORS_AT_ONCE)]

    def postings_of(piece: Array) -> tuple[Array, Array]:
        terms = np.empty(np.diff(vectors.spans[piece]).sum(), np.int32)
        _postings(vectors, piece, is_posted, kind, terms, keys := np.empty(len(terms), np.int64))
        return terms, keys

    sizes = count_rows((term_of(vectors.copy(piece).values) for piece in pieces), len(is_posted)) * is_posted
    keys, bounds = lists = invert(sizes, map(postings_of, pieces), np.int64)
    if kind != BY_NUMBER:
        # NumPy's vectorised sort beats a compiled one, even at a Python call for each list.
        for start, stop in zip(bounds[:-1][sizes > 1].tolist(), bounds[1:][sizes > 1].tolist(), strict=True):
            keys[start:stop].sort()
        np.negative(keys, out=keys)
    return lists


@kernel
def _postings(vectors: Vectors, members: Array, is_posted: Array, kind: int, terms: Array, keys: Array) -> None:
    """Rank keys are negated, so that a sort puts the best first."""
    written = 0
    for vector in members:
        squares = 0
        for entry in vectors.entries[vectors.spans[vector, 0] : vectors.spans[vector, 1]]:
            value, squares = weight_of(entry), squares + weight_of(entry) * weight_of(entry)
            if kind == BY_REST:
                value = signed(math.sqrt(squares) + 1.01)  # Rounded up, since it serves as a bound.
            terms[written] = term_of(entry) if is_posted[term_of(entry)] else -1
            keys[written] = pair(vector, value) if kind == BY_NUMBER else -rank_key(value, vector)
            written += 1
