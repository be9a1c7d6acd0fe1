"""A hash table for the numbers of one text, which a kernel clears and fills again for the next."""

import numpy as np

from docsim.runtime import Array, helper, unsigned


def table_for(count: int) -> Array:
    """Room for `clear` to make a table of up to `count` keys."""
    return np.empty(4 * count + 4, np.int32)


@helper
def keys_for(table: Array) -> int:
    """The `count` that `table_for` was given."""
    return len(table) // 4 - 1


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
    """Where `key`, which is not negative, is in the table, or else the empty slot where it belongs."""
    slot = (key * 0x61C88647 >> 24) & (len(table) - 1)
    while table[unsigned(slot)] ^ key > 0:  # One test: zero is the key, and an empty slot is negative.
        slot = (slot + 1) & (len(table) - 1)
    return slot
