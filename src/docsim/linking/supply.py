"""Supplies a batch's ranking with whole vectors: in one go if those fit in memory, and otherwise a part at a time."""

from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from docsim.linking.context import NEIGHBOURS, Neighbourhoods, blend, own_lengths, positions_in, room_for
from docsim.linking.graph import NeighbourGraph, merge_best
from docsim.linking.rank import Ranking
from docsim.linking.rank.steps import Ends
from docsim.linking.vectors import Vectors
from docsim.linking.weighting import SpillableVectors
from docsim.runtime import Array, Run, bounds_of
from docsim.runtime.keys import KEY_BYTES, distinct

Task = Callable[[], NeighbourGraph]
Parts = dict[int, NeighbourGraph]
_PART_SHARE = 0.4  # Of the room, for the candidates' vectors. The rest is for the queries that wait for them.
_MOST_PARTS = 24
_BLENDED_PER_TASK = 1 << 18  # Entries.
_KEYS_PER_QUERY = 4  # Beside its candidates: its number, its bound and its span.


def with_context(whole: SpillableVectors, around: Neighbourhoods, term_count: int, run: Run) -> SpillableVectors:
    """Every document's vector with context. Where the whole ones do not fit, each task fetches those that it needs."""
    bounds = bounds_of(room_for(lengths := own_lengths(whole.spans)))
    cuts = np.unique([*np.searchsorted(bounds, np.arange(0, bounds[-1], _BLENDED_PER_TASK)), 0, len(lengths)])
    spans, entries = np.empty_like(whole.spans), run.memory.empty((int(bounds[-1]),), np.int64)
    per_task = 2 * run.workers.threads * KEY_BYTES * _BLENDED_PER_TASK
    whole = whole.in_memory_if_room(per_task * NEIGHBOURS // 2, per_task, "the context", run)

    def blend_some(span: tuple[int, int]) -> None:
        own, (_, neighbours, shares) = np.arange(*span), around.take(np.arange(*span))
        if whole.entries.bytes_to_load:
            others = whole.take(needed := distinct(neighbours[neighbours >= 0]))
            neighbours = positions_in(needed, neighbours)
        else:
            others = Vectors(whole.spans, whole.entries.load())
        blended = blend(whole.take(own), neighbours, shares, others, term_count)
        spans[own] = blended.spans + bounds[span[0]]
        entries.write(int(bounds[span[0]]), blended.entries)

    run.each("context", blend_some, list(pairwise(cuts.tolist())))
    return whole._replace(spans=spans, entries=run.memory.watch(entries), cuts=bounds[cuts])


class Supply(NamedTuple):
    candidates_of: Callable[[Array], NeighbourGraph]
    ranking: Ranking
    whole: SpillableVectors | None
    beside: Ends  # All but the vectors.
    run: Run
    width: int  # The most candidates that a query has.

    def tasks(self, pieces: list[Array]) -> Iterator[Task]:
        """For each piece of the queries, a task that gives its links."""
        candidates_of, ranking, whole, beside, run, width = self
        if whole:
            width += _KEYS_PER_QUERY + (beside.embeddings.values.shape[1] // KEY_BYTES if beside.embeddings else 0)
            sizes = [KEY_BYTES * int(np.diff(whole.spans[piece]).sum() + width * len(piece)) for piece in pieces]
            total, in_flight = whole.entries.bytes_to_load, 2 * run.workers.threads * max(sizes, default=0)
            room = run.memory.room(in_flight + total / _MOST_PARTS / _PART_SHARE, in_flight + total, "refining")
            if room < in_flight + whole.entries.bytes_to_load:
                return self._in_parts(whole, pieces, sizes, room - in_flight // 2)
        ends = beside._replace(vectors=whole and Vectors(whole.spans, whole.entries.load_on(run.workers)))
        return (partial(lambda own: ranking.rank(candidates_of(own), ends.take(own), ends), own) for own in pieces)

    def _in_parts(self, whole: SpillableVectors, pieces: list[Array], sizes: list[int], room: int) -> Iterator[Task]:
        """As many pieces as there is room for wait, while each part of the vectors is loaded in turn."""
        count, workers = int(whole.entries.nbytes // (room * _PART_SHARE)) + 1, self.run.workers
        cuts = np.unique(whole.cuts[np.searchsorted(whole.cuts, np.linspace(0, len(whole.entries), count + 1))])
        part_of = (np.searchsorted(cuts[:-1], whole.spans[:, 0], "right") - 1).astype(np.int16)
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
            own = self.beside.take(queries)._replace(vectors=whole.take(queries))
            for part, (first, last) in enumerate(pairwise(cuts.tolist())):
                others = self.beside._replace(vectors=Vectors(spans, whole.entries.load_on(workers, first, last)))
                list(workers.map(partial(rank, part, others), waiting))
                del others
            own = Ends(None, None)
            yield from (partial(merge, piece, waiting.popleft()) for piece in pieces[start:stop])
            start = stop
