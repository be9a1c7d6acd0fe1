"""The integer arithmetic of embeddings, which makes every sum independent of its order.

A *unit* is a vector as it came, at length UNIT_LENGTH in int16. An *embedding* is a unit less the mean of its language,
in int8. A model puts all texts of one field, and even more so of one language, close together: without their mean,
what is left is what sets a text apart. Either is all zero for a record that has no vector.
"""

from typing import NamedTuple

import numpy as np

from docsim.runtime import Array
from docsim.text.languages import LANGUAGES

UNIT_LENGTH = 32_000
_LONGEST = 4000  # No dot product then reaches 2**24, so float32 holds each exactly.
_PULL = 10  # A mean counts as if so many more records lay at the next wider one: a language's at all's, and that at 0.


class Embeddings(NamedTuple):
    values: Array
    squares: Array  # Of their lengths.
    languages: Array

    def take(self, rows: Array) -> "Embeddings":
        return Embeddings(self.values[rows], self.squares[rows], self.languages[rows])


def as_units(vectors: Array) -> Array:
    """A vector that is zero, or has a value that is not finite, becomes all zero."""
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors, dtype=np.float64))
    is_sound = np.isfinite(lengths) & (lengths > 1e-30)
    # A unit stays as it is, so those that an index has stored give what they gave at first.
    lengths[np.abs(lengths - UNIT_LENGTH) < np.sqrt(vectors.shape[1])] = UNIT_LENGTH
    if not is_sound.all():
        vectors, lengths = np.where(is_sound[:, None], vectors, 0), np.where(is_sound, lengths, 1)
    scaled = vectors * (UNIT_LENGTH / lengths).astype(np.float32)[:, None]
    return np.rint(scaled, out=scaled).astype(np.int16)


def add_up(units: Array, languages: Array) -> Array:
    """A row for each language: the sum of its units, and last their count. Such tables add up."""
    totals, has_vector = np.zeros((len(LANGUAGES), units.shape[1] + 1), np.int64), units.any(axis=1)
    for language in np.unique(languages).tolist():
        own = units[has_vector & (languages == language)]
        totals[language] = *own.sum(axis=0, dtype=np.int64), len(own)
    return totals


def find_centres(totals: Array) -> Array:
    """For each language, its mean. One with few records has none to trust, and gets nearly the common one."""
    sums, counts = totals[:, :-1], totals[:, -1:]
    common = sums.sum(axis=0) / (counts.sum() + _PULL)
    return ((sums + _PULL * common) / (counts + _PULL)).astype(np.float32)


def centre(units: Array, languages: Array, centres: Array) -> Embeddings:
    values = units - centres[languages]
    values[~units.any(axis=1)] = 0
    return quantise(values, languages)


def quantise(values: Array, languages: Array) -> Embeddings:
    """Each row of floats, which this uses up, at the largest scale that fits."""
    largest = np.maximum(values.max(axis=1, initial=0), -values.min(axis=1, initial=0))
    lengths = np.sqrt(np.einsum("ij,ij->i", values, values, dtype=np.float64))
    values /= np.maximum(np.maximum(largest / 127, lengths / _LONGEST), 1e-30).astype(np.float32)[:, None]
    np.rint(values, out=values)
    return Embeddings(values.astype(np.int8), np.einsum("ij,ij->i", values, values).astype(np.int32), languages)
