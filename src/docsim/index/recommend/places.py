"""Shares the places of a list among the interests, so that neither a large nor a dense one takes them all."""

from collections.abc import Iterator
from heapq import heapify, heappop, heappush
from typing import NamedTuple

import numpy as np

from docsim.index.recommend.scoring import Pool
from docsim.runtime import Array

_CROWDING = 0.5
_LEVEL_RANK = 5  # An interest's level is the mean score of so many of its best records.
_MOST_LEVELLED = 5  # An interest that the index has next to nothing for is not brought up to the others.


class Claims(NamedTuple):
    """For each interest. A record's score is multiplied by `level / sqrt(1 + crowding × (places taken + 1/2))`."""

    levels: Array
    crowding: Array

    @staticmethod
    def none(interests: int) -> "Claims":
        return Claims(np.ones(interests), np.zeros(interests))

    @staticmethod
    def of(sizes: Array, pool: Pool) -> "Claims":
        """Places go about as the roots of the sizes. A list with one interest keeps its scores."""
        shares = np.sqrt(sizes) / np.sqrt(sizes).sum()
        best = (pool.scores[pool.interests == number][:_LEVEL_RANK] for number in range(len(sizes)))
        levels = np.array([own.mean() if len(own) else np.nan for own in best])
        levels = np.fmax(levels, np.nanmax(levels, initial=1e-6) / _MOST_LEVELLED)
        return Claims(levels.min() / levels, _CROWDING * (1 - (shares**2).sum()) / shares)


class Places:
    """Offers the best candidate for each next place."""

    def __init__(self, pool: Pool, claims: Claims) -> None:
        self._pool, self._claims, self._taken = pool, claims, np.zeros(len(claims.levels), np.int64)

    def offers(self) -> Iterator[tuple[int, float]]:
        """Rows of the pool with their scores, which never rise."""
        rows = [iter(np.flatnonzero(self._pool.interests == one).tolist()) for one in range(len(self._taken))]
        queue = [self._offer(row) for own in rows if (row := next(own, None)) is not None]
        heapify(queue)
        while queue:
            lack, _, row = heappop(queue)
            yield row, -lack
            if (following := next(rows[self._pool.interests[row]], None)) is not None:
                heappush(queue, self._offer(following))

    def take(self, row: int) -> None:
        """Count the last offer as a place."""
        self._taken[self._pool.interests[row]] += 1

    def _offer(self, row: int) -> tuple[float, int, int]:
        own, (levels, crowding) = int(self._pool.interests[row]), self._claims
        score = self._pool.scores[row] * levels[own] / np.sqrt(1 + crowding[own] * (self._taken[own] + 0.5))
        return -round(float(score), 6), own, row
