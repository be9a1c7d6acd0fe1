"""A question and its candidates as a batch for their whole vectors, for which few of the terms need an order."""

import numpy as np

from docsim.corpus.word_forms import TermBatch
from docsim.records import FIELDS
from docsim.runtime import Array, helper, kernel, unsigned
from docsim.runtime.hashing import GOLDEN


def batch_after(first_terms: Array, tokens: Array, count: int) -> tuple[TermBatch, Array]:
    """As `sequences.as_batch` for `count` documents, but `first_terms` come first, and the others as they occur."""
    local, bounds = np.empty(len(tokens) - FIELDS * count, np.uint32), np.zeros(FIELDS * count + 1, np.int64)
    terms, sizes = np.empty(len(first_terms) + len(tokens), np.int64), np.zeros(count, np.int32)
    slots = np.zeros(2 << len(terms).bit_length(), np.int32)
    terms[: len(first_terms)] = first_terms
    found = _number_terms(tokens, len(first_terms), slots, terms, local, bounds, sizes)
    batch = TermBatch(local, bounds, np.arange(found, dtype=np.int32), np.arange(count, dtype=np.int32), sizes)
    return batch, terms[:found]


@helper
def _place(term: int, count: int, slots: Array, terms: Array) -> int:
    """Its position in `terms[:count]`, or else `count`, where it now is. A slot holds a position plus one."""
    mask = unsigned(len(slots) - 1)
    slot = unsigned(term) * GOLDEN >> unsigned(32) & mask
    terms[unsigned(count)] = term
    while True:
        held = slots[slot]
        position = held - 1 + (count + 1) * (held == 0)  # Without a branch, which would be wrong for every other word.
        if terms[unsigned(position)] == term:
            slots[slot] = position + 1
            return position
        slot = slot + unsigned(1) & mask


@kernel
def _number_terms(
    tokens: Array, count: int, slots: Array, terms: Array, local: Array, bounds: Array, sizes: Array
) -> int:
    for position in range(count):
        _place(terms[position], position, slots, terms)
    place = field = 0
    for token in tokens:
        if token:
            local[unsigned(place)] = position = _place((token >> 1) - 1, count, slots, terms)
            place, count = place + 1, count + (position == count)
        else:
            bounds[field + 1] = place
            sizes[field // FIELDS] += place - bounds[field]
            field += 1
    return count
