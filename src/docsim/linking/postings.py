"""Posting lists: for each term, the vectors that have it, best first."""

import math
from typing import NamedTuple

import numpy as np

from docsim.linking.vectors import LOW_HALF, Vectors, pack
from docsim.runtime.arrays import bounds_of
from docsim.runtime.intrinsics import prefetch
from docsim.runtime.jit import Array, kernel, signed


class Postings(NamedTuple):
    """The list of term `t` is `keys[bounds[t]:bounds[t + 1]]`: `pack(value, vector)`, in descending order."""

    bounds: Array
    keys: Array


def build_postings(vectors: Vectors, members: Array, is_posted: Array, *, by_rest: bool) -> Postings:
    """The value is the term's weight, or `by_rest`, the vector's length over this term and all commoner ones."""
    sizes = np.zeros(len(is_posted), np.int64)
    _count_terms(vectors, members, sizes)
    sizes *= is_posted
    bounds = bounds_of(sizes)
    keys = np.empty(bounds[-1], np.int64)
    _fill_negated(vectors, members, by_rest, np.where(is_posted, bounds[:-1], -1), keys)
    # NumPy's vectorised sort beats a compiled one, even at a Python call for each list.
    unsorted = np.flatnonzero(sizes > 1)
    for start, stop in zip(bounds[unsorted].tolist(), bounds[unsorted + 1].tolist(), strict=True):
        keys[start:stop].sort()
    return Postings(bounds, np.negative(keys, out=keys))


@kernel
def _count_terms(vectors: Vectors, members: Array, sizes: Array) -> None:
    for vector in members:
        for at in range(vectors.spans[vector, 0], vectors.spans[vector, 1]):
            sizes[vectors.entries[at] >> 32] += 1


@kernel
def _fill_negated(vectors: Vectors, members: Array, by_rest: bool, ends: Array, keys: Array) -> None:
    for position, vector in enumerate(members):
        near, far = members[min(position + 1, len(members) - 1)], members[min(position + 2, len(members) - 1)]
        for at in range(vectors.spans[far, 0], vectors.spans[far, 1]):
            prefetch(ends, vectors.entries[at] >> 32)
        for at in range(vectors.spans[near, 0], vectors.spans[near, 1]):
            prefetch(keys, ends[vectors.entries[at] >> 32])
        squares = 0
        for at in range(vectors.spans[vector, 0], vectors.spans[vector, 1]):
            term, value = vectors.entries[at] >> 32, vectors.entries[at] & LOW_HALF
            if by_rest:
                squares += value * value
                value = signed(math.sqrt(squares) + 1.01)  # Rounded up, since it serves as a bound.
            if ends[term] >= 0:
                keys[ends[term]] = -pack(value, vector)
                ends[term] += 1
