"""The words behind each link, and what each adds to its score."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from docsim.linking.graph import EXPLANATION, NeighbourGraph
from docsim.linking.rank import Ranking
from docsim.linking.rank.steps import Ends
from docsim.linking.vectors import ONE, Vectors, term_of, to_score, weight_of
from docsim.runtime import Array, Ragged, bounds_of, kernel, signed
from docsim.runtime.keys import number_of, pair, rank_key, value_of
from docsim.runtime.sorting import sort_descending
from docsim.text.junk import is_junk

# No word has a bracket.
_OTHERS = ["(other words)", "(neighbours)", "(model)"]
_PARTS = list(EXPLANATION.type.value_type)


class Explanations(NamedTuple):
    """For each link, what makes its score, largest first. The millionths add up to the score exactly."""

    names: list[str]
    parts: Ragged  # Positions in `names`.
    contributions: Array  # Beside those.

    @staticmethod
    def none() -> "Explanations":
        return Explanations([], Ragged(np.empty(0, np.int64), np.zeros(1, np.int64)), np.empty(0))

    def as_array(self) -> pa.Array:
        columns = [pa.array(self.names, pa.string()).take(self.parts.values), self.contributions]
        parts = pa.StructArray.from_arrays(columns, fields=_PARTS)
        return pa.ListArray.from_arrays(self.parts.bounds.astype(np.int32), parts)


def explain(graph: NeighbourGraph, ends: Ends, ranking: Ranking, words: pa.Array, positions: Array) -> pa.Array:
    """`explanations` as a column. `positions` has the place of each term in `words`."""
    found = explanations(graph, ends, ranking, len(positions), lambda terms: words.take(positions[terms]).to_pylist())
    return found.as_array()


def explanations(
    graph: NeighbourGraph, ends: Ends, ranking: Ranking, term_count: int, words_of: Callable[[Array], list[str]]
) -> Explanations:
    """The graph numbers both ends by their rows in `ends`, whose vectors are without context."""
    assert ends.vectors
    shared, terms = _shared_words(graph, ends.vectors, term_count)
    amounts, beside = value_of(shared.values), np.zeros((len(_OTHERS), shared.rows), np.int64)
    if ranking.has_context:
        amounts, beside[1], beside[2] = _apportion(graph, Ragged(amounts, shared.bounds), ends, ranking)
    words, name_of = words_of(terms), np.empty(term_count, np.int64)
    name_of[terms] = [0 if is_junk(word) else name for name, word in enumerate(words, len(_OTHERS))]
    keys, names = np.empty((2, len(amounts) + beside.size), np.int64)
    bounds = np.zeros(shared.rows + 1, np.int64)
    count = _list_parts(shared, amounts, name_of, beside, keys, names, bounds)
    return Explanations(_OTHERS + words, Ragged(names[:count], bounds), keys[:count] / ONE)


def _shared_words(graph: NeighbourGraph, vectors: Vectors, term_count: int) -> tuple[Ragged, Array]:
    """For each link, the rank keys of its terms by what they add to its cosine, best first; and all those terms."""
    documents, links = graph.documents.astype(np.int64, copy=False), graph.keys
    keys, is_shared = np.empty(_most_shared(documents, *links, vectors.spans), np.int64), np.zeros(term_count, bool)
    bounds = np.zeros(len(links.values) + 1, np.int64)
    _contributions(documents, *links, *vectors, np.zeros(term_count, np.int32), keys, bounds, is_shared)
    return Ragged(keys[: bounds[-1]], bounds), is_shared.nonzero()[0]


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


@kernel
def _most_shared(documents: Array, links: Array, rows: Array, spans: Array) -> int:
    """With one to spare."""
    count = 1
    for row, document in enumerate(documents):
        for link in links[rows[row] : rows[row + 1]]:
            count += min(spans[document, 1] - spans[document, 0], spans[number_of(link), 1] - spans[number_of(link), 0])
    return count


@kernel
def _contributions(
    documents: Array,
    links: Array,
    rows: Array,
    spans: Array,
    entries: Array,
    own_weights: Array,
    keys: Array,
    bounds: Array,
    is_shared: Array,
) -> None:
    for row, document in enumerate(documents):
        own = entries[spans[document, 0] : spans[document, 1]]
        for entry in own:
            own_weights[term_of(entry)] = weight_of(entry)
        for link in range(rows[row], rows[row + 1]):
            other, start = number_of(links[link]), signed(bounds[link])
            stop, total, rounded = start, 0, 0
            for entry in entries[spans[other, 0] : spans[other, 1]]:
                product = own_weights[term_of(entry)] * weight_of(entry)
                total, rounded = total + product, rounded + to_score(product)
                keys[stop] = rank_key(to_score(product), term_of(entry))
                stop += own_weights[term_of(entry)] != 0
            # Rounding leaves a few millionths over or short. The largest contributions take one each.
            sort_descending(keys[start:stop])
            left = to_score(total) - rounded
            for at in range(start, stop):
                keys[at] += pair(np.sign(left), 0) * (at - start < abs(left))
                is_shared[number_of(keys[at])] = True
            sort_descending(keys[start:stop])
            bounds[link + 1] = stop
        for entry in own:
            own_weights[term_of(entry)] = 0


@kernel
def _list_parts(
    shared: Ragged, amounts: Array, name_of: Array, beside: Array, keys: Array, names: Array, bounds: Array
) -> int:
    """Leave each link's amounts in `keys`, largest first, and their names beside them. Returns how many there are.

    Junk has the name 0, under which it is added up. Among equals the words keep their order, and come first.
    """
    stop = 0
    for link in range(len(bounds) - 1):
        start, first, size = stop, shared.bounds[link], shared.bounds[link + 1] - shared.bounds[link]
        for word in range(size):
            is_named = name_of[number_of(shared.values[first + word])] > 0
            keys[stop] = rank_key(amounts[first + word], word)
            beside[0, link] += amounts[first + word] * (not is_named)
            stop += is_named
        for other in range(len(beside)):
            keys[stop] = rank_key(beside[other, link], size + other)
            stop += beside[other, link] != 0
        sort_descending(keys[start:stop])
        for at in range(start, stop):
            word = number_of(keys[at])
            names[at] = name_of[number_of(shared.values[first + word])] if word < size else word - size
            keys[at] = value_of(keys[at])
        bounds[link + 1] = stop
    return stop
