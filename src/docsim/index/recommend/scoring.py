"""Scores candidates for each interest."""

from typing import NamedTuple

import numpy as np

from docsim.index.recommend.space import Space, size_of
from docsim.linking.rank.steps import Ends
from docsim.runtime import Array, ranges

_REJECTED_AT_ONCE = 256


class Pool(NamedTuple):
    """Candidates, in the order of their ids."""

    documents: Array
    ends: Ends
    scores: Array  # A row for each interest.

    def ranking(self, interest: int) -> Array:
        """Those that score above 0, best first."""
        return np.argsort(-self.scores[interest], kind="stable")[: np.count_nonzero(self.scores[interest])]


def score_pool(space: Space, documents: Array, profiles: Ends, rejected: Ends | None = None) -> Pool:
    """For ascending documents. Scores are multiplied by 1 less that with the nearest rejected item.

    What a reader rejects is mostly on the list's own subject, so a harder rule would drive the subject out.
    """
    documents = documents[np.argsort(space.snapshot.ids(documents).to_numpy(zero_copy_only=False))]
    scores, against = space.scores(profiles, ends := space.stored(documents)), np.zeros(len(documents))
    if rejected:
        for start, stop in ranges(size_of(rejected), _REJECTED_AT_ONCE):
            against = np.maximum(against, space.scores(rejected.take(np.arange(start, stop)), ends).max(axis=0))
    return Pool(documents, ends, (scores * (1 - against)).round(6))
