"""The words behind each link, and what each adds to its score."""

import numpy as np
import pyarrow as pa

from docsim.linking.vectors import ONE, Vectors, term_of, to_score, weight_of
from docsim.runtime import Array, helper, kernel, signed
from docsim.runtime.keys import number_of, pair, rank_key, value_of

_WORD = pa.struct([pa.field("word", pa.string(), False), pa.field("contribution", pa.float64(), False)])
EXPLANATION = pa.field("explanation", pa.list_(_WORD), False)


def explain(
    documents: Array, others: Array, vectors: Vectors, words: pa.Array, positions: Array | None = None
) -> pa.Array:
    """For each link, its shared words, largest contribution first. The millionths add up to the score exactly.

    `positions` has the place of each term in `words`, if that is not its number.
    """
    room = np.minimum(np.diff(vectors.spans[documents]), np.diff(vectors.spans[others]))
    keys, bounds = np.empty(room.sum(), np.int64), np.zeros(len(documents) + 1, np.int32)
    _contributions(
        documents, others, vectors, np.zeros(len(words if positions is None else positions), np.int32), keys, bounds
    )
    keys = keys[: bounds[-1]]
    terms = number_of(keys)
    spelled = words.take(terms if positions is None else positions[terms]).cast(pa.string())
    shared = pa.StructArray.from_arrays([spelled, value_of(keys) / ONE], fields=list(_WORD))
    return pa.ListArray.from_arrays(bounds, shared)


@helper
def _sort_descending(keys: Array) -> None:
    """Shell sort: as quick as insertion for the usual few words, and not quadratic for two books."""
    gap = len(keys)
    while gap > 1:
        gap = gap // 3 + 1 if gap > 16 else 1
        for unsorted in range(gap, len(keys)):
            key, at = keys[unsorted], unsorted
            while at >= gap and keys[at - gap] < key:
                keys[at] = keys[at - gap]
                at -= gap
            keys[at] = key


@kernel
def _contributions(
    documents: Array, others: Array, vectors: Vectors, own_weights: Array, keys: Array, bounds: Array
) -> None:
    spans, entries = vectors
    for link, document in enumerate(documents):
        own = entries[spans[document, 0] : spans[document, 1]]
        for entry in own:
            own_weights[term_of(entry)] = weight_of(entry)
        start = stop = signed(bounds[link])
        total = rounded = 0
        for entry in entries[spans[others[link], 0] : spans[others[link], 1]]:
            if own_weights[term_of(entry)]:
                product = own_weights[term_of(entry)] * weight_of(entry)
                total, rounded = total + product, rounded + to_score(product)
                keys[stop] = rank_key(to_score(product), term_of(entry))
                stop += 1
        # Rounding leaves a few millionths over or short. The largest contributions take one each.
        _sort_descending(keys[start:stop])
        left = to_score(total) - rounded
        for at in range(start, start + abs(left)):
            keys[at] += pair(np.sign(left), 0)
        _sort_descending(keys[start:stop])
        bounds[link + 1] = stop
        for entry in own:
            own_weights[term_of(entry)] = 0
