"""An interest as one vector, by Rocchio's method, and the records that such a vector leads to."""

import numpy as np

from docsim.embedding.centring import quantise
from docsim.index import embeddings
from docsim.index.candidates import best_matches
from docsim.index.filtering import Sieve
from docsim.index.recommend.space import Space, ends_of, vectors_of
from docsim.linking.rank.steps import Ends
from docsim.linking.vectors import UNIT, term_of, weight_of
from docsim.runtime import Array, Ragged
from docsim.runtime.keys import pair

_TERMS = 400
_LEAST_KEPT = 0.05  # Of a weight, so that a list which is like the whole index still has a profile.


def profile_of(space: Space, members: Ends, shares: Array) -> Ends:
    """The mean of the members by their shares, which add up to 1.

    A term counts only as far as it is commoner among them than in the index, as in Robertson's selection value.
    """
    vectors, lexicon = vectors_of(members), space.snapshot.lexicon
    terms, places = np.unique(term_of(vectors.values), return_inverse=True)
    having = np.bincount(places, own := shares[vectors.owners])
    kept = np.maximum(1 - lexicon.df[terms] / max(lexicon.documents, 1) / having, _LEAST_KEPT)
    weights = np.bincount(places, own * weight_of(vectors.values)) * kept * (lexicon.df[terms] > 0)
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
