"""Dot products of embeddings, and the best targets of each query among those that it is shown."""

from typing import NamedTuple

import numpy as np

from docsim.embedding.centring import Embeddings
from docsim.linking.vectors import insert_best
from docsim.runtime import Array, helper, kernel, ranges, signed, unsigned
from docsim.runtime.intrinsics import lowest_bit, prefetch
from docsim.runtime.keys import rank_key, value_of
from docsim.runtime.lanes import TILE_COLUMNS, TILE_ROWS, tile_products

_BLOCK_BYTES = 1 << 19  # Of targets, which stay in the cache while all queries pass.
_SCALE = 4096
_UNUSED = rank_key(-(1 << 30), -1)


class Points(NamedTuple):
    documents: Array
    embeddings: Embeddings

    def take(self, rows: Array) -> "Points":
        return Points(self.documents[rows], self.embeddings.take(rows))


class _Targets(NamedTuple):
    documents: Array
    scales: Array  # What makes a product proportional to the cosine.


def unused_table(rows: int, size: int) -> Array:
    """A row of keys for each query, ascending. A key's value orders one query's targets by cosine."""
    return np.full((rows, size), _UNUSED)


def offer(queries: Array, rows: Array, targets: Points, best: Array) -> None:
    """Enter each target in these rows of `best`, if it is among the nearest to that row of `queries`."""
    (values, squares, _), rows = targets.embeddings, rows.astype(np.int64)
    count, dimensions = values.shape
    scales = np.ones(count + TILE_COLUMNS, np.float32)
    scales[:count] = _SCALE / np.sqrt(np.maximum(squares, 1))
    documents, pairs = targets.documents.astype(np.int64), (dimensions + 1) // 2
    if len(rows) < TILE_ROWS:  # Laying the targets out in panels would cost more than it saves.
        (values := values.view()).flags.writeable = False  # So that one compiled version serves mapped arrays too.
        return _offer_to_few(queries, rows, values, _Targets(documents, scales), best)
    tile, products = np.zeros((TILE_ROWS, 2 * pairs), np.int16), np.empty((TILE_ROWS, TILE_COLUMNS), np.int32)
    for first, last in ranges(count, TILE_COLUMNS * max(_BLOCK_BYTES // (4 * pairs * TILE_COLUMNS), 1)):
        padded = np.zeros((-(-(last - first) // TILE_COLUMNS) * TILE_COLUMNS, 2 * pairs), np.int16)
        padded[: last - first, :dimensions] = values[first:last]
        panels = padded.view(np.int32).reshape(-1, TILE_COLUMNS, pairs).transpose(0, 2, 1).ravel()
        some = _Targets(documents[first:last], scales[first:])
        _offer_by_tiles(queries, rows, panels, some, tile, tile.view(np.int32), products, best)
    return None


@helper
def dot(one: Array, other: Array) -> int:
    total = np.int32(0)
    for at in range(len(one)):
        total = np.int32(total + np.int32(one[at]) * np.int32(other[at]))
    return signed(total)


@helper
def _enter(best: Array, product: int, targets: _Targets, target: int) -> None:
    key = rank_key(signed(np.float32(product) * targets.scales[target]), targets.documents[target])
    if key > best[0]:
        insert_best(best, 0, len(best), key, best[0])


@kernel
def _offer_to_few(queries: Array, rows: Array, values: Array, targets: _Targets, best: Array) -> None:
    for row in rows:
        for target in range(len(values)):
            _enter(best[row], dot(queries[row], values[target]), targets, target)


@kernel
def _offer_by_tiles(
    queries: Array,
    rows: Array,
    panels: Array,
    targets: _Targets,
    tile: Array,
    paired: Array,
    products: Array,
    best: Array,
) -> None:
    """`paired` is `tile`, seen as int32."""
    count, width, pairs = len(targets.documents), queries.shape[1], paired.shape[1]
    for first in range(0, len(rows), TILE_ROWS):
        own = rows[first : first + TILE_ROWS]
        for place in range(len(own)):
            ahead = rows[min(first + TILE_ROWS + place, len(rows) - 1)]
            prefetch(best, ahead * best.shape[1])
            for at in range(0, width, 64):
                prefetch(queries, ahead * width + at)
            for at in range(width):
                tile[place, at] = queries[unsigned(own[place]), at]
        for start in range(0, count, TILE_COLUMNS):
            tile_products(paired, panels, start * pairs, pairs, products)
            for place in range(len(own)):
                least, passed = np.float32(value_of(best[unsigned(own[place]), 0]) - 2), 0
                for at in range(TILE_COLUMNS):
                    passed |= (
                        signed(np.float32(products[place, at]) * targets.scales[unsigned(start + at)] >= least) << at
                    )
                while passed:
                    at = lowest_bit(passed)
                    passed &= passed - 1
                    if start + at < count:
                        _enter(best[own[place]], products[place, at], targets, start + at)
