"""A question's second pass in an index. No neighbours are stored: each is found when needed, and is current."""

import numpy as np

from docsim.index import embeddings
from docsim.index.candidates import best_matches, question_candidates, with_first_copies
from docsim.index.filtering import Sieve
from docsim.index.question import Question, View, view_of, weigh_with
from docsim.index.snapshot import Snapshot
from docsim.linking.context import Neighbourhoods, blend, positions_in, widen
from docsim.linking.graph import NeighbourGraph
from docsim.linking.rank import Ranking
from docsim.linking.rank.steps import Ends
from docsim.runtime import Array, Ragged
from docsim.runtime.keys import distinct, rank_key


def context_candidates(
    snapshot: Snapshot, question: Question, ranking: Ranking, sieve: Sieve | None = None, matches: Array | None = None
) -> tuple[NeighbourGraph, View, Ends]:
    """A graph of one row, its view, and the Ends that have the vectors with context.

    No sieve has a say in a context. It only picks among the candidates, to which the `matches` are added.
    """
    first, own = ranking.first_pass(), Neighbourhoods.none(1, ranking.nearest)
    if found := question_candidates(snapshot, question, ranking):
        _fill(own, *found, first)
    neighbours = distinct(own.neighbours[own.neighbours >= 0]).astype(np.int64)
    of_neighbours = _neighbourhoods(snapshot, question, neighbours, first)
    further = np.vstack([of_neighbours.neighbours, own.neighbours])[positions_in(neighbours, own.neighbours)]
    more = [embeddings.nearest(snapshot, question.embedding, ranking.by_embedding, sieve)] if question.embedding else []
    candidates = widen(np.array([-1 if question.document is None else question.document]), own, further, *more).others
    if matches is not None:
        sieve = None if sieve is None else sieve.apart_from(question.asked)
        candidates = np.union1d(candidates[sieve.allows(candidates)] if sieve else candidates, matches)

    rest = np.setdiff1d(candidates, neighbours)
    parts = of_neighbours, _neighbourhoods(snapshot, question, rest, first), own
    around = Neighbourhoods(*map(np.concatenate, zip(*parts, strict=True)))
    view = _view(snapshot, question, np.concatenate([candidates, around.neighbours.ravel()]), ranking)
    rows, vectors = np.concatenate([view.rows(neighbours), view.rows(rest), view.question]), view.scoring
    blended = blend(
        vectors.take(rows), view.rows(around.neighbours).astype(np.int32), around.shares, vectors, len(view.terms)
    )
    spans = np.zeros_like(vectors.spans)
    spans[rows] = blended.spans
    graph = NeighbourGraph(view.question, Ragged(rank_key(0, view.rows(candidates)), np.array([0, len(candidates)])))
    return graph, view, view.ends._replace(vectors=blended._replace(spans=spans))


def _neighbourhoods(snapshot: Snapshot, question: Question, documents: Array, first: Ranking) -> Neighbourhoods:
    """Of these ascending documents, in the index's numbers."""
    around = Neighbourhoods.none(len(documents), first.nearest)
    if len(documents):
        view = _view(snapshot, question, documents, first)
        assert view.cut
        cut = (view.cut.entries[start:stop] for start, stop in view.cut.spans[view.rows(documents)].tolist())
        found = [
            best_matches(snapshot, document, vector, view.terms, first.candidates)
            for document, vector in zip(documents.tolist(), cut, strict=True)
        ]
        found = with_first_copies(snapshot, documents, found, first)
        view = _view(snapshot, question, np.concatenate([documents, *found]), first)
        keys = Ragged.of(rank_key(0, view.rows(np.concatenate(found))), np.array(list(map(len, found))))
        _fill(around, NeighbourGraph(view.rows(documents), keys), view, first)
    return around


def _fill(around: Neighbourhoods, candidates: NeighbourGraph, view: View, first: Ranking) -> None:
    graph = first.rank(candidates, view.ends.take(candidates.documents), view.ends)
    around.fill(np.arange(len(graph.documents)), graph.with_links(view.documents[graph.others], graph.scores))


def _view(snapshot: Snapshot, question: Question, documents: Array, ranking: Ranking) -> View:
    documents = distinct(documents[documents >= 0]).astype(np.int64)
    return view_of(snapshot, question, documents, weigh_with(snapshot, question, documents, ranking.settings), ranking)
