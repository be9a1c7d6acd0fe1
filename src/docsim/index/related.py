"""One document's links in an index: candidates from the stored lists, scored by the current frequencies."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from docsim.corpus.scanning import FIELDS
from docsim.index import postings, sequences
from docsim.index.snapshot import Snapshot
from docsim.linking.copies import vector_hashes
from docsim.linking.explain import explain
from docsim.linking.graph import Neighbours, as_links, best_of, rescore
from docsim.linking.join import lowest_score
from docsim.linking.pipeline import link_schema
from docsim.linking.vectors import LAST, LOW_HALF, Vectors, spread_table
from docsim.linking.weighting import weigh_few
from docsim.reading.queries import Query
from docsim.runtime.arrays import TEXT
from docsim.runtime.jit import Array
from docsim.settings import LinkSettings
from docsim.text.analysed import analyse


class Question(NamedTuple):
    id: str
    tokens: Array  # As `sequences` stores them. A term that the index lacks has a number past its last.
    document: int | None  # None for a text from outside, which counts as one more document.


class Answer(NamedTuple):
    links: pa.RecordBatch
    documents: Array  # The other end of each link.


def stored_question(snapshot: Snapshot, id: str, document: int) -> Question:
    return Question(id, snapshot.sequences(np.array([document]))[0], document)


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
    cut, _, terms, set_hash = _weigh(snapshot, question, question.tokens, settings, with_set_hash=True)
    vector = cut.entries[slice(*cut.spans[0])]
    if not len(vector) or (question.document is not None and len(vector) < settings.min_terms):
        return Answer(pa.RecordBatch.from_pylist([], link_schema(settings.explain)), np.empty(0, np.int64))
    candidates = _candidates(snapshot, question, terms[vector >> 32], vector & LOW_HALF, settings)
    alike = snapshot.look_up("term_sets", set_hash)[1] if settings.refine else vector[:0]
    alike = alike[snapshot.is_live(alike) & (alike != (-1 if question.document is None else question.document))]

    # Documents with the same terms may be copies, which are always candidates. Nearly all are, so a few tries suffice.
    count = settings.top_links
    while True:
        tried = set(alike[:count].tolist())
        documents = np.array(sorted(candidates | tried), np.int64)
        tokens = np.concatenate([snapshot.sequences(documents)[0], question.tokens])
        _, vectors, terms, _ = _weigh(snapshot, question, tokens, settings)
        rows = np.arange(len(documents))
        if count < len(alike) or not tried <= candidates:
            hashes = vector_hashes(vectors)
            copies = tried.intersection(documents[hashes[:-1] == hashes[-1]].tolist())
            if count < len(alike) and len(copies) < settings.top_links:
                count *= 4
                continue
            rows = np.searchsorted(documents, sorted(candidates | copies))
        return _answer(snapshot, question, documents, rows, vectors, terms, settings)


def _weigh(
    snapshot: Snapshot, question: Question, tokens: Array, settings: LinkSettings, with_set_hash: bool = False
) -> tuple[Vectors, Vectors, Array, Array]:
    """As `weigh_few`, with the index's numbers for the terms. The last sequence is the question's."""
    lexicon, is_new = snapshot.lexicon, question.document is None
    batch, numbers = sequences.as_batch(tokens, lexicon)
    df = np.where(numbers < len(lexicon), lexicon.df.take(numbers, mode="clip"), 0) if len(lexicon) else 0 * numbers
    if is_new:
        df[batch.tokens[batch.bounds[-1 - FIELDS] :]] += 1
    cut, scoring, terms = weigh_few(batch, df, lexicon.documents + is_new, settings)
    set_hash = sequences.set_hashes(batch, numbers) if with_set_hash else numbers[:0]
    return cut, scoring, numbers[terms], set_hash


def _candidates(
    snapshot: Snapshot, question: Question, terms: Array, weights: Array, settings: LinkSettings
) -> set[int]:
    """The documents whose stored cut vectors score best."""
    size = settings.candidates if settings.refine else settings.top_links
    excluded = snapshot.removed
    if question.document is not None:
        excluded = np.sort(np.append(excluded, question.document), kind="stable")
    keys = [
        postings.best_documents(segment, terms, weights, excluded - first, size) - first
        for segment, first in zip(snapshot.segments, snapshot.firsts.tolist(), strict=False)
    ]
    return {LAST - (key & LOW_HALF) for key in sorted(np.concatenate(keys).tolist())[-size:]}


def _answer(
    snapshot: Snapshot,
    question: Question,
    documents: Array,
    order: Array,
    vectors: Vectors,
    terms: Array,
    settings: LinkSettings,
) -> Answer:
    """`order` has the positions of the candidates in `documents` and `vectors`."""
    ids = snapshot.ids(documents).to_pylist()
    if len(snapshot.segments) > 1:  # So that ties go by id, also between segments.
        order = np.array(sorted(order.tolist(), key=ids.__getitem__), np.int64)
    vectors = vectors._replace(spans=vectors.spans[np.append(order, -1)])
    own, weight_of = np.array([len(order)]), np.zeros(len(terms), np.int32)
    found = Neighbours(own, LAST - np.arange(len(order))[None, :], own.copy())
    rescore(found, vectors._replace(spans=vectors.spans[-1:]), vectors, 0, spread_table(len(terms)))
    found = best_of(found, settings.top_links, lowest_score(settings.min_score))
    owns, others, scores, ranks = as_links(found)
    other_ids = [ids[row] for row in order[others].tolist()]
    columns = [pa.array([question.id] * len(others), pa.string()), pa.array(other_ids, pa.string()), scores, ranks]
    if settings.explain:
        # Only a shared term's word is read, and the index has every such term.
        columns.append(explain(owns, others, vectors, snapshot.lexicon.words, weight_of, terms))
    return Answer(pa.record_batch(columns, schema=link_schema(settings.explain)), documents[order[others]])
