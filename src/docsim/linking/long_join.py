"""The join for long lists, which adds up whole posting lists. `Join` takes time by the square of a list's length."""

from typing import NamedTuple

import numpy as np

from docsim.linking.postings import BY_NUMBER, post
from docsim.linking.traits import have_one
from docsim.linking.vectors import Vectors, select_largest, term_of, to_score, weight_of
from docsim.runtime import Array, Ragged, Run, kernel, per_thread, ranges, signed, unsigned
from docsim.runtime.keys import KEY_BYTES, first_of, rank_key, second_of

_QUERIES_PER_TASK = 64
_FEWEST_QUERIES = 256


class _Scratch(NamedTuple):
    sums: Array  # By target. All zero between queries.
    keys: Array  # The targets that have a sum, and then their keys.


class LongJoin:
    """As `Join`, under all terms."""

    def __init__(
        self, vectors: Vectors, is_target: Array, term_count: int, size: int, run: Run, traits: Ragged
    ) -> None:
        self._vectors, self._size, self._run, self._traits = vectors, size, run, traits
        postings = int(np.diff(vectors.spans).sum(where=is_target[:, None]))
        run.memory.require(KEY_BYTES * (postings + 2 * run.workers.threads * len(is_target)), "the posting lists")
        with run.stage("postings"):
            self._postings = post(vectors, np.flatnonzero(is_target), np.ones(term_count, bool), BY_NUMBER)

    def block_size(self, count: int) -> int:
        each = KEY_BYTES * self._size
        return min(
            count, max(self._run.memory.room(each * min(count, _FEWEST_QUERIES), each * count, "the join") // each, 1)
        )

    def best(self, first: int, is_query: Array, floors: Array) -> Array:
        rows, best = np.flatnonzero(is_query), np.empty((len(is_query), self._size), np.int64)
        scratch = per_thread(lambda: _Scratch(*np.zeros((2, len(self._vectors.spans) + 1), np.int64)))

        def join(span: tuple[int, int]) -> None:
            own = rows[slice(*span)]
            table = rank_key(floors[own] - 1, -1).repeat(self._size).reshape(-1, self._size)
            _find_best(self._vectors, own + first, self._postings, self._traits, scratch(), table)
            best[own] = np.sort(table)

        self._run.each("join for long lists", join, ranges(len(rows), _QUERIES_PER_TASK))
        return best


@kernel
def _find_best(
    vectors: Vectors, queries: Array, postings: Ragged, traits: Ragged, scratch: _Scratch, best: Array
) -> None:
    """Put each query's best keys in its row, in no order. They must beat the key that the row is filled with."""
    sums, keys = scratch
    for row, query in enumerate(queries):
        count = kept = 0
        for entry in vectors.entries[vectors.spans[query, 0] : vectors.spans[query, 1]]:
            for posting in postings.values[postings.bounds[term_of(entry)] : postings.bounds[term_of(entry) + 1]]:
                target, product = unsigned(first_of(posting)), weight_of(entry) * second_of(posting)
                keys[unsigned(count)] = signed(target)
                count += (sums[target] == 0) & (product > 0)
                sums[target] += product
        for other in keys[:count]:
            key, sums[other] = rank_key(to_score(sums[other]), other), 0
            if key > best[row, 0] and not have_one(traits, query, traits, other):
                keys[kept] = key
                kept += 1
        for at in range(select_largest(keys, kept, min(kept, best.shape[1]))):
            best[row, at] = keys[at]
