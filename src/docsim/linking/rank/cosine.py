"""Refining: scores the candidates again, by the cosine of the whole documents."""

from docsim.linking.graph import NeighbourGraph
from docsim.linking.rank.steps import Ends, Ranker
from docsim.linking.vectors import Vectors, product_with, spread, spread_table, term_of, to_score, unspread
from docsim.runtime import Array, Ragged, kernel, unsigned
from docsim.runtime.intrinsics import prefetch
from docsim.runtime.keys import number_of, rank_key
from docsim.settings import LinkSettings

_LOOK_AHEAD = 4
_MOST_PREFETCHED = 256  # Entries of one vector. The processor follows a longer one by itself.


def by_cosine(graph: NeighbourGraph, own: Vectors, others: Vectors) -> NeighbourGraph:
    keys = graph.keys._replace(values=graph.keys.values.copy())
    _rescore(keys, own, others, spread_table(_highest_term(own) + 1))
    return graph._replace(keys=keys)


def _refine(graph: NeighbourGraph, own: Ends, others: Ends, settings: LinkSettings) -> NeighbourGraph:
    assert own.vectors and others.vectors
    return by_cosine(graph, own.vectors, others.vectors)


REFINE = Ranker(lambda settings: settings.refine, _refine)


@kernel
def _highest_term(vectors: Vectors) -> int:
    highest = 0
    for row in range(len(vectors.spans)):
        for at in range(unsigned(vectors.spans[row, 0]), unsigned(vectors.spans[row, 1])):
            highest = max(highest, vectors.entries[at])
    return term_of(highest)


@kernel
def _rescore(graph: Ragged, own: Vectors, others: Vectors, table: Array) -> None:
    """Nearly all the time goes to waiting for memory: so each row finds the spans and pages of those that follow."""
    keys, bounds = graph
    last = len(bounds) - 1
    for row in range(last):
        for key in keys[bounds[min(row + 2, last)] : bounds[min(row + 3, last)]]:
            prefetch(others.spans, 2 * number_of(key))
        for key in keys[bounds[row + 1] : bounds[min(row + 2, last)]]:
            prefetch(others.entries, others.spans[unsigned(number_of(key)), 0])
        vector = own.entries[own.spans[row, 0] : own.spans[row, 1]]
        mask = spread(vector, table)
        for place in range(bounds[row], bounds[row + 1]):
            ahead = number_of(keys[min(place + _LOOK_AHEAD, len(keys) - 1)])
            start = others.spans[ahead, 0]
            for at in range(start, min(others.spans[ahead, 1], start + _MOST_PREFETCHED) + 7, 8):
                prefetch(others.entries, at)
            other, total = number_of(keys[place]), 0
            for at in range(unsigned(others.spans[other, 0]), unsigned(others.spans[other, 1])):
                total += product_with(others.entries[at], table, mask)
            keys[place] = rank_key(to_score(total), other)
        unspread(vector, table, mask)
