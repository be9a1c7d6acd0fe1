"""Each embedding's nearest others.

In a small collection all pairs are compared. A large one is divided into *cells* by k-means, and a query looks in the
nearest few: as many as it takes for a sample of the queries to find RECALL of what an exact search finds. All
arithmetic is on integers, so the result is the same on any machine, and however an engine shares out the work.
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial

import numpy as np

from docsim.embedding.centring import Embeddings, quantise
from docsim.linking.dense import Points, offer, unused_table
from docsim.runtime import Array, Ragged, Run, Workers, ranges
from docsim.runtime.hashing import GOLDEN
from docsim.runtime.keys import first_of, number_of

RECALL = 0.9
EXACT_PAIRS = 10**9
TESTED_QUERIES = 400
_MOST_PROBED = 1 / 16  # Of the cells. Vectors without any clusters would need them all.
_SAMPLE_PER_CELL = 24
_ROUNDS = 4
_POINTS_PER_TASK = 2048
_LARGE_CELL = 2048


@dataclass
class Cells:
    centres: Embeddings

    def __len__(self) -> int:
        return len(self.centres.values)

    def nearest(self, embeddings: Embeddings, count: int) -> Array:
        """For each embedding, the numbers of its `count` nearest cells, best first."""
        best = search_all(embeddings.values, Points(np.arange(len(self)), self.centres), count)
        return number_of(best[:, ::-1]).astype(np.int32)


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
    pieces = [sample.take(np.arange(*span)) for span in ranges(size, _POINTS_PER_TASK)]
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
    if len(values) <= _LARGE_CELL:
        return np.arange(len(values))
    alike = np.unique(values.view(f"V{values.shape[1]}").ravel(), return_inverse=True)[1]
    return np.sort(Ragged.group(alike).heads(size).values)
