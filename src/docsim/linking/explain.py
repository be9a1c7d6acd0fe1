"""The words behind each link, and what each adds to its score."""

import numpy as np
import pyarrow as pa

from docsim.linking.graph import EXPLANATION, NeighbourGraph
from docsim.linking.rank import Ranking
from docsim.linking.rank.steps import Ends
from docsim.linking.vectors import ONE, Vectors, term_of, to_score, weight_of
from docsim.runtime import Array, Ragged, bounds_of, helper, kernel, signed
from docsim.runtime.keys import number_of, pair, rank_key, value_of
from docsim.text.junk import are_junk

# No word has a bracket.
_OTHERS = pa.array(["(other words)", "(neighbours)", "(model)"])
_PARTS = list(EXPLANATION.type.value_type)


def explain(graph: NeighbourGraph, ends: Ends, ranking: Ranking, words: pa.Array, positions: Array) -> pa.Array:
    """For each link, what makes its score, largest first. The millionths add up to the score exactly.

    The graph numbers both ends by their rows in `ends`, whose vectors are without context. `positions` has the place
    of each term in `words`.
    """
    assert ends.vectors
    shared = _shared_words(graph.documents[graph.keys.owners], graph.others, ends.vectors, len(positions))
    amounts, beside = value_of(shared.values), np.zeros((len(_OTHERS), shared.rows), np.int64)
    if ranking.has_context:
        amounts, beside[1], beside[2] = _apportion(graph, Ragged(amounts, shared.bounds), ends, ranking)
    is_used = np.zeros(len(positions), bool)
    is_used[terms := number_of(shared.values)] = True
    names = words.take(positions[is_used]).cast(pa.string())
    entries = (np.cumsum(is_used, dtype=np.int32) - 1)[terms]
    is_junk, bounds = are_junk(names)[entries], shared.bounds
    if ranking.has_context or is_junk.any():
        beside[0] = shared.sums(amounts * is_junk)
        (kinds, links), is_word = np.nonzero(beside), ~is_junk
        owners = np.concatenate([shared.owners[is_word], links])
        amounts = np.concatenate([amounts[is_word], beside[kinds, links]])
        order = np.argsort(pair(owners, ONE - amounts), kind="stable")
        entries, amounts = np.concatenate([entries[is_word], len(names) + kinds])[order], amounts[order]
        names, bounds = pa.concat_arrays([names, _OTHERS]), bounds_of(np.bincount(owners, minlength=shared.rows))
    columns = [names.take(entries), amounts / ONE]
    return pa.ListArray.from_arrays(bounds.astype(np.int32), pa.StructArray.from_arrays(columns, fields=_PARTS))


def _shared_words(documents: Array, others: Array, vectors: Vectors, term_count: int) -> Ragged:
    """For each pair, the rank keys of its terms by what they add to its cosine, best first."""
    room = np.minimum(np.diff(vectors.spans[documents]), np.diff(vectors.spans[others]))
    keys, bounds = np.empty(room.sum(), np.int64), np.zeros(len(documents) + 1, np.int64)
    _contributions(documents.astype(np.int64), others, vectors, np.zeros(term_count, np.int32), keys, bounds)
    return Ragged(keys[: bounds[-1]], bounds)


def _apportion(graph: NeighbourGraph, words: Ragged, ends: Ends, ranking: Ranking) -> tuple[Array, Array, Array]:
    """What each word, the neighbours and the model add.

    The model's part is the score that a cosine of 0 would get. The words' is what their cosine alone would add to that,
    as far as the score has room, and the neighbours' is the rest.
    """
    own, cosines = ends.take(graph.documents), words.sums(words.values)
    model, plain = (
        ranking.adjust(graph.with_links(graph.others, one), own, ends).scores for one in (0 * cosines, cosines)
    )
    by_words, owners = np.minimum(plain, graph.scores) - model, words.owners
    sums = bounds_of(words.values)
    before, through = (one - sums[words.bounds[:-1]][owners] for one in (sums[:-1], sums[1:]))
    wanted, total = by_words[owners], np.maximum(cosines, 1)[owners]
    return through * wanted // total - before * wanted // total, graph.scores - model - by_words, model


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
