"""The fixed-point arithmetic of vectors and scores, which makes every sum independent of its order."""

import math
from fractions import Fraction
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from docsim.runtime import Array, Ragged, helper, signed, unsigned
from docsim.runtime.jit import formula
from docsim.runtime.keys import first_of, second_of

# A score is a whole number of millionths. UNIT is the length of a vector: UNIT * UNIT is ONE << 40.
ONE = 1_000_000
UNIT = 1000 << 20
_FEWEST_SLOTS = 1024


class Vectors(NamedTuple):
    """Unit vectors. Vector `i` is `entries[spans[i, 0]:spans[i, 1]]`, and an entry is `pair(term, weight)`."""

    spans: Array
    entries: Array

    @staticmethod
    def of(lists: Ragged) -> "Vectors":
        return Vectors(lists.spans, lists.values)

    def take(self, rows: Array) -> "Vectors":
        """The entries are not copied."""
        return Vectors(self.spans[rows], self.entries)

    def copy(self, rows: Array) -> Ragged:
        return Ragged.gather(self.entries, *self.spans[rows].T)


term_of, weight_of = first_of, second_of  # Of an entry.


@lru_cache(16)
def lowest_score(min_score: float) -> int:
    """The lowest score, in millionths, that makes a link."""
    return max(1, math.ceil(Fraction(repr(min_score)) * ONE))


@formula
def to_score(dot_product: Any) -> Any:
    return (dot_product + (1 << 39)) >> 40


@helper
def least_product(score: int) -> int:
    """The lowest dot product that rounds to `score`."""
    return (score << 40) - (1 << 39)


@helper
def insert_best(best: Array, start: int, stop: int, key: int, replacing: int) -> None:
    """Put `key` into the ascending `best[start:stop]` in place of `replacing`, which is there and is lower.

    Each place takes a median of three, so the loop has no branch and compiles to vector instructions.
    """
    last = unsigned(stop - 1)
    for at in range(unsigned(start), last):
        here = best[at]
        best[at] = here if here < replacing else max(here, min(best[at + unsigned(1)], key))
    best[last] = max(best[last], key)


@helper
def unit_factor(weights: Array, size: int) -> float:
    """What scales these weights to length UNIT. The squares add up as integers, so their order does not matter."""
    largest = 0.0
    for at in range(size):
        largest = max(largest, weights[at])
    scale = 2.0**19 / largest
    squares = 0
    for at in range(size):
        squares += signed((weights[at] * scale) ** 2 + 0.5)
    return UNIT * scale / math.sqrt(squares)


@helper
def select_largest(keys: Array, count: int, wanted: int) -> int:
    """Move the `wanted` largest of the distinct `keys[:count]` to the front, by quickselect without branches."""
    low, high = 0, count
    while low < wanted < high:
        first, middle, last = keys[low], keys[(low + high) >> 1], keys[high - 1]
        pivot = max(min(first, middle), min(max(first, middle), last))
        pivot = max(pivot, min(first, last) + 1)  # Something falls on each side.
        split = unsigned(low)
        for at in range(unsigned(low), unsigned(high)):
            key = keys[at]
            keys[at] = keys[split]
            keys[split] = key
            split += unsigned(key >= pivot)
        low, high = (signed(split), high) if signed(split) <= wanted else (low, signed(split))
    return wanted


def spread_table(term_count: int) -> Array:
    """Room for `spread`. Little of it is ever touched."""
    return np.zeros(max(_FEWEST_SLOTS, 1 << term_count.bit_length()), np.int64)


@helper
def spread(vector: Array, table: Array) -> int:
    """Put the entries in the empty table by the low bits of their terms, as few as tell them apart. Returns that mask.

    A slot for every term would not stay in the cache.
    """
    mask = _FEWEST_SLOTS - 1
    while mask < min(32 * len(vector), len(table) - 1):
        mask = 2 * mask + 1
    while True:
        clashes = 0
        for entry in vector:
            clashes |= table[unsigned(term_of(entry) & mask)]
            table[unsigned(term_of(entry) & mask)] = entry
        if not clashes or mask == len(table) - 1:
            return mask
        unspread(vector, table, mask)
        mask = 2 * mask + 1


@helper
def unspread(vector: Array, table: Array, mask: int) -> None:
    for entry in vector:
        table[unsigned(term_of(entry) & mask)] = 0


@helper
def product_with(entry: int, table: Array, mask: int) -> int:
    """The entry's weight times that of the spread vector for the same term."""
    own = table[unsigned(term_of(entry) & mask)]
    return weight_of(own) * weight_of(entry) * (term_of(own ^ entry) == 0)
