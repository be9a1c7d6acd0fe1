"""The documents of an index that a vector's stored lists lead to, and a question's copies."""

import numpy as np

from docsim.index import postings, sequences
from docsim.index.question import Question, View, Weighed, view_of, weigh_batch, weigh_with
from docsim.index.snapshot import Snapshot
from docsim.linking.copies import vector_hashes
from docsim.linking.graph import NeighbourGraph
from docsim.linking.rank import Ranking
from docsim.linking.rank.cosine import by_cosine
from docsim.linking.vectors import term_of, weight_of
from docsim.runtime import Array, Ragged
from docsim.runtime.keys import number_of, rank_key
from docsim.settings import LinkSettings


def question_candidates(snapshot: Snapshot, question: Question, ranking: Ranking) -> tuple[NeighbourGraph, View] | None:
    """A graph of one row, as the join would give it. None if the question has too few terms."""
    settings, (batch, numbers) = ranking.settings, sequences.as_batch(question.tokens, snapshot.lexicon)
    weighed = weigh_batch(snapshot, question, batch, numbers, settings)
    vector = weighed.cut.entries[slice(*weighed.cut.spans[0])]
    if not len(vector) or (question.document is not None and len(vector) < settings.min_terms):
        return None
    candidates = set(best_matches(snapshot, question.document, vector, weighed.terms, ranking.candidates).tolist())
    alike = snapshot.look_up("term_sets", sequences.set_hashes(batch, numbers))[1] if settings.refine else vector[:0]
    alike = alike[snapshot.is_live(alike) & (alike != (-1 if question.document is None else question.document))]
    documents, copies, weighed = _with_copies(snapshot, question, candidates, alike, settings)

    view = view_of(snapshot, question, documents, weighed, ranking)
    others = np.flatnonzero([document in candidates for document in view.documents.tolist()])
    graph = NeighbourGraph(view.question, Ragged(rank_key(0, others), np.array([0, len(others)])))
    if not settings.refine:  # Refining replaces these scores.
        graph = by_cosine(graph, view.scoring.take(graph.documents), view.scoring)
    if copies:
        others = np.flatnonzero(np.isin(view.documents, copies)).astype(np.int32)
        graph = graph.with_copies(Ragged(others, np.array([0, len(others)])), np.zeros(1, np.int32), ranking.top_links)
    return graph, view


def best_matches(snapshot: Snapshot, own: int | None, vector: Array, numbers: Array, size: int) -> Array:
    """The documents other than `own` whose stored cut vectors score best. `numbers` has the index's for each term."""
    excluded, terms, weights = snapshot.removed, numbers[term_of(vector)], weight_of(vector)
    if own is not None:
        excluded = np.sort(np.append(excluded, own), kind="stable")
    keys = [
        postings.best_documents(segment, terms, weights, excluded - first, size) - first
        for segment, first in zip(snapshot.segments, snapshot.firsts.tolist(), strict=False)
    ]
    return number_of(np.sort(np.concatenate(keys))[-size:])


def _with_copies(
    snapshot: Snapshot, question: Question, candidates: set[int], alike: Array, settings: LinkSettings
) -> tuple[Array, list[int], Weighed]:
    """Weigh the candidates, and enough of the documents with the question's terms to find its first copies.

    Nearly all of those are copies, so a few tries suffice.
    """
    count = settings.top_links
    while True:
        tried = set(alike[:count].tolist())
        documents = np.array(sorted(candidates | tried), np.int64)
        weighed = weigh_with(snapshot, question, documents, settings)
        if count >= len(alike) and tried <= candidates:
            return documents, [], weighed
        hashes = vector_hashes(weighed.scoring)
        copies = tried.intersection(documents[hashes[:-1] == hashes[-1]].tolist())
        if count >= len(alike) or len(copies) >= settings.top_links:
            return documents, list(copies), weighed
        count *= 4
