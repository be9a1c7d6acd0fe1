"""Records, items and profiles as vectors over the index's own terms, and the scores between them."""

from collections.abc import Sequence

import numpy as np

from docsim.embedding.centring import Embeddings
from docsim.index import embeddings, sequences
from docsim.index.question import Question
from docsim.index.snapshot import Snapshot
from docsim.linking.context import own_lengths
from docsim.linking.graph import NeighbourGraph
from docsim.linking.rank import Ranking
from docsim.linking.rank.cosine import by_cosine
from docsim.linking.rank.steps import Ends
from docsim.linking.vectors import ONE, Vectors, term_of, weight_of
from docsim.linking.weighting import weigh_few
from docsim.runtime import Array, Ragged, ranges
from docsim.runtime.keys import pair, rank_key

_PAIRS_AT_ONCE = 1 << 20
_DOCUMENTS_AT_ONCE = 4096


class Space:
    """Its Ends have whole vectors by the current frequencies, and embeddings if the index has them."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot, built = snapshot, snapshot.settings
        self._ranking = Ranking(built.for_links(similarity=built.similarity, min_df=1))
        self.has_meaning = self._ranking.has_meaning

    def stored(self, documents: Array) -> Ends:
        """For documents in any order."""
        ascending, rows = np.unique(documents, return_inverse=True)
        parts = []
        for start, stop in list(ranges(len(ascending), _DOCUMENTS_AT_ONCE)) or [(0, 0)]:
            some = ascending[start:stop]
            own = embeddings.read(self.snapshot, some) if self.has_meaning else None
            parts.append(ends_of(self._weigh(self.snapshot.sequences(some).values), own))
        return joined(parts).take(rows)

    def new(self, question: Question) -> Ends:
        """A term that the index lacks adds to the vector's length, and matches nothing."""
        vector = self._weigh(question.tokens)
        terms, df = term_of(vector.values), self.snapshot.lexicon.df
        is_known = terms < len(df)
        is_known[is_known] = df[terms[is_known]] > 0
        return ends_of(vector.where(is_known), question.embedding)

    def scores(self, own: Ends, others: Ends) -> Array:
        """A row for each of `own`, from 0 to 1. With `terms` these are the scores of `related`."""
        assert own.vectors and others.vectors
        scores = np.zeros((size_of(own), width := size_of(others)), np.float32)
        for start, stop in ranges(len(scores) if width else 0, max(_PAIRS_AT_ONCE // max(width, 1), 1)):
            rows, some = np.arange(start, stop), own.take(np.arange(start, stop))
            keys = Ragged.of(np.tile(rank_key(0, np.arange(width)), len(rows)), np.full(len(rows), width))
            graph = by_cosine(NeighbourGraph(rows, keys), own.vectors.take(rows), others.vectors)
            scores[rows] = self._ranking.adjust(graph, some, others).scores.reshape(-1, width).clip(0, ONE) / ONE
        return scores

    def _weigh(self, tokens: Array) -> Ragged:
        lexicon = self.snapshot.lexicon
        batch, numbers = sequences.as_batch(tokens, lexicon)
        df, is_known = np.ones(len(numbers), np.int64), numbers < len(lexicon)
        df[is_known] = lexicon.df[numbers[is_known]].clip(1)
        _, whole, terms = weigh_few(batch, df, max(lexicon.documents, 1), self._ranking.settings)
        entries, bounds = whole.copy(np.arange(len(whole.spans)))
        return Ragged(pair(numbers[terms][term_of(entries)], weight_of(entries)), bounds)


def ends_of(vectors: Ragged, own: Embeddings | None) -> Ends:
    return Ends(Vectors.of(vectors), None, own_lengths(vectors.spans), own)


def vectors_of(ends: Ends) -> Ragged:
    assert ends.vectors
    return ends.vectors.copy(np.arange(size_of(ends)))


def size_of(ends: Ends) -> int:
    assert ends.lengths is not None
    return len(ends.lengths)


def is_usable(ends: Ends) -> Array:
    """For each row: whether anything can be like it."""
    assert ends.lengths is not None
    return (ends.lengths > 0) | (ends.embeddings.squares > 0 if ends.embeddings else False)


def joined(parts: Sequence[Ends]) -> Ends:
    """Of at least one."""
    own = [part.embeddings for part in parts if part.embeddings]
    together = Embeddings(*map(np.concatenate, zip(*own, strict=True))) if own else None
    return ends_of(Ragged.concatenate(list(map(vectors_of, parts))), together)
