"""Each embedding's nearest others, by products of whole blocks.

In a small collection all pairs are compared. A large one is divided into *cells* by k-means, and a query looks in the
nearest few: as many as it takes for a sample of the queries to find RECALL of what an exact search finds. All
arithmetic is on integers, so the result is the same on any machine, and however an engine shares out the work.
"""

import math
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from docsim.embedding.centring import Embeddings, quantise
from docsim.linking.vectors import insert_best
from docsim.runtime import Array, Ragged, Run, Workers, kernel, ranges, signed, unsigned
from docsim.runtime.hashing import GOLDEN
from docsim.runtime.keys import first_of, number_of, rank_key, value_of

RECALL = 0.9
EXACT_PAIRS = 10**9
TESTED_QUERIES = 400
_MOST_PROBED = 1 / 16  # Of the cells. Vectors without any clusters would need them all.
_SAMPLE_PER_CELL = 24
_ROUNDS = 4
_BLOCK = 512  # Rows on each side of a product, which then stays in the cache.
_LANES = 64
_SCALE = 4096
UNUSED = rank_key(-(1 << 30), -1)


class Points(NamedTuple):
    documents: Array
    embeddings: Embeddings

    def take(self, rows: Array) -> "Points":
        return Points(self.documents[rows], self.embeddings.take(rows))


@dataclass
class Cells:
    centres: Embeddings

    def __len__(self) -> int:
        return len(self.centres.values)

    def nearest(self, embeddings: Embeddings, count: int) -> Array:
        """For each embedding, the numbers of its `count` nearest cells, best first."""
        best = search_all(embeddings.values, Points(np.arange(len(self)), self.centres), count)
        return number_of(best[:, ::-1]).astype(np.int32)


def one_thread_each() -> AbstractContextManager[Any]:
    """Around products that run on our own pool, where BLAS's threads would only get in the way."""
    from threadpoolctl import threadpool_limits

    return threadpool_limits(1, "blas")


def cell_count(targets: int) -> int:
    return 1 if targets * targets <= EXACT_PAIRS else 2 * math.isqrt(targets)


def sample_size(targets: int) -> int:
    return _SAMPLE_PER_CELL * cell_count(targets)


def sampled(documents: Array, wanted: int, among: int) -> Array:
    """The rows of those that fall in a sample of about `wanted` of `among`, which go by their numbers alone."""
    return np.flatnonzero(first_of(documents.astype(np.uint64) * GOLDEN) < wanted / max(among, 1) * 2**32)


def train(sample: Embeddings, count: int, workers: Workers) -> Cells:
    """Spherical k-means. A cell that is left empty keeps its centre."""
    size, dimensions = sample.values.shape
    if (count := min(count, size)) <= 1:
        return Cells(quantise(np.ones((1, dimensions), np.float32), np.zeros(1, np.uint8)))
    cells = Cells(sample.take(np.arange(count) * size // count))
    pieces = [sample.take(np.arange(*span)) for span in ranges(size, 4 * _BLOCK)]
    for _ in range(_ROUNDS):
        homes = np.concatenate(list(workers.map(partial(cells.nearest, count=1), pieces)))[:, 0]
        sums = cells.centres.values.astype(np.float32)
        for cell, rows in Ragged.group(homes).filled():
            sums[cell] = sample.values[rows].sum(axis=0, dtype=np.int64)
        cells = Cells(quantise(sums, cells.centres.languages))
    return cells


def choose_probes(cells: Cells, tested: Points, exact: Array, homes: Array, pairs: int, run: Run) -> int:
    """How many cells a query looks in. The run's summary gets that, and its recall for the tested queries.

    `exact` is the table of their best among all targets, and `homes` has the cell of each target in it.
    """
    is_wanted = (number_of(exact) >= 0) & (number_of(exact) != tested.documents[:, None])
    probes, recall = len(cells), 1.0
    if pairs > EXACT_PAIRS and is_wanted.any():
        order = cells.nearest(tested.embeddings, most := math.ceil(_MOST_PROBED * len(cells)))
        found = ((order[:, :, None] == homes[:, None, :]) & is_wanted[:, None, :]).sum(axis=(0, 2)).cumsum()
        probes = min(int(np.searchsorted(found, RECALL * is_wanted.sum())) + 1, most)
        recall = float(found[probes - 1] / is_wanted.sum())
    run.details["embedding_search"] = {"cells": len(cells), "probes": probes, "recall": round(recall, 3)}
    return probes


def unused_table(rows: int, size: int) -> Array:
    """A row of keys for each query, ascending. A key's value orders one query's targets by cosine."""
    return np.full((rows, size), UNUSED)


def search(queries: Array, probed: Iterable[tuple[int, Array]], members: Callable[[int], Points], size: int) -> Array:
    """The table for these queries' values. `probed` gives each cell with the rows that look in it."""
    best = unused_table(len(queries), size)
    for cell, rows in probed:
        offer(queries, rows, members(cell), best)
    return best


def search_all(queries: Array, targets: Points, size: int) -> Array:
    offer(queries, np.arange(len(queries)), targets, best := unused_table(len(queries), size))
    return best


def merged(best: Array, more: Array) -> Array:
    """Of two tables that have no target in common."""
    return np.sort(np.hstack([best, more]))[:, more.shape[1] :]


def by_cell(probed: Array) -> Iterable[tuple[int, Array]]:
    """From each query's cells to each cell's queries."""
    return Ragged.group(probed.ravel(), values=np.arange(len(probed)).repeat(probed.shape[1])).filled()


def without_surplus(members: Points, size: int) -> Array:
    """The rows of one cell's ascending members, less the copies beyond the first `size`, which no list can hold."""
    values = members.embeddings.values
    if len(values) <= 4 * _BLOCK:
        return np.arange(len(values))
    alike = np.unique(values.view(f"V{values.shape[1]}").ravel(), return_inverse=True)[1]
    return np.sort(Ragged.group(alike).heads(size).values)


def offer(queries: Array, rows: Array, targets: Points, best: Array) -> None:
    """Enter each target in these rows of `best`, if it is among their nearest."""
    values, squares, _ = targets.embeddings
    scales = (_SCALE / np.sqrt(np.maximum(squares, 1))).astype(np.float32)
    documents, rows = targets.documents.astype(np.int64), rows.astype(np.int64)
    for first, last in ranges(len(documents), 2 * _BLOCK):
        block = values[first:last].astype(np.float32).T
        for start, stop in ranges(len(rows), _BLOCK):
            products = queries[rows[start:stop]].astype(np.float32) @ block
            _enter(products, scales[first:last], documents[first:last], rows[start:stop], best)


@kernel
def _enter(products: Array, scales: Array, documents: Array, rows: Array, best: Array) -> None:
    for query in range(len(rows)):
        own, found = best[rows[query]], products[query]
        for start in range(0, len(scales), _LANES):
            stop, least, passed = min(start + _LANES, len(scales)), np.float32(value_of(own[0]) - 2), np.int32(0)
            for at in range(unsigned(start), unsigned(stop)):
                passed = np.int32(passed | np.int32(found[at] * scales[at] >= least))
            if passed:
                for at in range(unsigned(start), unsigned(stop)):
                    if found[at] * scales[at] >= least:
                        key = rank_key(signed(found[at] * scales[at]), documents[at])
                        if key > own[0]:
                            insert_best(own, 0, len(own), key, own[0])
