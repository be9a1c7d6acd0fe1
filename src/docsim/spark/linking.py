"""`links` over partitions. The steps, their kernels and the ranking are those of `docsim.linking`."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from docsim.embedding.collection import fields_to_embed
from docsim.embedding.model import model_for
from docsim.linking.collection import count_by_vector_alone
from docsim.linking.context import Neighbourhoods, own_lengths
from docsim.linking.copies import Groups, group_copies, group_hashes
from docsim.linking.graph import NeighbourGraph, link_schema, merge_best
from docsim.linking.rank import Ranking
from docsim.linking.rank.steps import Ends
from docsim.linking.vectors import Vectors
from docsim.linking.weighting import weigh
from docsim.runtime import Array, Numbering, Ragged, how_many, ranges
from docsim.settings import LinkSettings
from docsim.spark.context_pass import Fetched, Surroundings, fetch_neighbours, second_pass
from docsim.spark.documents import Reading, home_of, read_documents
from docsim.spark.embeddings import Found, embed_documents, merge_found, nearest_by_embedding
from docsim.spark.flow import Finish, Flow, Here, Step
from docsim.spark.join import Members, join_by_term
from docsim.spark.messages import Letters, Mail, concatenate, take
from docsim.spark.vocabulary import PartitionTerms, Totals, count_terms, in_own_order
from docsim.text.analyser import Analyser

_QUERIES_AT_ONCE = 1 << 15
_CONTEXT_GROWTH = 6  # A task then holds its neighbours' vectors too.


class _Partition(NamedTuple):
    """Its documents are numbered from 0, and in the whole collection from `first`."""

    first: int
    ids: pa.Array
    queries: Array  # Those that take part.
    ends: Ends


class _Weighted(NamedTuple):
    partition: _Partition
    asking: Array  # The documents that the join finds candidates for. With context, those include the targets.
    leaders: Array  # For each, the document that stands for it and its copies in the join.
    members: Members
    hashes: Array  # Of the whole vectors,
    copies: Groups | None  # and the groups that they make.


class _Second(NamedTuple):
    partition: _Partition  # With the vectors that have context.
    graph: NeighbourGraph


class _Copies(NamedTuple):
    groups: Array  # In the partition that asks.
    hashes: Array | None
    targets: Ragged


class _Candidates(NamedTuple):
    """Those of some queries that live in one partition, with the queries' own Ends."""

    graph: NeighbourGraph
    vectors: Ragged | None
    rest: Ends


class _Names(NamedTuple):
    documents: Array
    ids: pa.Array


def find_links(flow: Flow, reading: Reading, analyser: Analyser, settings: LinkSettings, finish: Finish) -> Any:
    """An RDD of what `finish` makes of each partition's links, which are ordered by id and rank."""
    model_for(settings, is_needed=True)  # So that a wrong name fails here, and not in every task.
    keep = list(dict.fromkeys([*Ranking(settings).fields, *fields_to_embed(settings)]))
    growth = _CONTEXT_GROWTH if settings.similarity != "terms" else 1
    documents = read_documents(flow, reading, analyser, keep, settings.sample, growth)
    ranking, firsts = Ranking(settings, int(documents.firsts[-1])), documents.firsts
    terms, totals, with_terms = count_terms(flow, documents, settings)
    embedded = [embed_documents(flow, documents, terms, settings)] if ranking.has_meaning else []
    more = [*embedded, *[documents.corpora] * bool(ranking.fields)]
    weighted = flow.keep("vectors", partial(_weigh, ranking, firsts, with_terms), terms, totals, *more)
    postings, queries, targets = np.sum(flow.reports(weighted), axis=0).tolist()
    flow.run.details.update(queries=queries, targets=targets)
    count_by_vector_alone(flow.run.counts.pop("by_vector_alone", 0), flow.run)

    members = flow.keep("vectors", lambda _, own: own.members, weighted)
    offers = join_by_term(flow, members, firsts, ranking.candidates + 1, postings, reading.partitions)
    copies = [_find_copies(flow, weighted, ranking.top_links + 1)] if settings.refine else []
    candidates = flow.exchange(partial(_send_candidates, ranking, firsts), weighted, offers, *copies)
    if ranking.has_context:
        found = nearest_by_embedding(flow, embedded[0], firsts, ranking) if embedded else []
        second = _by_context(flow, weighted, candidates, found, ranking, firsts)
        candidates = flow.exchange(lambda _, own: _send(own.partition, own.graph, firsts), second)
    ranked = flow.exchange(
        partial(_rank, ranking), second if ranking.has_context else weighted, candidates, is_streamed=True
    )
    named = flow.keep("vectors", lambda _, own: _names(own.partition), weighted)
    return flow.results(lambda here, own, mail: finish(here, _rows(ranking, here, own, mail)), named, ranked)


def _weigh(
    ranking: Ranking, firsts: Array, with_terms: int, here: Here, own: PartitionTerms, mail: Mail[Totals], *more: Any
) -> _Weighted:
    """Steps 1 to 3 of the method, by the whole collection's frequencies. `more` has any Embedded, and any Corpus."""
    catalogue, first, (_, df, numbers) = own.catalogue, int(firsts[here.number]), in_own_order(mail)
    terms = replace(own.terms, df=df, documents=with_terms)
    weighted = weigh(terms, len(catalogue), ranking.settings, here.run, numbers)
    groups, whole = group_copies(weighted.cut, catalogue.is_target), weighted.whole
    takes_part = has_terms = groups.of_document >= 0
    here.run.counts["documents"] = how_many(has_terms)
    here.run.no_part["too_few_terms"] = own.terms.documents - how_many(has_terms)
    asking = np.flatnonzero(has_terms & (catalogue.is_query | ranking.has_context)).astype(np.int32)
    leaders = groups.firsts[groups.of_document[asking]]
    is_query, is_target = np.zeros((2, len(catalogue)), bool)
    is_query[leaders] = is_target[groups.targets.heads(ranking.candidates + 1).values] = True
    sent = np.flatnonzero(is_query | is_target).astype(np.int32)
    floors = np.full(len(sent), ranking.floor, np.int32)
    members = Members(sent + first, is_query[sent], is_target[sent], floors, weighted.cut.copy(sent))

    ends = Ends(
        whole and Vectors(whole.spans, whole.entries.load()),
        more[-1].fields.take(ranking.fields) if ranking.fields else None,
    )
    if whole and ranking.has_context:
        ends = ends._replace(lengths=own_lengths(whole.spans))
    if ranking.has_meaning:
        ends = ends._replace(embeddings=(embeddings := more[0].points.embeddings))
        takes_part = has_terms | (embeddings.squares > 0)
        here.run.counts["by_vector_alone"] = how_many(takes_part & ~has_terms)
    queries = np.flatnonzero(takes_part & catalogue.is_query).astype(np.int32)
    here.report = len(members.vectors.values), len(queries), how_many(takes_part & catalogue.is_target)
    hashes = whole.hashes if whole else np.empty(0, np.uint64)
    copies = whole and group_hashes(hashes, has_terms, catalogue.is_target)
    return _Weighted(_Partition(first, catalogue.ids, queries, ends), asking, leaders + first, members, hashes, copies)


def _by_context(
    flow: Flow, weighted: Step, candidates: Step, found: list[Step], ranking: Ranking, firsts: Array
) -> Step:
    """Run the first pass on these candidates, and give each partition's _Second."""

    def surround(_: Here, own: _Weighted, mail: Mail[NeighbourGraph | _Names]) -> Surroundings:
        first, ids, _queries, ends = own.partition
        assert ends.vectors
        best = merge_best(own.asking + first, (one for one in mail if isinstance(one, NeighbourGraph)), ranking.nearest)
        (around := Neighbourhoods.none(len(ids), ranking.nearest)).fill(
            own.asking, NeighbourGraph.of_table(own.asking, best)
        )
        return Surroundings(around, ends.vectors)

    def prepare(_: Here, own: _Weighted, kept: Surroundings, mail: Mail[Fetched], *nearest: Mail[Found]) -> _Second:
        first, ids, queries, ends = own.partition
        more = (merge_found(one, first, len(ids), ranking.by_embedding) for one in nearest)
        blended, graph = second_pass(kept, mail, first, queries, *more)
        return _Second(own.partition._replace(ends=ends._replace(vectors=blended)), graph)

    ranked = flow.exchange(partial(_rank, ranking.first_pass()), weighted, candidates, is_streamed=True)
    surroundings = flow.keep("neighbours", surround, weighted, ranked)
    return flow.keep("context", prepare, weighted, surroundings, fetch_neighbours(flow, surroundings, firsts), *found)


def _names(own: _Partition) -> _Names:
    return _Names(own.queries + own.first, own.ids.take(own.queries))


def _find_copies(flow: Flow, weighted: Step, count: int) -> Step:
    """Mail of _Copies: for each whole vector, the first `count` targets that have it in any partition."""

    def tell(here: Here, own: _Weighted) -> Letters[_Copies]:
        assert own.copies
        hashes, (targets, bounds) = own.hashes[own.copies.firsts], own.copies.targets.heads(count)
        return here.by_hash(
            _Copies(np.arange(len(hashes)), hashes, Ragged(targets + own.partition.first, bounds)), hashes
        )

    def answer(here: Here, mail: Mail[_Copies]) -> Letters[_Copies]:
        senders, (groups, hashes, targets) = mail.senders(), mail.all()
        alike = np.unique(np.asarray(hashes), return_inverse=True)[1]
        firsts = Ragged.group(alike[targets.owners], len(alike), targets.values).heads(count)
        return here.scatter(_Copies(groups, None, firsts.take(alike)), senders)

    return flow.exchange(answer, flow.exchange(tell, weighted))


def _send_candidates(
    ranking: Ranking, firsts: Array, _: Here, own: _Weighted, offers: Mail[NeighbourGraph], *copy_mail: Mail[_Copies]
) -> Letters[_Candidates]:
    """Those of the join, and the copies."""
    leaders = own.members.documents[own.members.is_query]
    best = merge_best(leaders, offers, ranking.candidates + 1)
    copies = [take(told.targets, np.argsort(told.groups)) for told in map(Mail.all, copy_mail)]
    for start, stop in ranges(len(own.asking), _QUERIES_AT_ONCE * math.isqrt(len(firsts))):
        queries = own.asking[start:stop]
        rows = np.searchsorted(leaders, own.leaders[start:stop])
        graph = NeighbourGraph.of_table(queries + own.partition.first, best[rows])
        graph = graph.where(graph.others != graph.documents[graph.keys.owners])
        graph = graph._replace(keys=graph.keys.heads(ranking.candidates))
        if own.copies:
            graph = graph.with_copies(copies[0], own.copies.of_document[queries], ranking.top_links)
        yield from _send(own.partition, graph, firsts)


def _send(own: _Partition, graph: NeighbourGraph, firsts: Array) -> Letters[_Candidates]:
    """Each query goes to the partitions of its candidates."""
    vectors, rest = own.ends.vectors, own.ends._replace(vectors=None)
    for home, _, some in graph.split(home_of(firsts, graph.others)):
        rows = some.documents - own.first
        yield home, _Candidates(some, vectors and vectors.copy(rows), rest.take(rows))


def _rank(
    ranking: Ranking, _: Here, kept: _Weighted | _Second, letters: Letters[_Candidates]
) -> Letters[NeighbourGraph | _Names]:
    """Rank the candidates that live here, and send back the best, and their ids. The mail would not fit whole."""
    own = kept.partition
    for sender, some in groupby(letters, itemgetter(0)):
        is_named = np.zeros(len(own.ids), bool)
        for _sender, (graph, vectors, rest) in some:
            graph = graph.with_links(graph.others - own.first, graph.scores)
            graph = ranking.rank(graph, rest._replace(vectors=vectors and Vectors.of(vectors)), own.ends)
            is_named[graph.others] = True
            yield sender, graph.with_links(graph.others + own.first, graph.scores)
        yield sender, _Names(np.flatnonzero(is_named) + own.first, own.ids.filter(is_named))


def _rows(
    ranking: Ranking, here: Here, queries: _Names, mail: Mail[NeighbourGraph | _Names]
) -> Iterator[pa.RecordBatch]:
    names = [take(queries, queries.documents[:0])]

    def graphs() -> Iterator[NeighbourGraph]:
        for message in mail:
            if isinstance(message, _Names):
                names.append(message)
            else:
                yield message

    best, named = merge_best(queries.documents, graphs(), ranking.top_links), concatenate(names)
    positions = Numbering(named.documents)
    for start, stop in ranges(len(best), max(1, 4 * _QUERIES_AT_ONCE // ranking.top_links)):
        rows, others, scores, ranks = NeighbourGraph.of_table(np.arange(start, stop), best[start:stop]).links()
        here.run.counts.update(links=len(ranks), linked_documents=how_many(ranks == 1))
        columns = [queries.ids.take(rows), named.ids.take(positions.find(others)), scores, ranks]
        yield pa.record_batch(columns, schema=link_schema(False))
