"""One document's links in an index: candidates from the stored lists, scored by the current frequencies."""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from docsim.index.candidates import question_candidates
from docsim.index.context import context_candidates
from docsim.index.question import Question
from docsim.index.snapshot import Snapshot
from docsim.linking.explain import explain
from docsim.linking.graph import link_schema
from docsim.linking.rank import Ranking
from docsim.runtime import Array
from docsim.settings import LinkSettings


class Answer(NamedTuple):
    columns: list[Any]  # Those of `link_schema`.
    documents: Array  # The other end of each link.


def find_related(snapshot: Snapshot, question: Question, settings: LinkSettings) -> Answer:
    """As `links` would give them, best first."""
    ranking = Ranking(settings, int(snapshot.firsts[-1]))
    if ranking.has_context:
        graph, view, ends = context_candidates(snapshot, question, ranking)
    elif found := question_candidates(snapshot, question, ranking):
        graph, view, ends = *found, found[1].ends
    else:
        return Answer([pa.array([], field.type) for field in link_schema(settings.explain)], np.empty(0, np.int64))
    _, others, scores, ranks = (graph := ranking.rank(graph, ends.take(graph.documents), ends)).links()

    other_ids = [view.ids[row] for row in others.tolist()]
    columns = [pa.array([question.id] * len(others), pa.string()), pa.array(other_ids, pa.string()), scores, ranks]
    if settings.explain:  # Only a shared term's word is read, and the index has every such term.
        plain = view.ends._replace(vectors=view.scoring)
        columns.append(explain(graph, plain, ranking, snapshot.lexicon.words, view.terms))
    return Answer(columns, view.documents[others])
