"""`links` over partitions. The steps, their kernels and the ranking are those of `docsim.linking`."""

from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from docsim.corpus.fields import FieldStore
from docsim.embedding.collection import fields_to_embed
from docsim.embedding.model import model_for
from docsim.linking.collection import count_by_vector_alone
from docsim.linking.conditions import nobody_has, shown_fields
from docsim.linking.context import Neighbourhoods, own_lengths
from docsim.linking.graph import NeighbourGraph, merge_best
from docsim.linking.pipeline import fields_to_keep, shown_table
from docsim.linking.rank import Ranking
from docsim.linking.rank.steps import Ends
from docsim.linking.sieve import Sieve
from docsim.linking.vectors import Vectors
from docsim.linking.weighting import rarity, weigh
from docsim.reading.further import check_further
from docsim.runtime import Array, how_many
from docsim.settings import LinkSettings
from docsim.spark.candidates import Joining, candidates_of, join, joining, lightened
from docsim.spark.context_pass import Fetched, Surroundings, fetch_neighbours, second_pass
from docsim.spark.counted import roots_of
from docsim.spark.documents import Reading, read_documents
from docsim.spark.embeddings import Embedded, Found, embed_documents, merge_found, nearest_by_embedding
from docsim.spark.filtered import Unjoined, filtered_links
from docsim.spark.flow import Finish, Flow, Here, Step
from docsim.spark.messages import Letters, Mail
from docsim.spark.ranking import Candidates, Names, Partition, Waiting, gather, rank, rows_of, send
from docsim.spark.vocabulary import PartitionTerms, Totals, count_terms, in_own_order
from docsim.text.analyser import Analyser

_CONTEXT_GROWTH = 6  # A task then holds its neighbours' vectors too.


class _Counts(NamedTuple):
    postings: int
    queries: int
    targets: int
    empty_fields: list[str]


def find_links(flow: Flow, reading: Reading, analyser: Analyser, settings: LinkSettings, finish: Finish) -> Any:
    """An RDD of what `finish` makes of each partition's links, which are ordered by id and rank."""
    model_for(settings, is_needed=True)  # So that a wrong name fails here, and not in every task.
    keep = list(dict.fromkeys([*(fields := fields_to_keep(settings)), *fields_to_embed(settings)]))
    growth = _CONTEXT_GROWTH if settings.similarity != "terms" else 1
    documents = read_documents(flow, reading, analyser, keep, settings.sample, growth, is_text_all=True)
    check_further(fields, flow.run)
    ranking, firsts = Ranking(settings, int(documents.firsts[-1])), documents.firsts
    terms, totals, with_terms = count_terms(flow, documents, settings)
    embedded = [embed_documents(flow, documents, terms, settings)] if ranking.has_meaning else []
    more = [*embedded, *[documents.corpora] * bool(fields)]
    weighted = flow.keep("vectors", partial(_weigh, ranking, firsts, with_terms), terms, totals, *more)
    postings, queries, targets, empty = zip(*flow.reports(weighted), strict=True)
    flow.run.details.update(queries=sum(queries), targets=sum(targets))
    count_by_vector_alone(flow.run.counts.pop("by_vector_alone", 0), flow.run)
    for field in (field for field in empty[0] if firsts[-1] and all(field in own for own in empty)):
        flow.run.warn(nobody_has(field))

    waiting = joined = unjoined = weighted
    if ranking.is_filtered and ranking.has_context:
        joined = flow.keep("vectors", partial(_for_context, ranking), unjoined)
        embedded = [flow.keep("embed", _passing, one, unjoined) for one in embedded]
    if ranking.has_context or not ranking.is_filtered:
        light = flow.keep("vectors", lightened, joined)
        mail = join(flow, light, firsts, ranking, sum(postings), reading.partitions, settings.refine)
        candidates = flow.exchange(partial(_send_candidates, ranking, firsts), joined, *mail)
    if ranking.has_context:
        found = nearest_by_embedding(flow, embedded[0], firsts, ranking) if embedded else []
        waiting = _by_context(flow, joined, candidates, found, ranking, firsts)
        candidates = flow.exchange(lambda _, own: send(own.partition, own.graph, firsts), waiting)
    if ranking.is_filtered:
        unjoined = flow.keep("context", _with_context, unjoined, waiting) if ranking.has_context else unjoined
        best = filtered_links(flow, unjoined, firsts, ranking, reading.partitions)
        return flow.results(lambda here, own: finish(here, rows_of(ranking, here, own)), best)
    ranked = flow.exchange(partial(_rank, ranking), waiting, candidates, is_streamed=True)

    def write(here: Here, own: Joining, mail: Mail[NeighbourGraph | Names]) -> Any:
        return finish(here, rows_of(ranking, here, gather(ranking, own.partition.names(own.partition.queries), mail)))

    return flow.results(write, light, ranked)


def _weigh(
    ranking: Ranking, firsts: Array, with_terms: int, here: Here, own: PartitionTerms, mail: Mail[Totals], *more: Any
) -> Joining | Unjoined:
    """Steps 1 to 3 of the method, by the whole collection's frequencies. `more` has any Embedded, and any Corpus."""
    catalogue, settings, (_, df, numbers) = own.catalogue, ranking.settings, in_own_order(mail)
    terms = replace(own.terms, df=df, documents=with_terms)
    weighted = weigh(terms, len(catalogue), settings, here.run, numbers)
    cut, whole = weighted.cut, weighted.whole
    takes_part = has_terms = own_lengths(cut.spans) > 0
    here.run.counts["documents"] = how_many(has_terms)
    here.run.no_part["too_few_terms"] = own.terms.documents - how_many(has_terms)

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
    kept = more[-1].fields if fields_to_keep(settings) else FieldStore([], catalogue.rows[:0], catalogue.rows)
    sieve = Sieve.of(kept, settings) if ranking.is_filtered else None
    shown = shown_table(kept, names) if (names := shown_fields(settings)) else None
    roots = roots_of(numbers, rarity(df, with_terms, settings)[0]) if whole else None
    partition = Partition(int(firsts[here.number]), catalogue.ids, queries, ends, sieve, shown, roots)

    hashes, targets = whole.hashes if whole else None, how_many(takes_part & catalogue.is_target)
    if sieve:
        here.report = _Counts(len(cut.entries), len(queries), targets, sieve.empty_fields)
        return Unjoined(partition, cut, hashes, catalogue.is_target)
    # With context, a target needs neighbours too.
    joined = joining(partition, cut, hashes, (catalogue.is_query | ranking.has_context, catalogue.is_target), ranking)
    here.report = _Counts(len(joined.members.vectors.values), len(queries), targets, [])
    return joined


def _for_context(ranking: Ranking, _: Here, own: Unjoined) -> Joining:
    """A document's context is that of the whole collection, whatever the filters."""
    return joining(own.partition, own.cut, own.hashes, (np.ones_like(own.is_target), own.is_target), ranking)


def _passing(here: Here, embedded: Embedded, own: Unjoined) -> Embedded:
    assert own.partition.sieve
    embedded = embedded._replace(targets=embedded.targets[own.partition.sieve.passes[embedded.targets]])
    here.report = [len(embedded.queries), len(embedded.targets)]
    return embedded


def _with_context(_: Here, own: Unjoined, second: Waiting) -> Unjoined:
    return own._replace(partition=second.partition, by_context=second.graph)


def _by_context(flow: Flow, joined: Step, candidates: Step, found: list[Step], ranking: Ranking, firsts: Array) -> Step:
    """Run the first pass on these candidates, and give each partition as it is Waiting for the second."""

    def surround(_: Here, own: Joining, mail: Mail[NeighbourGraph | Names]) -> Surroundings:
        first, ids, _queries, ends, *_rest = own.partition
        assert ends.vectors
        best = merge_best(own.asking + first, (one for one in mail if isinstance(one, NeighbourGraph)), ranking.nearest)
        (around := Neighbourhoods.none(len(ids), ranking.nearest)).fill(
            own.asking, NeighbourGraph.of_table(own.asking, best)
        )
        return Surroundings(around, ends.vectors)

    def prepare(_: Here, own: Joining, kept: Surroundings, mail: Mail[Fetched], *nearest: Mail[Found]) -> Waiting:
        first, ids, queries, ends, *_rest = own.partition
        more = (merge_found(one, first, len(ids), ranking.by_embedding) for one in nearest)
        blended, graph = second_pass(kept, mail, first, queries, *more)
        return Waiting(own.partition._replace(ends=ends._replace(vectors=blended), roots=None), graph)

    ranked = flow.exchange(partial(_rank, ranking.first_pass()), joined, candidates, is_streamed=True)
    surroundings = flow.keep("neighbours", surround, joined, ranked)
    return flow.keep("context", prepare, joined, surroundings, fetch_neighbours(flow, surroundings, firsts), *found)


def _send_candidates(ranking: Ranking, firsts: Array, _: Here, own: Joining, *mail: Any) -> Letters[Candidates]:
    for graph in candidates_of(ranking, firsts, own, *mail):
        yield from send(own.partition, graph, firsts)


def _rank(
    ranking: Ranking, _: Here, own: Joining | Waiting, letters: Letters[Candidates]
) -> Letters[NeighbourGraph | Names]:
    return rank(ranking, own.partition, letters)
