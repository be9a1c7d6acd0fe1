"""An interest as one vector, by Rocchio's method, and the records that such a vector leads to."""

import numpy as np

from docsim.embedding.centring import quantise
from docsim.index import embeddings
from docsim.index.candidates import best_matches
from docsim.index.filtering import Sieve
from docsim.index.recommend.scoring import Pool
from docsim.index.recommend.space import Space, ends_of, joined, size_of, vectors_of
from docsim.linking.rank.steps import Ends
from docsim.linking.vectors import UNIT, term_of, weight_of
from docsim.runtime import Array, Ragged
from docsim.runtime.keys import pair

FEEDBACK = 20  # The best records of an interest, which are taken to show what else it is about.
_FEEDBACK_SHARE = 0.5
_TERMS = 600
_LEAST_KEPT = 0.05  # Of a weight, so that a list which is like the whole index still has a profile.


def profile_of(space: Space, items: Ends, feedback: Pool | None = None) -> Ends:
    """The mean of the items and, by the squares of their scores, of the feedback. Less feedback counts for less."""
    added = np.empty(0)
    if feedback and len(squares := feedback.scores[0] ** 2):
        added = _FEEDBACK_SHARE * squares / squares.mean() / FEEDBACK
    shares = np.append(np.full(size_of(items), (1 - added.sum()) / size_of(items)), added)
    return _mean(space, joined([items, feedback.ends]) if feedback else items, shares)


def _mean(space: Space, members: Ends, shares: Array) -> Ends:
    """A term counts only as far as it is commoner here than in the index, as in Robertson's selection value.

    A whole vector has only the root of the idf. A mean gathers common terms, so it takes the other root too.
    """
    vectors, lexicon = vectors_of(members), space.snapshot.lexicon
    terms, places = np.unique(term_of(vectors.values), return_inverse=True)
    having, df = np.bincount(places, own := shares[vectors.owners]), lexicon.df[terms]
    kept = np.maximum(1 - df / max(lexicon.documents, 1) / having, _LEAST_KEPT) * (df > 0)
    weights = np.bincount(places, own * weight_of(vectors.values)) * kept
    weights *= np.sqrt(np.log((lexicon.documents + 1) / df.clip(1)))
    best = np.lexsort((lexicon.ranks[terms], -weights))[: min(_TERMS, np.count_nonzero(weights))]
    entries = pair(terms[best], np.ceil(weights[best] * UNIT / np.sqrt((weights[best] ** 2).sum())).astype(np.int64))
    embedding = None
    if members.embeddings:
        values, squares, languages = members.embeddings
        mean = (values * (shares / np.sqrt(squares.clip(1)))[:, None]).sum(axis=0, keepdims=True).astype(np.float32)
        embedding = quantise(mean, np.array([np.bincount(languages, shares).argmax()], np.uint8))
    return ends_of(Ragged.of(entries, np.array([len(entries)])), embedding)


def candidates_for(space: Space, profiles: Ends, depths: Array, sieve: Sieve | None = None) -> tuple[Array, bool]:
    """Each profile's best documents by the stored lists and by embedding, and whether there may be more."""
    found, may_be_more = [], False
    for row, depth in enumerate(depths.tolist()):
        entries = vectors_of(profile := profiles.take(np.array([row]))).values
        vector = pair(np.arange(len(entries)), weight_of(entries))
        found.append(best_matches(space.snapshot, None, vector, term_of(entries), depth, sieve))
        may_be_more |= len(found[-1]) == depth
        if profile.embeddings:
            nearest = embeddings.nearest(space.snapshot, profile.embeddings, depth, sieve)[0]
            found.append(nearest[nearest >= 0])
            may_be_more |= len(found[-1]) == depth
    return np.unique(np.concatenate(found)), may_be_more
