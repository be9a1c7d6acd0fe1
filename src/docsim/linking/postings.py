"""Posting lists: for each term, the vectors that have it."""

from collections.abc import Callable

import numpy as np

from docsim.linking.vectors import Vectors, term_of, weight_of
from docsim.runtime import Array, Ragged, bounds_of, ranges
from docsim.runtime.keys import rank_key
from docsim.runtime.ragged import count_rows, invert

Posting = Callable[[Ragged, Array], Array]  # Given some vectors and the number beside each entry, what each posts.
_VECTORS_AT_ONCE = 4096


def post(vectors: Vectors, members: Array, is_posted: Array, posting: Posting) -> Ragged:
    """The lists in the order of `members`. That of a term that is not posted is empty."""
    pieces = [members[start:stop] for start, stop in ranges(len(members), _VECTORS_AT_ONCE)]
    sizes = count_rows((term_of(vectors.copy(piece).values) for piece in pieces), len(is_posted)) * is_posted
    has_all = is_posted.all()

    def postings_of(piece: Array) -> tuple[Array, Array]:
        some = vectors.copy(piece)
        terms = term_of(some.values)
        return terms if has_all else np.where(is_posted[terms], terms, -1), posting(some, piece.repeat(some.sizes))

    return invert(sizes, map(postings_of, pieces), np.int64)


def best_first(vectors: Vectors, members: Array, is_posted: Array, posting: Posting) -> Ragged:
    lists = post(vectors, members, is_posted, lambda some, numbers: -posting(some, numbers))
    # NumPy's vectorised sort beats a compiled one, even at a Python call for each list.
    unsorted = np.flatnonzero(lists.sizes > 1)
    for start, stop in zip(lists.bounds[unsorted].tolist(), lists.bounds[unsorted + 1].tolist(), strict=True):
        lists.values[start:stop].sort()
    np.negative(lists.values, out=lists.values)
    return lists


def by_weight(vectors: Ragged, numbers: Array) -> Array:
    return rank_key(weight_of(vectors.values), numbers)


def by_rest(vectors: Ragged, numbers: Array) -> Array:
    """By the vector's length over this term and all commoner ones: rounded up, since it serves as a bound."""
    squares = bounds_of(weight_of(vectors.values) ** 2)  # The sum wraps round, and its differences are still right.
    return rank_key(np.sqrt(squares[1:] - squares[vectors.bounds[:-1]].repeat(vectors.sizes)) + 1.01, numbers)
