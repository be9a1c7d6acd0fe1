"""The join's inner loop: under one term, which of its targets beat each of its queries' thresholds.

A *sketch* of a block of targets has a byte for each target and term, no less than the weight. It screens 64 pairs at a
time, and those that pass are scored exactly. A pair is offered only under its rarest shared term, so the sketch needs
just that term and the commoner ones.
"""

from typing import NamedTuple

import numpy as np

from docsim.linking.shortlists import Shortlists, deliver, threshold_of
from docsim.linking.traits import have_one
from docsim.linking.vectors import Vectors, least_product, term_of, to_score, weight_of
from docsim.runtime import Array, Ragged, helper, kernel, signed, unsigned
from docsim.runtime.intrinsics import look_up, lowest_bit, prefetch, sums_reaching
from docsim.runtime.keys import first_of, number_of, pair, rank_key, second_of, value_of

_BLOCK = 1024  # A term's targets are joined this many at a time, and a query leaves once no later one can matter.
_ROWS = 1024  # Terms share the rows of a sketch, by the low bits of their numbers.
_DROPPED_BITS = 22  # What is left of a weight fits a byte.
_LOOK_AHEAD = 16
_TAKERS = 32
_RARER = -1


class Sides(NamedTuple):
    """What is joined. Postings are by rest. Query `first + i` has row `i` of the lists, and other queries have none."""

    vectors: Vectors
    queries: Ragged
    targets: Ragged
    traits: Ragged  # Two vectors that have one in common are no pair. Without any lists, all are.
    first: int


class Scratch(NamedTuple):
    """One thread's."""

    cells: Array  # The sketch. All zero between uses.
    used: Array  # The cells that are not.
    rows: Array  # The present query, as `sums_reaching` takes it.
    table: Array  # The present query's weight for each term, or _RARER. All zero between uses.
    entries: Array  # The targets' vectors, side by side, where they stay in the cache.
    bounds: Array
    offers: Array  # The positions of the targets that the sketch lets through, which become their keys.
    takers: Array  # For the offers that wait: each row of the lists that has some, and where they end.
    waiting: Array  # The postings of the queries that later blocks may still matter to,
    thresholds: Array  # and their thresholds when this block began.

    @staticmethod
    def of(term_count: int, longest: int, postings: int) -> "Scratch":
        cells = np.zeros(_ROWS * _BLOCK + 64, np.uint8)
        return Scratch(
            cells=cells[-cells.ctypes.data % 64 :],  # So that 64 lanes are one cache line.
            used=np.empty(_BLOCK * longest, np.uint32),
            rows=np.empty(longest, np.int64),
            table=np.zeros(term_count, np.int32),
            entries=np.empty(_BLOCK * longest, np.int64),
            bounds=np.zeros(_BLOCK + 1, np.uint32),
            offers=np.empty(_BLOCK * (_TAKERS + 1), np.int64),
            takers=np.empty((_TAKERS, 2), np.int64),
            waiting=np.empty(postings, np.int64),
            thresholds=np.empty(postings, np.int64),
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
def _prefetch_vectors(vectors: Vectors, keys: Array, at: int, stop: int) -> None:
    """Ahead of a walk along postings: first the vectors' spans, then their entries.

    A prefetch holds the processor up until its page is found, so several are made together, and wait as one.
    """
    if at % _LOOK_AHEAD == 0:
        for ahead in range(at + 2 * _LOOK_AHEAD * (at > 0), min(at + 3 * _LOOK_AHEAD, stop)):
            prefetch(vectors.spans, 2 * number_of(keys[unsigned(ahead)]))
        for ahead in range(at + _LOOK_AHEAD * (at > 0), min(at + 2 * _LOOK_AHEAD, stop)):
            vector = unsigned(number_of(keys[unsigned(ahead)]))
            for line in range(3):
                prefetch(vectors.entries, vectors.spans[vector, 0] + 8 * line)
            prefetch(vectors.entries, vectors.spans[vector, 1] - 1)


@helper
def _keep_waiting(
    count: int, targets: Array, start: int, stop: int, lists: Shortlists, first: int, scratch: Scratch
) -> int:
    """Keep the waiting queries whose lists a target in `targets[start:stop]` could still enter, and count them.

    The product of two vectors' remaining lengths bounds their score. Equal lengths come in the order of their ids.
    """
    lower = _next_lower_value(targets, start, stop)
    rest, next_rest = value_of(targets[start]), value_of(targets[lower]) if lower < stop else 0
    kept = 0
    for at in range(unsigned(count)):  # Alone in its loop, so that many of these reads wait as one.
        scratch.thresholds[at] = threshold_of(lists, number_of(scratch.waiting[at]) - first)
    for at in range(unsigned(count)):
        scratch.waiting[unsigned(kept)] = posting = scratch.waiting[at]
        scratch.thresholds[unsigned(kept)] = threshold = scratch.thresholds[at]
        first_can = rank_key(to_score(value_of(posting) * rest), number_of(targets[start])) > threshold
        kept += first_can | (rank_key(to_score(value_of(posting) * next_rest), 0) > threshold)
    return kept


@helper
def _sketched(entry: int, width: int) -> int:
    """The pair of where an entry's row begins and its weight in a byte, rounded up."""
    return pair((term_of(entry) & (_ROWS - 1)) * width, (weight_of(entry) >> _DROPPED_BITS) + 1)


@helper
def _sketch_block(vectors: Vectors, term: int, targets: Array, width: int, scratch: Scratch) -> int:
    """Enter the targets' weights for `term` and all commoner terms. Returns the number of cells used."""
    used, copied = 0, unsigned(0)
    for position in range(len(targets)):
        _prefetch_vectors(vectors, targets, position, len(targets))
        target = unsigned(number_of(targets[position]))
        at, reached = unsigned(vectors.spans[target, 0]), -1
        for place in range(at, unsigned(vectors.spans[target, 1])):
            scratch.entries[copied] = vectors.entries[place]
            copied += unsigned(1)
        scratch.bounds[position + 1] = copied
        while reached < term:
            reached, sketched = term_of(vectors.entries[at]), _sketched(vectors.entries[at], width)
            scratch.used[unsigned(used)] = cell = unsigned(first_of(sketched) + position)
            scratch.cells[cell] = max(scratch.cells[cell], second_of(sketched))
            at, used = at + unsigned(1), used + 1
    return used


@helper
def _reach(rest: int, needed: int, targets: Array) -> int:
    """How many of the block's targets have enough length left to give the dot product `needed`, or up to 63 more."""
    reach = 1
    for at in range(64, len(targets), 64):
        reach += 64 * (rest * value_of(targets[unsigned(at)]) >= needed)
    return reach


@helper
def _screen(vector: Array, posting: int, term: int, needed: int, targets: Array, found: Array, scratch: Scratch) -> int:
    """List the targets whose product with the query may reach `needed`, and count them. The sketch overestimates."""
    count, reached, width = unsigned(0), -1, (len(targets) + 63) & -64
    while reached < term:
        reached, scratch.rows[count] = term_of(vector[count]), _sketched(vector[count], width)
        count += unsigned(1)
    listed, least_sum = unsigned(0), max(needed >> 2 * _DROPPED_BITS, 1)
    for start in range(0, _reach(value_of(posting), needed, targets), 64):
        passed = sums_reaching(scratch.cells, start, scratch.rows, signed(count), least_sum)
        while passed:
            found[listed] = position = start + lowest_bit(passed)
            listed, passed = listed + unsigned(targets[unsigned(position)] != posting), passed & (passed - 1)
    return signed(listed)


@helper
def _score(vector: Array, term: int, threshold: int, targets: Array, passed: Array, scratch: Scratch) -> int:
    """Put in `passed` the keys of those that beat the threshold and share no rarer term, and count them."""
    for entry in vector:
        scratch.table[unsigned(term_of(entry))] = weight_of(entry) if term_of(entry) <= term else _RARER
    count = 0
    for position in passed:
        total = signs = 0
        for at in range(unsigned(scratch.bounds[unsigned(position)]), unsigned(scratch.bounds[unsigned(position + 1)])):
            weight = look_up(scratch.table, term_of(scratch.entries[at]))
            total += weight * weight_of(scratch.entries[at])
            signs |= weight
        passed[unsigned(count)] = key = rank_key(to_score(total), number_of(targets[unsigned(position)]))
        count += (key > threshold) & (signs >= 0)
    for entry in vector:
        scratch.table[unsigned(term_of(entry))] = 0
    return count


@helper
def _without_barred(traits: Ragged, query: int, keys: Array) -> int:
    count = 0
    for key in keys:
        keys[count] = key
        count += not have_one(traits, query, traits, number_of(key))
    return count


@helper
def _join_block(sides: Sides, term: int, waiting: Array, targets: Array, lists: Shortlists, scratch: Scratch) -> None:
    vectors, takers, pending = sides.vectors, 0, 0
    used = _sketch_block(vectors, term, targets, (len(targets) + 63) & -64, scratch)
    for at, posting in enumerate(waiting):
        _prefetch_vectors(vectors, waiting, at, len(waiting))
        query = number_of(posting)
        vector = vectors.entries[vectors.spans[unsigned(query), 0] : vectors.spans[unsigned(query), 1]]
        threshold, found = scratch.thresholds[at], scratch.offers[pending:]
        count = _screen(vector, posting, term, least_product(value_of(threshold)), targets, found, scratch)
        if count:
            count = _score(vector, term, threshold, targets, found[:count], scratch)
            if len(sides.traits.bounds):
                count = _without_barred(sides.traits, query, found[:count])
            scratch.takers[takers, 0], scratch.takers[takers, 1] = query - sides.first, pending + count
            takers, pending = takers + (count > 0), pending + count
        if takers == _TAKERS or at == len(waiting) - 1:
            deliver(lists, scratch.takers[:takers], scratch.offers)
            takers = pending = 0
    for cell in scratch.used[:used]:
        scratch.cells[cell] = 0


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
        for start in range(targets.bounds[term], stop, _BLOCK):
            count = _keep_waiting(count, targets.values, start, stop, lists, sides.first, scratch)
            if count == 0:
                break
            block = targets.values[start : min(start + _BLOCK, stop)]
            _join_block(sides, term, scratch.waiting[:count], block, lists, scratch)
        term -= 1
