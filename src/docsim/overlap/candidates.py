"""Finds the pairs of texts that can reach a score, by walking inverted lists. No pair that can is missed.

A search for a score leaves out a text's longest lists, as many as could not make a match alone (prefix filtering).
"""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from docsim.overlap.descriptions import overlap
from docsim.overlap.phrase_index import SHARED_RUN
from docsim.overlap.runs import Runs
from docsim.runtime import Array, Ragged, Run, helper, kernel, per_thread, ranges, signed, unsigned
from docsim.runtime.intrinsics import prefetch
from docsim.runtime.keys import first_of, pair, second_of
from docsim.runtime.ragged import count_rows, invert

_TEXTS_PER_TASK = 2048
_SHORT_LIST = 128  # Walking a list of this length costs less than the candidates that leaving it out lets through.
_SCREEN = 12  # Few texts share so many of another's rarest terms by chance.
_PHRASES_AT_ONCE = 1 << 18
_ROUNDING = 1e-6  # Scores are compared after rounding to this.


class Sides(NamedTuple):
    """Per text: whether it has a query document, and whether it has a target."""

    has_query: Array
    has_target: Array


_Similar = tuple[Ragged, Ragged, Array, float, int]  # Descriptions, their lists, what is stock, and the two limits.
_Sharing = tuple[Runs, Ragged, int, int]  # Runs, their lists, their length, and the terms that they must cover.


class _Scratch(NamedTuple):
    sums: Array  # Per text; all zero between uses.
    reached: Array  # Per text: the place up to which it has covered the present one.
    touched: Array
    histogram: Array
    pairs: Array  # Each is pair(text, other text).
    sizes: Array  # Per place of the present text: the length of its run's list,
    costs: Array  # and of the longest list that covers its term. Zero for a term that does not count.
    before: Array  # The terms before it that are sought.
    walked: Array  # The places whose lists are walked.


_Find = Callable[[int, int, _Scratch], tuple[int, int]]


def covering_pairs(spans: Array, runs: Runs, sides: Sides, share: float, run: Run, lists: Ragged) -> Array:
    """The pairs (text, other) in which shared runs may cover `share` of the first text's own terms.

    `lists` has each run's texts. Those past the last of `spans` may be only the other end of a pair.
    """
    find, longest = partial(_find_covering, spans, runs, lists, sides, share), int(np.diff(spans).max(initial=0))
    return _search(len(spans), len(sides.has_query), find, run, longest)


def sharing_pairs(spans: Array, runs: Runs, length: int, least: int, sides: Sides, run: Run, lists: Ragged) -> Array:
    """As `covering_pairs`, where shared runs of `length` that hold no stock text cover `least` terms of the first."""
    sought = runs, lists, length, least
    return _search(len(spans), len(sides.has_query), partial(_find_sharing, spans, sought, sides), run)


def similar_pairs(
    descriptions: Ragged, is_stock: Array, sides: Sides, min_score: float, min_shared: int, run: Run
) -> Array:
    """The pairs whose descriptions reach this Jaccard index and overlap, and share a phrase that is not stock."""
    with run.stage("lists"):
        run.memory.require(descriptions.values.nbytes + 24 * len(is_stock), "the lists of phrases")
        pieces = ((some.values, some.owners + first) for first, some in descriptions.pieces(_PHRASES_AT_ONCE))
        lists = invert(count_rows([descriptions.values], len(is_stock)), pieces, np.int32)
    sought = descriptions, lists, is_stock, min_score, min_shared
    return _search(descriptions.rows, descriptions.rows, partial(_find_similar, sought, sides), run)


def _search(searched: int, count: int, find: _Find, run: Run, longest: int = 0) -> Array:
    """Run a kernel over the first of `count` texts. It stops early when its buffer could overflow, and says where."""
    sizes = (count, count, count + 1, 64, 2 * count + 4096)
    run.memory.require(16 * (count + longest) * run.workers.threads, "the search for pairs")
    scratch = per_thread(
        lambda: _Scratch(*(np.zeros(size, np.int64) for size in sizes), *np.zeros((4, longest + 1), np.int32))
    )

    def search(span: tuple[int, int]) -> list[Array]:
        (start, stop), found = span, []
        while start < stop:
            start, written = find(start, stop, scratch())
            found.append(scratch().pairs[:written].copy())
        return found

    parts = run.each("candidates", search, ranges(searched, _TEXTS_PER_TASK))
    keys = np.concatenate([np.empty(0, np.int64), *(keys for found in parts for keys in found)])
    return np.column_stack([first_of(keys), second_of(keys)])


@helper
def _may_pair(sides: Sides, text: int, other: int) -> bool:
    either_way = (sides.has_query[text] & sides.has_target[other]) | (sides.has_target[text] & sides.has_query[other])
    return either_way & (text != other)


@helper
def _tally_list(histogram: Array, size: int) -> None:
    """Count a long list under the power of two that it exceeds."""
    if size > _SHORT_LIST:
        histogram[int(math.log2(size - 1))] += 1


@helper
def _longest_to_walk(histogram: Array, spare: int) -> tuple[int, int]:
    """The longest list to walk when up to `spare` may be left out, and how many are. Clears the histogram."""
    power, left_out = len(histogram) - 2, 0
    while 1 << power > _SHORT_LIST and left_out + histogram[power - 1] <= spare:
        power -= 1
        left_out += histogram[power]
    histogram[:] = 0
    return 1 << power, left_out


@helper
def _price_terms(numbers: Array, counts: Array, bounds: Array, scratch: _Scratch) -> int:
    """Fill in the sizes and costs. Returns the number of terms that a shared run covers."""
    coverable = second = third = 0
    for at in range(len(numbers)):
        number = signed(numbers[at])  # Without a run, both bounds are the first.
        scratch.sizes[at] = size = bounds[unsigned(number + 1)] - bounds[unsigned(max(number, 0))]
        scratch.costs[at] = cost = max(size, second, third) * counts[at]
        coverable, second, third = coverable + (cost > 0), size, second
    return coverable


@helper
def _is_cheap(cost: int, limit: int) -> bool:
    return (cost > 0) & (cost <= limit)


@helper
def _count_cheap(costs: Array, limit: int) -> int:
    count = 0
    for at in range(len(costs)):
        count += _is_cheap(costs[at], limit)
    return count


@helper
def _cover(numbers: Array, lists: Ragged, limit: int, scratch: _Scratch) -> int:
    """For each text, count the terms that it covers among those that cost up to `limit`. Returns how many it touched.

    Here each of the sums is a pair: that count, and how many of those terms the text's last run has left behind.
    """
    before, sums, sought, walked, touched = scratch.before, scratch.sums, 0, 0, 0
    for at in range(len(numbers)):
        sought += _is_cheap(scratch.costs[at], limit)
        before[at + 1] = sought
    for at in range(len(numbers) - SHARED_RUN + 1):
        scratch.walked[unsigned(walked)] = at
        walked += (before[at + SHARED_RUN] > before[at]) & (scratch.sizes[at] > 0)
    for at in scratch.walked[:walked]:
        prefetch(lists.values, lists.bounds[unsigned(numbers[unsigned(at)])])
    for at in scratch.walked[:walked]:
        start, low, high = lists.bounds[numbers[at]], before[at], before[at + SHARED_RUN]
        for entry in range(unsigned(start), unsigned(start + scratch.sizes[at])):
            other = unsigned(lists.values[entry])
            so_far = sums[other]
            sums[other] = pair(first_of(so_far) + high - max(low, second_of(so_far)), high)
            scratch.touched[unsigned(touched)] = other
            touched += so_far == 0
    return touched


@kernel
def _find_covering(
    spans: Array, runs: Runs, lists: Ragged, sides: Sides, share: float, first: int, last: int, scratch: _Scratch
) -> tuple[int, int]:
    """Every text is granted the terms that cost most, and must cover the rest of what is needed among the others.

    So most texts are settled by their shortest lists. Where those leave a pair, longer ones decide.
    """
    written = 0
    for text in range(first, last):
        if written + len(scratch.sums) > len(scratch.pairs):
            return text, written
        following = min(text + 1, last - 1)
        for number in runs.numbers[spans[following, 0] : spans[following, 1]]:
            prefetch(lists.bounds, number)
        numbers = runs.numbers[spans[text, 0] : spans[text, 1]]
        needed = max(SHARED_RUN, math.ceil((share - _ROUNDING) * runs.own_terms[text]))
        spare = _price_terms(numbers, runs.counts[spans[text, 0] :], lists.bounds, scratch) - needed
        limit, found = signed(1), written
        while spare >= 0:
            limit += (limit + 1) // 2
            least = _count_cheap(scratch.costs[: len(numbers)], limit) - spare
            if least < min(needed, _SCREEN):
                continue
            found = written
            for other in scratch.touched[: _cover(numbers, lists, limit, scratch)]:
                if first_of(scratch.sums[unsigned(other)]) >= least and _may_pair(sides, text, other):
                    scratch.pairs[found] = pair(text, other)
                    found += 1
                scratch.sums[unsigned(other)] = 0
            if found == written or least == needed or limit >= _SHORT_LIST:
                break
            limit = max(limit, 2 * _SHORT_LIST // 3 + 1)
        written = found
    return last, written


@kernel
def _find_sharing(
    spans: Array, sought: _Sharing, sides: Sides, first: int, last: int, scratch: _Scratch
) -> tuple[int, int]:
    written, (runs, lists, length, least) = 0, sought
    for text in range(first, last):
        if written + len(scratch.sums) > len(scratch.pairs):
            return text, written
        touched = own_terms = 0
        for end in range(spans[text, 0] + 1, spans[text, 1] + 1):
            own_terms = (own_terms + 1) * runs.counts[end - 1]
            number = runs.numbers[end - length] if own_terms >= length else -1
            if number < 0:
                continue
            for other in lists.values[lists.bounds[number] : lists.bounds[number + 1]]:
                if scratch.reached[other] == 0:
                    scratch.touched[touched] = other
                    touched += 1
                scratch.sums[other] += min(end - scratch.reached[other], length)
                scratch.reached[other] = end
        for other in scratch.touched[:touched]:
            if scratch.sums[other] >= least and _may_pair(sides, text, other):
                scratch.pairs[written] = pair(text, other)
                written += 1
            scratch.sums[other] = scratch.reached[other] = 0
    return last, written


@kernel
def _find_similar(sought: _Similar, sides: Sides, first: int, last: int, scratch: _Scratch) -> tuple[int, int]:
    written, (descriptions, lists, is_stock, min_score, min_shared) = 0, sought
    for text in range(first, last):
        if written + len(scratch.sums) > len(scratch.pairs):
            return text, written
        own = descriptions.values[descriptions.bounds[text] : descriptions.bounds[text + 1]]
        needed = max(min_shared, 1, math.ceil((min_score - _ROUNDING) * len(own)))
        stock = touched = 0
        for node in own:
            stock += is_stock[node]
            _tally_list(scratch.histogram, (lists.bounds[node + 1] - lists.bounds[node]) * (not is_stock[node]))
        longest, left_out = _longest_to_walk(scratch.histogram, needed - 1 - stock)
        for node in own:
            if not is_stock[node] and lists.bounds[node + 1] - lists.bounds[node] <= longest:
                for other in lists.values[lists.bounds[node] : lists.bounds[node + 1]]:
                    scratch.touched[touched] = other
                    touched += scratch.sums[other] == 0
                    scratch.sums[other] += 1
        for other in scratch.touched[:touched]:
            if other > text and scratch.sums[other] + stock + left_out >= needed and _may_pair(sides, text, other):
                shared = overlap(descriptions, text, other)
                union = len(own) + descriptions.bounds[other + 1] - descriptions.bounds[other] - shared
                if shared >= needed and shared >= (min_score - _ROUNDING) * union:
                    scratch.pairs[written] = pair(text, other)
                    written += 1
            scratch.sums[other] = 0
    return last, written
