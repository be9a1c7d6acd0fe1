"""Divides a reading list into its interests, by average linkage."""

from heapq import heappop, heappush
from typing import NamedTuple

import numpy as np

from docsim.index.recommend.space import Space
from docsim.linking.rank.steps import Ends
from docsim.runtime import Array

_MOST_INTERESTS = 20
_SAMPLE = 256  # Records that stand for the whole index.
_APART = 0.25  # Two groups are two interests when their likeness is under this share of that within them.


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


def find_interests(space: Space, items: Ends, own: Array) -> list[Array]:
    """The rows of each, the largest first. `own` has the list's documents."""
    whole, queue = list[Array](), [(0, 0, _join(_likeness(space, items, own)))]
    while queue:
        group = heappop(queue)[2]
        if group.is_divided and len(whole) + len(queue) + 2 <= _MOST_INTERESTS:
            for half in group.halves:
                heappush(queue, (-len(half.rows), half.rows[0], half))
        else:
            whole.append(np.array(sorted(group.rows)))
    return whole


def _likeness(space: Space, items: Ends, own: Array) -> Array:
    """The items' scores, less what any two records of the index have in common: 0 is as alike as strangers are."""
    last = int(space.snapshot.firsts[-1])
    spread = np.setdiff1d(np.linspace(0, last, min(_SAMPLE, last), endpoint=False).astype(np.int64), own)
    sample, scores = space.stored(spread := spread[space.snapshot.is_live(spread)]), space.scores(items, items)
    if len(spread) > 1:
        usual, among = space.scores(items, sample).mean(axis=1), space.scores(sample, sample)
        scores -= usual[:, None] + usual - (among.sum() - among.trace()) / (len(spread) * (len(spread) - 1))
    return scores + scores.T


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
