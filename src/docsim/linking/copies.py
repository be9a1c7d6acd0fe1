"""Groups documents whose vectors are identical, so that a hundred thousand copies cost what one does."""

from typing import NamedTuple

import numpy as np

from docsim.linking.vectors import LOW_HALF, Vectors
from docsim.runtime.arrays import bounds_of
from docsim.runtime.hashing import mix
from docsim.runtime.jit import Array, helper, kernel, signed, unsigned


class Groups(NamedTuple):
    """Groups are numbered in the order of their first targets, so a tie between groups breaks as one between ids."""

    of_document: Array  # -1 for a document that takes no part.
    firsts: Array  # One document of each group.
    target_bounds: Array
    targets: Array  # The targets of group `g`, ascending: `targets[target_bounds[g]:target_bounds[g + 1]]`.


def group_copies(vectors: Vectors, is_target: Array, term_count: int) -> Groups:
    """By comparing the vectors themselves."""
    documents = _in_order(vectors.spans[:, 1] > vectors.spans[:, 0], is_target)
    return _groups(vectors, vector_hashes(vectors), documents, is_target, term_count)


def group_hashes(hashes: Array, taking_part: Array, is_target: Array) -> Groups:
    """By `vector_hashes` alone, where two different vectors in one group would do no harm."""
    nothing = Vectors(np.empty((0, 2), np.int64), np.empty(0, np.int64))
    return _groups(nothing, hashes, _in_order(taking_part, is_target), is_target, 0)


def vector_hashes(vectors: Vectors) -> Array:
    """A hash of each vector, whatever the order of its entries."""
    hashes = np.empty(len(vectors.spans), np.uint64)
    _hash_vectors(vectors, hashes)
    return hashes


def _in_order(taking_part: Array, is_target: Array) -> Array:
    return np.concatenate([np.flatnonzero(taking_part & is_target), np.flatnonzero(taking_part & ~is_target)])


def _groups(vectors: Vectors, hashes: Array, documents: Array, is_target: Array, term_count: int) -> Groups:
    slots = np.full(2 << len(documents).bit_length(), -1, np.int32)
    of_document, firsts = np.full(len(is_target), -1, np.int32), np.empty(len(documents), np.int32)
    count = _group(vectors, documents, slots, hashes, np.zeros(term_count, np.int32), of_document, firsts)
    targets = documents[is_target[documents]].astype(np.int32)
    sizes = np.bincount(of_document[targets], minlength=count)
    return Groups(
        of_document, firsts[:count], bounds_of(sizes), targets[np.argsort(of_document[targets], kind="stable")]
    )


@kernel
def _hash_vectors(vectors: Vectors, hashes: Array) -> None:
    for vector in range(len(hashes)):
        total = unsigned(0)
        for at in range(unsigned(vectors.spans[vector, 0]), unsigned(vectors.spans[vector, 1])):
            total += mix(unsigned(vectors.entries[at]))
        hashes[vector] = total


@helper
def _are_equal(first: Array, second: Array, weight_of: Array) -> bool:
    """Whether two vectors have the same entries, in any order."""
    for entry in first:
        weight_of[entry >> 32] = (entry & LOW_HALF) + 1
    matches = 0
    for entry in second:
        matches += weight_of[entry >> 32] == (entry & LOW_HALF) + 1
    for entry in first:
        weight_of[entry >> 32] = 0
    return matches == len(first) == len(second)


@kernel
def _group(
    vectors: Vectors, documents: Array, slots: Array, hashes: Array, weight_of: Array, groups: Array, firsts: Array
) -> int:
    spans, entries = vectors
    mask, count = len(slots) - 1, 0
    for document in documents:
        slot = signed(hashes[document] >> unsigned(1)) & mask
        while slots[slot] >= 0:
            first = firsts[slots[slot]]
            if hashes[first] == hashes[document] and (
                len(spans) == 0
                or _are_equal(
                    entries[spans[document, 0] : spans[document, 1]],
                    entries[spans[first, 0] : spans[first, 1]],
                    weight_of,
                )
            ):
                break
            slot = (slot + 1) & mask
        if slots[slot] < 0:
            slots[slot], firsts[count] = count, document
            count += 1
        groups[document] = slots[slot]
    return count
