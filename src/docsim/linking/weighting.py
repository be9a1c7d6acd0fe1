"""Weights each document's terms: the cut vectors for the join, and the whole vectors for refining."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np

from docsim.corpus.terms import Terms, WordFilter
from docsim.corpus.word_forms import SpillableBatch, TermBatch
from docsim.linking.copies import vector_hashes
from docsim.linking.vectors import Vectors, select_largest, unit_factor
from docsim.records import FIELDS
from docsim.runtime import Array, Run, Spillable, bounds_of, helper, how_many, kernel, signed, unsigned
from docsim.runtime.jit import formula
from docsim.runtime.keys import KEY_BYTES, pair, second_of
from docsim.settings import LinkSettings

RARE, _KEPT, _COMMON = range(3)
# The low bits of a weight's float give way to the term's position in its batch, which breaks ties.
_POSITION_MASK = (1 << 24) - 1
_ANY_DF = 1 << 62
_DOCUMENT_BYTES = 40  # Two spans and a hash.
_DAMPED = 1 + np.log(np.arange(256).clip(1))


class SpillableVectors(NamedTuple):
    """As Vectors, with entries that may be on disk."""

    spans: Array
    entries: Spillable
    cuts: Array  # Places in `entries` that no vector crosses, from the first to the last.
    hashes: Array  # As `vector_hashes` gives them.

    def take(self, documents: Array) -> Vectors:
        """One vector for each of these documents."""
        if not self.entries.bytes_to_load:
            return Vectors(self.spans[documents], self.entries.load())
        return Vectors.of(self.entries.gather(*self.spans[documents].T))

    def in_memory_if_room(self, least: int, beside: int, purpose: str, run: Run) -> "SpillableVectors":
        """Loaded, if there is room for that and for `beside` more bytes. Otherwise there must be room for `least`."""
        most = beside + self.entries.bytes_to_load
        if not self.entries.bytes_to_load or run.memory.room(min(least, most), most, purpose) < most:
            return self
        return self._replace(entries=Spillable.of(self.entries.load_on(run.workers)))


@dataclass
class Weighted:
    """Vectors by document, over terms that are numbered from the commonest to the rarest."""

    cut: Vectors  # Entries ascend by term. Empty for a document that takes no part.
    whole: SpillableVectors | None
    terms: Array  # For each of these numbers, the term's number in `Terms`.
    kept_terms: int  # Those that pass the frequency cuts.


class Weights(NamedTuple):
    numbers: Array
    idf: Array
    frequency: Array  # RARE, _KEPT or _COMMON.


Cuts = tuple[int, int, int]  # The lowest df of a term, the highest if it is not common, and the highest of all.
_Rules = tuple[int, int, bool]  # The most and the fewest terms in a cut vector, and whether whole ones are wanted.


class Bag(NamedTuple):
    """One record's distinct terms, as positions in its batch, and room to weigh them."""

    terms: Array
    counts: Array  # By position in the batch. All zero between records.
    weights: Array
    keys: Array


def openaire_word_filter(settings: LinkSettings, _: object, df: Array, documents: int) -> Array:
    """The preset's frequency cuts, which apply to words."""
    return (df >= settings.min_df) & (df <= _share(settings.max_df, documents, math.floor))


def weigh(
    terms: Terms, document_count: int, settings: LinkSettings, run: Run, numbers: Array | None = None
) -> Weighted:
    """Steps 2 and 3 of the method. This uses up `terms.batches`. `numbers` gives the terms other numbers."""
    by_term, by_frequency = _term_weights(terms.df, terms.documents, settings)
    by_term = by_term if numbers is None else by_term._replace(numbers=numbers)
    batches, terms.batches = terms.batches, []
    cut_starts = bounds_of([int(_cut_sizes(batch.rest, settings).sum()) for batch in batches])
    whole_starts = bounds_of([int(batch.rest.distinct.sum()) * settings.refine for batch in batches])
    run.memory.require(KEY_BYTES * cut_starts[-1] + _DOCUMENT_BYTES * document_count, "the vectors")
    cut = Vectors(np.zeros((document_count, 2), np.int64), np.empty(cut_starts[-1], np.int64))
    count, entries = document_count * settings.refine, run.memory.empty((int(whole_starts[-1]),), np.int64)
    whole = SpillableVectors(np.zeros((count, 2), np.int64), entries, whole_starts, np.zeros(count, np.uint64))

    def weigh_batch(item: tuple[int, SpillableBatch]) -> None:
        number, batch = item[0], item[1].load()
        start, stop = whole_starts[number : number + 2].tolist()
        local = Weights(*(column[batch.terms] for column in by_term))
        room = np.empty(stop - start, np.int64) if entries.bytes_to_load else entries.load(start, stop)
        own = Vectors(np.zeros((len(batch.documents), 2), np.int64), room)
        rules = settings.top_terms, max(settings.min_terms, 1), bool(settings.refine)
        _weigh(batch, local, _bag(batch), rules, cut, cut_starts[number], own)
        if settings.refine:
            rows = np.flatnonzero(batch.documents >= 0)
            whole.spans[batch.documents[rows]] = own.spans[rows] + start
            whole.hashes[batch.documents[rows]] = vector_hashes(own)[rows]
        if entries.bytes_to_load:
            entries.write(start, own.entries)

    with run.stage("vectors", len(batches)) as stage:
        for _ in run.workers.map(weigh_batch, ((len(batches) - 1, batches.pop()) for _ in range(len(batches)))):
            stage.done += 1
    run.memory.watch(entries)
    return Weighted(cut, whole if settings.refine else None, by_frequency, how_many(by_term.frequency == _KEPT))


def weigh_few(batch: TermBatch, df: Array, documents: int, settings: LinkSettings) -> tuple[Vectors, Vectors, Array]:
    """As `weigh`, for one batch that numbers its terms and documents from 0. No document is too short for it.

    Returns the cut vectors, those that give the scores, and the terms by their numbers in both.
    """
    by_term, by_frequency = _term_weights(df, documents, settings)
    spans, entries = np.zeros((2, len(batch.documents), 2), np.int64), np.empty((2, len(batch.tokens)), np.int64)
    cut, whole = Vectors(spans[0], entries[0]), Vectors(spans[1], entries[1])
    _weigh(batch, by_term, _bag(batch), (settings.top_terms, 1, bool(settings.refine)), cut, 0, whole)
    return cut, whole if settings.refine else cut, by_frequency


def _cut_sizes(batch: TermBatch, settings: LinkSettings) -> Array:
    return np.minimum(batch.distinct, min(settings.top_terms, 2**31 - 1))


def _bag(batch: TermBatch) -> Bag:
    room = int(batch.distinct.max(initial=0)) + 1
    return Bag(
        np.empty(room, np.uint32), np.zeros(len(batch.terms), np.int32), np.empty(room), np.empty(room, np.int64)
    )


@lru_cache(16)
def _share(share: float, documents: int, rounded: Callable[[Fraction], int]) -> int:
    """Exactly as written: 0.07 of 100 is 7, not the 7.000000000000001 of floats."""
    return rounded(Fraction(repr(share)) * documents)


def _term_weights(df: Array, documents: int, settings: LinkSettings) -> tuple[Weights, Array]:
    """How terms with these frequencies weigh, and the terms from the commonest to the rarest."""
    by_frequency = second_of(np.sort(pair(-df, positions := np.arange(len(df)))))
    numbers = np.empty(len(df), np.int64)
    numbers[by_frequency] = positions
    idf, cuts = rarity(df, documents, settings)
    return Weights(numbers, idf, frequency_of(df, cuts).astype(np.uint8)), by_frequency


def rarity(df: Array, documents: int, settings: LinkSettings) -> tuple[Array, Cuts]:
    """The idf of terms with these frequencies, and the cuts that apply to them."""
    if settings.preset:
        return np.log(documents / df), (0, documents, documents - 1)
    most = _share(settings.max_df, documents, math.ceil)
    return np.log((documents + 1) / df), (settings.min_df, most, _ANY_DF)


@formula
def frequency_of(df: Any, cuts: Cuts) -> Any:
    """RARE, _KEPT or _COMMON."""
    return ((df >= cuts[0]) & (df <= cuts[2])) * (_KEPT + (df > cuts[1]))


@helper
def count_terms(tokens: Array, start: int, stop: int, bag: Bag, size: int) -> int:
    for at in range(unsigned(start), unsigned(stop)):
        term = tokens[at]
        bag.terms[unsigned(size)] = term
        size += bag.counts[term] == 0
        bag.counts[term] += 1
    return size


@helper
def heaviest(bag: Bag, size: int, by_term: Weights, top_terms: int) -> int:
    """Leave the keys of the heaviest terms that pass the frequency cuts at the front of `bag.keys`; count them."""
    count = 0
    for wanted in (_KEPT, _COMMON):  # A record that the upper cut would empty is spared it.
        for at in range(size):
            term = bag.terms[at]
            weight = np.float64(bag.counts[term] * by_term.idf[term])
            bag.keys[unsigned(count)] = (weight.view(np.int64) + (_POSITION_MASK >> 1) | _POSITION_MASK) - term
            count += by_term.frequency[term] == wanted
        if count:
            break
    return count if count <= top_terms else select_largest(bag.keys, count, top_terms)


@helper
def write_cut(bag: Bag, size: int, by_term: Weights, entries: Array, start: int) -> None:
    for at in range(size):
        term = _POSITION_MASK - (bag.keys[at] & _POSITION_MASK)
        bag.weights[at] = bag.counts[term] * by_term.idf[term]
        bag.keys[at] = pair(by_term.numbers[term], 0)
    factor = unit_factor(bag.weights, size)
    for at in range(size):
        key, before = bag.keys[at], 0
        for other in range(size):
            before += bag.keys[other] < key
        entries[start + before] = key | max(1, signed(bag.weights[at] * factor + 0.5))  # The join needs sums above 0.


@helper
def write_whole(bag: Bag, size: int, by_term: Weights, entries: Array, start: int) -> int:
    """Weight is (1 + ln tf) * sqrt(idf). Returns where the vector ends."""
    for at in range(size):
        count = bag.counts[bag.terms[at]]
        damped = _DAMPED[count] if count < len(_DAMPED) else 1 + math.log(count)
        bag.weights[at] = damped * math.sqrt(by_term.idf[bag.terms[at]])
    factor = unit_factor(bag.weights, size)
    for at in range(size):
        entries[start] = pair(by_term.numbers[bag.terms[at]], signed(bag.weights[at] * factor + 0.5))
        start += bag.weights[at] > 0
    return start


@kernel
def _weigh(
    batch: TermBatch, by_term: Weights, bag: Bag, rules: _Rules, cut: Vectors, cut_at: int, whole: Vectors
) -> None:
    """`cut` has a vector for each document, and `whole` one for each record of the batch."""
    whole_at, (top_terms, min_terms, with_whole) = 0, rules
    for record, document in enumerate(batch.documents):
        title = record * FIELDS
        size = count_terms(batch.tokens, batch.bounds[title], batch.bounds[title + FIELDS], bag, 0)
        kept = heaviest(bag, size, by_term, top_terms)
        if kept >= min_terms:
            write_cut(bag, kept, by_term, cut.entries, cut_at)
            cut.spans[document, 0], cut.spans[document, 1] = cut_at, cut_at + kept
            cut_at += kept
            if with_whole:
                count_terms(batch.tokens, batch.bounds[title], batch.bounds[title + 1], bag, size)  # The title, again.
                whole.spans[record, 0] = whole_at
                whole.spans[record, 1] = whole_at = write_whole(bag, size, by_term, whole.entries, whole_at)
        for at in range(size):
            bag.counts[bag.terms[at]] = 0


def word_filter(settings: LinkSettings) -> WordFilter | None:
    return partial(openaire_word_filter, settings) if settings.preset else None
