"""One document's links in an index: candidates from the stored lists, scored by the current frequencies."""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from docsim.index.candidates import question_candidates, question_matches
from docsim.index.context import context_candidates
from docsim.index.filtering import Sieve
from docsim.index.question import Question, View
from docsim.index.snapshot import Snapshot
from docsim.linking.explain import explain
from docsim.linking.graph import NeighbourGraph, link_schema
from docsim.linking.rank import Ranking
from docsim.runtime import Array
from docsim.settings import LinkSettings


class Answer(NamedTuple):
    columns: list[Any]  # Those of `link_schema`.
    documents: Array  # The other end of each link.


def find_related(snapshot: Snapshot, question: Question, settings: LinkSettings, sieve: Sieve | None = None) -> Answer:
    """As `links` would give them, best first. `sieve` is that of the settings, if they have a filter on fields."""
    ranking = Ranking(settings, int(snapshot.firsts[-1]))
    if not (found := _ranked(snapshot, question, ranking, sieve)):
        return Answer([pa.array([], field.type) for field in link_schema(settings.explain)], np.empty(0, np.int64))
    graph, view = found
    _, others, scores, ranks = graph.links()

    other_ids = [view.ids[row] for row in others.tolist()]
    columns = [pa.array([question.id] * len(others), pa.string()), pa.array(other_ids, pa.string()), scores, ranks]
    if settings.explain:  # Only a shared term's word is read, and the index has every such term.
        plain = view.ends._replace(vectors=view.scoring)
        columns.append(explain(graph, plain, ranking, snapshot.lexicon.words, view.terms))
    return Answer(columns, view.documents[others])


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
            graph, view, ends, count = *found, found[1].ends, len(found[0].others)
        else:
            return None
        graph = ranking.rank(graph, ends.take(graph.documents), ends)
        if not (ranking.refills and ranking.is_crowded(graph.keys.sizes[0], count)):
            return ranking.finish(graph), view
        ranking = ranking.widened()
