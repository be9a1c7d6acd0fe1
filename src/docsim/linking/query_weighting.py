"""The vectors that one query needs, as `weighting` gives them. There the calls cost more than the arithmetic."""

import numpy as np

from docsim.linking.vectors import Vectors
from docsim.linking.weighting import (
    RARE,
    Bag,
    Cuts,
    Weights,
    count_terms,
    frequency_of,
    heaviest,
    rarity,
    write_cut,
    write_whole,
)
from docsim.records import FIELDS
from docsim.runtime import Array, helper, kernel
from docsim.settings import LinkSettings


def cut_vector(counts: Array, numbers: Array, df: Array, documents: int, settings: LinkSettings) -> Array:
    """The entries of one document, from its distinct terms in code point order. This uses up `df`."""
    (idf, cuts), room = rarity(df, documents, settings), np.empty((3, len(df) + 1), np.int64)
    return room[0, : _cut(counts, numbers, idf, df, cuts, settings.top_terms, np.empty(len(df) + 1), room)]


def whole_vectors(tokens: Array, bounds: Array, df: Array, documents: int, settings: LinkSettings) -> Vectors:
    """`tokens` and `bounds` are as in a TermBatch, and a term keeps its number."""
    (idf, cuts), room = rarity(df, documents, settings), np.zeros((3, len(df) + 1), np.int64)
    spans, entries = np.empty((len(bounds) // FIELDS, 2), np.int64), np.empty(len(tokens), np.int64)
    _wholes(tokens, bounds, idf, df, cuts, np.empty(len(df)), room, spans, entries)
    return Vectors(spans, entries)


@kernel
def _cut(
    counts: Array, numbers: Array, idf: Array, df: Array, cuts: Cuts, top_terms: int, weights: Array, room: Array
) -> int:
    """Leaves the entries in the first row of `room`, and counts them."""
    bag, by_term = Bag(room[1], counts, weights, room[2]), Weights(numbers, idf, df)
    for term in range(len(df)):
        bag.terms[term], df[term] = term, frequency_of(df[term], cuts)
    kept = heaviest(bag, len(df), by_term, top_terms)
    if kept:
        write_cut(bag, kept, by_term, room[0], 0)
    return kept


@helper
def _has_cut_vector(bag: Bag, size: int, df: Array, cuts: Cuts) -> bool:
    at = 0
    while at < size and frequency_of(df[bag.terms[at]], cuts) == RARE:
        at += 1
    return at < size


@kernel
def _wholes(
    tokens: Array,
    bounds: Array,
    idf: Array,
    df: Array,
    cuts: Cuts,
    weights: Array,
    room: Array,
    spans: Array,
    entries: Array,
) -> None:
    bag, by_term, stop = Bag(room[0], room[1], weights, room[0]), Weights(room[2], idf, df), 0
    for term in range(len(df)):
        by_term.numbers[term] = term
    for record in range(len(spans)):
        title, spans[record, 0] = record * FIELDS, stop
        size = count_terms(tokens, bounds[title], bounds[title + FIELDS], bag, 0)
        if _has_cut_vector(bag, size, df, cuts):
            count_terms(tokens, bounds[title], bounds[title + 1], bag, size)  # The title, again.
            stop = write_whole(bag, size, by_term, entries, stop)
        spans[record, 1] = stop
        for at in range(size):
            bag.counts[bag.terms[at]] = 0
