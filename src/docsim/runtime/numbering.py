"""Gives equal things one number, by a hash table: integers, strings, and ranges of an array."""

import numpy as np
import pyarrow as pa

from docsim.records import TEXT
from docsim.runtime.arrays import bounds_of
from docsim.runtime.hashing import GOLDEN, digest
from docsim.runtime.intrinsics import prefetch
from docsim.runtime.jit import Array, helper, kernel, signed, unsigned
from docsim.runtime.keys import first_of
from docsim.runtime.ragged import Ragged
from docsim.runtime.workers import Workers

_LOOK_AHEAD = 16
_STRINGS_PER_SHARE, _MOST_SHARES = 1 << 16, 32


class Numbering:
    """A value's number is its position in `values`, which are distinct."""

    def __init__(self, values: Array) -> None:
        self._slots = np.zeros((2 << len(values).bit_length(), 2), np.int64)  # The value, and its number plus one.
        _look_up(self._slots, _as_keys(values), True, np.empty(len(values), np.int32))

    def find(self, values: Array) -> Array:
        """The number of each, or -1."""
        numbers = np.empty(len(values), np.int32)
        _look_up(self._slots, _as_keys(values), False, numbers)
        return numbers


def number_alike(values: Array, spans: Array, hashes: Array, order: Array) -> tuple[Array, Array]:
    """Number the distinct ranges of `values`, visiting the rows of `spans` in `order`. Without spans, hashes decide.

    Returns each row's number, or -1 if it is not visited, and the first row with each number.
    """
    numbers, firsts = np.full(len(hashes), -1, np.int32), np.empty(len(order), np.int32)
    slots = np.full(2 << len(order).bit_length(), -1, np.int32)
    return numbers, firsts[: _number_alike(values, spans, hashes, order, slots, numbers, firsts)]


def number_strings(parts: list[pa.Array], workers: Workers) -> tuple[list[Array], pa.Array]:
    """Each part's strings as positions in the distinct ones, which are in no order.

    Many are dealt into shares by their hashes, so that each share's table stays in the cache of one worker.
    """
    shares = min(sum(map(len, parts)) // _STRINGS_PER_SHARE, _MOST_SHARES)
    if shares < 2:
        return _number_together(parts)

    def deal(strings: pa.Array) -> tuple[Ragged, pa.Array]:
        rows = Ragged.group((first_of(digest(strings)) * np.uint64(shares) >> np.uint64(32)).astype(np.int32), shares)
        return rows, strings.take(rows.values)

    def number(share: int) -> tuple[list[Array], pa.Array]:
        return _number_together([strings[rows.bounds[share] : rows.bounds[share + 1]] for rows, strings in dealt])

    def gather(part: int) -> Array:
        numbers = np.empty(len(parts[part]), np.int32)
        numbers[dealt[part][0].values] = np.concatenate(
            [own[part] + first for own, first in zip(by_share, firsts, strict=False)]
        )
        return numbers

    dealt = list(workers.map(deal, parts))
    by_share, distinct = zip(*workers.map(number, range(shares)), strict=True)
    firsts = bounds_of(list(map(len, distinct))).tolist()
    return list(workers.map(gather, range(len(parts)))), pa.concat_arrays(distinct)


def _number_together(parts: list[pa.Array]) -> tuple[list[Array], pa.Array]:
    encoded = pa.chunked_array(parts, TEXT).dictionary_encode().chunks
    filled = (chunk.indices.to_numpy().copy() for chunk in encoded if len(chunk))  # Arrow drops empty chunks.
    numbers = [next(filled) if len(part) else np.empty(0, np.int32) for part in parts]
    return numbers, encoded[-1].dictionary if encoded else pa.array([], TEXT)


def _as_keys(values: Array) -> Array:
    return values.view(np.int64) if values.dtype == np.uint64 else values.astype(np.int64, copy=False)


@helper
def _home(value: int, mask: int) -> int:
    return signed(unsigned(value) * GOLDEN >> unsigned(31)) & mask


@kernel
def _look_up(slots: Array, values: Array, enter: bool, numbers: Array) -> None:
    mask = len(slots) - 1
    for at in range(len(values)):
        prefetch(slots, 2 * _home(values[min(at + _LOOK_AHEAD, len(values) - 1)], mask))
        slot = _home(values[at], mask)
        while slots[slot, 1] and slots[slot, 0] != values[at]:
            slot = (slot + 1) & mask
        if enter:
            slots[slot, 0], slots[slot, 1] = values[at], at + 1
        numbers[at] = slots[slot, 1] - 1


@helper
def are_equal(values: Array, start: int, other: Array, other_start: int, length: int) -> bool:
    at = 0
    while at < length and values[start + at] == other[other_start + at]:
        at += 1
    return at == length


@kernel
def _number_alike(
    values: Array, spans: Array, hashes: Array, order: Array, slots: Array, numbers: Array, firsts: Array
) -> int:
    mask, count = len(slots) - 1, 0
    for row in order:
        slot = signed(hashes[row] >> unsigned(1)) & mask
        while slots[slot] >= 0:
            first = firsts[slots[slot]]
            if hashes[first] == hashes[row]:
                if len(spans) == 0:
                    break
                size, start = spans[row, 1] - spans[row, 0], spans[first, 0]
                if size == spans[first, 1] - start and are_equal(values, spans[row, 0], values, start, size):
                    break
            slot = (slot + 1) & mask
        if slots[slot] < 0:
            slots[slot], firsts[count] = count, row
            count += 1
        numbers[row] = slots[slot]
    return count
