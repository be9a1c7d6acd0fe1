"""Candidates become links over partitions: a query travels to where its candidates live, and is ranked there."""

from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from docsim.linking.conditions import shown_fields, shown_schema
from docsim.linking.graph import NeighbourGraph, link_schema, merge_best
from docsim.linking.rank import Ranking
from docsim.linking.rank.steps import Ends
from docsim.linking.sieve import Sieve
from docsim.linking.vectors import Vectors
from docsim.runtime import Array, Numbering, Ragged, how_many, ranges
from docsim.runtime.keys import second_of
from docsim.settings import LinkSettings
from docsim.spark.counted import Counted, as_counted, as_vectors
from docsim.spark.documents import home_of
from docsim.spark.flow import Here
from docsim.spark.messages import Letters, Mail, concatenate, take

_ROWS_AT_ONCE = 1 << 17


class Names(NamedTuple):
    documents: Array
    ids: pa.Array
    shown: pa.Table | None


class Partition(NamedTuple):
    """Its documents are numbered from 0, and in the whole collection from `first`."""

    first: int
    ids: pa.Array
    queries: Array  # Those that take part.
    ends: Ends
    sieve: Sieve | None
    shown: pa.Table | None
    roots: Array | None  # As `roots_of` gives them, while its vectors are whole ones without context.

    def names(self, rows: Array) -> Names:
        return Names(rows + self.first, self.ids.take(rows), take(self.shown, rows))


class Waiting(NamedTuple):
    """A partition, with the candidates of some of its queries."""

    partition: Partition
    graph: NeighbourGraph


class Best(NamedTuple):
    """The links of some queries."""

    queries: Names
    table: Array  # As `merge_best` gives it.
    others: Names


class Candidates(NamedTuple):
    """Those of some queries that live in one partition, with the queries' own Ends."""

    graph: NeighbourGraph
    vectors: Counted | Ragged | None
    rest: Ends
    traits: Ragged | None


def columns_of(settings: LinkSettings) -> pa.Schema:
    return pa.schema([*link_schema(False), *shown_schema(shown_fields(settings))])


def send(own: Partition, graph: NeighbourGraph, firsts: Array) -> Letters[Candidates]:
    """Each query goes to the partitions of its candidates. Its own has its vector already."""
    vectors, rest = own.ends.vectors, own.ends._replace(vectors=None)
    traits = own.sieve.traits if own.sieve else None
    if vectors:  # Refining has no use for the join's scores, and zeros take no room.
        graph = graph._replace(keys=graph.keys._replace(values=second_of(graph.keys.values)))
    counted = None
    if vectors and own.roots is not None:
        counted = as_counted(vectors.take(graph.documents - own.first), own.roots)
    for home, positions, some in graph.split(home_of(firsts, graph.others)):
        rows, sent = some.documents - own.first, None
        if vectors and firsts[home] != own.first:
            sent = take(counted, positions) if counted else vectors.copy(rows)
        yield home, Candidates(some, sent, rest.take(rows), take(traits, rows))


def rank(ranking: Ranking, own: Partition, letters: Letters[Candidates]) -> Letters[NeighbourGraph | Names]:
    """Rank the candidates that live here, and send back the best, and their ids. The mail would not fit whole."""
    for sender, some in groupby(letters, itemgetter(0)):
        is_named = np.zeros(len(own.ids), bool)
        for _sender, (graph, vectors, rest, traits) in some:
            graph = graph.with_links(graph.others - own.first, graph.scores)
            if own.sieve and ranking.is_filtered and ranking.has_context:  # The join's candidates pass as they are.
                graph = own.sieve.applied(graph, traits)
            graph = ranking.rank(graph, rest._replace(vectors=_arrived(own, graph.documents, vectors)), own.ends)
            is_named[graph.others] = True
            yield sender, graph.with_links(graph.others + own.first, graph.scores)
        yield sender, own.names(np.flatnonzero(is_named))


def _arrived(own: Partition, queries: Array, sent: Counted | Ragged | None) -> Vectors | None:
    if isinstance(sent, Counted):
        assert own.roots is not None
        return as_vectors(sent, own.roots)
    return Vectors.of(sent) if sent else own.ends.vectors and own.ends.vectors.take(queries - own.first)


def gather(ranking: Ranking, queries: Names, mail: Mail[NeighbourGraph | Names]) -> Best:
    names = [take(queries, queries.documents[:0])]

    def graphs() -> Iterator[NeighbourGraph]:
        for message in mail:
            if isinstance(message, Names):
                names.append(message)
            else:
                yield message

    return Best(queries, merge_best(queries.documents, graphs(), ranking.top_links), concatenate(names))


def rows_of(ranking: Ranking, here: Here, best: Best) -> Iterator[pa.RecordBatch]:
    positions, schema = Numbering(best.others.documents), columns_of(ranking.settings)
    for start, stop in ranges(len(best.table), max(1, _ROWS_AT_ONCE // ranking.top_links)):
        graph = ranking.finish(NeighbourGraph.of_table(np.arange(start, stop), best.table[start:stop]))
        rows, others, scores, ranks = graph.links()
        here.run.counts.update(links=len(ranks), linked_documents=how_many(ranks == 1))
        ends = take(best.queries, rows), take(best.others, positions.find(others))
        shown = [column.combine_chunks() for end in ends if end.shown is not None for column in end.shown.columns]
        yield pa.record_batch([ends[0].ids, ends[1].ids, scores, ranks, *shown], schema=schema)
