"""Context: a document is also what its neighbours are about.

A first pass ranks as `terms` does. From its links come each document's vector with context, and its candidates for a
second pass, which ranks by those vectors. Both depend only on links that lead away from a document, so an index can
work them out for one query.
"""

from typing import NamedTuple

import numpy as np

from docsim.linking.graph import NeighbourGraph
from docsim.linking.vectors import ONE, Vectors, select_largest, term_of, unit_factor, weight_of
from docsim.runtime import Array, Ragged, bounds_of, helper, kernel, signed, unsigned
from docsim.runtime.intrinsics import prefetch
from docsim.runtime.keys import first_of, pair, rank_key, second_of

NEIGHBOURS = 10
_TERMS = 150  # In a vector with context, unless the document has more of its own.
_SHARE_BITS = 15  # A share is a whole number of these parts of 1.
_DROPPED_BITS = _SHARE_BITS + 1  # What is left of a sum of weights times shares fits a key.


class Neighbourhoods(NamedTuple):
    """A row for each of some documents, best first. -1 marks a place that is not used."""

    nearest: Array  # The first pass's links.
    neighbours: Array  # The first of those that are no copies,
    shares: Array  # and how much of each one's vector is added.

    @staticmethod
    def none(count: int, nearest: int) -> "Neighbourhoods":
        links, neighbours = (np.full((count, width), -1, np.int32) for width in (nearest, NEIGHBOURS))
        return Neighbourhoods(links, neighbours, np.zeros((count, NEIGHBOURS), np.uint16))

    def fill(self, rows: Array, graph: NeighbourGraph) -> None:
        """From the first pass's links. Shares go by `score³ × (1 − score)`: a near-copy, like a stranger, adds little.

        They add up to 1, but none is above its score, or two documents with only each other would become the same.
        """
        self.nearest[rows] = _as_table(graph.keys._replace(values=graph.others), self.nearest.shape[1], -1)
        graph = graph.where(graph.scores < ONE)
        graph = graph._replace(keys=graph.keys.heads(NEIGHBOURS))
        self.neighbours[rows] = _as_table(graph.keys._replace(values=graph.others), NEIGHBOURS, -1)
        scores = _as_table(graph.keys._replace(values=graph.scores / ONE), NEIGHBOURS, 0)
        weights = scores * scores * scores * (1 - scores)
        shares = weights / np.maximum(weights.cumsum(axis=1)[:, -1:], 1e-30)
        self.shares[rows] = np.minimum(shares, scores) * (1 << _SHARE_BITS)

    def take(self, rows: Array) -> "Neighbourhoods":
        return Neighbourhoods(*(table[rows] for table in self))


def positions_in(documents: Array, table: Array) -> Array:
    """The table with each document's position among the ascending `documents`."""
    return np.where(table >= 0, np.searchsorted(documents, table), -1).astype(np.int32)


def widen(documents: Array, own: Neighbourhoods, further: Array, *more: Array) -> NeighbourGraph:
    """The candidates for the second pass: the nearest, the neighbours' neighbours, and any in the tables `more`.

    `further` has the row of `neighbours` for each of `own.neighbours`.
    """
    further = np.where(own.neighbours[:, :, None] >= 0, further, -1).reshape(len(documents), NEIGHBOURS**2)
    table = np.concatenate([own.nearest, further, *more], axis=1, dtype=np.int32)
    table.sort(axis=1)
    is_kept = (table >= 0) & (table != documents[:, None])
    is_kept[:, 1:] &= table[:, 1:] != table[:, :-1]
    return NeighbourGraph(documents, Ragged.of(rank_key(0, table[is_kept].astype(np.int64)), is_kept.sum(axis=1)))


def own_lengths(whole_spans: Array) -> Array:
    return (whole_spans[:, 1] - whole_spans[:, 0]).astype(np.int32)


def room_for(lengths: Array) -> Array:
    """The most entries that the vectors with context can have."""
    return np.where(lengths > 0, np.maximum(lengths, _TERMS), 0)


class _Scratch(NamedTuple):
    sums: Array  # By term. All zero between documents.
    terms: Array
    keys: Array
    weights: Array


def blend(own: Vectors, neighbours: Array, shares: Array, others: Vectors, term_count: int) -> Vectors:
    """Vectors with context, each at the start of its `room_for`. `neighbours` has positions in `others`.

    To a document's whole vector are added its neighbours', each times its share. The heaviest terms are kept, and
    each weight is raised to the power of 3/4, so that the few terms that a whole field shares do not decide.
    """
    lengths = own_lengths(own.spans)
    bounds = bounds_of(room_for(lengths))
    blended = Vectors(np.column_stack([bounds[:-1], bounds[1:]]), np.empty(bounds[-1], np.int64))
    added = np.where(neighbours >= 0, np.diff(others.spans[neighbours])[..., 0], 0) if len(others.spans) else shares
    most = int((lengths + added.sum(axis=1)).max(initial=0)) + 1
    scratch = _Scratch(np.zeros(term_count, np.int64), np.empty(most, np.uint32), *np.empty((2, most), np.int64))
    _blend(own, neighbours, shares, others, scratch._replace(weights=np.empty(most)), blended)
    return blended


def _as_table(lists: Ragged, width: int, unused: int) -> Array:
    table = np.full((lists.rows, width), unused, lists.values.dtype)
    table[np.arange(width) < lists.sizes[:, None]] = lists.values
    return table


@helper
def _add(vectors: Vectors, row: int, share: int, scratch: _Scratch, count: int) -> int:
    for at in range(unsigned(vectors.spans[row, 0]), unsigned(vectors.spans[row, 1])):
        term = unsigned(term_of(vectors.entries[at]))
        scratch.terms[unsigned(count)] = term
        count += scratch.sums[term] == 0
        scratch.sums[term] += weight_of(vectors.entries[at]) * share + 1
    return count


@kernel
def _blend(own: Vectors, neighbours: Array, shares: Array, others: Vectors, scratch: _Scratch, out: Vectors) -> None:
    sums, terms, keys, weights = scratch
    last = len(neighbours) - 1
    for row in range(len(neighbours)):
        start, room = out.spans[row, 0], out.spans[row, 1] - out.spans[row, 0]
        if not room:
            continue
        count = _add(own, row, 1 << _SHARE_BITS, scratch, 0)
        for place in range(NEIGHBOURS):
            prefetch(others.spans, 2 * neighbours[min(row + 2, last), place])
            ahead = neighbours[min(row + 1, last), place]
            if ahead >= 0:
                for at in range(others.spans[ahead, 0], min(others.spans[ahead, 1], others.spans[ahead, 0] + 256), 8):
                    prefetch(others.entries, at)
            if shares[row, place]:
                count = _add(others, neighbours[row, place], signed(shares[row, place]), scratch, count)
        for at in range(count):
            keys[at] = pair(sums[terms[at]] >> _DROPPED_BITS, signed(terms[at]))
            sums[terms[at]] = 0
        # Terms that tie at the cut all go, since each engine numbers them in its own way.
        kept, cut = select_largest(keys, count, room) if count > room else count, 0
        for at in range(kept, count):
            cut = max(cut, first_of(keys[at]))
        count = 0
        for at in range(kept):
            keys[count] = keys[at]
            count += first_of(keys[at]) > cut
        for at in range(count):
            root = np.sqrt(np.float64(first_of(keys[at])))
            weights[at] = root * np.sqrt(root)
        factor = unit_factor(weights, count)
        for at in range(count):
            out.entries[start + at] = pair(second_of(keys[at]), signed(weights[at] * factor + 0.5))
        out.spans[row, 1] = start + count
