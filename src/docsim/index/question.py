"""What an index is asked about, and some of its documents as they weigh beside that."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from docsim.embedding.centring import Embeddings, centre
from docsim.index import embeddings, sequences
from docsim.index.query_terms import number_after
from docsim.index.snapshot import Snapshot
from docsim.linking.context import own_lengths
from docsim.linking.query_weighting import whole_vectors
from docsim.linking.rank import Ranking
from docsim.linking.rank.steps import Ends
from docsim.linking.vectors import Vectors
from docsim.linking.weighting import weigh_few
from docsim.records import FIELDS, TEXT, Query
from docsim.runtime import Array
from docsim.settings import LinkSettings
from docsim.text.analysed import analyse
from docsim.text.languages import LANGUAGES


class Question(NamedTuple):
    id: str
    tokens: Array  # As `sequences` stores them. A term that the index lacks has a number past its last.
    document: int | None  # None for a text from outside, which counts as one more document.
    embedding: Embeddings | None = None  # One row, with meaning.
    query: Query | None = None  # What a text from outside was made from.

    @property
    def asked(self) -> list[int | Query]:
        """As `Sieve.apart_from` takes it."""
        return [one for one in (self.document, self.query) if one is not None]


class Weighed(NamedTuple):
    """Some documents and, last, the question."""

    cut: Vectors | None
    scoring: Vectors  # Whole when refining, and otherwise cut.
    terms: Array  # The index's number for each of their terms.


class View(NamedTuple):
    """The same in the order of their ids, so that ties go by id also between segments. Graphs number these rows."""

    documents: Array
    cut: Vectors | None
    scoring: Vectors
    terms: Array
    ends: Ends

    @property
    def question(self) -> Array:
        return np.array([len(self.documents)])

    def rows(self, documents: Array) -> Array:
        """For an array of any shape. -1 stays."""
        order = np.append(np.argsort(self.documents), -1)
        return np.where(documents >= 0, order[np.searchsorted(self.documents[order[:-1]], documents)], -1)


def stored_question(snapshot: Snapshot, id: str, document: int, has_meaning: bool) -> Question:
    own = np.array([document])
    return Question(
        id, snapshot.sequences(own).values, document, embeddings.read(snapshot, own) if has_meaning else None
    )


def new_question(snapshot: Snapshot, query: Query, unit: Array | None = None) -> Question:
    [document] = analyse([query.fields], snapshot.analyser)
    positions: dict[str | None, int] = {None: 0}
    local = [positions.setdefault(stem, len(positions)) for stem in document.stems]
    numbers = snapshot.lexicon.numbers(pa.array(list(positions)[1:], TEXT))
    codes = [0, *((numbers + 1) << 1).tolist()]
    codes, words = [codes[position] for position in local], document.tokens.tolist()
    tokens = []
    for start, stop in pairwise(document.bounds.tolist()):
        tokens += [*filter(None, map(codes.__getitem__, words[start:stop])), 0]
    language = np.array([LANGUAGES.index(document.language)], np.uint8)
    embedding = None if unit is None else centre(unit[None], language, embeddings.centres(snapshot))
    return Question(query.id, np.array(tokens, np.uint32), None, embedding, query)


def weigh_with(snapshot: Snapshot, question: Question, documents: Array, settings: LinkSettings) -> Weighed:
    """For ascending documents, by the current frequencies."""
    lexicon, is_new = snapshot.lexicon, question.document is None
    tokens = np.concatenate([snapshot.sequences(documents).values, question.tokens])
    batch, numbers = sequences.as_batch(tokens, lexicon)
    df = np.where(numbers < len(lexicon), lexicon.df.take(numbers, mode="clip"), 0) if len(lexicon) else 0 * numbers
    if is_new:
        df[batch.tokens[batch.bounds[-1 - FIELDS] :]] += 1
    cut, scoring, terms = weigh_few(batch, df, lexicon.documents + is_new, settings)
    return Weighed(cut, scoring, numbers[terms])


def weigh_beside(
    snapshot: Snapshot, question: Question, own_terms: Array, documents: Array, settings: LinkSettings
) -> Weighed:
    """As `weigh_with`, without cut vectors. `own_terms` are the `terms` of the question's OwnTerms.

    Only those keep their order, which spares sorting the others: no score and no explanation depends on theirs.
    """
    tokens, is_new = np.concatenate([snapshot.sequences(documents).values, question.tokens]), question.document is None
    local, bounds, terms, df = number_after(own_terms, tokens, len(documents) + 1, snapshot.lexicon, is_new)
    return Weighed(None, whole_vectors(local, bounds, df, snapshot.lexicon.documents + is_new, settings), terms)


def view_of(snapshot: Snapshot, question: Question, documents: Array, weighed: Weighed, ranking: Ranking) -> View:
    """For ascending documents, which within one segment are in the order of their ids."""
    (cut, scoring, _), ordered, order = weighed, documents, None
    if len(documents) and documents[-1] >= snapshot.firsts[1]:
        ids = snapshot.decoded("ids", documents)
        order = np.array([*sorted(range(len(ids)), key=ids.__getitem__), -1])
        cut, scoring, ordered = cut and cut.take(order), scoring.take(order), documents[order[:-1]]
    ends = Ends(scoring if ranking.settings.refine else None, _fields(snapshot, question, ordered, ranking.fields))
    if ranking.has_context:  # As in a batch, a record with too few terms has none. Its embedding may still link it.
        assert cut
        is_short = own_lengths(cut.spans) < ranking.settings.min_terms
        is_short[-1] &= question.document is not None
        cut.spans[is_short] = scoring.spans[is_short] = 0
        ends = ends._replace(lengths=own_lengths(scoring.spans))
    if question.embedding:
        both = zip(embeddings.read(snapshot, documents), question.embedding, strict=True)
        joined = Embeddings(*map(np.concatenate, both))
        ends = ends._replace(embeddings=joined if order is None else joined.take(order))
    return View(ordered, cut, scoring, weighed.terms, ends)


def _fields(snapshot: Snapshot, question: Question, documents: Array, names: list[str]) -> pa.Table | None:
    """Of these documents and then the question, which has none if it is from outside."""
    if not names:
        return None
    wanted = documents if question.document is None else np.append(documents, question.document)
    ascending, positions = np.unique(wanted, return_inverse=True)
    rows = pa.array([*positions.tolist(), None][: len(documents) + 1], pa.int64())
    return pa.table(snapshot.records(ascending).select(names)).take(rows)
