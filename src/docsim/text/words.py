"""Splits UTF-8 text into words and numbers the distinct ones, with no Python object per word."""

import unicodedata
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from docsim.runtime import Array, from_buffers, helper, kernel, signed, text_buffers, unsigned
from docsim.runtime.hashing import GOLDEN
from docsim.runtime.intrinsics import load_eight_bytes, lowest_bit, nonzero_bits, prefetch
from docsim.runtime.numbering import are_equal

# A character separates words, is part of one, extends the character before it, or is written without spaces.
SEPARATOR, LETTER, MARK, UNSPACED = range(4)
_UNSPACED_BLOCKS = [
    (0x0E00, 0x0EFF),  # Thai, Lao
    (0x1000, 0x109F),  # Myanmar
    (0x1100, 0x115F),  # Hangul leading consonants
    (0x1780, 0x17FF),  # Khmer
    (0x2E80, 0x9FFF),  # Han, kana, bopomofo
    (0xAC00, 0xD7A3),  # Hangul syllables
    (0xF900, 0xFAFF),  # Han compatibility forms
    (0xFF66, 0xFFDC),  # half-width kana and Hangul
]
UNSPACED_PATTERN = "[" + "".join(f"{chr(first)}-{chr(last)}" for first, last in _UNSPACED_BLOCKS) + "]"
# Soft hyphen, joiners, the Hangul vowels and finals of a decomposed syllable, and half-width voicing marks.
_EXTENDING = [0x00AD, 0x200C, 0x200D, 0x2060, 0xFEFF, *range(0x1160, 0x1200), 0xFF9E, 0xFF9F]
_LANES, _LOOK_AHEAD = 64, 16
_PACKED_BYTES = 12  # A word up to this length is its own key; a longer one is hashed, and compared on a match.
_LARGE_TABLE, _BYTES_PER_WORD = 1 << 22, 40  # Of a _Table.
_LOW_MASKS = np.array([(1 << 8 * min(size, 8)) - 1 for size in range(16)], np.uint64)
_HIGH_MASKS = np.array([(1 << 8 * max(size - 8, 0)) - 1 for size in range(16)], np.uint64)
_TOP_BITS = unsigned(0x8080808080808080)


class Words(NamedTuple):
    """The words of some strings. Those of string `i` are `tokens[bounds[i]:bounds[i + 1]]`."""

    tokens: Array  # Positions in `spellings`.
    bounds: Array
    spellings: pa.Array  # Distinct, with ASCII letters in lower case.
    spans: Array  # On request: where each token begins and ends in its string, in bytes.


class _Table(NamedTuple):
    slots: Array  # Open addressing, two places a slot: the key's high part over the word's number plus one; its low.
    spellings: Array
    bounds: Array


class _Scratch(NamedTuple):
    lowered: Array  # One string, with room to read _LANES bytes past its end.
    edges: Array


def split_words(texts: pa.Array, *, with_spans: bool = False, make_room: Callable[[int], None] | None = None) -> Words:
    """A word is a run of letters, digits and their marks. Unspaced scripts give overlapping character pairs.

    `make_room` is told the bytes of a table for millions of distinct words, before that is made.
    """
    text, text_bounds = text_buffers(texts)
    size, longest = int(text_bounds[-1] - text_bounds[0]), int(np.diff(text_bounds).max(initial=0))
    scratch = _Scratch(np.zeros(longest + _LANES, np.uint8), np.empty(longest + 2, np.uint32))
    tokens = np.empty(size // 2 + len(texts) + 1, np.uint32)
    spans = np.empty((len(tokens) * with_spans, 2), np.int32)
    bounds = np.zeros(len(texts) + 1, np.int64)
    capacity, count = 1 << min(max(size.bit_length() - 3, 2), 14), -1
    while count < 0:
        capacity *= 4
        if make_room and capacity >= _LARGE_TABLE:
            make_room(_BYTES_PER_WORD * capacity)
        table = _Table(
            slots=np.zeros(4 * capacity, np.uint64),
            spellings=np.empty(2 * size + 1, np.uint8),
            bounds=np.zeros(capacity + 1, np.int64),
        )
        count = _scan(text, text_bounds, character_classes(), table, scratch, (tokens, bounds, spans))
    spellings = from_buffers(table.spellings[: table.bounds[count]].copy(), table.bounds[: count + 1].copy())
    return Words(tokens[: bounds[-1]], bounds, spellings, spans[: bounds[-1]])


@cache
def character_classes() -> Array:
    classes = np.zeros(0x200000, np.uint8)  # All that four bytes of UTF-8 can encode.
    characters = np.arange(0x20000, dtype=np.uint32).view("U1")
    classes[:0x20000] = np.strings.isalnum(characters)
    for first, last in _UNSPACED_BLOCKS:
        classes[first : last + 1] *= UNSPACED
    classes[0x20000:0x40000] = UNSPACED
    others = np.flatnonzero(classes[:0x20000] == SEPARATOR).tolist()
    classes[
        [code for code, kind in zip(others, map(unicodedata.category, map(chr, others)), strict=True) if kind[0] == "M"]
    ] = MARK
    classes[_EXTENDING] = classes[0xE0100:0xE01F0] = MARK
    return classes


@helper
def _character(text: Array, at: int, end: int, classes: Array) -> tuple[int, int]:
    """The class of the character at `at`, and where the next one begins."""
    if at >= end:
        return SEPARATOR, at
    lead = signed(text[at])
    length = 1 if lead < 0xC0 else 2 if lead < 0xE0 else 3 if lead < 0xF0 else 4
    code = lead if length == 1 else lead & (0x7F >> length)
    for following in range(at + 1, min(at + length, end)):
        code = code << 6 | (text[following] & 0x3F)
    return signed(classes[code]), min(at + length, end)


@helper
def _skip(text: Array, at: int, end: int, classes: Array, also: int) -> int:
    """The end of the run of marks, and of characters of the class `also`, that begins at `at`."""
    while True:
        kind, after = _character(text, at, end, classes)
        if kind != MARK and kind != also:
            return at
        at = after


@helper
def _next_word(text: Array, start: int, end: int, classes: Array) -> tuple[int, int]:
    """The end of the word at `start` (`start` itself if there is none), and where to look for the next."""
    kind, after = _character(text, start, end, classes)
    if kind == LETTER:
        stop = _skip(text, after, end, classes, LETTER)
        return stop, stop
    if kind != UNSPACED:
        return start, after
    second = _skip(text, after, end, classes, MARK)
    kind, after = _character(text, second, end, classes)
    if kind != UNSPACED:
        return second, second
    stop = _skip(text, after, end, classes, MARK)
    return stop, second if _character(text, stop, end, classes)[0] == UNSPACED else stop


@helper
def _find_runs(text: Array, scratch: _Scratch) -> int:
    """Copy a string in lower case, and list where its runs of word bytes begin and end. Returns the list's length.

    It takes 64 bytes at a time, since a byte-by-byte scan would mispredict a branch at every word.
    """
    for at in range(len(text)):
        byte = text[at]
        is_letter = np.uint8(np.uint8(byte | 32) - 97) < np.uint8(26)
        is_other = (np.uint8(byte - 48) < np.uint8(10)) | (byte > np.uint8(127))
        scratch.lowered[at] = np.uint8(np.uint8(is_letter << 5) | byte) if is_letter | is_other else np.uint8(0)
    for at in range(unsigned(len(text)), unsigned(len(text) + _LANES)):
        scratch.lowered[at] = 0
    count, was_inside = unsigned(0), 0
    for start in range(0, len(text) + 1, _LANES):
        inside = nonzero_bits(scratch.lowered, start)
        changes, was_inside = inside ^ (inside << 1 | was_inside), inside < 0
        while changes:
            scratch.edges[count] = start + lowest_bit(changes)
            count, changes = count + unsigned(1), changes & (changes - 1)
    return signed(count)


@helper
def _head(text: Array, start: int, stop: int) -> tuple[np.uint64, np.uint64]:
    """A word's first twelve bytes, or all."""
    size = unsigned(min(stop - start, _PACKED_BYTES))
    return load_eight_bytes(text, start + 8) & _HIGH_MASKS[size], load_eight_bytes(text, start) & _LOW_MASKS[size]


@helper
def _key(text: Array, start: int, stop: int) -> tuple[np.uint64, np.uint64, bool]:
    """Four and eight bytes, and whether the word is all ASCII. No UTF-8 has the byte that marks a hash."""
    high, low = _head(text, start, stop)
    bits = high | low
    if stop - start > _PACKED_BYTES:
        high = unsigned(0xFF000000 | (stop - start) & 0xFFFFFF)
        for at in range(start + 8, stop, 8):
            more = load_eight_bytes(text, min(at, stop - 8))
            low, bits = (low ^ low >> unsigned(31)) * GOLDEN + more, bits | more
    return high, low, bits & _TOP_BITS == unsigned(0)


@helper
def _home(table: _Table, high: np.uint64, low: np.uint64) -> np.uint64:
    spread = (low ^ (low >> unsigned(29)) ^ (high * unsigned(0xC2B2AE3D27D4EB4F))) * GOLDEN
    return (spread >> unsigned(30)) & unsigned(len(table.slots) - 2)


@helper
def _intern(table: _Table, count: int, text: Array, start: int, stop: int, high: np.uint64, low: np.uint64) -> int:
    """The number of a word, which is `count` when the word is new."""
    slot, size, one, half = _home(table, high, low), stop - start, unsigned(1), unsigned(32)
    while table.slots[slot]:
        word = signed(np.uint32(table.slots[slot])) - 1
        same_key = (table.slots[slot] >> half == high) & (table.slots[slot + one] == low)
        if same_key and (size <= _PACKED_BYTES or are_equal(table.spellings, table.bounds[word], text, start, size)):
            return word
        slot = (slot + one + one) & unsigned(len(table.slots) - 1)
    table.slots[slot], table.slots[slot + one] = high << half | unsigned(count + 1), low
    shift = table.bounds[count] - start
    for at in range(start, stop):
        table.spellings[unsigned(at + shift)] = text[unsigned(at)]
    table.bounds[count + 1] = stop + shift
    return count


@kernel
def _scan(
    text: Array, text_bounds: Array, classes: Array, table: _Table, scratch: _Scratch, found: tuple[Array, ...]
) -> int:
    """Fill `tokens`, `bounds`, and `spans` if it has room. Counts the distinct words: -1 if the table is too small."""
    count = written = 0
    lowered, (tokens, bounds, spans) = scratch.lowered, found
    for string in range(len(text_bounds) - 1):
        edges = _find_runs(text[text_bounds[string] : text_bounds[string + 1]], scratch)
        for edge in range(0, edges, 2):
            ahead = unsigned(min(edge + _LOOK_AHEAD, edges - 2))
            high, low = _head(lowered, signed(scratch.edges[ahead]), signed(scratch.edges[ahead + unsigned(1)]))
            prefetch(table.slots, signed(_home(table, high, low)))
            at, end = signed(scratch.edges[unsigned(edge)]), signed(scratch.edges[unsigned(edge + 1)])
            high, low, is_plain = _key(lowered, at, end)
            while at < end:
                start, stop, at = at, end, end
                if not is_plain:
                    stop, at = _next_word(lowered, start, end, classes)
                    if stop == start:
                        continue
                    high, low, _ = _key(lowered, start, stop)
                if count == len(table.bounds) - 1:
                    return -1
                word = _intern(table, count, lowered, start, stop, high, low)
                count += word == count
                tokens[unsigned(written)] = word
                if len(spans):
                    spans[written, 0], spans[written, 1] = start, stop
                written += 1
        bounds[string + 1] = written
    return count
