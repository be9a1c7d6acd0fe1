"""Numbers the terms of a question, and then those of its candidates, for which no order is needed."""

from typing import NamedTuple

import numpy as np

from docsim.index.lexicon import Lexicon
from docsim.records import FIELDS
from docsim.runtime import Array, helper, kernel, unsigned
from docsim.runtime.hashing import GOLDEN, mix
from docsim.runtime.intrinsics import prefetch
from docsim.runtime.keys import number_of, pair, rank_key, second_of
from docsim.runtime.sorting import sort_descending


class OwnTerms(NamedTuple):
    """A question's distinct terms. They are numbered from the commonest to the rarest."""

    terms: Array  # For each of those numbers, the index's.
    numbers: Array  # In code point order, as the next two are.
    counts: Array
    df: Array
    set_hash: int  # As `sequences.set_hashes` gives it.


def own_terms(tokens: Array, lexicon: Lexicon, is_new: bool) -> OwnTerms:
    """A new text counts as one more document with each of its terms."""
    room = np.empty((5, len(tokens)), np.int64)
    count, set_hash = _count_own(tokens, lexicon.ranks, lexicon.df, is_new, room)
    return OwnTerms(room[0, :count], room[1, :count], room[2, :count], room[3, :count], int(set_hash))


def number_after(
    own: Array, tokens: Array, documents: int, lexicon: Lexicon, is_new: bool
) -> tuple[Array, Array, Array, Array]:
    """The tokens and bounds of a TermBatch whose first terms are the `own`; the index's number for each, and its df."""
    local, bounds = np.empty(len(tokens) - FIELDS * documents, np.uint32), np.zeros(FIELDS * documents + 1, np.int64)
    terms, df = np.empty(most := len(own) + len(tokens), np.int64), np.empty(most, np.int64)
    slots = np.zeros(1 << (most + most // 4).bit_length(), np.int32)
    count = _number_terms(own, tokens, lexicon.df, is_new, slots, local, bounds, terms, df)
    return local, bounds, terms[:count], df[:count]


@helper
def _df_of(term: int, stored_df: Array) -> int:
    return stored_df[unsigned(term)] if term < len(stored_df) else 0


@kernel
def _count_own(tokens: Array, ranks: Array, stored_df: Array, is_new: bool, room: Array) -> tuple[int, np.uint64]:
    """Fills the rows of `room` as the fields of OwnTerms. A term that the index lacks ranks after all that it has."""
    terms, numbers, counts, df, keys = room[0], room[1], room[2], room[3], room[4]
    size = count = 0
    for token in tokens:
        if token:
            term = (token >> 1) - 1
            prefetch(stored_df, term)
            terms[size] = pair(-(ranks[term] if term < len(ranks) else term), term)
            size += 1
    sort_descending(terms[:size])
    for at in range(size):
        if at == 0 or terms[at] != terms[at - 1]:
            numbers[count], counts[count] = second_of(terms[at]), 0
            count += 1
        counts[count - 1] += 1
    set_hash = unsigned(0)
    for at in range(count):  # `numbers` has the index's, until the last step.
        df[at] = _df_of(numbers[at], stored_df) + is_new
        keys[at] = rank_key(df[at], at)
        set_hash += mix(unsigned(numbers[at] + 1))
    sort_descending(keys[:count])
    for number in range(count):
        at = number_of(keys[number])
        terms[number], numbers[at] = numbers[at], number
    return count, set_hash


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
    own: Array,
    tokens: Array,
    stored_df: Array,
    is_new: bool,
    slots: Array,
    local: Array,
    bounds: Array,
    terms: Array,
    df: Array,
) -> int:
    for position, term in enumerate(own):
        _place(term, position, slots, terms)
    count, place, field = len(own), 0, 0
    for token in tokens:
        if token:
            term = (token >> 1) - 1
            prefetch(stored_df, term)
            local[unsigned(place)] = position = _place(term, count, slots, terms)
            place, count = place + 1, count + (position == count)
        else:
            field += 1
            bounds[field] = place
    for position in range(count):
        df[position] = _df_of(terms[position], stored_df) + (is_new and position < len(own))
    return count
