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
    def alone() -> "Claims":
        return Claims(np.ones(1), np.zeros(1))

    @staticmethod
    def of(weights: Array, best: Pool) -> "Claims":
        """Places go about as the weights do. A list with one interest keeps its scores."""
        shares = weights / weights.sum()
        levels = np.sort(best.scores, axis=1)[:, -_LEVEL_RANK:].sum(axis=1)
        levels = np.maximum(levels, levels.max() / _MOST_LEVELLED + 1e-9)
        return Claims(levels.min() / levels, _CROWDING * (1 - (shares**2).sum()) / shares)


class Places:
    """Offers the best candidate for each next place. One that several interests want counts for each of them."""

    def __init__(self, pool: Pool, claims: Claims) -> None:
        self._pool, self._claims = pool, claims
        self._rankings = [pool.ranking(interest) for interest in range(len(pool.scores))]
        self._is_placed: dict[int, bool] = {}  # For the rows that have been offered.

    def offers(self) -> Iterator[tuple[Array, float]]:
        """A row of the pool, followed by its interest's next ones, and its score. Scores never rise."""
        queue = [self._offer(interest, 0, 0) for interest, rows in enumerate(self._rankings) if len(rows)]
        heapify(queue)
        while queue:
            lack, interest, position, taken = heappop(queue)
            rows = self._rankings[interest][position:]
            if (row := int(rows[0])) not in self._is_placed:
                self._is_placed[row] = False
                yield rows, -lack
            if len(rows) > 1:
                heappush(queue, self._offer(interest, position + 1, taken + self._is_placed[row]))

    def take(self, row: int) -> None:
        """Count the last offer as a place."""
        self._is_placed[row] = True

    def _offer(self, interest: int, position: int, taken: int) -> tuple[float, int, int, int]:
        (levels, crowding), score = self._claims, self._pool.scores[interest, self._rankings[interest][position]]
        score *= levels[interest] / (1 + crowding[interest] * (taken + 0.5)) ** 0.5
        return -round(float(score), 6), interest, position, taken
