"""Undoes look-alike letters and invisible characters, character for character."""

from typing import Literal

import numpy as np
import pyarrow as pa

from docsim.records import TEXT
from docsim.runtime import Array, kernel, signed, text_buffers, unsigned
from docsim.text.confusables import DISTINCT, INVISIBLE, JOINABLE, LATIN, SCRIPTS, SYMBOL, character_kinds
from docsim.text.invisible import undo_invisible
from docsim.text.look_alikes import FEWEST_LETTERS, FEWEST_WORDS, undo_look_alikes

Kind = Literal["look-alike", "invisible"]
_HAS_INVISIBLE, _HAS_LOOK_ALIKE = 1, 2
_SOFT_HYPHEN = 0xAD


def undisguise(text: str) -> tuple[str, list[tuple[int, int, Kind]]]:
    """The text as a reader sees it, and each word that was changed, in order."""
    if text.isascii() or not (signs := _signs(pa.array([text.encode(errors="replace")], TEXT))[0]):
        return text, []
    text, hidden = undo_invisible(text) if signs & _HAS_INVISIBLE else (text, [])
    text, replaced = undo_look_alikes(text)
    words: list[tuple[int, int, Kind]] = []
    kinds: dict[Kind, list[tuple[int, int]]] = {"look-alike": replaced, "invisible": hidden}
    for start, end, kind in sorted((*span, kind) for kind, spans in kinds.items() for span in spans):
        if words and start < words[-1][1]:  # A word with both is given once.
            words[-1] = words[-1][0], max(end, words[-1][1]), "look-alike"
        else:
            words.append((start, end, kind))
    return text, words


def may_be_disguised(texts: pa.Array) -> Array:
    """False for each text that `undisguise` leaves alone at a glance, as it does nearly all honest ones."""
    return _signs(texts) > 0


def _signs(texts: pa.Array) -> Array:
    signs = np.zeros(len(texts), np.uint8)
    _find_signs(*text_buffers(texts), character_kinds(), signs)
    return signs


@kernel
def _find_signs(text: Array, bounds: Array, kinds: Array, signs: Array) -> None:
    for string in range(len(signs)):
        at, end, highest = bounds[string], bounds[string + 1], np.uint8(0)
        for place in range(unsigned(at), unsigned(end)):
            highest = max(highest, text[place])
        if highest < 0xC7:  # No character above U+01BF.
            continue
        found = word = letters = whole = symbol_words = passing_words = previous = 0
        is_pending = has_symbol = has_look_alike = False
        while at <= end:
            code = signed(text[unsigned(at)]) if at < end else 0
            at += 1
            if code >= 0xC0:
                more = 1 if code < 0xE0 else 2 if code < 0xF0 else 3
                code &= 0x3F >> more
                for _ in range(min(more, end - at)):
                    code, at = code << 6 | (text[unsigned(at)] & 0x3F), at + 1
            kind = signed(kinds[unsigned(code)])
            if kind == INVISIBLE or code == _SOFT_HYPHEN:
                is_pending |= kind == INVISIBLE
                continue
            if is_pending and (previous & JOINABLE or 0x20 < previous >> 8 < 0x7F) and kind & JOINABLE:
                found |= _HAS_INVISIBLE
            previous, is_pending = kind | code << 8, False
            if kind & (SCRIPTS | SYMBOL):
                word, letters, has_symbol = word | kind, letters + 1, has_symbol or kind & SYMBOL > 0
                has_look_alike |= kind & (LATIN | DISTINCT | SYMBOL) == 0
            elif letters:
                scripts = word & SCRIPTS
                if scripts & (scripts - 1) and (has_look_alike or (word & DISTINCT and letters >= FEWEST_LETTERS)):
                    found |= _HAS_LOOK_ALIKE
                symbol_words += has_symbol and letters >= FEWEST_LETTERS and (word & LATIN > 0 or scripts == 0)
                passing_words += has_look_alike and letters > 1 and word & (LATIN | DISTINCT) == 0
                whole |= word if letters > 2 else word & LATIN
                word = letters = 0
                has_symbol = has_look_alike = False
        if symbol_words >= FEWEST_WORDS or (passing_words and whole & (LATIN | DISTINCT) == LATIN):
            found |= _HAS_LOOK_ALIKE
        signs[string] = found
