"""From the join's lists of groups to each document's links: copies are expanded, and candidates refined."""

from typing import NamedTuple

import numpy as np

from docsim.linking.copies import Groups
from docsim.linking.vectors import (
    LAST,
    LOW_HALF,
    ONE,
    Vectors,
    number_of,
    pack,
    product_with,
    spread,
    to_score,
    unspread,
)
from docsim.runtime.intrinsics import prefetch
from docsim.runtime.jit import Array, helper, kernel, unsigned
from docsim.runtime.spill import Spillable

_LOOK_AHEAD = 4
_MOST_PREFETCHED = 256  # Entries of one vector. The processor follows a longer one by itself.


class Neighbours(NamedTuple):
    """Row `i` holds the keys of `documents[i]`'s neighbours in its first `counts[i]` places, and then zeros."""

    documents: Array
    keys: Array
    counts: Array


class Best(NamedTuple):
    """The join's result: blocks with a row for each group from a first one on."""

    firsts: list[int]
    blocks: list[Spillable]

    def rows(self, groups: Array) -> tuple[Array, Array]:
        """An array that holds these groups' rows, and the position of each in it."""
        if len(self.blocks) == 1 and not self.blocks[0].bytes_to_load:
            return self.blocks[0].load(), groups.astype(np.int64) - self.firsts[0]
        distinct, positions = np.unique(groups, return_inverse=True)
        parts = np.split(distinct, np.searchsorted(distinct, self.firsts[1:]))
        rows = [
            block.gather(part - first, part - first + 1)[0]
            for block, first, part in zip(self.blocks, self.firsts, parts, strict=True)
        ]
        return np.concatenate(rows), positions


def as_links(found: Neighbours) -> tuple[Array, Array, Array, Array]:
    """Rows that are in order, best first, as columns: the documents, the others, the scores and the ranks."""
    ranks = np.broadcast_to(np.arange(1, found.keys.shape[1] + 1, dtype=np.int32), found.keys.shape)
    used = ranks <= found.counts[:, None]
    keys = found.keys[used]
    return np.repeat(found.documents, found.counts), LAST - (keys & LOW_HALF), (keys >> 32) / ONE, ranks[used]


def expand(documents: Array, groups: Groups, best: Array, rows: Array, size: int) -> Neighbours:
    """Each document's `size` best other documents. `best[rows[i]]` has the best groups for `documents[i]`."""
    found = _no_neighbours(documents, size)
    _expand(groups, best, rows, found)
    return found


def with_copies(candidates: Neighbours, copies: Groups, count: int) -> Neighbours:
    """The candidates, in no order, and each document's first `count` copies."""
    groups = copies.of_document[candidates.documents]
    most = int((copies.target_bounds[groups + 1] - copies.target_bounds[groups]).max(initial=0))
    found = _no_neighbours(candidates.documents, candidates.keys.shape[1] + min(count, most))
    _add_copies(candidates, copies, count, found)
    return found


def rescore(found: Neighbours, own: Vectors, others: Vectors, first: int, table: Array) -> None:
    """Score the neighbours by the cosine of these vectors. `own` has one for each row, and `others` for each document.

    The entries of `others` may be only those from place `first` on; neighbours that lie elsewhere keep their scores.
    `table` is scratch space from `spread_table`.
    """
    _rescore(found, own, others, first, table)


def best_of(found: Neighbours, size: int, floor: int) -> Neighbours:
    """The `size` best of each row that score `floor` or more."""
    found.keys.sort(axis=1)
    keys = found.keys[:, : -size - 1 : -1]
    return Neighbours(found.documents, keys, (keys >= floor << 32).sum(axis=1))


def _no_neighbours(documents: Array, size: int) -> Neighbours:
    return Neighbours(documents, np.zeros((len(documents), size), np.int64), np.zeros(len(documents), np.int64))


@helper
def _insert(keys: Array, count: int, key: int) -> int:
    """Put `key` in its place in the descending `keys[:count]`, if there is one for it. Returns the new count."""
    at = count
    while at > 0 and keys[at - 1] < key:
        if at < len(keys):
            keys[at] = keys[at - 1]
        at -= 1
    if at < len(keys):
        keys[at] = key
    return min(count + 1, len(keys))


@helper
def _insert_members(keys: Array, count: int, score: int, groups: Groups, group: int, document: int) -> int:
    """Enter a group's targets, other than `document`, until one does not fit."""
    for at in range(groups.target_bounds[group], groups.target_bounds[group + 1]):
        key = pack(score, groups.targets[at])
        if count == len(keys) and key < keys[count - 1]:
            break
        if groups.targets[at] != document:
            count = _insert(keys, count, key)
    return count


@kernel
def _expand(groups: Groups, best: Array, rows: Array, found: Neighbours) -> None:
    for row, document in enumerate(found.documents):
        for key in best[rows[min(row + 2, len(rows) - 1)]]:
            prefetch(groups.target_bounds, number_of(key))
        for key in best[rows[min(row + 1, len(rows) - 1)]]:
            prefetch(groups.targets, groups.target_bounds[max(number_of(key), 0)])
        keys, count = found.keys[row], 0
        for place in range(best.shape[1] - 1, -1, -1):
            key = best[rows[row], place]
            if number_of(key) < 0:
                break
            count = _insert_members(keys, count, key >> 32, groups, number_of(key), document)
        found.counts[row] = count


@kernel
def _add_copies(candidates: Neighbours, copies: Groups, wanted: int, found: Neighbours) -> None:
    for row, document in enumerate(found.documents):
        keys, count, group = found.keys[row], candidates.counts[row], copies.of_document[document]
        for place in range(count):
            keys[place] = candidates.keys[row, place]
        left = wanted
        for copy in copies.targets[copies.target_bounds[group] : copies.target_bounds[group + 1]]:
            if left == 0:
                break
            if copy != document:
                is_new, left = True, left - 1
                for place in range(candidates.counts[row]):
                    is_new &= number_of(keys[place]) != copy
                if is_new:
                    keys[count] = pack(0, copy)
                    count += 1
        found.counts[row] = count


@helper
def _prefetch_vector(key: int, vectors: Vectors, first: int) -> None:
    start, stop = vectors.spans[number_of(key), 0] - first, vectors.spans[number_of(key), 1] - first
    if start >= 0 and stop <= len(vectors.entries):
        for at in range(start, min(stop, start + _MOST_PREFETCHED) + 7, 8):
            prefetch(vectors.entries, at)


@kernel
def _rescore(found: Neighbours, own: Vectors, others: Vectors, first: int, table: Array) -> None:
    """Nearly all the time goes to waiting for memory: so each row finds the spans and pages of those that follow."""
    last = len(found.documents) - 1
    for row in range(len(found.documents)):
        keys, vector = found.keys[row, : found.counts[row]], own.entries[own.spans[row, 0] : own.spans[row, 1]]
        next_keys = found.keys[min(row + 1, last), : found.counts[min(row + 1, last)]]
        for key in found.keys[min(row + 2, last), : found.counts[min(row + 2, last)]]:
            prefetch(others.spans, 2 * number_of(key))
        for key in next_keys:
            prefetch(
                others.entries, min(max(others.spans[unsigned(number_of(key)), 0] - first, 0), len(others.entries))
            )
        mask = spread(vector, table)
        for place in range(len(keys)):
            ahead = place + _LOOK_AHEAD
            if ahead < len(keys) + len(next_keys):
                _prefetch_vector(keys[ahead] if ahead < len(keys) else next_keys[ahead - len(keys)], others, first)
            other, total = number_of(keys[place]), 0
            start, stop = others.spans[other, 0] - first, others.spans[other, 1] - first
            if start >= 0 and stop <= len(others.entries):
                for at in range(unsigned(start), unsigned(stop)):
                    total += product_with(others.entries[at], table, mask)
                keys[place] = pack(to_score(total), other)
        unspread(vector, table, mask)
