"""Scores records for each interest."""

from typing import NamedTuple

import numpy as np

from docsim.index.recommend.profiles import profile_of
from docsim.index.recommend.space import Space, joined, size_of
from docsim.linking.rank.steps import Ends
from docsim.runtime import Array, ranges

FEEDBACK = 20  # The best records of an interest, which are taken to show what else it is about.
_FEEDBACK_SHARE = 0.5
_REJECTED_AT_ONCE = 256


class Pool(NamedTuple):
    """Candidates, best first, and by id among equals."""

    documents: Array
    ends: Ends
    scores: Array
    interests: Array  # The one that gives each its score.

    def take(self, rows: Array) -> "Pool":
        return Pool(self.documents[rows], self.ends.take(rows), self.scores[rows], self.interests[rows])


def score_pool(space: Space, documents: Array, ends: Ends, profiles: Ends, rejected: Ends | None = None) -> Pool:
    """For ascending documents. A score `s` becomes `s × s² / (s² + r²)`, with `r` for the nearest rejected item."""
    scores = space.scores(profiles, ends).astype(np.float64)
    best, against = scores.max(axis=0), np.zeros(len(documents))
    for start, stop in ranges(size_of(rejected), _REJECTED_AT_ONCE) if rejected else ():
        assert rejected
        against = np.maximum(against, space.scores(rejected.take(np.arange(start, stop)), ends).max(axis=0))
    best = (best**3 / np.maximum(best**2 + against**2, 1e-30)).round(6)
    order = np.lexsort((np.array(space.snapshot.ids(documents).to_pylist(), object), -best))
    return Pool(documents, ends, best, scores.argmax(axis=0)).take(order[best[order] > 0])


def plain_profiles(space: Space, interests: list[Ends]) -> Ends:
    return joined([profile_of(space, own, np.full(size_of(own), 1 / size_of(own))) for own in interests])


def profiles_with_feedback(space: Space, interests: list[Ends], pool: Pool) -> Ends:
    """Each interest's items, and its best candidates by the squares of their scores."""
    profiles = []
    for number, own in enumerate(interests):
        best = pool.take(np.flatnonzero(pool.interests == number))
        added = _FEEDBACK_SHARE * best.scores**2 / (best.scores**2).sum() * len(best.scores) / FEEDBACK
        shares = np.append(np.full(size_of(own), (1 - added.sum()) / size_of(own)), added)
        profiles.append(profile_of(space, joined([own, best.ends]), shares))
    return joined(profiles)
