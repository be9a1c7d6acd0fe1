"""One document's links in an index: candidates from the stored lists, scored by the current frequencies."""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from docsim.corpus.word_forms import TermBatch
from docsim.index import postings, sequences
from docsim.index.snapshot import Snapshot
from docsim.linking.copies import vector_hashes
from docsim.linking.explain import explain
from docsim.linking.graph import NeighbourGraph, link_schema
from docsim.linking.rank import Ranking
from docsim.linking.rank.cosine import by_cosine
from docsim.linking.rank.steps import Ends
from docsim.linking.vectors import Vectors, term_of, weight_of
from docsim.linking.weighting import weigh_few
from docsim.records import FIELDS, TEXT, Query
from docsim.runtime import Array, Ragged
from docsim.runtime.keys import number_of, rank_key
from docsim.settings import LinkSettings
from docsim.text.analysed import analyse


class Question(NamedTuple):
    id: str
    tokens: Array  # As `sequences` stores them. A term that the index lacks has a number past its last.
    document: int | None  # None for a text from outside, which counts as one more document.


class Answer(NamedTuple):
    columns: list[Any]  # Those of `link_schema`.
    documents: Array  # The other end of each link.


class _Weighed(NamedTuple):
    """Some documents and, last, the question."""

    cut: Vectors
    scoring: Vectors  # Whole when refining, and otherwise cut.
    terms: Array  # The index's number for each of their terms.


def stored_question(snapshot: Snapshot, id: str, document: int) -> Question:
    return Question(id, snapshot.sequences(np.array([document])).values, document)


def new_question(snapshot: Snapshot, query: Query) -> Question:
    [document] = analyse([query.fields], snapshot.analyser)
    positions: dict[str | None, int] = {None: 0}
    local = [positions.setdefault(stem, len(positions)) for stem in document.stems]
    numbers = snapshot.lexicon.numbers(pa.array(list(positions)[1:], TEXT))
    codes = [0, *((numbers + 1) << 1).tolist()]
    codes, words = [codes[position] for position in local], document.tokens.tolist()
    tokens = []
    for start, stop in pairwise(document.bounds.tolist()):
        tokens += [*filter(None, map(codes.__getitem__, words[start:stop])), 0]
    return Question(query.id, np.array(tokens, np.uint32), None)


def find_related(snapshot: Snapshot, question: Question, settings: LinkSettings) -> Answer:
    """As `links` would give them, best first."""
    ranking, (batch, numbers) = Ranking(settings), sequences.as_batch(question.tokens, snapshot.lexicon)
    weighed = _weigh(snapshot, question, batch, numbers, settings)
    vector = weighed.cut.entries[slice(*weighed.cut.spans[0])]
    if not len(vector) or (question.document is not None and len(vector) < settings.min_terms):
        return Answer([pa.array([], field.type) for field in link_schema(settings.explain)], vector[:0])
    candidates = _candidates(snapshot, question, weighed.terms[term_of(vector)], weight_of(vector), ranking.candidates)
    alike = snapshot.look_up("term_sets", sequences.set_hashes(batch, numbers))[1] if settings.refine else vector[:0]
    alike = alike[snapshot.is_live(alike) & (alike != (-1 if question.document is None else question.document))]
    documents, copies, weighed = _with_copies(snapshot, question, candidates, alike, settings)

    ids = snapshot.ids(documents).to_pylist()
    # The graph numbers its documents by id, so that ties go by id also between segments. The question comes last.
    order = np.array([*sorted(range(len(ids)), key=ids.__getitem__), -1])
    documents, own = documents[order[:-1]], np.array([len(ids)])
    scoring = weighed.scoring.take(order)
    others = np.flatnonzero([document in candidates for document in documents.tolist()])
    graph = NeighbourGraph(own, Ragged(rank_key(0, others), np.array([0, len(others)])))
    if not settings.refine:  # Refining replaces these scores.
        graph = by_cosine(graph, scoring.take(own), scoring)
    if copies:
        others = np.flatnonzero(np.isin(documents, copies)).astype(np.int32)
        graph = graph.with_copies(Ragged(others, np.array([0, len(others)])), np.zeros(1, np.int32), ranking.top_links)
    ends = Ends(scoring if settings.refine else None, _fields(snapshot, question, documents, ranking.fields))
    owns, others, scores, ranks = ranking.rank(graph, ends.take(own), ends).links()

    other_ids = [ids[row] for row in order[others].tolist()]
    columns = [pa.array([question.id] * len(others), pa.string()), pa.array(other_ids, pa.string()), scores, ranks]
    if settings.explain:  # Only a shared term's word is read, and the index has every such term.
        columns.append(explain(owns, others, scoring, snapshot.lexicon.words, weighed.terms))
    return Answer(columns, documents[others])


def _weigh(
    snapshot: Snapshot, question: Question, batch: TermBatch, numbers: Array, settings: LinkSettings
) -> _Weighed:
    lexicon, is_new = snapshot.lexicon, question.document is None
    df = np.where(numbers < len(lexicon), lexicon.df.take(numbers, mode="clip"), 0) if len(lexicon) else 0 * numbers
    if is_new:
        df[batch.tokens[batch.bounds[-1 - FIELDS] :]] += 1
    cut, scoring, terms = weigh_few(batch, df, lexicon.documents + is_new, settings)
    return _Weighed(cut, scoring, numbers[terms])


def _candidates(snapshot: Snapshot, question: Question, terms: Array, weights: Array, size: int) -> set[int]:
    """The documents whose stored cut vectors score best."""
    excluded = snapshot.removed
    if question.document is not None:
        excluded = np.sort(np.append(excluded, question.document), kind="stable")
    keys = [
        postings.best_documents(segment, terms, weights, excluded - first, size) - first
        for segment, first in zip(snapshot.segments, snapshot.firsts.tolist(), strict=False)
    ]
    return set(number_of(np.sort(np.concatenate(keys))[-size:]).tolist())


def _with_copies(
    snapshot: Snapshot, question: Question, candidates: set[int], alike: Array, settings: LinkSettings
) -> tuple[Array, list[int], _Weighed]:
    """Weigh the candidates, and enough of the documents with the question's terms to find its first copies.

    Nearly all of those are copies, so a few tries suffice.
    """
    count = settings.top_links
    while True:
        tried = set(alike[:count].tolist())
        documents = np.array(sorted(candidates | tried), np.int64)
        tokens = np.concatenate([snapshot.sequences(documents).values, question.tokens])
        weighed = _weigh(snapshot, question, *sequences.as_batch(tokens, snapshot.lexicon), settings)
        if count >= len(alike) and tried <= candidates:
            return documents, [], weighed
        hashes = vector_hashes(weighed.scoring)
        copies = tried.intersection(documents[hashes[:-1] == hashes[-1]].tolist())
        if count >= len(alike) or len(copies) >= settings.top_links:
            return documents, list(copies), weighed
        count *= 4


def _fields(snapshot: Snapshot, question: Question, documents: Array, names: list[str]) -> pa.Table | None:
    """Of these documents and then the question, which has none if it is from outside."""
    if not names:
        return None
    wanted = documents if question.document is None else np.append(documents, question.document)
    ascending, positions = np.unique(wanted, return_inverse=True)
    rows = pa.array([*positions.tolist(), None][: len(documents) + 1], pa.int64())
    return pa.table(snapshot.records(ascending).select(names)).take(rows)
