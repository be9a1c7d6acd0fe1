"""Divides a reading list into its interests, by average linkage."""

from heapq import heappop, heappush
from typing import NamedTuple

import numpy as np

from docsim.index.recommend.space import Space, size_of
from docsim.linking.rank.steps import Ends
from docsim.runtime import Array

_MOST_INTERESTS = 20
_MOST_CLUSTERED = 1000  # Items. In a longer list, each of the others goes with the nearest of these.
_SAMPLE = 256  # Records that stand for the whole index.
_APART = 0.25  # Two groups are two interests when their likeness is under this share of that within them.
# As the same ratio of their plain scores goes from the first of these to the second, the two count ever more as one.
_TWO, _ONE = 0.2, 0.6
_MOST_JOINT = 0.8


class Interest(NamedTuple):
    rows: Array  # Of its items.
    weight: float
    is_clear: bool  # Its items belong to it more than to all wider and narrower ones together.


class _Group(NamedTuple):
    rows: list[int]
    within: float = 0  # The sum of the likeness over its pairs.
    halves: tuple["_Group", ...] = ()

    @property
    def pairs(self) -> int:
        return len(self.rows) * (len(self.rows) - 1) // 2

    @property
    def is_divided(self) -> bool:
        if not self.halves:
            return False
        within, pairs = sum(half.within for half in self.halves), sum(half.pairs for half in self.halves)
        return (self.within - within) / (self.pairs - pairs) < max(_APART * within / max(pairs, 1), 0)


def find_interests(space: Space, items: Ends, own: Array) -> list[Interest]:
    """An interest weighs the root of its size. `own` has the list's documents.

    A division is seldom sure, and one made in error costs much. So the group that it divides keeps some of the weight.
    """
    if (size := size_of(items)) == 1:
        return [Interest(np.zeros(1, np.int64), 1, True)]
    clustered = np.linspace(0, size, min(size, _MOST_CLUSTERED), endpoint=False).astype(np.int64)
    scores = space.scores(items, some := items.take(clustered))
    stand_ins, scores = scores.argmax(axis=1), scores[clustered]
    stand_ins[clustered] = np.arange(len(clustered))

    interests, queue, count = [], [(0, 0, 1.0, _join(_likeness(space, some, scores, own)))], 1
    while queue:
        *_, share, group = heappop(queue)
        is_whole = count == _MOST_INTERESTS or not group.is_divided
        if joint := 1 if is_whole else _joint_share(scores, *group.halves):
            rows = np.flatnonzero(np.isin(stand_ins, group.rows))
            interests.append(Interest(rows, share * joint * len(rows) ** 0.5, share * joint > 0.5))
        for half in () if is_whole else group.halves:  # The largest group is divided first.
            heappush(queue, (-len(half.rows), half.rows[0], share * (1 - joint), half))
        count += not is_whole
    return interests


def _joint_share(scores: Array, *halves: _Group) -> float:
    one, other = halves
    if not (pairs := one.pairs + other.pairs):
        return 0.5
    within = sum(np.triu(scores[np.ix_(half.rows, half.rows)], 1).sum(dtype=float) for half in halves) / pairs
    ratio = scores[np.ix_(one.rows, other.rows)].mean(dtype=float) / max(within, 1e-9)
    return float(np.clip((ratio - _TWO) / (_ONE - _TWO), 0, _MOST_JOINT))


def _likeness(space: Space, items: Ends, scores: Array, own: Array) -> Array:
    """The items' scores, less what any two records of the index have in common: 0 is as alike as strangers are."""
    last = int(space.snapshot.firsts[-1])
    spread = np.setdiff1d(np.linspace(0, last, min(_SAMPLE, last), endpoint=False).astype(np.int64), own)
    sample, likeness = space.stored(spread := spread[space.snapshot.is_live(spread)]), scores + scores.T
    if len(spread) > 1:
        usual, among = space.scores(items, sample).mean(axis=1), space.scores(sample, sample)
        likeness -= 2 * (usual[:, None] + usual - (among.sum() - among.trace()) / (len(spread) * (len(spread) - 1)))
    return likeness


def _join(likeness: Array) -> _Group:
    """Joins the two most alike groups until one is left, by following chains of nearest neighbours."""
    groups, chain = {row: _Group([row]) for row in range(len(likeness))}, list[int]()
    np.fill_diagonal(likeness, -np.inf)
    while len(groups) > 1:
        chain = chain or [next(iter(groups))]
        row, nearest = chain[-1], int(likeness[chain[-1]].argmax())
        if len(chain) < 2 or likeness[row, chain[-2]] < likeness[row, nearest]:
            chain.append(nearest)
            continue
        *chain, kept, gone = chain
        one, other = groups[kept], groups.pop(gone)
        size, other_size = len(one.rows), len(other.rows)
        within = one.within + other.within + float(likeness[kept, gone]) * size * other_size
        groups[kept] = _Group(one.rows + other.rows, within, (one, other))
        likeness[kept] = likeness[:, kept] = (size * likeness[kept] + other_size * likeness[gone]) / (size + other_size)
        likeness[:, gone] = -np.inf
    return next(iter(groups.values()))
