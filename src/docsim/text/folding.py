"""Makes the spellings of one word equal: Unicode form, letter case and accents."""

import re
import unicodedata

import pyarrow as pa
import pyarrow.compute as pc

from docsim.runtime import as_mask, rewrite

# Accents, Hebrew and Arabic vowel points, and invisible characters. The marks of Indic scripts and Thai spell the
# word, and so does the breve or diaeresis of Cyrillic й, ў and ї: they all stay.
_DROPPED = re.compile(
    "[\u0300-\u0305\u0307\u0309-\u036f]|(?<![иу])\u0306|(?<!і)\u0308"
    "|[\u0591-\u05c7\u0640\u064b-\u065f\u0670\u1ab0-\u1aff\u1dc0-\u1dff\u20d0-\u20ff]"
    "|[\u00ad\u200c\u200d\u2060\ufe00-\ufe0f\ufeff\U000e0100-\U000e01ef]"
)
# Letters whose accent Unicode does not treat as one.
_PLAIN_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe"})


def fold(word: str) -> str:
    if word.isascii():
        return word.lower()
    decomposed = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", word).casefold())
    return unicodedata.normalize("NFC", _DROPPED.sub("", decomposed)).translate(_PLAIN_LETTERS)


def fold_spellings(spellings: pa.Array) -> pa.Array:
    """Fold the scanner's spellings, whose ASCII letters are in lower case already."""
    return rewrite(spellings, ~as_mask(pc.string_is_ascii(spellings)), fold)
