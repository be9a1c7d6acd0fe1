"""Supplies a batch's ranking with whole vectors: in one go if those fit in memory, and otherwise a part at a time."""

from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise

import numpy as np
import pyarrow as pa

from docsim.linking.graph import NeighbourGraph, merge_best
from docsim.linking.rank import Ranking
from docsim.linking.rank.steps import Ends
from docsim.linking.vectors import Vectors
from docsim.linking.weighting import SpillableVectors
from docsim.runtime.jit import Array
from docsim.runtime.keys import KEY_BYTES
from docsim.runtime.run import Run

Task = Callable[[], NeighbourGraph]
CandidatesOf = Callable[[Array], NeighbourGraph]
_PART_SHARE = 0.4  # Of the room, for the candidates' vectors. The rest is for the queries that wait for them.
_MOST_PARTS = 24
_KEYS_PER_QUERY = 4  # Beside its candidates: its number, its bound and its span.


def ranking_tasks(
    pieces: list[Array],
    candidates_of: CandidatesOf,
    ranking: Ranking,
    whole: SpillableVectors | None,
    fields: pa.Table | None,
    run: Run,
) -> Iterator[Task]:
    """For each piece of the queries, a task that gives its links."""
    vectors = None
    if whole:
        width = ranking.candidates + ranking.top_links + _KEYS_PER_QUERY
        sizes = [KEY_BYTES * int(np.diff(whole.spans[piece]).sum() + width * len(piece)) for piece in pieces]
        total, in_flight = whole.entries.bytes_to_load, 2 * run.workers.threads * max(sizes, default=0)
        room = run.memory.room(in_flight + total / _MOST_PARTS / _PART_SHARE, in_flight + total, "refining")
        if room < in_flight + whole.entries.bytes_to_load:
            yield from _in_parts(pieces, sizes, room - in_flight // 2, candidates_of, ranking, whole, fields, run)
            return
        vectors = Vectors(whole.spans, whole.entries.load_on(run.workers))
    ends = Ends(vectors, fields)
    for piece in pieces:
        yield partial(lambda piece: ranking.rank(candidates_of(piece), ends.take(piece), ends), piece)


def _in_parts(
    pieces: list[Array],
    sizes: list[int],
    room: int,
    candidates_of: CandidatesOf,
    ranking: Ranking,
    whole: SpillableVectors,
    fields: pa.Table | None,
    run: Run,
) -> Iterator[Task]:
    """As many pieces as there is room for wait, while each part of the vectors is loaded in turn."""
    part_count = int(whole.entries.nbytes // (room * _PART_SHARE)) + 1
    cuts = np.unique(whole.cuts[np.searchsorted(whole.cuts, np.linspace(0, len(whole.entries), part_count + 1))])
    part_of = (np.searchsorted(cuts, whole.spans[:, 0], "right") - 1).astype(np.int16)
    spans = whole.spans - cuts[part_of, None]
    room -= KEY_BYTES * int(np.diff(cuts).max()) + spans.nbytes

    def split(piece: Array) -> dict[int, NeighbourGraph]:
        graph = candidates_of(piece)
        return {part: some for part, _, some in graph.split(part_of[graph.others])}

    def rank(part: int, others: Ends, graphs: dict[int, NeighbourGraph]) -> None:
        if part in graphs:
            graphs[part] = ranking.rank(
                graphs[part], own.take(np.searchsorted(queries, graphs[part].documents)), others
            )

    def merge(piece: Array, graphs: dict[int, NeighbourGraph]) -> NeighbourGraph:
        return NeighbourGraph.of_table(piece, merge_best(piece, graphs.values(), ranking.top_links))

    start, ends = 0, np.cumsum(sizes)
    while start < len(pieces):
        stop = max(start + 1, int(np.searchsorted(ends, ends[start] - sizes[start] + room, "right")))
        queries = np.concatenate(pieces[start:stop])
        own = Ends(whole.take(queries), None if fields is None else fields.take(queries))
        waiting = deque(run.workers.map(split, pieces[start:stop]))
        for part, (first, last) in enumerate(pairwise(cuts.tolist())):
            others = Ends(Vectors(spans, whole.entries.load_on(run.workers, first, last)), fields)
            list(run.workers.map(partial(rank, part, others), waiting))
            del others
        own = Ends(None, None)
        yield from (partial(merge, piece, waiting.popleft()) for piece in pieces[start:stop])
        start = stop
