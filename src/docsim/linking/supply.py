"""Supplies a batch's ranking with whole vectors: in one go if those fit in memory, and otherwise a part at a time."""

from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from docsim.linking.graph import NeighbourGraph, merge_best
from docsim.linking.rank import Ranking
from docsim.linking.rank.steps import Ends
from docsim.linking.vectors import Vectors
from docsim.linking.weighting import SpillableVectors
from docsim.runtime import Array, Run
from docsim.runtime.keys import KEY_BYTES

Task = Callable[[], NeighbourGraph]
Parts = dict[int, NeighbourGraph]
_PART_SHARE = 0.4  # Of the room, for the candidates' vectors. The rest is for the queries that wait for them.
_MOST_PARTS = 24
_KEYS_PER_QUERY = 4  # Beside its candidates: its number, its bound and its span.


class Supply(NamedTuple):
    candidates_of: Callable[[Array], NeighbourGraph]
    ranking: Ranking
    whole: SpillableVectors | None
    fields: pa.Table | None
    run: Run

    def tasks(self, pieces: list[Array]) -> Iterator[Task]:
        """For each piece of the queries, a task that gives its links."""
        candidates_of, ranking, whole, fields, run = self
        if whole:
            width = ranking.candidates + ranking.top_links + _KEYS_PER_QUERY
            sizes = [KEY_BYTES * int(np.diff(whole.spans[piece]).sum() + width * len(piece)) for piece in pieces]
            total, in_flight = whole.entries.bytes_to_load, 2 * run.workers.threads * max(sizes, default=0)
            room = run.memory.room(in_flight + total / _MOST_PARTS / _PART_SHARE, in_flight + total, "refining")
            if room < in_flight + whole.entries.bytes_to_load:
                return self._in_parts(whole, pieces, sizes, room - in_flight // 2)
        ends = Ends(whole and Vectors(whole.spans, whole.entries.load_on(run.workers)), fields)
        return (partial(lambda own: ranking.rank(candidates_of(own), ends.take(own), ends), own) for own in pieces)

    def _in_parts(self, whole: SpillableVectors, pieces: list[Array], sizes: list[int], room: int) -> Iterator[Task]:
        """As many pieces as there is room for wait, while each part of the vectors is loaded in turn."""
        count, workers = int(whole.entries.nbytes // (room * _PART_SHARE)) + 1, self.run.workers
        cuts = np.unique(whole.cuts[np.searchsorted(whole.cuts, np.linspace(0, len(whole.entries), count + 1))])
        part_of = (np.searchsorted(cuts, whole.spans[:, 0], "right") - 1).astype(np.int16)
        spans = whole.spans - cuts[part_of, None]
        room -= KEY_BYTES * int(np.diff(cuts).max()) + spans.nbytes

        def split(piece: Array) -> Parts:
            graph = self.candidates_of(piece)
            return {part: some for part, _, some in graph.split(part_of[graph.others])}

        def rank(part: int, others: Ends, graphs: Parts) -> None:
            if graph := graphs.get(part):
                graphs[part] = self.ranking.rank(graph, own.take(np.searchsorted(queries, graph.documents)), others)

        def merge(piece: Array, graphs: Parts) -> NeighbourGraph:
            return NeighbourGraph.of_table(piece, merge_best(piece, graphs.values(), self.ranking.top_links))

        start, ends = 0, np.cumsum(sizes)
        while start < len(pieces):
            stop = max(start + 1, int(np.searchsorted(ends, ends[start] - sizes[start] + room, "right")))
            queries, waiting = np.concatenate(pieces[start:stop]), deque(workers.map(split, pieces[start:stop]))
            own = Ends(None, self.fields).take(queries)._replace(vectors=whole.take(queries))
            for part, (first, last) in enumerate(pairwise(cuts.tolist())):
                others = Ends(Vectors(spans, whole.entries.load_on(workers, first, last)), self.fields)
                list(workers.map(partial(rank, part, others), waiting))
                del others
            own = Ends(None, None)
            yield from (partial(merge, piece, waiting.popleft()) for piece in pieces[start:stop])
            start = stop
