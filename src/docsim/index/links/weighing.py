"""Stored documents as the batch's passes take them, with the index's current frequencies."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from docsim.corpus.terms import Readable, Terms
from docsim.corpus.tokens import hold_tokens
from docsim.corpus.word_forms import SpillableBatch, TermBatch
from docsim.index.snapshot import Snapshot
from docsim.linking.graph import NeighbourGraph
from docsim.records import FIELDS
from docsim.runtime import Array, Run, kernel, number_sorted, ranges, unsigned
from docsim.runtime.workers import per_thread

_DOCUMENTS_PER_BATCH = 2048


class ById(NamedTuple):
    """Some documents, numbered in the order of their ids, so that ties break as in a batch."""

    documents: Array  # By row.
    rows: Array  # By document, and -1 for all others.
    ids: pa.Array  # By row.

    @staticmethod
    def of(snapshot: Snapshot, documents: Array) -> "ById":
        """For ascending documents that are not removed."""
        own, ids = number_sorted(snapshot.ids(documents))
        in_order, rows = np.empty_like(documents), np.full(snapshot.firsts[-1], -1, np.int32)
        in_order[own], rows[documents] = documents, own
        return ById(in_order, rows, ids)

    def as_stored(self, graph: NeighbourGraph) -> NeighbourGraph:
        """With documents for rows. The links keep their order."""
        linked = graph.with_links(self.documents[graph.others], graph.scores)
        return linked._replace(documents=self.documents[graph.documents])


def terms_in_order(snapshot: Snapshot) -> Array:
    """The index's number for each term of `stored_terms`."""
    numbers = np.empty(len(snapshot.lexicon), np.int64)
    numbers[snapshot.lexicon.ranks] = np.arange(len(numbers))
    return numbers


def stored_terms(snapshot: Snapshot, documents: Array, rows: Array, run: Run) -> Terms:
    """Of these ascending documents, which get the numbers in `rows`. Terms are numbered in code point order."""
    lexicon, numbers, nothing = snapshot.lexicon, terms_in_order(snapshot), np.empty(0, np.uint32)
    tables = per_thread(lambda: (np.full(len(lexicon), -1, np.int32), np.empty(len(lexicon), np.uint32)))

    def read(span: tuple[int, int]) -> SpillableBatch:
        stored, own, (last_seen, places) = snapshot.sequences(documents[slice(*span)]), rows[slice(*span)], tables()
        tokens, found = np.empty((2, len(stored.values) - FIELDS * len(own)), np.uint32)
        batch = TermBatch(tokens, np.zeros(FIELDS * len(own) + 1, np.int64), found, own, np.zeros(len(own), np.int32))
        terms = np.sort(lexicon.ranks[found[: _unpack(stored.values, span[0], last_seen, batch)]])
        places[numbers[terms]] = np.arange(len(terms))
        kept = hold_tokens(places.take(tokens), len(terms), run.memory)
        if run.memory.is_tight:
            for segment, *_ in snapshot.by_segment(documents[slice(*span)]):
                segment.release()
        return SpillableBatch(kept, batch._replace(tokens=nothing, terms=terms))

    batches = run.each("read terms", read, ranges(len(documents), _DOCUMENTS_PER_BATCH))
    df = np.maximum(lexicon.df[numbers], 1)  # A term that only removed documents had is in no batch.
    no_words = lexicon.words[:0]
    return Terms(batches, no_words, df, lexicon.documents, Readable(no_words, nothing, nothing), nothing)


@kernel
def _unpack(stored: Array, first: int, last_seen: Array, batch: TermBatch) -> int:
    """Fill the batch with the index's numbers, and count its terms. `last_seen` has only records before `first`."""
    place = field = count = distinct = 0
    record = first
    for token in stored:
        if token:
            term = unsigned((token >> 1) - 1)
            batch.tokens[unsigned(place)] = batch.terms[unsigned(count)] = term
            count += last_seen[term] < first
            distinct += last_seen[term] < record
            last_seen[term] = record
            place += 1
        else:
            field += 1
            batch.bounds[field] = place
            if field % FIELDS == 0:
                batch.distinct[record - first] = distinct
                record, distinct = record + 1, 0
    return count
