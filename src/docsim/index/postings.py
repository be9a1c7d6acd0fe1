"""Stored lists of documents by term, and one vector's best matches in them."""

import numpy as np

from docsim.index.store.data_file import DataFile, FileWriter
from docsim.linking.vectors import insert_best, least_product, to_score
from docsim.runtime import Array, helper, kernel, unsigned
from docsim.runtime.keys import first_of, pair, rank_key, second_of, value_of

_BLOCK = 1 << 13  # Documents are added up this many at a time, so that the sums stay in the cache.


def add_directory(writer: FileWriter, name: str, terms: Array, sizes: Array) -> None:
    """Store which list of the ragged array `name` belongs to each term that has one."""
    rows = np.flatnonzero(sizes)
    writer.add(f"{name}.terms", np.sort(pair(terms[rows], rows)))


def find_lists(segment: DataFile, name: str, terms: Array) -> tuple[Array, Array]:
    """The positions in `terms` of those that have a list, and their lists' numbers."""
    keys = segment.whole(f"{name}.terms")
    found = keys[np.searchsorted(keys[:-1], pair(terms, 0))] if len(keys) else np.full(len(terms), -1)
    has_list = np.flatnonzero(first_of(found) == terms)
    return has_list, second_of(found[has_list])


def best_documents(segment: DataFile, terms: Array, weights: Array, excluded: Array, size: int) -> Array:
    """The keys of a segment's `size` best documents for a cut vector. `excluded` ascends."""
    entries, starts, stops, weights = _lists_of(segment, terms, weights)
    best = np.full(min(size, segment.length("record_rows")) + 1, rank_key(0, -1))
    _find_best(entries, starts, stops, weights, excluded, np.zeros(_BLOCK, np.int64), starts.copy(), best)
    return best[1:][value_of(best[1:]) > 0]


def all_documents(segment: DataFile, terms: Array, weights: Array) -> Array:
    """The keys of all of a segment's documents that score for a cut vector, in no order."""
    entries, starts, stops, weights = _lists_of(segment, terms, weights)
    keys = np.empty(min(int((stops - starts).sum()), segment.length("record_rows")) + 1, np.int64)
    return keys[: _find_all(entries, starts, stops, weights, np.zeros(_BLOCK, np.int64), starts.copy(), keys)]


def _lists_of(segment: DataFile, terms: Array, weights: Array) -> tuple[Array, Array, Array, Array]:
    """The postings, and for each term that has some: where they start and stop, and its weight."""
    has_list, rows = find_lists(segment, "postings", terms)
    starts, stops = segment.spans("postings", rows)
    return segment.checked("postings", starts, stops), starts, stops, weights[has_list]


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
) -> None:
    """Fill `best` in ascending order. This uses up `starts`."""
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
