"""Text to terms, the slow and obvious way."""

import unicodedata

import Stemmer

from docsim.text.folding import fold
from docsim.text.languages import built_in_stop_words
from docsim.text.markup import plain_text

UNSPACED = ("CJK UNIFIED", "HIRAGANA", "KATAKANA", "HANGUL SYLLABLE", "THAI", "IDEOGRAPHIC ITERATION")


def plain_words(text):
    runs, kind = [], None
    for character in text:
        if unicodedata.category(character)[0] == "M" or character in "\u00ad\u200c\u200d\u2060\ufeff":
            if kind:
                runs[-1][1][-1] += character
            continue
        unspaced = unicodedata.name(character, "").startswith(UNSPACED)
        previous, kind = kind, character.isalnum() and ("unspaced" if unspaced else "spaced")
        if kind and kind != previous:
            runs.append((kind, []))
        if kind:
            runs[-1][1].append(character)
    words = []
    for kind, units in runs:
        pairs = kind == "unspaced" and len(units) > 1
        words += map(str.__add__, units, units[1:]) if pairs else ["".join(units)]
    return words


def field_words(record, language):
    """The folded words of each field, less stop words."""
    fields = [record.get("title"), record.get("abstract"), "; ".join(record.get("keywords") or []), record.get("text")]
    folded = [map(fold, plain_words(plain_text(field or ""))) for field in fields]
    return [[word for word in words if word and word not in built_in_stop_words(language)] for words in folded]


def stems(words, language):
    return words if language == "none" else Stemmer.Stemmer(language).stemWords(words)
