"""Finds the passages of pairs of documents, and the words in them that are the same.

1. The seeds that both documents have are extended to whole common runs of terms.
2. The runs are placed, the longest first, and no term twice. What is left of one must be as long as a seed.
3. A placed run grows at both ends over light edits, and is a passage if its seeds then cover KNOWN_RUN terms.
4. The words of a passage are matched in order, and so are the equal stop words at its edges.
"""

from typing import NamedTuple

import numpy as np

from docsim.overlap.phrase_index import KNOWN_RUN, SHARED_RUN
from docsim.overlap.reused.words import MARK, SEED, SPELLING, STOCK, TERM
from docsim.runtime import Array, Ragged, bounds_of, helper, kernel, signed

_BRIDGED_TERMS = 4  # As in `compare`.
_BRIDGED_WORDS = 8
_NEAR_RANKS = 3  # The k-th place of a seed is tried with the other text's k-th, and so many before and after that.
_PAIR, _START, _OTHER_START, _LENGTH = range(4)
_FORWARDS, _BACKWARDS = 1, -1  # Passed through `signed`, since Numba would compile a kernel anew for each constant.


class Stretches(NamedTuple):
    """Words that are the same in two documents. A passage's stretches lie together, in order."""

    pairs: Array  # Ascending.
    passages: Array  # Ascending, and not used by two pairs.
    firsts: Array  # Two columns: the first word at each end, as a row of all the words.
    lengths: Array


class _Sequence(NamedTuple):
    """The terms, or the words, of all documents."""

    values: Array
    bounds: Array
    marks: Array
    taken: Array  # The last pair that has it in a passage.


class _Seeds(NamedTuple):
    """Each document's, by name and then by place."""

    names: Array
    places: Array
    bounds: Array
    ranks: Array  # Among the document's seeds of that name.
    in_order: Array  # Their positions here, by place.


class _Pair(NamedTuple):
    number: int
    one: int
    other: int
    are_copies: bool  # Then stock text counts too.


def align(words: Ragged, ends: Array, are_copies: Array) -> Stretches:
    """`ends` has pairs of documents, as rows of `words`. A pair takes time by its shorter document."""
    is_term = words.values[:, TERM] != 0
    word_of, term_bounds = np.flatnonzero(is_term), bounds_of(is_term)[words.bounds]
    marks = words.values[word_of, MARK]
    terms = _Sequence(words.values[word_of, TERM], term_bounds, marks, np.full(len(marks), -1))
    spellings = _Sequence(
        words.values[:, SPELLING].copy(), words.bounds, words.values[:, MARK].copy(), np.full(len(is_term), -1)
    )
    seeds = _sorted_seeds(marks, term_bounds)
    most = (2 * _NEAR_RANKS + 1) * int(np.diff(seeds.bounds)[ends].min(axis=1).sum()) + len(ends)
    runs, reached = np.empty((most, 4), np.int64), np.full((2 * int(words.sizes.max()) + 1, 2), -1)
    runs = runs[: _find_runs(terms, seeds, ends, are_copies, reached, runs)]
    runs = runs[np.lexsort((runs[:, _OTHER_START], runs[:, _START], -runs[:, _LENGTH], runs[:, _PAIR]))]

    found = np.empty((int(words.sizes[ends].min(axis=1).sum()), 5), np.int64)
    partners = np.empty(len(marks), np.int64)
    found = found[: _place_runs(terms, spellings, word_of, ends, are_copies, runs, partners, found)]
    return Stretches(found[:, 0].copy(), found[:, 1].copy(), found[:, 2:4].copy(), found[:, 4].copy())


def _sorted_seeds(marks: Array, term_bounds: Array) -> _Seeds:
    places = np.flatnonzero(marks > 0)
    bounds = np.searchsorted(places, term_bounds)
    owners = Ragged(places, bounds).owners
    order = np.lexsort((marks[places], owners))
    names, positions, in_order = marks[places[order]], np.arange(len(order)), np.empty_like(order)
    is_first = (np.diff(names, prepend=0) != 0) | (np.diff(owners, prepend=-1) != 0)
    in_order[order] = positions
    return _Seeds(names, places[order], bounds, positions - np.maximum.accumulate(positions * is_first), in_order)


@helper
def _is_free(items: _Sequence, pair: _Pair, document: int, at: int) -> bool:
    is_inside = items.bounds[document] <= at < items.bounds[document + 1]
    return is_inside and items.taken[at] != pair.number and (pair.are_copies or items.marks[at] != STOCK)


@kernel
def _equal(items: _Sequence, pair: _Pair, at: int, other_at: int, step: int, most: int) -> int:
    """How many free, equal items there are from these places on, up to `most`."""
    count = 0
    while count < most and _is_free(items, pair, pair.one, at) and _is_free(items, pair, pair.other, other_at):
        if items.values[at] != items.values[other_at]:
            break
        at, other_at, count = at + step, other_at + step, count + 1
    return count


@kernel
def _find_runs(terms: _Sequence, seeds: _Seeds, ends: Array, are_copies: Array, reached: Array, runs: Array) -> int:
    """`reached` has, for each shift between two documents, the last pair with a run there and that run's end."""
    written, every, forwards, backwards = 0, len(terms.values), signed(_FORWARDS), signed(_BACKWARDS)
    for number in range(len(ends)):
        few, many = ends[number, 0], ends[number, 1]
        if are_copies[number]:
            runs[written, _PAIR], runs[written, _LENGTH] = number, terms.bounds[few + 1] - terms.bounds[few]
            runs[written, _START], runs[written, _OTHER_START] = terms.bounds[few], terms.bounds[many]
            written += 1
            continue
        is_turned = seeds.bounds[few + 1] - seeds.bounds[few] > seeds.bounds[many + 1] - seeds.bounds[many]
        few, many = (many, few) if is_turned else (few, many)
        pair, last = _Pair(number, few, many, are_copies[number]), seeds.bounds[many + 1]
        for seed in seeds.in_order[seeds.bounds[few] : seeds.bounds[few + 1]]:
            name, at, rank = seeds.names[seed], seeds.places[seed], seeds.ranks[seed]
            first = _first_from(seeds.names, seeds.bounds[many], last, name)
            for partner in range(first + max(rank - _NEAR_RANKS, 0), min(first + rank + _NEAR_RANKS + 1, last)):
                if seeds.names[partner] != name:
                    break
                other_at = seeds.places[partner]
                shift = other_at - terms.bounds[many] + terms.bounds[few + 1] - at
                if reached[shift, 0] == number and reached[shift, 1] > at:
                    continue
                before = _equal(terms, pair, at - 1, other_at - 1, backwards, every)
                after = _equal(terms, pair, at, other_at, forwards, every)
                reached[shift, 0], reached[shift, 1] = number, at + after
                runs[written, _PAIR], runs[written, _LENGTH] = number, before + after
                runs[written, _START + is_turned] = at - before
                runs[written, _OTHER_START - is_turned] = other_at - before
                written += 1
    return written


@helper
def _first_from(names: Array, low: int, high: int, name: int) -> int:
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if names[middle] < name else (low, middle)
    return low


@kernel
def _grow(terms: _Sequence, pair: _Pair, at: int, other_at: int, step: int, partners: Array) -> tuple[int, int]:
    """Pair the terms from these places on, over the smallest edits. Returns the last two that were paired."""
    while True:
        for _ in range(_equal(terms, pair, at, other_at, step, len(partners))):
            partners[at] = other_at
            at, other_at = at + step, other_at + step
        best, other_best = -1, 2 * _BRIDGED_TERMS + 2
        for gap in range(_BRIDGED_TERMS + 1):
            if not _is_free(terms, pair, pair.one, at + step * gap):
                break
            for other_gap in range(min(_BRIDGED_TERMS + 1, best + other_best - gap)):
                there = other_at + step * other_gap
                if not _is_free(terms, pair, pair.other, there):
                    break
                if _equal(terms, pair, at + step * gap, there, step, signed(SHARED_RUN)) == SHARED_RUN:
                    best, other_best = gap, other_gap
                    break
        if best < 0:
            return at - step, other_at - step
        for _ in range(best):
            partners[at] = -1
            at += step
        other_at += step * other_best


@helper
def _in_seeds(marks: Array, partners: Array, first: int, last: int) -> int:
    """How many of these terms lie in a seed that is paired with its like."""
    count, reached, in_step = 0, first - 1, 0
    for end in range(first, last + 1):
        in_step = 0 if partners[end] < 0 else in_step + 1 if in_step and partners[end] == partners[end - 1] + 1 else 1
        if in_step >= SEED and 0 < marks[end - SEED + 1] == marks[partners[end - SEED + 1]]:
            count, reached = count + min(end - reached, SEED), end
    return count


@helper
def _note(found: Array, written: int, pair: int, passage: int, at: int, other_at: int) -> int:
    """Add a word that is the same to the last stretch, or begin one."""
    last = written - 1
    if written and found[last, 1] == passage and at - found[last, 2] == other_at - found[last, 3] == found[last, 4]:
        found[last, 4] += 1
        return written
    found[written, 0], found[written, 1], found[written, 4] = pair, passage, 1
    found[written, 2], found[written, 3] = at, other_at
    return written + 1


@helper
def _nearest_equal(values: Array, at: int, stop: int, other_at: int, other_stop: int) -> tuple[int, int]:
    """The equal words before the stops that the fewest others are passed over for. Without any, the stops."""
    for passed in range(min(_BRIDGED_WORDS + 1, stop - at + other_stop - other_at - 1)):
        for gap in range(max(passed - (other_stop - other_at) + 1, 0), min(passed + 1, stop - at)):
            if values[at + gap] == values[other_at + passed - gap]:
                return at + gap, other_at + passed - gap
    return stop, other_stop


@helper
def _stop_words(words: _Sequence, word_of: Array, pair: _Pair, term: int, other_term: int, step: int) -> int:
    """How many free, equal words lie beyond these terms and short of the next."""
    most = len(words.values)
    for own in (term, other_term):
        if 0 <= own + step < len(word_of):
            most = min(most, abs(word_of[own + step] - word_of[own]) - 1)
    return _equal(words, pair, word_of[term] + step, word_of[other_term] + step, step, most)


@kernel
def _place_runs(
    terms: _Sequence,
    words: _Sequence,
    word_of: Array,
    ends: Array,
    are_copies: Array,
    runs: Array,
    partners: Array,
    found: Array,
) -> int:
    """Fill `found` with rows of pair, passage, word, other word and length. `word_of` has each term's word."""
    written, passage, forwards, backwards = 0, 0, signed(_FORWARDS), signed(_BACKWARDS)
    for run in range(len(runs)):
        number, place, shift = runs[run, _PAIR], runs[run, _START], runs[run, _OTHER_START] - runs[run, _START]
        pair, end = _Pair(number, ends[number, 0], ends[number, 1], are_copies[number]), place + runs[run, _LENGTH]
        while place < end:
            free = _equal(terms, pair, place, place + shift, forwards, end - place)
            if free < SEED and not pair.are_copies:
                place += free + 1
                continue
            first, other_first = _grow(terms, pair, place, place + shift, backwards, partners)
            last, other_last = _grow(terms, pair, place, place + shift, forwards, partners)
            if _in_seeds(terms.marks, partners, first, last) < KNOWN_RUN and not pair.are_copies:
                place += free
                continue
            before = _stop_words(words, word_of, pair, first, other_first, backwards)
            after = _stop_words(words, word_of, pair, last, other_last, forwards)
            at, other_at = word_of[first] - before, word_of[other_first] - before
            stop, other_stop = word_of[last] + after + 1, word_of[other_last] + after + 1
            terms.taken[first : last + 1] = terms.taken[other_first : other_last + 1] = number
            words.taken[at:stop] = words.taken[other_at:other_stop] = number
            for term in range(first, last + 2):  # Paired terms are fixed points, between which words are matched.
                if term <= last and partners[term] < 0:
                    continue
                to, other_to = (word_of[term], word_of[partners[term]]) if term <= last else (stop, other_stop)
                while True:
                    at, other_at = _nearest_equal(words.values, at, to, other_at, other_to)
                    if at == to and (term > last or words.values[at] != words.values[other_at]):
                        break
                    written = _note(found, written, number, passage, at, other_at)
                    if at == to:
                        break
                    at, other_at = at + 1, other_at + 1
                at, other_at = to + 1, other_to + 1
            place, passage = last + 1, passage + 1
    return written
