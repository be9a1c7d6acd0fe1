"""From scored candidates to choices: no work twice, and none that the reader has."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from docsim.index.recommend.finding import Found
from docsim.index.recommend.places import Claims, Places
from docsim.index.recommend.scoring import Pool
from docsim.index.recommend.space import Space, joined
from docsim.index.recommend.works import Work, is_one_work, stored_works
from docsim.runtime import Array

_REASONS = 3
_AS_NEAR = 0.5  # A further reason has at least this share of the first one's score.
_SUSPECTS, _SUSPECT_SCORE = 3, 0.2  # The nearest works, which a candidate may be a copy of.
_NAMESAKES = 20  # Only a title such as "Editorial" has more.
_READ_AHEAD = 24


class Choice(NamedTuple):
    row: int  # In the pool.
    work: Work
    score: float
    because: list[Work]


class _Seen(NamedTuple):
    """A candidate beside the reader's two lists."""

    work: Work
    nearest: float  # Its score with the nearest item.
    because: list[Work]
    suspects: list[Work]


class Chooser:
    def __init__(self, space: Space, liked: Found, rejected: Found) -> None:
        self._space, self._liked, self._seen = space, liked.works, dict[int, _Seen]()
        self._had, self._had_ends = liked.works + rejected.works, joined([liked.ends, rejected.ends])
        self._named = _Names(self._had)

    def choices(self, pool: Pool, claims: Claims, max_score: float = 1) -> Iterator[Choice]:
        """Best first. `max_score` bounds the score, and that with each item too, which is what tells a near-copy."""
        works, rows, named = list[Work](), list[int](), _Names([])
        for next_rows, score in (places := Places(pool, claims)).offers():
            row = int(next_rows[0])
            if score > max_score:
                places.take(row)
                continue
            work, nearest, because, suspects = self._see(pool, next_rows[:_READ_AHEAD])
            if not (score and 0 < nearest <= max_score):
                continue
            among = self._space.scores(work.ends, pool.ends.take(np.array(rows, np.int64)))[0]
            suspects = suspects + _best(works, among, _SUSPECTS, _SUSPECT_SCORE) + named.sakes(work)
            if not any(is_one_work(work, other) for other in suspects):
                yield Choice(row, work, score, because)
                places.take(row)
                works.append(work)
                rows.append(row)
                named.add(work)

    def _see(self, pool: Pool, rows: Array) -> _Seen:
        """The first of these. Reading the others with it costs little more."""
        if (first := int(pool.documents[rows[0]])) not in self._seen:
            rows = rows[[document not in self._seen for document in pool.documents[rows].tolist()]]
            documents, ends = pool.documents[rows], pool.ends.take(rows)
            works, scores = (
                stored_works(self._space.snapshot, documents, ends),
                self._space.scores(self._had_ends, ends),
            )
            for document, work, near in zip(documents.tolist(), works, scores.T, strict=True):
                suspects = _best(self._had, near, _SUSPECTS, _SUSPECT_SCORE) + self._named.sakes(work)
                nearest = float((near := near[: len(self._liked)]).max())
                because = _best(self._liked, near, _REASONS, _AS_NEAR * nearest)
                self._seen[document] = _Seen(work, nearest, because, suspects)
        return self._seen[first]


class _Names:
    """Works by their DOIs and titles: a version may share few words with another, such as one without an abstract."""

    def __init__(self, works: list[Work]) -> None:
        self._works = defaultdict[str, list[Work]](list)
        for work in works:
            self.add(work)

    def add(self, work: Work) -> None:
        for name in work.names:
            self._works[name].append(work)

    def sakes(self, work: Work) -> list[Work]:
        return [other for name in work.names for other in self._works.get(name, [])[:_NAMESAKES]]


def _best(works: list[Work], scores: Array, most: int, least: float) -> list[Work]:
    rows = np.flatnonzero(scores >= least)
    return [works[row] for row in rows[np.argsort(-scores[rows], kind="stable")[:most]].tolist()]
