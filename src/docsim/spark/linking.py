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

from docsim.corpus.scanning import Corpus
from docsim.linking.copies import Groups, group_copies, group_hashes
from docsim.linking.graph import NeighbourGraph, link_schema, merge_best
from docsim.linking.rank import Ranking
from docsim.linking.rank.steps import Ends
from docsim.linking.vectors import Vectors
from docsim.linking.weighting import weigh
from docsim.runtime import Array, Numbering, Ragged, how_many, ranges
from docsim.settings import LinkSettings
from docsim.spark.documents import Documents, Reading, home_of, read_documents
from docsim.spark.flow import Finish, Flow, Here, Step
from docsim.spark.join import Members, join_by_term
from docsim.spark.messages import Letters, Mail, concatenate, take
from docsim.spark.vocabulary import PartitionTerms, Totals, count_terms, in_own_order
from docsim.text.analyser import Analyser

_QUERIES_AT_ONCE = 1 << 15


class _Weighted(NamedTuple):
    """One partition. Its documents are numbered from 0, and in the whole collection from `first`."""

    first: int
    ids: pa.Array
    queries: Array  # Those that take part.
    leaders: Array  # For each, the document that stands for it and its copies in the join.
    members: Members
    ends: Ends
    hashes: Array  # Of the whole vectors,
    copies: Groups | None  # and the groups that they make.


class _Copies(NamedTuple):
    groups: Array  # In the partition that asks.
    hashes: Array | None
    targets: Ragged


class _Candidates(NamedTuple):
    """Those of some queries that live in one partition, with the queries' own Ends."""

    graph: NeighbourGraph
    vectors: Ragged | None
    fields: pa.Table | None


class _Names(NamedTuple):
    documents: Array
    ids: pa.Array


def find_links(flow: Flow, reading: Reading, analyser: Analyser, settings: LinkSettings, finish: Finish) -> Any:
    """An RDD of what `finish` makes of each partition's links, which are ordered by id and rank."""
    documents = read_documents(flow, reading, analyser, Ranking(settings).fields, settings.sample)
    ranking = Ranking(settings, int(documents.firsts[-1]))
    weighted = _weigh(flow, documents, ranking)
    postings, queries, targets = np.sum(flow.reports(weighted), axis=0).tolist()
    flow.run.details.update(queries=queries, targets=targets)
    members = flow.keep("vectors", lambda _, own: own.members, weighted)
    offers = join_by_term(flow, members, documents.firsts, ranking.candidates + 1, postings, reading.partitions)
    copies = [_find_copies(flow, weighted, ranking.top_links + 1)] if settings.refine else []
    candidates = flow.exchange(partial(_send_candidates, ranking, documents.firsts), weighted, offers, *copies)
    ranked = flow.exchange(partial(_rank, ranking), weighted, candidates, is_streamed=True)
    named = flow.keep("vectors", lambda _, own: _Names(own.queries + own.first, own.ids.take(own.queries)), weighted)
    return flow.results(lambda here, own, mail: finish(here, _rows(ranking, here, own, mail)), named, ranked)


def _weigh(flow: Flow, documents: Documents, ranking: Ranking) -> Step:
    """Steps 1 to 3 of the method, by the frequencies in the whole collection."""
    settings, firsts = ranking.settings, documents.firsts
    terms, totals, with_terms = count_terms(flow, documents, settings)

    def make_vectors(here: Here, own: PartitionTerms, mail: Mail[Totals], *corpus: Corpus) -> _Weighted:
        catalogue, first, (_, df, numbers) = own.catalogue, int(firsts[here.number]), in_own_order(mail)
        weighted = weigh(replace(own.terms, df=df, documents=with_terms), len(catalogue), settings, here.run, numbers)
        groups, whole = group_copies(weighted.cut, catalogue.is_target), weighted.whole
        takes_part = groups.of_document >= 0
        here.run.counts["documents"] = how_many(takes_part)
        here.run.no_part["too_few_terms"] = own.terms.documents - how_many(takes_part)
        queries = np.flatnonzero(takes_part & catalogue.is_query).astype(np.int32)
        leaders = groups.firsts[groups.of_document[queries]]
        is_query, is_target = np.zeros((2, len(catalogue)), bool)
        is_query[leaders] = is_target[groups.targets.heads(ranking.candidates + 1).values] = True
        sent = np.flatnonzero(is_query | is_target).astype(np.int32)
        floors = np.full(len(sent), ranking.floor, np.int32)
        members = Members(sent + first, is_query[sent], is_target[sent], floors, weighted.cut.copy(sent))
        here.report = len(members.vectors.values), len(queries), len(groups.targets.values)
        vectors = whole and Vectors(whole.spans, whole.entries.load())
        ends = Ends(vectors, corpus[0].fields.take(ranking.fields) if corpus else None)
        hashes = whole.hashes if whole else np.empty(0, np.uint64)
        copies = whole and group_hashes(hashes, takes_part, catalogue.is_target)
        return _Weighted(first, catalogue.ids, queries, leaders + first, members, ends, hashes, copies)

    return flow.keep("vectors", make_vectors, terms, totals, *[documents.corpora] * bool(ranking.fields))


def _find_copies(flow: Flow, weighted: Step, count: int) -> Step:
    """Mail of _Copies: for each whole vector, the first `count` targets that have it in any partition."""

    def tell(here: Here, own: _Weighted) -> Letters[_Copies]:
        assert own.copies
        hashes, (targets, bounds) = own.hashes[own.copies.firsts], own.copies.targets.heads(count)
        return here.by_hash(_Copies(np.arange(len(hashes)), hashes, Ragged(targets + own.first, bounds)), hashes)

    def answer(here: Here, mail: Mail[_Copies]) -> Letters[_Copies]:
        senders, (groups, hashes, targets) = mail.senders(), mail.all()
        alike = np.unique(np.asarray(hashes), return_inverse=True)[1]
        firsts = Ragged.group(alike[targets.owners], len(alike), targets.values).heads(count)
        return here.scatter(_Copies(groups, None, firsts.take(alike)), senders)

    return flow.exchange(answer, flow.exchange(tell, weighted))


def _send_candidates(
    ranking: Ranking, firsts: Array, _: Here, own: _Weighted, offers: Mail[NeighbourGraph], *copy_mail: Mail[_Copies]
) -> Letters[_Candidates]:
    """Each query goes to the partitions of its candidates."""
    leaders, (vectors, fields) = own.members.documents[own.members.is_query], own.ends
    best = merge_best(leaders, offers, ranking.candidates + 1)
    copies = [take(told.targets, np.argsort(told.groups)) for told in map(Mail.all, copy_mail)]
    for start, stop in ranges(len(own.queries), _QUERIES_AT_ONCE * math.isqrt(len(firsts))):
        queries = own.queries[start:stop]
        graph = NeighbourGraph.of_table(queries + own.first, best[np.searchsorted(leaders, own.leaders[start:stop])])
        graph = graph.where(graph.others != graph.documents[graph.keys.owners])
        graph = graph._replace(keys=graph.keys.heads(ranking.candidates))
        if own.copies:
            graph = graph.with_copies(copies[0], own.copies.of_document[queries], ranking.top_links)
        for home, rows, some in graph.split(home_of(firsts, graph.others)):
            yield home, _Candidates(some, vectors and vectors.copy(queries[rows]), take(fields, queries[rows]))


def _rank(ranking: Ranking, _: Here, own: _Weighted, letters: Letters[_Candidates]) -> Letters[NeighbourGraph | _Names]:
    """Rank the candidates that live here, and send back the best, and their ids. The mail would not fit whole."""
    for sender, some in groupby(letters, itemgetter(0)):
        is_named = np.zeros(len(own.ids), bool)
        for _sender, (graph, vectors, fields) in some:
            graph = graph.with_links(graph.others - own.first, graph.scores)
            graph = ranking.rank(graph, Ends(vectors and Vectors.of(vectors), fields), own.ends)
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
