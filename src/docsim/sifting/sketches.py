"""MinHash keys, of which two rows that share most of their runs nearly always share one. They decide nothing."""

import numpy as np

from docsim.runtime import Array, kernel, number_alike, unsigned
from docsim.runtime.hashing import GOLDEN, mix
from docsim.sifting.scoring import RUN, TINY, row_of, run_hash
from docsim.sifting.tokens import Tokens

_BIN_BITS = 5
_BINS = 1 << _BIN_BITS
_EMPTY = 0xFFFFFFFF
WIDTH = _BINS + 2  # The least hash in each bin, and then the two halves of the whole row's hash.
BANDS = _BINS  # Each two neighbouring bins make a key, and so does the whole row's hash.
WHOLE = BANDS - 1
_NO_VALUES, _NO_SPANS = np.empty(0, np.uint32), np.empty((0, 2), np.int64)


def sketch(tokens: Tokens) -> Array:
    """A column for each row."""
    sketches = np.empty((WIDTH, len(tokens.weights)), np.uint32)
    _sketch(tokens, np.empty(_BINS, np.uint32), sketches)
    return sketches


def band_keys(sketches: Array, band: int) -> Array:
    keys = np.empty(sketches.shape[1], np.uint64)
    first = _BINS if band == WHOLE else band
    _keys(sketches[first], sketches[first + 1], band, keys)
    return keys


def leaders(keys: Array) -> Array:
    """For each key, the position of the first that is equal to it."""
    numbers, firsts = number_alike(_NO_VALUES, _NO_SPANS, keys, np.arange(len(keys)))
    return firsts[numbers]


@kernel
def _keys(highs: Array, lows: Array, band: int, keys: Array) -> None:
    for row in range(len(keys)):
        keys[row] = mix((unsigned(highs[row]) << unsigned(32) | unsigned(lows[row])) + GOLDEN * unsigned(band))


@kernel
def _sketch(tokens: Tokens, least: Array, sketches: Array) -> None:
    for row in range(len(tokens.weights)):
        own, whole = row_of(tokens, row), tokens.hashes[row]
        sketches[_BINS, row], sketches[_BINS + 1, row] = whole >> unsigned(32), whole
        least[:] = _EMPTY
        if tokens.weights[row] < TINY:  # Only an equal row can be its duplicate.
            for bin in range(_BINS):
                least[bin] = mix(whole + unsigned(bin)) >> unsigned(33)
        else:
            for at in range(len(own) - RUN + 1):
                hashed = run_hash(own, at, RUN)
                chosen = hashed >> unsigned(64 - _BIN_BITS)
                least[chosen] = min(least[chosen], np.uint32(hashed >> unsigned(28) & unsigned(_EMPTY >> 1)))
        for bin in range(_BINS):
            lender = bin  # An empty bin borrows in an order of its own, so that its neighbour borrows elsewhere.
            while least[lender] == _EMPTY:
                lender = (lender + 2 * bin + 3) % _BINS
            sketches[bin, row] = least[lender]
