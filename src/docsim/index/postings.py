"""Stored lists of documents by term, and one vector's best matches in them."""

import numpy as np

from docsim.index.store.data_file import DataFile, FileWriter
from docsim.linking.vectors import LOW_HALF, Vectors, insert_best, least_product, pack, to_score
from docsim.runtime.arrays import bounds_of
from docsim.runtime.jit import Array, helper, kernel, unsigned

_BLOCK = 1 << 13  # Documents are added up this many at a time, so that the sums stay in the cache.


def invert(vectors: Vectors, is_posted: Array) -> tuple[Array, Array]:
    """The size of each term's list, and the lists end to end: `document << 32 | weight`, ascending."""
    sizes = np.zeros(len(is_posted), np.int64)
    _post(vectors, is_posted, sizes, sizes[:0])
    bounds = bounds_of(sizes)
    entries = np.empty(bounds[-1], np.int64)
    _post(vectors, is_posted, bounds[:-1].copy(), entries)
    return sizes, entries


def add_directory(writer: FileWriter, name: str, terms: Array, sizes: Array) -> None:
    """Store which list of the ragged array `name` belongs to each term that has one."""
    rows = np.flatnonzero(sizes)
    writer.add(f"{name}.terms", np.sort(terms[rows].astype(np.int64) << 32 | rows))


def find_lists(segment: DataFile, name: str, terms: Array) -> tuple[Array, Array]:
    """The positions in `terms` of those that have a list, and their lists' numbers."""
    keys = segment.whole(f"{name}.terms")
    found = keys[np.searchsorted(keys[:-1], terms << 32)] if len(keys) else np.full(len(terms), -1)
    has_list = np.flatnonzero(found >> 32 == terms)
    return has_list, found[has_list] & LOW_HALF


def best_documents(segment: DataFile, terms: Array, weights: Array, excluded: Array, size: int) -> Array:
    """The keys of a segment's `size` best documents for a cut vector. `excluded` ascends."""
    has_list, rows = find_lists(segment, "postings", terms)
    starts, stops = segment.spans("postings", rows)
    entries = segment.checked("postings", starts, stops)
    best = np.full(min(size, segment.length("record_rows")) + 1, (1 << 32) - 1)
    _find_best(entries, starts, stops, weights[has_list], excluded, np.zeros(_BLOCK, np.int64), starts.copy(), best)
    return best[1:][best[1:] >= 1 << 32]


@kernel
def _post(vectors: Vectors, is_posted: Array, ends: Array, entries: Array) -> None:
    """With no room in `entries`, this only counts."""
    for document in range(len(vectors.spans)):
        for entry in vectors.entries[vectors.spans[document, 0] : vectors.spans[document, 1]]:
            if is_posted[entry >> 32]:
                if len(entries):
                    entries[ends[entry >> 32]] = document << 32 | entry & LOW_HALF
                ends[entry >> 32] += 1


@helper
def _is_among(values: Array, value: int) -> bool:
    low, high = 0, len(values)
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if values[middle] < value else (low, middle)
    return low < len(values) and values[low] == value


@kernel
def _find_best(
    entries: Array, starts: Array, stops: Array, weights: Array, excluded: Array, sums: Array, ends: Array, best: Array
) -> None:
    """Fill `best` in ascending order. This uses up `starts`."""
    while True:
        block = 1 << 62
        for term in range(len(starts)):
            if starts[term] < stops[term]:
                block = min(block, (entries[starts[term]] >> 32) // _BLOCK)
        if block == 1 << 62:
            return
        limit = (block + 1) * _BLOCK
        for term in range(len(starts)):
            at, stop, weight = unsigned(starts[term]), unsigned(stops[term]), weights[term]
            while at < stop and entries[at] >> 32 < limit:
                sums[unsigned((entries[at] >> 32) & (_BLOCK - 1))] += weight * (entries[at] & LOW_HALF)
                at += unsigned(1)
            ends[term] = at
        needed = max(least_product(best[0] >> 32), 1)
        for term in range(len(starts)):
            for at in range(unsigned(starts[term]), unsigned(ends[term])):
                document = entries[at] >> 32
                total, sums[unsigned(document & (_BLOCK - 1))] = sums[unsigned(document & (_BLOCK - 1))], 0
                if total >= needed:
                    key = pack(to_score(total), document)
                    if key > best[0] and not _is_among(excluded, document):
                        insert_best(best, 0, len(best), key, best[0])
                        needed = max(least_product(best[0] >> 32), 1)
            starts[term] = ends[term]
