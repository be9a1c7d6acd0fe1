"""Counts, on the texts themselves, the terms of a pair that lie inside runs that both have."""

from typing import NamedTuple

import numpy as np

from docsim.overlap.phrase_index import SHARED_RUN
from docsim.overlap.runs import Runs
from docsim.overlap.small_sets import clear, slot_of, table_for
from docsim.runtime import Array, Run, helper, kernel, per_thread, ranges
from docsim.runtime.keys import distinct, first_of, pair, second_of

_PAIRS_PER_TASK = 4096


class _Scratch(NamedTuple):
    """The longer text's runs. `table` gives each a slot, which indexes `occurrences` and `last_pair`."""

    table: Array
    occurrences: Array
    last_pair: Array  # The latest pair whose shorter text has the run.
    slots: Array  # Per place of the longer text.
    is_shared: Array  # Per place of the text that is being counted.


def verify(spans: Array, runs: Runs, pairs: Array, min_score: float, contained: float, run: Run) -> tuple[Array, Array]:
    """The distinct pairs, longer text first, and for each the two counts of covered terms.

    Counting for a book takes long, so a pair that can neither reach `min_score` nor be `contained` may get zeros.
    """
    lengths = np.diff(spans).ravel()
    pairs = np.sort(pairs, axis=1)
    pairs = np.where((lengths[pairs[:, 0]] < lengths[pairs[:, 1]])[:, None], pairs[:, ::-1], pairs)
    keys = distinct(pair(*pairs.T))
    pairs, covered = np.column_stack([first_of(keys), second_of(keys)]), np.zeros((len(keys), 2), np.int64)
    longest = int(lengths.max(initial=0))
    scratch = per_thread(lambda: _Scratch._make([*(table_for(longest) for _ in range(4)), np.empty(longest, bool)]))

    def count(span: tuple[int, int]) -> None:
        _verify(spans, runs, pairs[slice(*span)], min_score - 1e-6, contained - 1e-6, scratch(), covered[slice(*span)])

    run.each("verify", count, ranges(len(pairs), _PAIRS_PER_TASK))
    return pairs, covered


@helper
def _covered(is_shared: Array, counts: Array) -> int:
    """The terms in stretches of overlapping shared runs. A stretch needs three terms that are not stock text."""
    total = stretch = end = 0
    for place in range(len(counts)):
        if is_shared[place]:
            if place >= end:
                total, stretch = total + stretch * (stretch >= SHARED_RUN), 0
            for covered in range(max(place, end), place + SHARED_RUN):
                stretch += counts[covered]
            end = place + SHARED_RUN
    return total + stretch * (stretch >= SHARED_RUN)


@kernel
def count_covered(is_shared: Array, counts: Array) -> int:
    """As `verify` counts, for one text. `is_shared` marks where its shared runs begin."""
    return _covered(is_shared, counts)


@helper
def _enter(numbers: Array, scratch: _Scratch) -> int:
    table = scratch.table[: clear(scratch.table, len(numbers))]
    for place, number in enumerate(numbers):
        scratch.slots[place] = slot = slot_of(table, number) if number >= 0 else -1
        if number >= 0:
            if table[slot] < 0:
                table[slot], scratch.occurrences[slot], scratch.last_pair[slot] = number, 0, -1
            scratch.occurrences[slot] += 1
    return len(table)


@kernel
def _verify(
    spans: Array, runs: Runs, pairs: Array, min_score: float, contained: float, scratch: _Scratch, covered: Array
) -> None:
    table = scratch.table
    for row in range(len(pairs)):
        longer, shorter = pairs[row, 0], pairs[row, 1]
        if row == 0 or longer != pairs[row - 1, 0]:
            table = scratch.table[: _enter(runs.numbers[spans[longer, 0] : spans[longer, 1]], scratch)]
        at_most = 0
        for place, number in enumerate(runs.numbers[spans[shorter, 0] : spans[shorter, 1]]):
            slot = slot_of(table, max(number, 0))
            scratch.is_shared[place] = table[slot] == number and number >= 0
            if scratch.is_shared[place] and scratch.last_pair[slot] != row:
                scratch.last_pair[slot] = row
                at_most += SHARED_RUN * scratch.occurrences[slot]
        in_shorter = _covered(scratch.is_shared, runs.counts[spans[shorter, 0] : spans[shorter, 1]])
        long_terms, short_terms = runs.own_terms[longer], runs.own_terms[shorter]
        may_contain = in_shorter >= contained * short_terms or at_most >= contained * long_terms
        if may_contain or in_shorter + at_most >= min_score * (long_terms + short_terms):
            for place, slot in enumerate(scratch.slots[: spans[longer, 1] - spans[longer, 0]]):
                scratch.is_shared[place] = slot >= 0 and scratch.last_pair[slot] == row
            covered[row, 0] = _covered(scratch.is_shared, runs.counts[spans[longer, 0] : spans[longer, 1]])
            covered[row, 1] = in_shorter
