"""Documents with their neighbours: what the join finds, what rankers take and give, and what becomes rows."""

from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from docsim.linking.shortlists import merge_offers
from docsim.linking.vectors import ONE
from docsim.records import required
from docsim.runtime import Array, Ragged, kernel
from docsim.runtime.keys import distinct, first_of, number_of, pair, rank_key, second_of, value_of
from docsim.runtime.ragged import copy_ranges

_COLUMNS = required(id=pa.string(), other_id=pa.string(), score=pa.float64(), rank=pa.int32())
_WORD = pa.struct(required(word=pa.string(), contribution=pa.float64()))
EXPLANATION = pa.field("explanation", pa.list_(_WORD), False)
_LEAST_KEY = pair(1, 0)  # A score of 0 is no link.


@cache
def link_schema(with_explanation: bool) -> pa.Schema:
    return pa.schema(_COLUMNS + [EXPLANATION] * with_explanation)


class NeighbourGraph(NamedTuple):
    """A row for each of `documents`. A key is `rank_key(score, other)`, and a score is in millionths."""

    documents: Array
    keys: Ragged

    @staticmethod
    def of_table(documents: Array, table: Array) -> "NeighbourGraph":
        """From rows of keys that ascend. Each row comes out best first."""
        is_link = table[:, ::-1] >= _LEAST_KEY
        return NeighbourGraph(documents, Ragged.of(table[:, ::-1][is_link], np.add.reduce(is_link, 1)))

    @property
    def others(self) -> Array:
        """The neighbours of all rows, end to end. `keys.owners` has the row of each."""
        return number_of(self.keys.values)

    @property
    def scores(self) -> Array:
        return value_of(self.keys.values)

    def with_links(self, others: Array, scores: Array) -> "NeighbourGraph":
        """The same rows with other numbers or scores, one for each of `others`."""
        return NeighbourGraph(self.documents, Ragged(rank_key(scores, others), self.keys.bounds))

    def where(self, is_kept: Array) -> "NeighbourGraph":
        return NeighbourGraph(self.documents, self.keys.where(is_kept))

    def best(self, size: int) -> "NeighbourGraph":
        """Up to `size` links of each row, best first. Equal scores go by the neighbours' numbers."""
        if len(self.documents) == 1:  # The same with fewer calls, for a query.
            (keys := self.keys.values.copy()).sort()
            keys = keys[max(keys.searchsorted(_LEAST_KEY), len(keys) - size) :][::-1].copy()
            return NeighbourGraph(self.documents, Ragged(keys, np.array([0, len(keys)])))
        sizes, (values, bounds) = self.keys.sizes, self.keys
        table = np.zeros((len(sizes), width := int(sizes.max(initial=0))), np.int64)
        copy_ranges(values, bounds[:-1], bounds[1:], table.reshape(-1), np.arange(len(sizes)) * width)
        table.sort(axis=1)
        return NeighbourGraph.of_table(self.documents, table[:, max(width - size, 0) :])

    def split(self, labels: Array) -> Iterator[tuple[int, Array, "NeighbourGraph"]]:
        """By a label for each of `others`: yield the label, the rows that have it, and their neighbours with it."""
        owners = self.keys.owners
        for label, places in Ragged.group(labels).filled():
            rows = np.flatnonzero(sizes := np.bincount(owners[places]))
            yield label, rows, NeighbourGraph(self.documents[rows], Ragged.of(self.keys.values[places], sizes[rows]))

    def with_copies(self, copies: Ragged, groups: Array, count: int) -> "NeighbourGraph":
        """Each row also gets the first `count` others in its list `groups[row]` of `copies`. A new one scores 0."""
        more = np.minimum(copies.bounds[groups + 1] - copies.bounds[groups], count).sum()
        keys = Ragged(np.empty(len(self.keys.values) + more, np.int64), np.zeros_like(self.keys.bounds))
        _add_copies(self, copies, groups, count, keys)
        return NeighbourGraph(self.documents, keys._replace(values=keys.values[: keys.bounds[-1]]))

    def united(self, other: "NeighbourGraph") -> "NeighbourGraph":
        """Each row's neighbours in either of two graphs with the same rows, once and with the score 0."""
        pairs = distinct(np.concatenate([pair(one.keys.owners, one.others) for one in (self, other)]))
        sizes = np.bincount(first_of(pairs), minlength=len(self.documents))
        return NeighbourGraph(self.documents, Ragged.of(rank_key(0, second_of(pairs)), sizes))

    def among(self, documents: Array) -> "NeighbourGraph":
        """With both ends as positions in these ascending documents, which must have them all."""
        graph = self.with_links(np.searchsorted(documents, self.others), self.scores)
        return graph._replace(documents=np.searchsorted(documents, self.documents))

    def links(self) -> tuple[Array, Array, Array, Array]:
        """Rows that are best first, as columns: the documents, the others, the scores from 0 to 1, and the ranks."""
        sizes = self.keys.sizes
        ranks = np.arange(1, len(self.keys.values) + 1) - self.keys.bounds[:-1].repeat(sizes)
        return self.documents.repeat(sizes), self.others, self.scores / ONE, ranks.astype(np.int32)


def merge_best(documents: Array, graphs: Iterable[NeighbourGraph], size: int) -> Array:
    """A table of the best keys for each of these ascending documents. A neighbour keeps its highest score."""
    table = np.full((len(documents), size), rank_key(0, -1))
    for graph in graphs:
        merge_offers(table, np.searchsorted(documents, graph.documents).repeat(graph.keys.sizes), graph.keys.values)
    return table


@kernel
def _add_copies(graph: NeighbourGraph, copies: Ragged, groups: Array, wanted: int, keys: Ragged) -> None:
    written = 0
    for row, document in enumerate(graph.documents):
        own, left = graph.keys.values[graph.keys.bounds[row] : graph.keys.bounds[row + 1]], wanted
        for key in own:
            keys.values[written] = key
            written += 1
        for copy in copies.values[copies.bounds[groups[row]] : copies.bounds[groups[row] + 1]]:
            if left == 0:
                break
            if copy != document:
                is_new, left = True, left - 1
                for key in own:
                    is_new &= number_of(key) != copy
                keys.values[written] = rank_key(0, copy)
                written += is_new
        keys.bounds[row + 1] = written
