"""Some documents and their pools, weighed by the current frequencies, for the batch's ranking."""

from collections.abc import Callable, Iterator
from typing import TypeVar

import numpy as np

from docsim.index.links.layers import Pools
from docsim.index.links.weighing import ById, stored_terms
from docsim.index.snapshot import Snapshot
from docsim.linking.copies import group_hashes
from docsim.linking.graph import NeighbourGraph
from docsim.linking.rank import Ranking
from docsim.linking.rank.cosine import by_cosine
from docsim.linking.rank.steps import Ends
from docsim.linking.supply import Supply
from docsim.linking.weighting import weigh
from docsim.runtime import Array, Ragged, Run, ranges
from docsim.runtime.keys import rank_key

Value = TypeVar("Value")
_LINKS_PER_TASK = 1 << 16


class Surroundings:
    """A *row* is a document's place among these, by id."""

    def __init__(self, snapshot: Snapshot, pools: Pools, documents: Array, ranking: Ranking, run: Run) -> None:
        self.ranking, self._pools, self._run = ranking, pools, run
        self._task_size = max(1, _LINKS_PER_TASK // ranking.top_links)
        is_near = np.zeros(snapshot.firsts[-1], bool)
        self.pool_sizes = np.zeros(len(is_near), np.int32)

        def mark(span: tuple[int, int]) -> None:
            own = pools.of(some := documents[slice(*span)])
            self.pool_sizes[some] = own.sizes
            is_near[own.values] = is_near[some] = True

        run.each("candidates", mark, ranges(len(documents), self._task_size))
        is_near[snapshot.removed] = False
        near = np.flatnonzero(is_near)
        self._order = ById.of(snapshot, near)
        weighted = weigh(stored_terms(snapshot, near, self._order.rows[near], run), len(near), ranking.settings, run)
        assert weighted.whole
        self._cut, self._whole = weighted.cut, weighted.whole
        has_part = self._cut.spans[:, 1] > self._cut.spans[:, 0]
        copies = group_hashes(self._whole.hashes, has_part, has_part)
        self._copies = Ragged.of(copies.targets.values, np.append(copies.targets.sizes, 0))
        self._group = np.where(has_part, copies.of_document, np.int32(copies.targets.rows))  # Or the empty last one.

    def documents(self, rows: Array) -> Array:
        return self._order.documents[rows]

    def graph(self, rows: Array, others: Ragged) -> NeighbourGraph:
        """These rows, with those of the other documents that are not removed. No link has a score yet."""
        own = others._replace(values=self._order.rows[others.values])
        own = own.where(own.values >= 0) if own.values.min(initial=0) < 0 else own
        return NeighbourGraph(rows, own._replace(values=rank_key(0, own.values)))

    def candidates(self, rows: Array) -> NeighbourGraph:
        """As the join would give them, had it only each one's pool to choose from."""
        pools = self.graph(rows, self._pools.of(self.documents(rows)))
        graph = by_cosine(pools, self._cut.take(rows), self._cut).best(self.ranking.candidates)
        return graph.with_copies(self._copies, self._group[rows], self.ranking.top_links)

    def rank(
        self,
        stage: str,
        documents: Array,
        candidates_of: Callable[[Array], NeighbourGraph],
        use: Callable[[NeighbourGraph], Value],
    ) -> Iterator[Value]:
        """What `use` makes of these documents' links, some at a time, which it gets in the index's numbers."""
        rows, ranking, run = np.sort(self._order.rows[documents]).astype(np.int64), self.ranking, self._run
        pieces = [rows[start:stop] for start, stop in ranges(len(rows), self._task_size)]
        supply = Supply(candidates_of, ranking, self._whole, Ends(None, None), run, 2 * ranking.candidates)
        with run.stage(stage, len(pieces)) as shown:
            for value in run.workers.map(lambda ranked: use(self._order.as_stored(ranked())), supply.tasks(pieces)):
                shown.done += 1
                yield value
