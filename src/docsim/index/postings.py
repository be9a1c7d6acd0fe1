"""Stored lists of documents by term, and one vector's best matches in them."""

import numpy as np

from docsim.index.store.data_file import DataFile, FileWriter
from docsim.linking.vectors import insert_best, least_product, to_score
from docsim.runtime import Array, helper, kernel, signed, unsigned
from docsim.runtime.intrinsics import prefetch
from docsim.runtime.keys import first_of, pair, rank_key, second_of, value_of

_BLOCK = 1 << 13  # Documents are added up this many at a time, so that the sums stay in the cache.
_LINE = 8  # Postings in a line of the cache.


def add_directory(writer: FileWriter, name: str, terms: Array, sizes: Array) -> None:
    """Store which list of the ragged array `name` belongs to each term that has one."""
    rows = np.flatnonzero(sizes)
    writer.add(f"{name}.terms", np.sort(pair(terms[rows], rows)))


def find_lists(segment: DataFile, terms: Array, weights: Array) -> tuple[Array, Array]:
    """For each of these terms that has a list: the list's number, and the term's weight."""
    rows, weights = np.zeros(len(terms), np.int64), weights.astype(np.int64)
    count = _find_lists(segment.whole("postings.terms"), terms, rows, weights)
    return rows[:count], weights[:count]


def best_documents(segment: DataFile, terms: Array, weights: Array, excluded: Array, size: int) -> Array:
    """The keys of a segment's `size` best documents for a cut vector, ascending. So does `excluded`."""
    entries, starts, stops, weights = _lists_of(segment, terms, weights)
    best = np.empty(min(size, segment.length("record_rows")) + 1, np.int64)
    return best[
        _find_best(entries, starts, stops, weights, excluded, np.zeros(_BLOCK, np.int64), starts.copy(), best) :
    ]


def all_documents(segment: DataFile, terms: Array, weights: Array) -> Array:
    """The keys of all of a segment's documents that score for a cut vector, in no order."""
    entries, starts, stops, weights = _lists_of(segment, terms, weights)
    keys = np.empty(min(int((stops - starts).sum()), segment.length("record_rows")) + 1, np.int64)
    return keys[: _find_all(entries, starts, stops, weights, np.zeros(_BLOCK, np.int64), starts.copy(), keys)]


def _lists_of(segment: DataFile, terms: Array, weights: Array) -> tuple[Array, Array, Array, Array]:
    """The postings, and for each term that has some: where they start and stop, and its weight."""
    rows, weights = find_lists(segment, terms, weights)
    return *segment.located("postings", rows), weights


@kernel
def _find_lists(directory: Array, terms: Array, rows: Array, weights: Array) -> int:
    """Leave the numbers of the terms' lists, and their weights, at the front; count them. `rows` comes as zeros.

    The binary searches take their steps together, so that they wait for memory together.
    """
    size, count = len(directory), 0
    while size > 1:
        half = size >> 1
        for at in range(len(terms)):
            rows[at] += half * (first_of(directory[unsigned(rows[at] + half)]) <= terms[at])
        size -= half
    for at in range(len(terms) * size):
        key = directory[rows[at]]
        rows[count], weights[count] = second_of(key), weights[at]
        count += first_of(key) == terms[at]
    return count


@helper
def _is_among(values: Array, value: int) -> bool:
    low, high = 0, len(values)
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if values[middle] < value else (low, middle)
    return low < len(values) and values[low] == value


@helper
def _add_up_block(entries: Array, starts: Array, stops: Array, weights: Array, sums: Array, ends: Array) -> bool:
    """Add up the next block that has postings, if there is one. Each list's part of it ends at `ends`."""
    block = 1 << 62
    for term in range(len(starts)):
        if starts[term] < stops[term]:
            block = min(block, first_of(entries[starts[term]]) // _BLOCK)
    if block == 1 << 62:
        return False
    limit = (block + 1) * _BLOCK
    for term in range(len(starts)):
        at, stop, weight = unsigned(starts[term]), unsigned(stops[term]), weights[term]
        while at < stop and first_of(entries[at]) < limit:
            sums[unsigned(first_of(entries[at]) & (_BLOCK - 1))] += weight * second_of(entries[at])
            at += unsigned(1)
        # The next block's part is about as long, and comes from memory while the other lists are added.
        for ahead in range(signed(at), min(2 * signed(at) - starts[term] + _LINE, stops[term]), _LINE):
            prefetch(entries, ahead)
        ends[term] = at
    return True


@kernel
def _find_all(
    entries: Array, starts: Array, stops: Array, weights: Array, sums: Array, ends: Array, keys: Array
) -> int:
    """Returns the number of `keys` filled. This uses up `starts`."""
    count = 0
    while _add_up_block(entries, starts, stops, weights, sums, ends):
        for term in range(len(starts)):
            for at in range(unsigned(starts[term]), unsigned(ends[term])):
                document = first_of(entries[at])
                total, sums[unsigned(document & (_BLOCK - 1))] = sums[unsigned(document & (_BLOCK - 1))], 0
                keys[unsigned(count)] = rank_key(to_score(total), document)
                count += to_score(total) > 0
            starts[term] = ends[term]
    return count


@kernel
def _find_best(
    entries: Array, starts: Array, stops: Array, weights: Array, excluded: Array, sums: Array, ends: Array, best: Array
) -> int:
    """Fill `best` in ascending order, and return where those begin. Its first is only room. This uses up `starts`."""
    for at in range(len(best)):
        best[at] = rank_key(0, -1)
    while _add_up_block(entries, starts, stops, weights, sums, ends):
        needed = max(least_product(value_of(best[0])), 1)
        for term in range(len(starts)):
            for at in range(unsigned(starts[term]), unsigned(ends[term])):
                document = first_of(entries[at])
                total, sums[unsigned(document & (_BLOCK - 1))] = sums[unsigned(document & (_BLOCK - 1))], 0
                if total >= needed:
                    key = rank_key(to_score(total), document)
                    if key > best[0] and not _is_among(excluded, document):
                        insert_best(best, 0, len(best), key, best[0])
                        needed = max(least_product(value_of(best[0])), 1)
            starts[term] = ends[term]
    first = 1
    while first < len(best) and value_of(best[first]) <= 0:
        first += 1
    return first
