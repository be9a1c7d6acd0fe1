"""One document's links in an index: candidates from the stored lists, scored by the current frequencies."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from docsim.index.candidates import question_candidates, question_matches
from docsim.index.context import context_candidates
from docsim.index.filtering import Sieve
from docsim.index.question import Question, View
from docsim.index.snapshot import Snapshot
from docsim.linking.explain import Explanations, explanations
from docsim.linking.graph import NeighbourGraph
from docsim.linking.rank import Ranking
from docsim.linking.vectors import ONE
from docsim.runtime import Array
from docsim.settings import LinkSettings


class Answer(NamedTuple):
    """A question's links, best first."""

    documents: Array  # Their other ends.
    scores: Array  # From 0 to 1.
    explanations: Explanations | None  # If the settings ask for them.


_ranking = lru_cache(64)(Ranking)


def find_related(snapshot: Snapshot, question: Question, settings: LinkSettings, sieve: Sieve | None = None) -> Answer:
    """As `links` would give them. `sieve` is that of the settings, if they have a filter on fields."""
    ranking = _ranking(settings, int(snapshot.firsts[-1]))
    if not (found := _ranked(snapshot, question, ranking, sieve)):
        return Answer(np.empty(0, np.int64), np.empty(0), Explanations.none() if settings.explain else None)
    (graph, view), explained = found, None
    if settings.explain:  # Only a shared term's word is read, and the index has every such term.
        plain = view.ends if view.ends.vectors else view.ends._replace(vectors=view.scoring)
        explained = explanations(
            graph, plain, ranking, len(view.terms), lambda terms: snapshot.state.decoded("words", view.terms[terms])
        )
    return Answer(view.documents[graph.others], graph.scores / ONE, explained)


def _ranked(
    snapshot: Snapshot, question: Question, ranking: Ranking, sieve: Sieve | None
) -> tuple[NeighbourGraph, View] | None:
    """With ever more candidates, while a filter leaves the list short and there may be more."""
    own, first = None if sieve is None else sieve.apart_from(question.asked), ranking
    while True:
        if ranking.has_context:
            matches = None
            if ranking.is_filtered:
                matches = (question_matches(snapshot, question, ranking, own) or [np.empty(0, np.int64)])[0]
            graph, view, ends = context_candidates(snapshot, question, first, sieve, matches)
            count = 0 if matches is None else len(matches)
        elif found := question_candidates(snapshot, question, ranking, own):
            graph, view, ends, count = *found, found[1].ends, len(found[0].keys.values)
        else:
            return None
        graph = ranking.rank(graph, ends.take(graph.documents), ends)
        if not (ranking.refills and ranking.is_crowded(graph.keys.sizes[0], count)):
            return ranking.finish(graph), view
        ranking = ranking.widened()
