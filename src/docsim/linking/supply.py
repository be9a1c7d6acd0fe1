"""Scores the candidates by the whole vectors: in one go if those fit in memory, and otherwise a part at a time."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise

import numpy as np

from docsim.linking.graph import Neighbours, rescore
from docsim.linking.vectors import Vectors
from docsim.linking.weighting import SpillableVectors
from docsim.runtime.jit import Array
from docsim.runtime.run import Run

_PART_SHARE = 0.4  # Of the room, for the candidates' vectors. The rest is for the queries that wait for them.
_MOST_PARTS = 24


def refined(
    pieces: list[Array],
    candidates_of: Callable[[Array], Neighbours],
    width: int,
    whole: SpillableVectors,
    table: Callable[[], Array],
    run: Run,
) -> Iterator[Callable[[], Neighbours]]:
    """For each piece of the queries, a task that gives its candidates, up to `width` each, with their new scores."""
    sizes = [8 * int(np.diff(whole.spans[documents]).sum() + (width + 4) * len(documents)) for documents in pieces]
    total, largest = whole.entries.bytes_to_load, max(sizes, default=0)
    in_flight = 2 * run.workers.threads * largest
    room = run.memory.room(in_flight + total / _MOST_PARTS / _PART_SHARE, in_flight + total, "refining")
    if room >= in_flight + whole.entries.bytes_to_load:
        vectors = Vectors(whole.spans, whole.entries.load_on(run.workers))

        def score(documents: Array) -> Neighbours:
            found = candidates_of(documents)
            rescore(found, vectors._replace(spans=whole.spans[documents]), vectors, 0, table())
            return found

        yield from (partial(score, documents) for documents in pieces)
        return

    room -= in_flight // 2
    part_count = int(whole.entries.nbytes // (room * _PART_SHARE)) + 1
    cuts = np.unique(whole.cuts[np.searchsorted(whole.cuts, np.linspace(0, len(whole.entries), part_count + 1))])
    room -= 8 * int(np.diff(cuts).max())
    start, ends = 0, np.cumsum(sizes)
    while start < len(pieces):
        stop = max(start + 1, int(np.searchsorted(ends, ends[start] - sizes[start] + room, "right")))
        scored = _score_in_parts(pieces[start:stop], candidates_of, whole, cuts.tolist(), table, run)[::-1]
        while scored:
            yield partial(Neighbours, *scored.pop())
        start = stop


def _score_in_parts(
    pieces: list[Array],
    candidates_of: Callable[[Array], Neighbours],
    whole: SpillableVectors,
    cuts: list[int],
    table: Callable[[], Array],
    run: Run,
) -> list[Neighbours]:
    own = whole.take(np.concatenate(pieces))
    spans = np.split(own.spans, np.cumsum(list(map(len, pieces)))[:-1])
    found = list(run.workers.map(candidates_of, pieces))

    def score(first: int, part: Vectors, number: int) -> None:
        rescore(found[number], own._replace(spans=spans[number]), part, first, table())

    for first, last in pairwise(cuts):
        part = Vectors(whole.spans, whole.entries.load_on(run.workers, first, last))
        list(run.workers.map(partial(score, first, part), range(len(found))))
        del part
    return found
