"""Links under filters over partitions, in the rounds of `linking.filtered`."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from docsim.linking.conditions import differing_fields
from docsim.linking.graph import NeighbourGraph
from docsim.linking.rank import Ranking
from docsim.linking.vectors import Vectors
from docsim.runtime import Array, Ragged
from docsim.runtime.keys import value_of
from docsim.spark.candidates import Joining, candidates_of, join, joining, lightened
from docsim.spark.flow import Flow, Here, Step
from docsim.spark.messages import Mail, concatenate, take
from docsim.spark.ranking import Best, Names, Partition, Waiting, gather, rank, send


class Unjoined(NamedTuple):
    """What each round needs of a partition."""

    partition: Partition  # With context, its vectors have that.
    cut: Vectors
    hashes: Array | None
    is_target: Array
    by_context: NeighbourGraph | None = None  # Its queries' candidates as they would be without filters.


class _Round(NamedTuple):
    best: Best
    waiting: Array  # The queries that are to be ranked again.


def filtered_links(flow: Flow, unjoined: Step, firsts: Array, ranking: Ranking, partitions: int | None) -> Step:
    """Each partition's Best."""
    settings, earlier = ranking.settings, list[Step]()
    has_copies = settings.refine and not ranking.has_context and not differing_fields(settings)
    while True:
        joined = flow.keep("vectors", partial(_joining, ranking, has_copies), unjoined, *earlier)
        mail = join(flow, joined, firsts, ranking, sum(flow.reports(joined)), partitions, has_copies)
        found = flow.keep("join", partial(_found, ranking, firsts), joined, *mail)
        waiting = flow.keep("join", _waiting, unjoined, found, *earlier)
        sent = flow.exchange(lambda _, own: send(own.partition, own.graph, firsts), waiting)
        ranked = flow.exchange(partial(_rank, ranking), waiting, sent, is_streamed=True)
        earlier = [flow.keep("refine", partial(_settle, ranking), waiting, found, ranked, *earlier)]
        if not any(flow.reports(earlier[0])):
            return flow.keep("refine", lambda _, own: own.best, earlier[0])
        ranking = ranking.widened()


def _joining(ranking: Ranking, has_copies: bool, here: Here, own: Unjoined, earlier: _Round | None = None) -> Joining:
    partition, is_query = own.partition, np.zeros(len(own.is_target), bool)
    assert partition.sieve
    is_query[partition.queries if earlier is None else earlier.waiting] = True
    sides = is_query, own.is_target & partition.sieve.passes
    joined = joining(partition, own.cut, own.hashes if has_copies else None, sides, ranking, partition.sieve.traits)
    here.report = len(joined.members.vectors.values)
    return lightened(here, joined)


def _found(ranking: Ranking, firsts: Array, _: Here, own: Joining, *mail: Any) -> NeighbourGraph:
    nothing = NeighbourGraph(own.asking[:0], Ragged.of(np.empty(0, np.int64), own.asking[:0]))
    return concatenate([nothing, *candidates_of(ranking, firsts, own, *mail)])


def _waiting(_: Here, own: Unjoined, found: NeighbourGraph, earlier: _Round | None = None) -> Waiting:
    """With a row for each query of this round, also for one that has no terms."""
    queries = own.partition.queries if earlier is None else earlier.waiting
    documents, sizes = queries + own.partition.first, np.zeros(len(queries), np.int64)
    sizes[np.searchsorted(documents, found.documents)] = found.keys.sizes
    graph = NeighbourGraph(documents, Ragged.of(found.keys.values, sizes))
    if own.by_context is not None:
        graph = graph.united(take(own.by_context, np.searchsorted(own.partition.queries, queries)))
    return Waiting(own.partition, graph)


def _rank(ranking: Ranking, _: Here, own: Waiting, letters: Any) -> Any:
    return rank(ranking, own.partition, letters)


def _settle(
    ranking: Ranking,
    here: Here,
    own: Waiting,
    found: NeighbourGraph,
    mail: Mail[NeighbourGraph | Names],
    earlier: _Round | None = None,
) -> _Round:
    documents, first = own.graph.documents, own.partition.first
    best = gather(ranking, own.partition.names(documents - first), mail)
    links = (value_of(best.table[np.searchsorted(documents, found.documents)]) > 0).sum(axis=1)
    waiting = found.documents[ranking.is_crowded(links, found.keys.sizes) & ranking.refills] - first
    here.report = len(waiting)
    if earlier is None:
        return _Round(best, waiting)
    queries, table, others = earlier.best
    (table := table.copy())[np.searchsorted(queries.documents, documents)] = best.table
    others = concatenate([others, best.others])
    return _Round(Best(queries, table, take(others, np.unique(others.documents, return_index=True)[1])), waiting)
