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
from docsim.runtime import Array, Ragged, Run, helper, kernel, per_thread, ranges
from docsim.runtime.intrinsics import prefetch
from docsim.runtime.keys import first_of, pair, second_of
from docsim.runtime.ragged import count_rows, invert

_TEXTS_PER_TASK = 2048
_SHORT_LIST = 128  # Walking a list of this length costs less than the candidates that leaving it out lets through.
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


def covering_pairs(
    spans: Array, runs: Runs, sides: Sides, share: float, run: Run, lists: Ragged | None = None
) -> Array:
    """The pairs (text, other) in which shared runs may cover `share` of the first text's own terms.

    `lists` has each run's texts. Those past the last of `spans` may be only the other end of a pair.
    """
    lists = _lists_of_runs(spans, runs, run) if lists is None else lists
    return _search(len(spans), len(sides.has_query), partial(_find_covering, spans, runs, lists, sides, share), run)


def sharing_pairs(
    spans: Array, runs: Runs, length: int, least: int, sides: Sides, run: Run, lists: Ragged | None = None
) -> Array:
    """As `covering_pairs`, where shared runs of `length` that hold no stock text cover `least` terms of the first."""
    sought = runs, _lists_of_runs(spans, runs, run) if lists is None else lists, length, least
    return _search(len(spans), len(sides.has_query), partial(_find_sharing, spans, sought, sides), run)


def similar_pairs(
    descriptions: Ragged, is_stock: Array, sides: Sides, min_score: float, min_shared: int, run: Run
) -> Array:
    """The pairs whose descriptions reach this Jaccard index and overlap, and share a phrase that is not stock."""
    with run.stage("lists"):
        run.memory.require(descriptions.values.nbytes + 24 * len(is_stock), "the lists of phrases")
        lists = _texts_having(
            descriptions.values, descriptions.spans, count_rows([descriptions.values], len(is_stock)), run
        )
    sought = descriptions, lists, is_stock, min_score, min_shared
    return _search(descriptions.rows, descriptions.rows, partial(_find_similar, sought, sides), run)


def _lists_of_runs(spans: Array, runs: Runs, run: Run) -> Ragged:
    with run.stage("lists"):
        run.memory.require(4 * int(runs.texts.sum()) + 20 * len(runs.texts), "the lists of shared runs")
        return _texts_having(runs.numbers, spans, runs.texts, run)


def _texts_having(items: Array, spans: Array, sizes: Array, run: Run) -> Ragged:
    def piece(span: tuple[int, int]) -> tuple[Array, Array]:
        some = Ragged.gather(items, *spans[slice(*span)].T)
        return some.values, some.owners + span[0]

    return invert(sizes, run.workers.map(piece, ranges(len(spans), _TEXTS_PER_TASK)), np.int32, once=True)


def _search(searched: int, count: int, find: Callable[[int, int, _Scratch], tuple[int, int]], run: Run) -> Array:
    """Run a kernel over the first of `count` texts. It stops early when its buffer could overflow, and says where."""
    sizes = (count, count, count + 1, 64, 2 * count + 4096)
    run.memory.require(16 * count * run.workers.threads, "the search for pairs")
    scratch = per_thread(lambda: _Scratch(*(np.zeros(size, np.int64) for size in sizes)))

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


@kernel
def _find_covering(
    spans: Array, runs: Runs, lists: Ragged, sides: Sides, share: float, first: int, last: int, scratch: _Scratch
) -> tuple[int, int]:
    written = 0
    for text in range(first, last):
        if written + len(scratch.sums) > len(scratch.pairs):
            return text, written
        needed = max(SHARED_RUN, math.ceil((share - _ROUNDING) * runs.own_terms[text]))
        following = min(text + 1, last - 1)
        for number in runs.numbers[spans[following, 0] : spans[following, 1]]:
            prefetch(runs.texts, number)
            prefetch(lists.bounds, number)
        for number in runs.numbers[spans[text, 0] : spans[text, 1]]:
            if number >= 0 and runs.texts[number] < runs.stock_df:
                prefetch(lists.values, lists.bounds[number])
                _tally_list(scratch.histogram, runs.texts[number])
        longest, left_out = _longest_to_walk(scratch.histogram, (needed - 1) // SHARED_RUN)
        touched = 0
        for place in range(spans[text, 0], spans[text, 1]):
            number = runs.numbers[place]
            if number < 0 or runs.texts[number] > min(longest, runs.stock_df - 1):
                continue
            for other in lists.values[lists.bounds[number] : lists.bounds[number + 1]]:
                if scratch.reached[other] == 0:
                    scratch.touched[touched] = other
                    touched += 1
                for covered in range(place, place + SHARED_RUN):
                    scratch.sums[other] += runs.counts[covered] * (covered >= scratch.reached[other])
                scratch.reached[other] = place + SHARED_RUN
        for other in scratch.touched[:touched]:
            if scratch.sums[other] + SHARED_RUN * left_out >= needed and _may_pair(sides, text, other):
                scratch.pairs[written] = pair(text, other)
                written += 1
            scratch.sums[other] = scratch.reached[other] = 0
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
