"""Whole vectors as they travel to be ranked: a term's count in place of its weight, in half the bits.

A weight is (1 + ln count) * sqrt(idf) * its vector's scale, and each partition knows the idf of its own terms. A term
that the receiver lacks matches nothing there, so its weight may be anything. All others come out exactly: what the
formula misses is sent too.
"""

from typing import NamedTuple

import numpy as np

from docsim.linking.vectors import Vectors, term_of, weight_of
from docsim.runtime import Array, Ragged, helper, kernel, signed, unsigned
from docsim.runtime.keys import pair

_COMMON_TERMS = 1 << 16
_COUNTS = _MISSES = 8  # A code has three bits for each.
_DAMPED = 1 + np.log(np.arange(1, _COUNTS + 1))
_BETWEEN = (_DAMPED[1:] + _DAMPED[:-1]) / 2


class Counted(NamedTuple):
    """A message. The order of a vector's entries is not kept."""

    scales: Array
    codes: Ragged  # A common term, its count, and what its weight differs by from the formula's.
    others: Ragged  # The entries that no code can give, as they are.


def roots_of(numbers: Array, idf: Array) -> Array:
    """The root of the idf for each of the commonest terms, by its number; and 0 for one that is not among these."""
    roots, is_common = np.zeros(min(numbers.max(initial=0) + 1, _COMMON_TERMS)), numbers < _COMMON_TERMS
    roots[numbers[is_common]] = np.sqrt(idf[is_common].clip(0))
    return roots


def as_counted(vectors: Vectors, roots: Array) -> Counted:
    count, room = len(vectors.spans), int(np.diff(vectors.spans).sum())
    codes, others = (Ragged(np.empty(room, kind), np.zeros(count + 1, np.int64)) for kind in (np.int32, np.int64))
    _encode(vectors, roots, Counted(scales := np.empty(count), codes, others))
    return Counted(scales, *(Ragged(values[: bounds[-1]], bounds) for values, bounds in (codes, others)))


def as_vectors(counted: Counted, roots: Array) -> Vectors:
    bounds = counted.codes.bounds + counted.others.bounds
    _decode(counted, roots, entries := np.empty(bounds[-1], np.int64))
    return Vectors.of(Ragged(entries, bounds))


@helper
def _root(roots: Array, term: int) -> float:
    return roots[unsigned(term)] if term < len(roots) else 0.0


@helper
def _least_weight(count: int, root: float, scale: float) -> int:
    """That which a code with no miss stands for."""
    return max(signed(_DAMPED[unsigned(count)] * root * scale) - _MISSES // 2 + 1, 0)


@kernel
def _encode(vectors: Vectors, roots: Array, counted: Counted) -> None:
    """Nearly every vector has a term that occurs once, which gives its scale."""
    coded = left = 0
    for row in range(len(vectors.spans)):
        vector, scale = vectors.entries[vectors.spans[row, 0] : vectors.spans[row, 1]], 2.0**40
        for entry in vector:
            root = _root(roots, term_of(entry))
            scale = min(scale, weight_of(entry) / root if root else scale)
        for entry in vector:
            root, count = _root(roots, term_of(entry)), 0
            for limit in _BETWEEN:
                count += weight_of(entry) > limit * root * scale
            miss = weight_of(entry) - _least_weight(count, root, scale)
            fits = (root > 0) & (miss >= 0) & (miss < _MISSES)
            counted.codes.values[unsigned(coded)] = (term_of(entry) * _COUNTS + count) * _MISSES + miss
            counted.others.values[unsigned(left)] = entry
            coded, left = coded + fits, left + 1 - fits
        counted.scales[row], counted.codes.bounds[row + 1], counted.others.bounds[row + 1] = scale, coded, left


@kernel
def _decode(counted: Counted, roots: Array, entries: Array) -> None:
    (scales, codes, others), written = counted, 0
    for row in range(len(scales)):
        for code in codes.values[codes.bounds[row] : codes.bounds[row + 1]]:
            term, count, miss = code // (_COUNTS * _MISSES), code // _MISSES % _COUNTS, code % _MISSES
            entries[unsigned(written)] = pair(term, _least_weight(count, _root(roots, term), scales[row]) + miss)
            written += 1
        for entry in others.values[others.bounds[row] : others.bounds[row + 1]]:
            entries[unsigned(written)] = entry
            written += 1
