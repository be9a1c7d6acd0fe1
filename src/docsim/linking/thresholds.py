"""A first threshold for each query: a score that enough targets reach on one term alone."""

from typing import NamedTuple

import numpy as np

from docsim.linking.shortlists import Shortlists
from docsim.linking.traits import have_one
from docsim.linking.vectors import ONE, Vectors, insert_best, term_of, to_score, weight_of
from docsim.runtime import Array, Ragged, Workers, kernel, unsigned
from docsim.runtime.keys import number_of, rank_key, value_of

_MOST_SHARES = 4  # Of the terms. Each reads all vectors.


class Heads(NamedTuple):
    """The heaviest targets of each term that has enough, as ascending rank keys. Row 0 is for all other terms."""

    rows: Array  # By term.
    reached: Array  # By term: the weight that enough of its targets have.
    keys: Array


def find_heads(vectors: Vectors, targets: Array, sizes: Array, size: int, length: int, workers: Workers) -> Heads:
    """Up to `length` for each term whose list has `size` or more, by `sizes`."""
    rows = np.cumsum(is_long := sizes >= size, dtype=np.int32) * is_long
    keys = np.full((rows.max(initial=0) + 1, length), rank_key(0, -1))
    shares = min(workers.threads, _MOST_SHARES)

    def fill(share: int) -> None:
        lowest = np.where(is_long & (rows % shares == share), np.int32(0), np.int32(2**31 - 1))
        _find_heads(vectors, targets, Heads(rows, lowest, keys))

    list(workers.map(fill, range(shares)))
    return Heads(rows, value_of(keys[:, length - size]).astype(np.int32)[rows], keys)


@kernel
def _find_heads(vectors: Vectors, targets: Array, heads: Heads) -> None:
    lowest = heads.reached
    for target in targets:
        for at in range(unsigned(vectors.spans[target, 0]), unsigned(vectors.spans[target, 1])):
            term, weight = unsigned(term_of(vectors.entries[at])), weight_of(vectors.entries[at])
            if weight > lowest[term]:
                own = heads.keys[heads.rows[term]]
                insert_best(own, 0, len(own), rank_key(weight, target), own[0])
                lowest[term] = value_of(own[0])


@kernel
def start_lists(
    vectors: Vectors, queries: Array, is_target: Array, heads: Heads, traits: Ragged, lists: Shortlists, first: int
) -> None:
    """A target finds itself, unless its traits bar that. Targets that they bar do not count towards a threshold."""
    has_traits = len(traits.bounds) > 0
    for query in queries:
        product = best = 0
        for entry in vectors.entries[vectors.spans[query, 0] : vectors.spans[query, 1]]:
            own = weight_of(entry) * heads.reached[unsigned(term_of(entry))]
            best, product = entry if own > product else best, max(own, product)
        if has_traits:
            wanted, product = lists.size, 0
            for key in heads.keys[heads.rows[term_of(best)], ::-1]:
                wanted -= value_of(key) > 0 and not have_one(traits, query, traits, number_of(key))
                product = max(product, weight_of(best) * value_of(key) * (wanted == 0))
        marks = lists.marks[query - first]
        marks[0] = max(marks[0], rank_key(min(to_score(product), ONE) - 1, -1))
        if is_target[query] and not (has_traits and have_one(traits, query, traits, query)):
            lists.keys[query - first, 0], marks[1] = rank_key(ONE, query), 1
