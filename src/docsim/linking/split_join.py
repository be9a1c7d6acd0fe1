"""The join where vectors with a trait in common are no pair, and many may have one, such as a journal.

A join would walk past all those for each of their queries. So those queries get a join of their own, without them.
"""

import numpy as np

from docsim.linking.join import Join
from docsim.linking.long_join import LongJoin
from docsim.linking.person_traits import TURNED
from docsim.linking.vectors import Vectors
from docsim.runtime import Array, Ragged, Run, how_many

_COMMON_SHARE = 1 / 4  # Of the targets.
_MOST_SPLITS = 4
_LONG_LIST = 400


class SplitJoin:
    """As `Join`."""

    def __init__(
        self, vectors: Vectors, is_target: Array, is_posted: Array, size: int, run: Run, traits: Ragged
    ) -> None:
        self._size, self._joins, is_left = size, [], np.ones(len(is_target), bool)
        for has_it in _holders(traits, is_target):
            if (has_it & is_left).any():
                self._joins.append((has_it & is_left, Join(vectors, is_target & ~has_it, is_posted, size, run, traits)))
            is_left &= ~has_it
        self._joins.append((is_left, Join(vectors, is_target, is_posted, size, run, traits)))

    def block_size(self, count: int) -> int:
        """With several joins, there must be room for one's result beside that of all."""
        times = min(len(self._joins), 2)
        return max(min(join.block_size(times * count) for _, join in self._joins) // times, 1)

    def best(self, first: int, is_query: Array, floors: Array) -> Array:
        if len(self._joins) == 1:
            return self._joins[0][1].best(first, is_query, floors)
        best = np.empty((len(is_query), self._size), np.int64)
        for is_own, join in self._joins:
            if (asking := is_query & is_own[first:][: len(is_query)]).any():
                np.copyto(best, join.best(first, asking, floors), where=asking[:, None])
        return best


def join_of(
    vectors: Vectors, is_target: Array, is_posted: Array, size: int, run: Run, traits: Ragged | None
) -> Join | SplitJoin | LongJoin:
    """The quickest for these lists. Each finds every pair that has a posted term in common, and may find others."""
    if traits is not None and size > _LONG_LIST:
        return LongJoin(vectors, is_target, len(is_posted), size, run, traits)
    arguments = vectors, is_target, is_posted, size, run
    return Join(*arguments) if traits is None else SplitJoin(*arguments, traits)


def _holders(traits: Ragged, is_target: Array) -> list[Array]:
    """For each of the commonest traits, which vectors have it."""
    owners, holders = traits.owners, []
    values, counts = np.unique(traits.values[is_target[owners] & (traits.values & TURNED == 0)], return_counts=True)
    common = np.flatnonzero(counts > _COMMON_SHARE * how_many(is_target))
    for value in values[common[np.argsort(-counts[common])[:_MOST_SPLITS]]]:
        holders.append(np.bincount(owners[traits.values == value], minlength=len(is_target)) > 0)
    return holders
