"""Sets of numbers for kernels: a small hash table for one text, and inverted lists for the collection."""

from typing import NamedTuple

import numpy as np

from docsim.runtime.arrays import bounds_of
from docsim.runtime.intrinsics import prefetch
from docsim.runtime.jit import Array, helper, kernel


class Ragged(NamedTuple):
    """List `i` is `items[bounds[i]:bounds[i + 1]]`."""

    bounds: Array
    items: Array


def table_for(count: int) -> Array:
    """Room for `clear` to make a table of up to `count` keys."""
    return np.empty(4 * count + 4, np.int32)


@helper
def clear(table: Array, count: int) -> int:
    """Empty as much of `table` as `count` keys need, and return that size: a short text touches little memory."""
    size = 2
    while size < 2 * count:
        size *= 2
    table[:size] = -1
    return size


@helper
def slot_of(table: Array, key: int) -> int:
    """Where `key` is in the table, or else the empty slot where it belongs."""
    slot = (key * 0x61C88647 >> 24) & (len(table) - 1)
    while table[slot] != key and table[slot] >= 0:
        slot = (slot + 1) & (len(table) - 1)
    return slot


def invert(spans: Array, items: Array, item_count: int, sizes: Array | None = None) -> Ragged:
    """For each item, the rows of `spans` that have it, ascending and each once. A negative item is left out."""
    if sizes is None:
        sizes = np.zeros(item_count, np.int64)
        _invert(spans, items, np.full(item_count, -1, np.int32), sizes, np.empty(0, np.int32))
    bounds = bounds_of(sizes)
    del sizes
    rows = np.empty(bounds[-1], np.int32)
    _invert(spans, items, np.full(item_count, -1, np.int32), bounds[:-1].copy(), rows)
    return Ragged(bounds, rows)


@kernel
def _invert(spans: Array, items: Array, last_row: Array, ends: Array, rows: Array) -> None:
    """With no room in `rows`, this only counts."""
    for row in range(len(spans)):
        near, far = min(row + 1, len(spans) - 1), min(row + 2, len(spans) - 1)
        for item in items[spans[far, 0] : spans[far, 1]]:
            prefetch(last_row, item)
            prefetch(ends, item)
        for item in items[spans[near, 0] : spans[near, 1] * (len(rows) > 0)]:
            prefetch(rows, ends[item] if item >= 0 else 0)
        for item in items[spans[row, 0] : spans[row, 1]]:
            if item >= 0 and last_row[item] != row:
                last_row[item] = row
                if len(rows):
                    rows[ends[item]] = row
                ends[item] += 1
