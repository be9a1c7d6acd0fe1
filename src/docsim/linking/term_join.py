"""The join's inner loop: under one term, which of its targets beat each of its queries' thresholds."""

from typing import NamedTuple

import numpy as np

from docsim.linking.shortlists import Shortlists, deliver, threshold_of
from docsim.linking.sketches import (
    BLOCK,
    LOOK_AHEAD,
    Block,
    clear,
    fetch,
    prefetch_vector,
    reach,
    score,
    screen,
    sketch,
)
from docsim.linking.traits import have_one
from docsim.linking.vectors import Vectors, least_product, to_score
from docsim.runtime import Array, Ragged, helper, kernel, unsigned
from docsim.runtime.keys import number_of, rank_key, value_of

_MOST_TAKERS = 1024
_MOST_PENDING = 1 << 15


class Sides(NamedTuple):
    """What is joined. Postings are by rest. Query `first + i` has row `i` of the lists, and other queries have none."""

    vectors: Vectors
    queries: Ragged
    targets: Ragged
    traits: Ragged  # Two vectors that have one in common are no pair. Without any lists, all are.
    first: int


class Scratch(NamedTuple):
    """One thread's."""

    block: Block
    waiting: Array  # The postings of the queries that later blocks may still matter to,
    thresholds: Array  # their thresholds when this block began,
    spans: Array  # and where their vectors are.
    offers: Array  # The positions of the targets that the sketch lets through, which become their keys.
    takers: Array  # For each query that has some: its place among the waiting, and where they end.

    @staticmethod
    def of(term_count: int, longest: int, postings: int) -> "Scratch":
        return Scratch(
            block=Block.of(term_count, longest),
            waiting=np.empty(postings, np.int64),
            thresholds=np.empty(postings, np.int64),
            spans=np.empty((postings, 2), np.int64),
            offers=np.empty(_MOST_PENDING + 2 * BLOCK, np.int64),
            takers=np.empty((_MOST_TAKERS, 2), np.int64),
        )


@helper
def _next_lower_value(keys: Array, at: int, stop: int) -> int:
    """The first posting after `at` with a lower value, or `stop`."""
    value = value_of(keys[at])
    while at < stop:
        middle = (at + stop) >> 1
        at, stop = (middle + 1, stop) if value_of(keys[middle]) == value else (at, middle)
    return at


@helper
def _keep_waiting(sides: Sides, count: int, start: int, stop: int, lists: Shortlists, scratch: Scratch) -> int:
    """Keep the waiting queries whose lists a target posting from `start` to `stop` could still enter, and count them.

    The product of two vectors' remaining lengths bounds their score. Equal lengths come in the order of their ids.
    """
    targets, kept = sides.targets.values, 0
    lower = _next_lower_value(targets, start, stop)
    rest, next_rest = value_of(targets[start]), value_of(targets[lower]) if lower < stop else 0
    for at in range(unsigned(count)):  # Alone in its loop, so that many of these reads wait as one.
        scratch.thresholds[at] = threshold_of(lists, number_of(scratch.waiting[at]) - sides.first)
    for at in range(unsigned(count)):
        scratch.waiting[unsigned(kept)] = posting = scratch.waiting[at]
        scratch.thresholds[unsigned(kept)] = threshold = scratch.thresholds[at]
        first_can = rank_key(to_score(value_of(posting) * rest), number_of(targets[start])) > threshold
        kept += first_can | (rank_key(to_score(value_of(posting) * next_rest), 0) > threshold)
    for at in range(unsigned(kept)):
        query = unsigned(number_of(scratch.waiting[at]))
        scratch.spans[at, 0], scratch.spans[at, 1] = sides.vectors.spans[query, 0], sides.vectors.spans[query, 1]
    return kept


@helper
def _without_barred(traits: Ragged, query: int, keys: Array) -> int:
    count = 0
    for key in keys:
        keys[count] = key
        count += not have_one(traits, query, traits, number_of(key))
    return count


@helper
def _score_pending(sides: Sides, term: int, targets: Array, takers: Array, scratch: Scratch) -> int:
    """Turn positions into offers. The takers that keep some get their rows, as `deliver` wants, and are counted."""
    start = kept = left = 0
    for taker in range(unsigned(len(takers))):
        at, stop = unsigned(takers[taker, 0]), takers[taker, 1]
        query, vector = (
            number_of(scratch.waiting[at]),
            sides.vectors.entries[scratch.spans[at, 0] : scratch.spans[at, 1]],
        )
        keys = scratch.offers[kept:]
        count = score(scratch.block, vector, term, scratch.thresholds[at], targets, scratch.offers[start:stop], keys)
        if len(sides.traits.bounds):
            count = _without_barred(sides.traits, query, keys[:count])
        takers[unsigned(left), 0], takers[unsigned(left), 1] = query - sides.first, kept + count
        start, kept, left = stop, kept + count, left + (count > 0)
    return left


@helper
def _join_block(sides: Sides, term: int, waiting: int, targets: Array, lists: Shortlists, scratch: Scratch) -> None:
    """Many queries are screened before any is scored, so that the sketch and the vectors take turns in the cache."""
    entries, taken, pending, place = sides.vectors.entries, 0, 0, 0
    fetch(scratch.block, sides.vectors, targets)
    used = sketch(scratch.block, len(targets), term)
    for at in range(waiting):
        prefetch_vector(entries, scratch.spans, min(at + LOOK_AHEAD, waiting - 1))
        posting, needed = scratch.waiting[at], least_product(value_of(scratch.thresholds[at]))
        while place < len(targets) - 1 and targets[unsigned(place)] > posting:
            place += 1
        own = place if targets[unsigned(place)] == posting else -1
        lanes = len(targets), reach(value_of(posting), needed, targets), own
        vector = entries[unsigned(scratch.spans[at, 0]) :]
        count = screen(scratch.block, vector, term, needed, lanes, scratch.offers[unsigned(pending) :])
        scratch.takers[unsigned(taken), 0], scratch.takers[unsigned(taken), 1] = at, pending + count
        taken, pending = taken + (count > 0), pending + count
        if taken == _MOST_TAKERS or pending >= _MOST_PENDING or at == waiting - 1:
            left = _score_pending(sides, term, targets, scratch.takers[:taken], scratch)
            deliver(lists, scratch.takers[:left], scratch.offers)
            taken = pending = 0
    clear(scratch.block, used)


@kernel
def join_postings(sides: Sides, span: tuple[int, int, int], lists: Shortlists, scratch: Scratch) -> None:
    """Join the query postings of a span, which also has the term of its final one."""
    (first, last, term), queries, targets = span, sides.queries, sides.targets
    while last > first:
        count, low = 0, max(first, queries.bounds[term])
        for posting in queries.values[low:last]:
            scratch.waiting[unsigned(count)] = posting
            count += unsigned(number_of(posting) - sides.first) < unsigned(len(lists.marks))
        last, stop = low, targets.bounds[term + 1]
        for start in range(targets.bounds[term], stop, BLOCK):
            count = _keep_waiting(sides, count, start, stop, lists, scratch)
            if count == 0:
                break
            _join_block(sides, term, count, targets.values[start : min(start + BLOCK, stop)], lists, scratch)
        term -= 1
