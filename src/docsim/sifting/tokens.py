"""A row's text as tokens: its words and its symbols, with nothing dropped but case, spacing and prose punctuation.

A token is a 64-bit hash, whose lowest bits say how much of a word it is and whether it is a number or an operator.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from docsim.records import TEXT
from docsim.runtime import Array, helper, kernel, signed, text_buffers, unsigned
from docsim.runtime.hashing import GOLDEN, mix
from docsim.runtime.intrinsics import load_eight_bytes
from docsim.text.marks import NEGATIONS, NUMBER_WORDS
from docsim.text.words import LETTER, MARK, SEPARATOR, UNSPACED, character_classes

WORD = 2  # The weight of a word. A character of an unspaced script has half of it, and a symbol none.
IS_MARK = unsigned(4)
_DIGIT, _SYMBOL, _OPERATOR, _DASH, _BANG, _APOSTROPHE, _INVISIBLE, _POINT = range(4, 12)
_PUNCTUATION = [*range(0xA1), *range(0x2000, 0x2070), *range(0x3000, 0x3040), *map(ord, "¡¿«»·،؛؟।॥")]
_KINDS = {
    _DIGIT: "0123456789٠١٢٣٤٥٦٧٨٩۰۱۲۳۴۵۶۷۸۹०१२३४५६७८९",
    _SYMBOL: "#$()@[\\]_{}",
    _OPERATOR: "%&*+/<=>^|~",
    _DASH: "-\u2010\u2011\u2012\u2013\u2212",
    _BANG: "!",
    _POINT: ".:",
    _APOSTROPHE: "'\u2019",
    _INVISIBLE: "\u00ad\u200b\u200c\u200d\u2060\ufe0f\ufeff",
}
_PRIME = unsigned(0x100000001B3)
_EACH_BYTE = unsigned(0x0101010101010101)


class Tokens(NamedTuple):
    """Those of row `i` are `values[bounds[i]:bounds[i + 1]]`."""

    values: Array
    bounds: Array
    weights: Array  # Of each row.
    hashes: Array  # Of each row's whole sequence.


def tokenise(texts: pa.Array) -> Tokens:
    """A text of punctuation alone is one token, and a blank one has none."""
    if (is_other := pc.invert(pc.string_is_ascii(texts)).fill_null(False)).true_count:
        raised = pc.replace_substring_regex(texts.filter(is_other), "[¹²³⁰⁴-⁻¼-¾⅐-⅞]+", r"^\0")  # Or 10² would be 102.
        texts = pc.replace_with_mask(texts, is_other, pc.utf8_lower(pc.utf8_normalize(raised, "NFKD")))
    (text, bounds), rows = text_buffers(texts), len(texts)
    values = np.empty(bounds[-1] - bounds[0], np.uint64)
    tokens = Tokens(values, np.zeros(rows + 1, np.int64), np.empty(rows, np.int64), np.empty(rows, np.uint64))
    _tokenise(text, bounds, _kinds(), tokens)
    return tokens._replace(values=values[: tokens.bounds[-1]])


@cache
def mark_words() -> Array:
    """The tokens of the negations and of the numbers that are spelled out, ascending."""
    return np.unique(tokenise(pa.array([*NEGATIONS, *NUMBER_WORDS], TEXT)).values)


@cache
def _kinds() -> Array:
    kinds = character_classes().copy()
    punctuation = kinds[_PUNCTUATION]
    kinds[:0x20000][kinds[:0x20000] == SEPARATOR] = _OPERATOR  # Signs of all sorts, and emoji.
    kinds[_PUNCTUATION] = punctuation
    for kind, characters in _KINDS.items():
        kinds[list(map(ord, characters))] = kind
    return kinds


@helper
def _code_at(text: Array, at: int, end: int) -> tuple[int, int]:
    """A character, and where the next begins. Past the end, a space."""
    lead = signed(text[at]) if at < end else 32
    if lead < 0xC0:
        return lead, at + 1
    length = 2 if lead < 0xE0 else 3 if lead < 0xF0 else 4
    code = lead & (0x7F >> length)
    for following in range(at + 1, min(at + length, end)):
        code = code << 6 | (text[following] & 0x3F)
    return code, at + length


@helper
def _token(low: np.uint64, high: np.uint64, flags: int) -> np.uint64:
    return mix(low + high * GOLDEN) << unsigned(3) | unsigned(flags)


@helper
def _letters(text: Array, at: int) -> tuple[np.uint64, int]:
    """Of eight bytes, the ASCII letters that they begin with, in lower case, and their number."""
    raw = load_eight_bytes(text, at)
    lowered = (raw | _EACH_BYTE * unsigned(32)) & _EACH_BYTE * unsigned(127)
    are_letters = (lowered + _EACH_BYTE * unsigned(128 - 97)) & ~(lowered + _EACH_BYTE * unsigned(127 - 122)) & ~raw
    others = ~are_letters & _EACH_BYTE * unsigned(128)
    mask = ((others & (~others + unsigned(1))) >> unsigned(7)) - unsigned(1)
    return lowered & mask, signed((mask & _EACH_BYTE) * _EACH_BYTE >> unsigned(56))


@helper
def _extended(low: np.uint64, high: np.uint64, size: int, code: int) -> tuple[np.uint64, np.uint64, int]:
    """A word with one more character. Its first 16 ASCII characters stand as they are, and the rest are mixed in."""
    if code > 127 or size >= 16:
        return mix(low + GOLDEN) ^ unsigned(code), high, 16
    shifted = unsigned(code) << unsigned(8 * (size & 7))
    return (low | shifted, high, size + 1) if size < 8 else (low, high | shifted, size + 1)


@helper
def _is_operator(code: int, flags: int, previous: int, following: int, next_kind: int) -> bool:
    """Whether a mark of prose stands as it does in code. `flags` are those of the word that it ends."""
    ends_number = flags > 0 and 48 <= previous <= 57
    if code == 33:  # As in `!=`, `!(`, `!done` and `5!`.
        return following == 61 or ends_number or (not flags and (following == 40 or next_kind == LETTER))
    if code == 46:  # As in `.5`.
        return next_kind == _DIGIT
    if code == 58:  # As in `a[1:]`, `a[:n]` and `1:5`.
        return following == 93 or previous == 91 or (ends_number and next_kind == _DIGIT)
    return code == 39 and flags > 0 and following == 40  # As in `f'(x)`.


@helper
def _split(text: Array, at: int, end: int, kinds: Array, values: Array, count: int) -> int:
    """Add one text's tokens to the `count` that there are."""
    low, high, size, flags = unsigned(0), unsigned(0), 0, 0
    while at <= end:
        if not flags and at + 17 <= end:  # Most words are read at once, with the space that follows.
            (low, size), (high, more) = _letters(text, at), _letters(text, at + 8)
            high, size = high * unsigned(size >> 3), size + more * (size >> 3)
            at, flags = at + size, WORD * (size > 0)
            if text[unsigned(at)] == 32:
                values[unsigned(count)] = _token(low, high, WORD)
                low, high, size, flags, at, count = unsigned(0), unsigned(0), 0, 0, at + 1, count + (size > 0)
                continue
        code, at = _code_at(text, at, end)
        kind = kinds[unsigned(code)]
        if kind != SEPARATOR:
            if kind in (LETTER, _DIGIT) or (kind == MARK and flags):
                low, high, size = _extended(low, high, size, code | 32 * (code < 128))
                flags |= WORD | signed(IS_MARK) * (kind == _DIGIT)
                continue
            following = _code_at(text, at, end)[0]
            is_inside = flags == WORD and kinds[following] == LETTER
            if kind == _INVISIBLE or (kind == _APOSTROPHE and is_inside):
                continue
            if kind == _DASH:  # A hyphen parts two words. Any other dash may be a minus, as in `x-y`.
                is_minus = not is_inside or (size == 1 and kinds[_code_at(text, at + 1, end)[0]] != LETTER)
                kind, code = np.uint8(_OPERATOR if is_minus else SEPARATOR), 45
            elif _is_operator(code, flags, text[max(at - 2, 0)], following, kinds[following]):
                kind = np.uint8(_OPERATOR)
        if flags:
            values[unsigned(count)] = _token(low, high, flags)
            low, high, size, flags, count = unsigned(0), unsigned(0), 0, 0, count + 1
        if kind in (UNSPACED, _SYMBOL, _OPERATOR):
            own = unsigned(code)
            code, after = _code_at(text, at, end)
            while kinds[code] == MARK:
                own, at = mix(own) ^ unsigned(code), after
                code, after = _code_at(text, at, end)
            values[count] = _token(own, own, signed(kind == UNSPACED) + signed(IS_MARK) * (kind == _OPERATOR))
            count += 1
    return count


@kernel
def _tokenise(text: Array, bounds: Array, kinds: Array, tokens: Tokens) -> None:
    for row in range(len(bounds) - 1):
        first = tokens.bounds[row]
        count = _split(text, bounds[row], bounds[row + 1], kinds, tokens.values, first)
        if count == first:
            state = GOLDEN
            for byte in text[bounds[row] : bounds[row + 1]]:
                state = (state ^ unsigned(byte)) * _PRIME if byte > 32 else state
            if state != GOLDEN:
                tokens.values[count], count = _token(state, state, 0), count + 1
        weight, whole = unsigned(0), GOLDEN
        for token in tokens.values[first:count]:
            weight, whole = weight + (token & unsigned(3)), (whole ^ whole >> unsigned(29)) * _PRIME + token
        tokens.bounds[row + 1], tokens.weights[row], tokens.hashes[row] = count, weight, mix(whole)
