"""The exact top-k join: each query vector's best targets by cosine, without visiting every pair that shares a term.

Pairs that share one term are settled from the heads of the posting lists. Pairs that share more are found under
their rarest shared term, through a sketch of that term's vectors. Both only ever offer a pair's true score or less,
and a list keeps the highest offer per neighbour, so the result does not depend on the order of the work.
"""

from typing import NamedTuple

import numpy as np

from docsim.linking.postings import BY_REST, BY_WEIGHT, post
from docsim.linking.traits import have_one
from docsim.linking.vectors import (
    ONE,
    Vectors,
    insert_best,
    least_product,
    product_with,
    spread,
    spread_table,
    term_of,
    to_score,
    unspread,
    weight_of,
)
from docsim.runtime import Array, Ragged, Run, helper, kernel, per_thread, ranges, signed, unsigned
from docsim.runtime.intrinsics import atomic_or, atomic_store, lowest_bit, prefetch, sums_reaching
from docsim.runtime.keys import KEY_BYTES, first_of, number_of, pair, rank_key, second_of, value_of
from docsim.runtime.spill import SpillableLists

_LOCKED = 1 << 62
_VECTORS_PER_TASK = 4096
_POSTINGS_PER_TASK = 16_384
_BLOCK = 1024  # A term's targets are joined this many at a time, and a query leaves once no later one can matter.
_ROWS = 1024  # Terms share the rows of a sketch, by the low bits of their numbers.
_DROPPED_BITS = 22  # What is left of a weight fits a byte.
_PENDING_OFFERS = 192
_LOOK_AHEAD = 16
_TERM_BYTES = 40  # A list's bounds, and what counts and fills it.
_KEYS_PER_QUERY = 3  # Beside its list: its number, its floor and its threshold.
_MOST_BLOCKS = 32  # Each block walks all the targets, so more would be too slow.
_LARGEST_BLOCK = 1 << 23  # So that a killed run loses no more.
_NO_TRAITS = Ragged(np.empty(0, np.int64), np.empty(0, np.int64))


class _Lists(NamedTuple):
    """From query `first` on, each has `size` places of `best`, ascending. An unused one numbers no vector."""

    best: Array
    size: int
    first: int
    thresholds: Array  # Each list's lowest key, and its lock in the bit _LOCKED.
    traits: Ragged  # Two vectors that have one in common are no pair.


class _Heads(NamedTuple):
    """One thread's place in each posting list of a vector."""

    cursors: Array
    keys: Array  # What the posting at each cursor would score; zero once the list is used up.
    listed: Array  # A bit for each target, all zero between vectors.


class _Scratch(NamedTuple):
    """One thread's sketch of a block of targets: a byte per row and target, no less than its weights there."""

    cells: Array  # All zero between uses.
    used: Array  # The cells that are not.
    rows: Array  # The present query, as `sums_reaching` takes it.
    table: Array  # The present query, as `spread` leaves it.
    entries: Array  # The targets' vectors, side by side, where they stay in the cache.
    bounds: Array
    passed: Array  # The positions of the targets that the sketch lets through.
    waiting: Array  # The postings of the queries that later blocks may still matter to.
    offers: Array  # (query, key) rows that wait for their lists to reach the cache.


class Join:
    """The targets' posting lists, which any number of blocks of queries are joined with.

    `is_posted` says for each term whether pairs are looked for under it. With all terms, the result is complete.
    No vector finds one with which it shares any of its `traits`.
    """

    def __init__(
        self, vectors: Vectors, is_target: Array, is_posted: Array, size: int, run: Run, traits: Ragged | None = None
    ) -> None:
        self._vectors, self._is_target, self._is_posted = vectors, is_target, is_posted
        self._size, self._run, self._traits = size, run, traits or _NO_TRAITS
        self._longest = int((vectors.spans[:, 1] - vectors.spans[:, 0]).max(initial=0))
        self._targets = np.flatnonzero(is_target)
        one = KEY_BYTES * int(np.diff(vectors.spans).sum(where=is_target[:, None])) + _TERM_BYTES * len(is_posted)

        def build(kind: int) -> SpillableLists:
            lists = post(vectors, self._targets, is_posted, kind)
            return SpillableLists(run.memory.hold(lists.values), lists.bounds)

        with run.stage("postings"):
            at_once = run.memory.room(one, 2 * one, "the posting lists") >= 2 * one
            self._by_weight, self._by_rest = (run.workers.map if at_once else map)(build, (BY_WEIGHT, BY_REST))

    def block_size(self, count: int) -> int:
        """How many consecutive vectors, of `count`, there is room to join at once. Blocks come out about equal."""
        each = KEY_BYTES * (self._size + _KEYS_PER_QUERY + self._longest * (not self._is_target.all()))
        fixed = self._by_rest.values.nbytes + _TERM_BYTES * len(self._is_posted)
        least = min(count, max(_VECTORS_PER_TASK, len(self._is_target) // _MOST_BLOCKS))
        fitting = (self._run.memory.room(fixed + each * least, fixed + each * count, "the join") - fixed) // each
        return -(-count // -(-count // max(min(fitting, _LARGEST_BLOCK), 1)))

    def best(self, first: int, is_query: Array, floors: Array) -> Array:
        """For each vector from `first` on that `is_query`: the keys of its best targets, ascending.

        They score no less than its value in `floors`. The rows of the other vectors are not filled in.
        """
        vectors, run, queries = self._vectors, self._run, np.flatnonzero(is_query) + first
        best = np.empty(len(is_query) * self._size, np.int64)
        lists = _Lists(best, self._size, first, rank_key(floors - 1, -1), self._traits)
        sizes = (self._longest, self._longest, len(self._is_target) // 64 + 1)
        heads = per_thread(lambda: _Heads(*(np.zeros(size, np.int64) for size in sizes)))
        # A block of targets finds its postings among theirs, where it passes over those of the other blocks.
        are_targets = np.array_equal(queries, np.flatnonzero(self._is_target[first:][: len(is_query)]) + first)
        are_targets &= 2 * _MOST_BLOCKS * len(queries) >= len(self._targets)
        per_task = _POSTINGS_PER_TASK * (len(self._targets) // max(len(queries), 1) if are_targets else 1)
        scratch = per_thread(lambda: _scratch(len(self._is_posted), self._longest, per_task))

        def join_singles(span: tuple[int, int]) -> None:
            _join_singles(vectors, queries[span[0] : span[1]], self._is_target, targets, lists, heads())

        def join_pairs(span: tuple[int, int]) -> None:
            last_term = int(np.searchsorted(waiting.bounds, span[1])) - 1
            _join_pairs(vectors, waiting, (*span, last_term), targets, lists, scratch())

        targets = self._by_weight.load_on(run.workers)
        run.each("join on one term", join_singles, ranges(len(queries), _VECTORS_PER_TASK))
        with run.stage("postings"):
            del targets
            waiting = targets = self._by_rest.load_on(run.workers)
            if not are_targets:
                waiting = post(vectors, queries, self._is_posted, BY_REST)
        # The rarest terms come last, and go first: they raise the thresholds that let the long lists be cut short.
        run.each("join on more terms", join_pairs, ranges(len(waiting.values), per_task)[::-1])
        return lists.best.reshape(len(is_query), self._size)


def merge_offers(best: Array, rows: Array, keys: Array) -> None:
    """Enter each key in its row of `best`, whose rows ascend. A neighbour keeps its highest score."""
    _merge_offers(_Lists(best.reshape(-1), best.shape[1], 0, np.empty(0, np.int64), _NO_TRAITS), rows, keys)


def _scratch(term_count: int, longest: int, postings: int) -> _Scratch:
    cells = np.zeros(_ROWS * _BLOCK + 64, np.uint8)
    return _Scratch(
        cells=cells[-cells.ctypes.data % 64 :],  # So that 64 lanes are one cache line.
        used=np.empty(_BLOCK * longest, np.uint32),
        rows=np.empty(longest, np.int64),
        table=spread_table(term_count),
        entries=np.empty(_BLOCK * longest, np.int64),
        bounds=np.zeros(_BLOCK + 1, np.uint32),
        passed=np.empty(_BLOCK + 1, np.uint32),
        waiting=np.empty(postings, np.int64),
        offers=np.empty((_BLOCK + _PENDING_OFFERS + 1, 2), np.int64),
    )


@helper
def _is_barred(lists: _Lists, query: int, target: int) -> bool:
    return len(lists.traits.bounds) > 0 and have_one(lists.traits, signed(query), lists.traits, target)


@helper
def _offer(lists: _Lists, query: int, key: int) -> int:
    """Enter a key that beats the list's lowest, unless its neighbour has a better one. Returns the new lowest."""
    start = (query - lists.first) * lists.size
    previous = 0
    for at in range(unsigned(start), unsigned(start + lists.size)):
        previous |= lists.best[at] if second_of(lists.best[at] ^ key) == 0 else 0
    if previous < key:
        insert_best(lists.best, start, start + lists.size, key, previous)
    return lists.best[start]


@kernel
def _merge_offers(lists: _Lists, rows: Array, keys: Array) -> None:
    for at in range(len(keys)):
        if keys[at] > lists.best[rows[at] * lists.size]:
            _offer(lists, rows[at], keys[at])


@helper
def _next_lower_value(keys: Array, at: int, stop: int) -> int:
    """The first posting after `at` with a lower value, or `stop`."""
    value = value_of(keys[at])
    while at < stop:
        middle = (at + stop) >> 1
        at, stop = (middle + 1, stop) if value_of(keys[middle]) == value else (at, middle)
    return at


@helper
def _single_key(entry: int, posting: int) -> int:
    return pair(to_score(weight_of(entry) * value_of(posting)), second_of(posting))


@helper
def _merge_heads(
    query: int, vector: Array, postings: Ragged, lists: _Lists, best: Array, free: int, scratch: _Heads
) -> None:
    """Fill `best[:free]` from the top with the best products on one term, by merging the vector's posting lists."""
    for at in range(len(vector)):
        scratch.cursors[at] = first = postings.bounds[term_of(vector[at])]
        is_empty = first == postings.bounds[term_of(vector[at]) + 1]
        scratch.keys[at] = 0 if is_empty else _single_key(vector[at], postings.values[first])
    while free:
        key = source = 0
        for at in range(len(vector)):
            source = at if scratch.keys[at] > key else source
            key = max(key, scratch.keys[at])
        if key <= best[0]:
            break
        scratch.cursors[source] = following = scratch.cursors[source] + 1
        is_over = following == postings.bounds[term_of(vector[source]) + 1]
        scratch.keys[source] = 0 if is_over else _single_key(vector[source], postings.values[following])
        word, bit = number_of(key) >> 6, 1 << (number_of(key) & 63)
        if not scratch.listed[word] & bit and not _is_barred(lists, query, number_of(key)):
            scratch.listed[word] |= bit
            free = at = free - 1
            while at + 1 < len(best) and best[at + 1] < key:  # Scores that round alike can come out of id order.
                best[at] = best[at + 1]
                at += 1
            best[at] = key


@kernel
def _join_singles(
    vectors: Vectors, queries: Array, is_target: Array, postings: Ragged, lists: _Lists, scratch: _Heads
) -> None:
    """Start each query's list with the best targets by the product on one term alone."""
    for query in queries:
        vector = vectors.entries[vectors.spans[query, 0] : vectors.spans[query, 1]]
        best = lists.best[(query - lists.first) * lists.size :][: lists.size]
        best[:] = lists.thresholds[query - lists.first]
        finds_itself = is_target[query] and not _is_barred(lists, query, query)
        if finds_itself:
            best[-1] = rank_key(ONE, query)
            scratch.listed[query >> 6] |= 1 << (query & 63)
        _merge_heads(query, vector, postings, lists, best, lists.size - finds_itself, scratch)
        for key in best:
            scratch.listed[max(number_of(key), 0) >> 6] = 0
        # A lighter posting may round to the lowest score of the list, and win on its id.
        threshold = best[0]
        for source in range(len(vector)):
            at, stop = scratch.cursors[source], postings.bounds[term_of(vector[source]) + 1]
            while at < stop:
                key = _single_key(vector[source], postings.values[at])
                if value_of(key) < value_of(threshold):
                    break
                if key > threshold:
                    threshold = threshold if _is_barred(lists, query, number_of(key)) else _offer(lists, query, key)
                    at += 1
                else:
                    at = _next_lower_value(postings.values, at, stop)
        lists.thresholds[query - lists.first] = threshold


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
def _keep_waiting(count: int, targets: Array, start: int, stop: int, lists: _Lists, scratch: _Scratch) -> int:
    """Keep the waiting queries whose lists a target in `targets[start:stop]` could still enter.

    The product of two vectors' remaining lengths bounds their score. Equal lengths come in the order of their ids.
    """
    lower = _next_lower_value(targets, start, stop)
    rest, next_rest = value_of(targets[start]), value_of(targets[lower]) if lower < stop else 0
    kept = 0
    for at in range(count):
        posting = scratch.waiting[at]
        prefetch(lists.thresholds, number_of(scratch.waiting[min(at + 2 * _LOOK_AHEAD, count - 1)]) - lists.first)
        threshold = lists.thresholds[unsigned(number_of(posting) - lists.first)] & ~_LOCKED
        scratch.waiting[unsigned(kept)] = posting
        first_can = rank_key(to_score(value_of(posting) * rest), number_of(targets[start])) > threshold
        kept += first_can | (rank_key(to_score(value_of(posting) * next_rest), 0) > threshold)
    return kept


@helper
def _sketched(entry: int, width: int) -> int:
    """The pair of where an entry's row begins and its weight in a byte, rounded up."""
    return pair((term_of(entry) & (_ROWS - 1)) * width, (weight_of(entry) >> _DROPPED_BITS) + 1)


@helper
def _sketch_block(vectors: Vectors, term: int, targets: Array, width: int, scratch: _Scratch) -> int:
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
    """How many of the block's targets have enough length left to give the dot product `needed`."""
    low, size = 0, len(targets)
    while size > 1:
        half = size >> 1
        low += half * (rest * value_of(targets[unsigned(low + half)]) >= needed)
        size -= half
    return low + 1


@helper
def _dot_under(term: int, position: int, mask: int, scratch: _Scratch) -> int:
    """The query's dot product with a target of the block; or 0 if they share a rarer term, whose pair it is."""
    total = rarer = 0
    for at in range(unsigned(scratch.bounds[position]), unsigned(scratch.bounds[position + unsigned(1)])):
        product = product_with(scratch.entries[at], scratch.table, mask)
        total += product
        rarer |= product * (term_of(scratch.entries[at]) > term)
    return total * (rarer == 0)


@helper
def _probe(
    vectors: Vectors, posting: int, term: int, threshold: int, targets: Array, scratch: _Scratch, pending: int
) -> int:
    """Add the block's targets that beat a query's threshold to the pending offers. Returns their new number.

    The sketch overestimates every product, so it passes all that do, and a few more. Those are then scored exactly.
    """
    query, needed, width = number_of(posting), least_product(value_of(threshold)), (len(targets) + 63) & -64
    first, count, reached = unsigned(vectors.spans[query, 0]), unsigned(0), -1
    while reached < term:
        entry = vectors.entries[first + count]
        reached, scratch.rows[count] = term_of(entry), _sketched(entry, width)
        count += unsigned(1)
    found, least_sum = unsigned(0), max(needed >> 2 * _DROPPED_BITS, 1)
    for start in range(0, _reach(value_of(posting), needed, targets) * (count > 1), 64):
        passed = sums_reaching(scratch.cells, start, scratch.rows, signed(count), least_sum)
        while passed:
            scratch.passed[found] = position = unsigned(start + lowest_bit(passed))
            prefetch(scratch.entries, signed(scratch.bounds[position]))
            prefetch(scratch.entries, signed(scratch.bounds[position]) + 8)
            prefetch(scratch.entries, signed(scratch.bounds[position]) + 16)
            found, passed = found + unsigned(number_of(targets[position]) != query), passed & (passed - 1)
    if found:
        own = vectors.entries[first : vectors.spans[query, 1]]
        mask = spread(own, scratch.table)
        for position in scratch.passed[:found]:
            key = rank_key(to_score(_dot_under(term, unsigned(position), mask, scratch)), number_of(targets[position]))
            scratch.offers[pending, 0], scratch.offers[pending, 1] = query, key
            pending += key > threshold
        unspread(own, scratch.table, mask)
    return pending


@helper
def _deliver(offers: Array, count: int, lists: _Lists) -> None:
    """Enter offers under each list's lock: another thread may hold the same query under another term."""
    for at in range(count):
        if at == 0 or offers[at, 0] != offers[at - 1, 0]:
            for place in range(0, lists.size + 7, 8):
                prefetch(lists.best, (offers[at, 0] - lists.first) * lists.size + place)
    at = 0
    while at < count:
        query = offers[at, 0]
        threshold = _LOCKED
        while threshold & _LOCKED:
            threshold = atomic_or(lists.thresholds, query - lists.first, _LOCKED)
        while at < count and offers[at, 0] == query:
            if offers[at, 1] > threshold and not _is_barred(lists, query, number_of(offers[at, 1])):
                threshold = _offer(lists, query, offers[at, 1])
            at += 1
        atomic_store(lists.thresholds, query - lists.first, threshold)


@helper
def _join_block(vectors: Vectors, term: int, waiting: int, targets: Array, lists: _Lists, scratch: _Scratch) -> None:
    """Offer each waiting query these targets, by their products on `term` and all commoner terms."""
    used = _sketch_block(vectors, term, targets, (len(targets) + 63) & -64, scratch)
    pending = 0
    for at in range(waiting):
        _prefetch_vectors(vectors, scratch.waiting, at, waiting)
        query = number_of(scratch.waiting[at])
        threshold = lists.thresholds[query - lists.first] & ~_LOCKED  # Thresholds only rise, so a stale one is safe.
        pending = _probe(vectors, scratch.waiting[at], term, threshold, targets, scratch, pending)
        if pending >= _PENDING_OFFERS or at == waiting - 1:
            _deliver(scratch.offers, pending, lists)
            pending = 0
    for cell in scratch.used[:used]:
        scratch.cells[cell] = 0


@kernel
def _join_pairs(
    vectors: Vectors, queries: Ragged, span: tuple[int, int, int], targets: Ragged, lists: _Lists, scratch: _Scratch
) -> None:
    """Join the query postings of a span, which also has the term of its final one."""
    first, last, term = span
    while last > first:
        waiting, low = 0, max(first, queries.bounds[term])
        for posting in queries.values[low:last]:
            scratch.waiting[unsigned(waiting)] = posting
            waiting += unsigned(number_of(posting) - lists.first) < len(lists.thresholds)
        last, stop = low, targets.bounds[term + 1]
        for start in range(targets.bounds[term], stop, _BLOCK):
            waiting = _keep_waiting(waiting, targets.values, start, stop, lists, scratch)
            if waiting == 0:
                break
            _join_block(vectors, term, waiting, targets.values[start : min(start + _BLOCK, stop)], lists, scratch)
        term -= 1
