"""The documents of an index that a vector's stored lists lead to, and a question's copies."""

from typing import NamedTuple

import numpy as np

from docsim.index import postings, sequences
from docsim.index.filtering import Sieve
from docsim.index.query_terms import own_terms
from docsim.index.question import Question, View, Weighed, stored_question, view_of, weigh_beside, weigh_with
from docsim.index.snapshot import Snapshot
from docsim.linking.copies import vector_hashes
from docsim.linking.graph import NeighbourGraph
from docsim.linking.query_weighting import cut_vector
from docsim.linking.rank import Ranking
from docsim.linking.rank.cosine import by_cosine
from docsim.linking.vectors import term_of, weight_of
from docsim.runtime import Array, Ragged
from docsim.runtime.keys import distinct, number_of, rank_key

_TESTED_FIRST = 3  # Times the candidates that are wanted. Most filters pass enough of those.
_TESTED_MORE = 20  # Times as many, each time that too few have passed.


class Matches(NamedTuple):
    documents: Array  # The join's candidates.
    alike: Array  # Those that may be copies, ascending.
    terms: Array  # The question's, as OwnTerms has them.


def question_matches(
    snapshot: Snapshot, question: Question, ranking: Ranking, sieve: Sieve | None = None
) -> Matches | None:
    """None if the question has too few terms."""
    settings, lexicon, is_new = ranking.settings, snapshot.lexicon, question.document is None
    terms, numbers, counts, df, set_hash = own_terms(question.tokens, lexicon, is_new)
    vector = cut_vector(counts, numbers, df, lexicon.documents + is_new, settings)
    if not len(vector) or (not is_new and len(vector) < settings.min_terms):
        return None
    matches = best_matches(snapshot, question.document, vector, terms, ranking.candidates, sieve)
    if not settings.refine or (sieve is not None and sieve.differing):
        return Matches(matches, matches[:0], terms)
    alike = snapshot.look_up_one("term_sets", set_hash)
    alike = snapshot.live(alike if is_new else alike[alike != question.document])
    return Matches(matches, alike[sieve.allows(alike)] if sieve and len(alike) else alike, terms)


def question_candidates(
    snapshot: Snapshot, question: Question, ranking: Ranking, sieve: Sieve | None = None
) -> tuple[NeighbourGraph, View] | None:
    """A graph of one row, as the join would give it. None if the question has too few terms."""
    if not (found := question_matches(snapshot, question, ranking, sieve)):
        return None
    documents, copies, weighed = _with_copies(snapshot, question, found, ranking)
    view = view_of(snapshot, question, documents, weighed, ranking)
    others = np.arange(len(documents)) if len(documents) == len(found.documents) else view.rows(found.documents)
    graph = NeighbourGraph(view.question, Ragged(rank_key(0, others), np.array([0, len(others)])))
    if not ranking.settings.refine:  # Refining replaces these scores.
        graph = by_cosine(graph, view.scoring.take(graph.documents), view.scoring)
    if copies:
        others = np.flatnonzero(np.isin(view.documents, copies)).astype(np.int32)
        graph = graph.with_copies(Ragged(others, np.array([0, len(others)])), np.zeros(1, np.int32), ranking.top_links)
    return graph, view


def with_first_copies(snapshot: Snapshot, documents: Array, matches: list[Array], ranking: Ranking) -> list[Array]:
    """The `best_matches` of ascending documents, with the copies that `question_candidates` would add to each.

    Those are as many as the links that were asked for, also in a first pass, which keeps more.
    """
    batch, numbers = sequences.as_batch(snapshot.sequences(documents).values, snapshot.lexicon)
    kinds, kind_of = np.unique(sequences.set_hashes(batch, numbers), return_inverse=True)
    asked, alike = snapshot.look_up("term_sets", kinds)
    by_kind, matches = Ragged.group(np.where(snapshot.is_live(alike), asked, -1), len(kinds), alike), matches[:]
    for row in np.flatnonzero(by_kind.sizes[kind_of] > 1).tolist():
        own = by_kind.take(kind_of[row : row + 1]).values
        own = own[own != documents[row]]
        if len(matches[row]) and (len(own) > len(matches[row]) or not np.isin(own, matches[row]).all()):
            question = stored_question(snapshot, "", int(documents[row]), has_meaning=False)
            copies = np.array(_with_copies(snapshot, question, Matches(own[:0], own, own[:0]), ranking)[1], np.int64)
            by_id = sorted(zip(snapshot.decoded("ids", copies), copies.tolist(), strict=True))
            firsts = [copy for _, copy in by_id[: ranking.settings.top_links]]
            matches[row] = distinct(np.array([*matches[row], *firsts]))
    return matches


def best_matches(
    snapshot: Snapshot, own: int | None, vector: Array, numbers: Array, size: int, sieve: Sieve | None = None
) -> Array:
    """The documents other than `own` whose stored cut vectors score best, among those that pass the sieve.

    `numbers` has the index's for each term.
    """
    excluded, terms, weights = snapshot.removed, numbers[term_of(vector)], weight_of(vector)
    if own is not None:
        excluded = np.sort(np.append(excluded, own), kind="stable") if len(excluded) else np.array([own])
    keys = [
        _best_passing(snapshot, sieve, number, postings.all_documents(segment, terms, weights), own, size) - first
        if sieve
        else postings.best_documents(segment, terms, weights, excluded - first, size) - first
        for number, (segment, first) in enumerate(zip(snapshot.segments, snapshot.firsts.tolist(), strict=False))
    ]
    return number_of(np.sort(np.concatenate(keys))[-size:] if sieve or len(keys) > 1 else keys[0])


def _best_passing(snapshot: Snapshot, sieve: Sieve, segment: int, keys: Array, own: int | None, size: int) -> Array:
    """Some of these keys of one segment, among which are the `size` best that pass."""

    def passing(some: Array) -> Array:
        some = some[sieve.passing(segment, number_of(some))]
        documents = number_of(some) + snapshot.firsts[segment]
        return some[snapshot.is_live(documents) & (documents != (-1 if own is None else own))]

    found, count = keys[:0], _TESTED_FIRST * size
    while len(keys) >= 2 * count:
        keys.partition(-count)
        found, keys = np.append(found, passing(keys[-count:])), keys[:-count]
        if len(found) >= size:
            return found
        count *= _TESTED_MORE
    return np.append(found, passing(keys))


def _with_copies(
    snapshot: Snapshot, question: Question, found: Matches, ranking: Ranking
) -> tuple[Array, list[int], Weighed]:
    """Weigh the candidates, and enough of the documents with the question's terms to find its first copies.

    Nearly all of those are copies, so a few tries suffice.
    """
    settings, alike, count = ranking.settings, found.alike, ranking.settings.top_links
    while True:
        documents = distinct(np.append(found.documents, alike[:count])) if len(alike) else found.documents.copy()
        documents.sort()
        if settings.refine and not ranking.has_context:
            weighed = weigh_beside(snapshot, question, found.terms, documents, settings)
        else:
            weighed = weigh_with(snapshot, question, documents, settings)
        if count >= len(alike) and len(documents) == len(found.documents):
            return documents, [], weighed
        hashes = vector_hashes(weighed.scoring)
        copies = set(alike[:count].tolist()).intersection(documents[hashes[:-1] == hashes[-1]].tolist())
        if count >= len(alike) or len(copies) >= settings.top_links:
            return documents, list(copies), weighed
        count *= 4
