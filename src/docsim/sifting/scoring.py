"""How much of their text two rows share, counted on the tokens themselves. Scores are in millionths."""

from typing import NamedTuple

import numpy as np

from docsim.runtime import Array, helper, kernel, signed, unsigned
from docsim.runtime.hashing import GOLDEN
from docsim.runtime.jit import view
from docsim.sifting.tokens import IS_MARK, WORD, Tokens, mark_words
from docsim.text.marks import SHORT_WORDS

ONE = 1_000_000
RUN = 4  # The fewest tokens of a match.
TINY = 15 * WORD  # In a row that weighs less, any other token makes another text.
SHORT = SHORT_WORDS * WORD


class Scratch(NamedTuple):
    table: Array  # Where a run of the first text begins, times two, plus one if it has the run again.
    is_used: Array
    marks: Array

    @staticmethod
    def fitting(*sides: Tokens) -> "Scratch":
        longest = max(int(np.diff(tokens.bounds).max(initial=0)) for tokens in sides)
        return Scratch(np.empty(4 * longest + 16, np.int32), np.empty(longest, bool), mark_words())


@view
def row_of(tokens: Tokens, row: int) -> Array:
    return tokens.values[tokens.bounds[row] : tokens.bounds[row + 1]]


@helper
def run_hash(tokens: Array, at: int, length: int) -> np.uint64:
    """Its high bits are well spread."""
    state = unsigned(0)
    for step in range(length):
        state = (state + tokens[unsigned(at + step)]) * GOLDEN
    return state


@helper
def common_head(one: Array, other: Array) -> int:
    count, most = 0, min(len(one), len(other))
    while count < most and one[unsigned(count)] == other[unsigned(count)]:
        count += 1
    return count


@helper
def _slot(table: Array, tokens: Array, asking: Array, at: int) -> int:
    """The slot that has the run at `asking[at]`, or else an empty one."""
    slot = signed(run_hash(asking, at, RUN) >> unsigned(33)) & (len(table) - 1)
    while table[slot] >= 0 and common_head(tokens[table[slot] >> 1 :], asking[at : at + RUN]) < RUN:
        slot = (slot + 1) & (len(table) - 1)
    return slot


@kernel
def tile(one: Array, other: Array, scratch: Scratch) -> tuple[int, int, int]:
    """The number of tokens that pair off in matches, and the span of `other` that the matches lie in.

    A match grows from a run that `one` has only once. So two rows of zeros and ones do not match by chance.
    """
    size = 16
    while size < 2 * len(one):
        size *= 2
    table, is_used = scratch.table[:size], scratch.is_used[: len(one)]
    table[:], is_used[:] = -1, False
    for place in range(len(one) - RUN + 1):
        slot = _slot(table, one, one, place)
        table[slot] = 2 * place if table[slot] < 0 else table[slot] | 1
    count = first = reached = at = 0
    while at + RUN <= len(other):
        entry = table[_slot(table, one, other, at)]
        place = signed(entry >> 1)
        if entry & 1 or is_used[place] or is_used[place + RUN - 1]:
            at += 1
            continue
        while at > reached and place > 0 and not is_used[place - 1] and one[place - 1] == other[at - 1]:
            at, place = at - 1, place - 1
        first = first if count else at
        while at < len(other) and place < len(one) and not is_used[place] and one[place] == other[at]:
            is_used[place] = True
            at, place, count = at + 1, place + 1, count + 1
        reached = at
    return count, first, reached


@helper
def _next_mark(tokens: Array, at: int, words: Array) -> int:
    while at < len(tokens) and not tokens[at] & IS_MARK:
        low, high = 0, len(words) - 1
        while low < high:
            middle = (low + high) >> 1
            low, high = (middle + 1, high) if words[middle] < tokens[at] else (low, middle)
        if words[low] == tokens[at]:
            break
        at += 1
    return at


@kernel
def have_same_marks(one: Array, other: Array, words: Array) -> bool:
    """Whether they have the same negations, numbers and operators, in the same order."""
    own = at = -1
    while True:
        own, at = _next_mark(one, own + 1, words), _next_mark(other, at + 1, words)
        if own == len(one) or at == len(other):
            return own == len(one) and at == len(other)
        if one[own] != other[at]:
            return False


@kernel
def pair_score(one: Array, other: Array, lighter: int, least: int, scratch: Scratch) -> int:
    """The share of both rows' tokens that pair off: ONE only for equal rows, and perhaps 0 for what is under `least`.

    `lighter` is the lower of their weights.
    """
    total, shorter, head = len(one) + len(other), min(len(one), len(other)), common_head(one, other)
    if 2 * head == total:
        return ONE
    if lighter < TINY or 2 * shorter * ONE < least * total:
        return 0
    tail = 0
    while head + tail < shorter and one[len(one) - 1 - tail] == other[len(other) - 1 - tail]:
        tail += 1
    one, other = one[head : len(one) - tail], other[head : len(other) - tail]
    if lighter < SHORT and not have_same_marks(one, other, scratch.marks):
        return 0
    return min(2 * (head + tail + tile(one, other, scratch)[0]) * ONE // total, ONE - 1)
