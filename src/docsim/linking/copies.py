"""Groups documents whose vectors are identical, so that a hundred thousand copies cost what one does."""

from typing import NamedTuple

import numpy as np

from docsim.linking.vectors import Vectors
from docsim.runtime import Array, Ragged, kernel, number_alike, unsigned
from docsim.runtime.hashing import mix

_BY_HASH_ALONE = Vectors(np.empty((0, 2), np.int64), np.empty(0, np.int64))


class Groups(NamedTuple):
    """Groups are numbered in the order of their first targets, so a tie between groups breaks as one between ids."""

    of_document: Array  # -1 for a document that takes no part.
    firsts: Array  # One document of each group.
    targets: Ragged  # Of each group, ascending.
    only_targets: Array  # Of each group that has just one, and otherwise -1. It is quicker to read.


def group_copies(cut: Vectors, is_target: Array, traits: Ragged | None = None) -> Groups:
    """By comparing cut vectors, whose entries have one order. The members of a group also have the same `traits`."""
    hashes = vector_hashes(cut) if traits is None else vector_hashes(cut) + vector_hashes(Vectors.of(traits))
    return group_hashes(hashes, cut.spans[:, 1] > cut.spans[:, 0], is_target, cut)


def group_hashes(hashes: Array, taking_part: Array, is_target: Array, vectors: Vectors = _BY_HASH_ALONE) -> Groups:
    """By `vector_hashes`. They are enough where two different vectors in one group would do no harm."""
    order = np.concatenate([np.flatnonzero(taking_part & is_target), np.flatnonzero(taking_part & ~is_target)])
    of_document, firsts = number_alike(vectors.entries, vectors.spans, hashes, order)
    targets = Ragged.group(np.where(is_target, of_document, -1), len(firsts))
    return Groups(of_document, firsts, targets, np.where(targets.sizes == 1, firsts, np.int32(-1)))


def vector_hashes(vectors: Vectors) -> Array:
    """A hash of each vector, whatever the order of its entries."""
    hashes = np.empty(len(vectors.spans), np.uint64)
    _hash_vectors(vectors, hashes)
    return hashes


@kernel
def _hash_vectors(vectors: Vectors, hashes: Array) -> None:
    for vector in range(len(hashes)):
        total = unsigned(0)
        for at in range(unsigned(vectors.spans[vector, 0]), unsigned(vectors.spans[vector, 1])):
            total += mix(unsigned(vectors.entries[at]))
        hashes[vector] = total
