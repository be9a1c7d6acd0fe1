"""`links` over partitions. The steps and their kernels are those of `docsim.related`."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from docsim.corpus.catalogue import Catalogue
from docsim.corpus.scanning import Corpus
from docsim.corpus.terms import Terms, find_terms
from docsim.linking.copies import Groups, group_copies, group_hashes
from docsim.linking.graph import Neighbours, as_links, best_of, rescore
from docsim.linking.join import lowest_score
from docsim.linking.pipeline import link_schema
from docsim.linking.vectors import LAST, LOW_HALF, Vectors, spread_table
from docsim.linking.weighting import SpillableVectors, openaire_word_filter, weigh
from docsim.runtime.arrays import TEXT, bounds_of, how_many
from docsim.runtime.jit import Array
from docsim.runtime.numbering import Numbering
from docsim.runtime.ragged import gather
from docsim.runtime.run import Run
from docsim.runtime.workers import ranges
from docsim.settings import LinkSettings
from docsim.spark import vocabulary
from docsim.spark.documents import Documents, home_of
from docsim.spark.flow import Flow, Here, Mail, Step, by_partition, partition_of
from docsim.spark.join import Members, join_by_term, merge_best

_QUERIES_AT_ONCE = 1 << 15

Finish = Callable[[Here, Iterator[pa.RecordBatch]], Any]  # What becomes of a partition's rows. It gives an iterable.


class _Partition(NamedTuple):
    ids: pa.Array
    queries: Array  # Those that take part, by their numbers within the partition.
    leaders: Array  # For each, the document that stands for it and its copies in the join.
    members: Members
    whole: SpillableVectors | None
    copies: Groups | None  # By whole vectors.
    term_count: int  # Above the number of each term that it has.


def link_partitions(
    flow: Flow, documents: Documents, settings: LinkSettings, partitions: int | None, finish: Finish
) -> Any:
    """An RDD of what `finish` makes of each partition's links, which are ordered by id and rank."""
    firsts, most = documents.firsts, max(int(documents.firsts[-1]), 1)
    top_links, floor = min(settings.top_links, most), lowest_score(settings.min_score)
    size = min(settings.candidates, most) if settings.refine else top_links
    weighted = _weigh(flow, documents, settings, size + 1)
    members = flow.keep("vectors", lambda _, own: own.members, weighted)
    postings, queries, targets = np.sum(flow.reports(weighted), axis=0).tolist()
    flow.run.details.update(queries=queries, targets=targets)
    offers = join_by_term(flow, members, firsts, size + 1, 1 if settings.refine else floor, postings, partitions)

    def ask(here: Here, own: _Partition, offers: list[Any], *copy_mail: list[Any]) -> Mail:
        """Send each query to the partitions of its candidates, with its whole vector if they are to be refined."""
        leaders = own.members.documents[own.members.is_query]
        best, copies = merge_best(leaders, offers, size + 1), _copies(own, *copy_mail) if copy_mail else None
        for start, stop in ranges(len(own.queries), _QUERIES_AT_ONCE * int(np.sqrt(len(firsts)))):
            queries = own.queries[start:stop]
            numbers, keys = queries + firsts[here.number], best[np.searchsorted(leaders, own.leaders[start:stop])]
            keys[LAST - (keys & LOW_HALF) == numbers[:, None]] = 0
            found = best_of(Neighbours(numbers, keys, numbers), size, 1)
            rows, keys = np.arange(len(queries)).repeat(found.counts), found.keys[found.keys >= 1 << 32]
            if own.copies and copies:
                groups = own.copies.of_document[queries]
                others, bounds = gather(copies[0], copies[1][groups], copies[1][groups + 1])
                more = np.arange(len(queries)).repeat(np.diff(bounds))
                is_other = others != numbers[more]
                order = np.argsort(rows := np.append(rows, more[is_other]), kind="stable")
                rows, keys = rows[order], np.append(keys, LAST - others[is_other])[order]
            for home, places in by_partition(home_of(firsts, LAST - (keys & LOW_HALF))):
                counts = np.bincount(rows[places])
                asking = np.flatnonzero(counts)
                vectors = own.whole and own.whole.entries.gather(*own.whole.spans[queries[asking]].T)
                asked = keys[places].astype(np.int32) if vectors else keys[places]
                yield home, (numbers[asking], counts[asking].astype(np.int32), asked, vectors)

    def answer(here: Here, own: _Partition, mail: Iterator[tuple[int, Any]]) -> Mail:
        """Score the candidates that live here, and send back the best, and their ids. The mail would not fit whole."""
        first = firsts[here.number]
        for source, letters in groupby(mail, itemgetter(0)):
            is_named = np.zeros(len(own.ids), bool)
            for _, (queries, counts, keys, vectors) in letters:
                keys = keys.astype(np.int64) + first
                if own.whole:
                    counts, keys = _best_by_whole(queries, counts, keys, vectors, own, top_links, floor)
                is_named[LAST - (keys & LOW_HALF)] = True
                yield source, (queries, counts, keys - first)
            yield source, (np.flatnonzero(is_named) + first, own.ids.filter(is_named))

    def rows(here: Here, own: tuple[pa.Array, Array], mail: list[tuple[int, Any]]) -> Any:
        return finish(here, _rows(here, *own, int(firsts[here.number]), mail, top_links))

    copies = [_find_copies(flow, weighted, firsts, top_links + 1)] if settings.refine else []
    answers = flow.send(answer, weighted, flow.send(ask, weighted, offers, *copies), is_streamed=True)
    return flow.results(rows, flow.keep("vectors", lambda _, own: (own.ids, own.queries), weighted), answers)


def _weigh(flow: Flow, documents: Documents, settings: LinkSettings, size: int) -> Step:
    """Steps 1 to 3 of the method, by the frequencies in the whole collection."""
    analyser, firsts, word_mail, with_words = documents.analyser, documents.firsts, [], 0

    def count_words(here: Here, corpus: Corpus) -> tuple[pa.Array, Array]:
        seen = []

        def look(words: pa.Array, df: Array, count: int) -> Array:
            seen.append((words, df))
            here.report = count
            return np.zeros(len(df), bool)

        find_terms(corpus, analyser, Run(1), look)
        return seen[0]

    def count_terms(here: Here, corpus: Corpus, *mail: list[Any]) -> tuple[pa.Array, Array, Terms, Catalogue]:
        def keep_words(words: pa.Array, df: Array, _: int) -> Array:
            return openaire_word_filter(settings, words, vocabulary.totals(len(df), *mail)[0], with_words)

        terms = find_terms(corpus, analyser, here.run, keep_words if settings.preset else None)
        here.report = terms.documents
        return terms.stems, terms.df, terms, corpus.catalogue

    if settings.preset:
        words = flow.keep("words", count_words, documents.corpora)
        word_mail, with_words = [vocabulary.add_up(flow, words, documents.partitions)], sum(flow.reports(words))
    counted = flow.keep("terms", count_terms, documents.corpora, *word_mail)
    with_terms = sum(flow.reports(counted))

    def make_vectors(here: Here, own: tuple[pa.Array, Array, Terms, Catalogue], mail: list[Any]) -> _Partition:
        terms, catalogue = own[2:]
        df, numbers = vocabulary.totals(len(terms.df), mail)
        weighted = weigh(replace(terms, df=df, documents=with_terms), len(catalogue), settings, here.run, numbers)
        term_count = int(numbers.max(initial=0)) + 1
        groups = group_copies(weighted.cut, catalogue.is_target, term_count)
        takes_part, first = groups.of_document >= 0, firsts[here.number]
        here.run.counts["documents"] = how_many(takes_part)
        here.run.no_part["too_few_terms"] = terms.documents - how_many(takes_part)
        queries = np.flatnonzero(takes_part & catalogue.is_query)
        leaders = groups.firsts[groups.of_document[queries]]
        is_query, is_target = np.zeros((2, len(catalogue)), bool)
        is_query[leaders] = is_target[_first_targets(groups, size)[0]] = True
        sent = np.flatnonzero(is_query | is_target)
        entries, bounds = gather(weighted.cut.entries, *weighted.cut.spans[sent].T)
        members = Members(sent + first, is_query[sent], is_target[sent], bounds, entries)
        copies = weighted.whole and group_hashes(weighted.whole.hashes, takes_part, catalogue.is_target)
        here.report = len(entries), len(queries), len(groups.targets)
        return _Partition(catalogue.ids, queries, leaders + first, members, weighted.whole, copies, term_count)

    return flow.keep("vectors", make_vectors, counted, vocabulary.add_up(flow, counted, documents.partitions))


def _first_targets(groups: Groups, count: int) -> tuple[Array, Array]:
    starts, stops = groups.target_bounds[:-1], groups.target_bounds[1:]
    return gather(groups.targets, starts, np.minimum(stops, starts + count))


def _find_copies(flow: Flow, weighted: Step, firsts: Array, count: int) -> Step:
    """Mail for `_copies`: for each whole vector, the first `count` targets that have it in any partition."""

    def tell(here: Here, own: _Partition) -> Mail:
        assert own.whole and own.copies
        hashes, (targets, bounds) = own.whole.hashes[own.copies.firsts], _first_targets(own.copies, count)
        for home, groups in by_partition(partition_of(hashes, len(firsts) - 1)):
            some, some_bounds = gather(targets, bounds[groups], bounds[groups + 1])
            yield home, (groups, hashes[groups], np.diff(some_bounds), some + firsts[here.number])

    def answer(_: Here, mail: list[tuple[int, tuple[Array, ...]]]) -> Mail:
        if not mail:
            return
        hashes, sizes, targets = (np.concatenate([told[at] for _, told in mail]) for at in (1, 2, 3))
        distinct, positions = np.unique(hashes, return_inverse=True)
        keys = np.sort(positions.repeat(sizes) << 32 | targets)
        bounds = np.searchsorted(keys, np.arange(len(distinct) + 1) << 32)
        for source, (groups, asked, _sizes, _targets) in mail:
            own = np.searchsorted(distinct, asked)
            some, some_bounds = gather(keys, bounds[own], np.minimum(bounds[own + 1], bounds[own] + count))
            yield source, groups.repeat(np.diff(some_bounds)) << 32 | some & LOW_HALF

    return flow.send(answer, flow.send(tell, weighted))


def _copies(own: _Partition, mail: list[tuple[int, Array]]) -> tuple[Array, Array]:
    """The targets that have each of the partition's whole vectors, and their bounds."""
    assert own.copies
    keys = np.sort(np.concatenate([np.empty(0, np.int64), *(keys for _, keys in mail)]))
    return keys & LOW_HALF, bounds_of(np.bincount(keys >> 32, minlength=len(own.copies.firsts)))


def _best_by_whole(
    queries: Array, counts: Array, keys: Array, vectors: tuple[Array, Array], own: _Partition, size: int, floor: int
) -> tuple[Array, Array]:
    assert own.whole
    whole, term_count = own.whole, own.term_count
    entries, bounds = vectors
    is_used = np.arange(counts.max()) < counts[:, None]
    found = Neighbours(queries, np.zeros(is_used.shape, np.int64), counts.astype(np.int64))
    found.keys[is_used] = keys
    others = Vectors(whole.spans, whole.entries.load())
    table = spread_table(max(term_count, (int(entries.max()) >> 32) + 1))
    rescore(found, Vectors(np.column_stack([bounds[:-1], bounds[1:]]), entries), others, 0, table)
    found.keys.sort(axis=1)
    found.keys[:, 1:][found.keys[:, 1:] == found.keys[:, :-1]] = 0  # A copy that was a candidate anyway.
    found = best_of(found, size, floor)
    return found.counts.astype(np.int32), found.keys[found.keys >= floor << 32]


def _rows(
    here: Here, ids: pa.Array, queries: Array, first: int, mail: list[tuple[int, Any]], top_links: int
) -> Iterator[pa.RecordBatch]:
    named = [answer for _, answer in mail if len(answer) == 2]
    numbers = np.concatenate([np.empty(0, np.int64), *(others for others, _ in named)])
    other_ids = pa.concat_arrays([pa.array([], TEXT), *(some for _, some in named)])
    mail[:] = (letter for letter in mail if len(letter[1]) == 3)
    best, positions = merge_best(queries + first, mail, top_links), Numbering(numbers)
    for start, stop in ranges(len(queries), max(1, 4 * _QUERIES_AT_ONCE // top_links)):
        found = best_of(Neighbours(queries[start:stop], best[start:stop], queries), top_links, 1)
        documents, others, scores, ranks = as_links(found)
        here.run.counts.update(links=len(ranks), linked_documents=how_many(found.counts))
        columns = [ids.take(documents), other_ids.take(positions.find(others)), scores, ranks]
        yield pa.record_batch(columns, schema=link_schema(False))
