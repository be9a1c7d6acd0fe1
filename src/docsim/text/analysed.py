"""The terms of a few documents. For so few, plain Python is quicker than the collection's pipeline."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from docsim.records import FIELD_GAP, TEXT
from docsim.runtime import Array, digest
from docsim.text import detection
from docsim.text.analyser import Analyser
from docsim.text.folding import fold
from docsim.text.languages import LANGUAGES, stem_list
from docsim.text.markup import plain_text, plain_text_with_sources
from docsim.text.words import Words, split_words

_STRETCH = 24  # Words.
_MOST_OTHER_LANGUAGES = 3


class Analysed(NamedTuple):
    """One document's words, stop words among them."""

    tokens: Array  # Positions in `words` and `stems`.
    bounds: Array  # A range of `tokens` for each field.
    words: list[str]  # Distinct, and folded.
    stems: list[str | None]  # None for a stop word.
    spans: Array  # On request: each token's start and end in the document's text, in characters.
    language: str


def analyse(documents: Sequence[Sequence[str]], analyser: Analyser, with_spans: bool = False) -> list[Analysed]:
    """The same terms that a collection would have. A document is its fields."""
    scanned = [_scan(fields, with_spans) for fields in documents]
    folded = [list(map(fold, words.spellings.to_pylist())) for words, _ in scanned]
    languages = _languages([words for words, _ in scanned], folded, analyser)
    return [
        in_language(Analysed(words.tokens, words.bounds, own, [], spans, language), language, analyser)
        for (words, spans), own, language in zip(scanned, folded, languages, strict=True)
    ]


def in_language(document: Analysed, language: str, analyser: Analyser) -> Analysed:
    """The document with this language's stop words and stems."""
    stop_words, stems = analyser.stop_words(language), stem_list(document.words, language)
    terms = [None if word in stop_words else stem for word, stem in zip(document.words, stems, strict=True)]
    return document._replace(stems=terms, language=language)


def other_languages(document: Analysed, analyser: Analyser) -> list[str]:
    """The few languages that fit the most stretches of a document better than its own."""
    if analyser.language is not None:
        return []
    bounds = np.append(np.arange(0, len(document.tokens), _STRETCH), len(document.tokens))
    masks, own = analyser.detector.languages_of(document.words), LANGUAGES.index(document.language)
    evidence = detection.weigh_evidence(document.tokens, bounds, np.ones(len(bounds) - 1, bool), masks)
    stretches = Counter(number for number in detection.record_languages(evidence, own).tolist() if number != own)
    return [LANGUAGES[number] for number, _ in stretches.most_common(_MOST_OTHER_LANGUAGES)]


def _scan(fields: Sequence[str], with_spans: bool) -> tuple[Words, Array]:
    stripped = list(map(plain_text_with_sources, fields)) if with_spans else []
    plain = [text for text, _ in stripped] if with_spans else map(plain_text, fields)
    # A lone surrogate is not UTF-8. Its stand-in is one character too, so the offsets hold.
    encoded = [text.encode(errors="replace") for text in plain]
    words = split_words(pa.array(encoded, TEXT), with_spans=with_spans)
    spans, offset = np.empty(words.spans.shape, np.int64), 0
    for field, (_, sources) in enumerate(stripped):
        own = slice(words.bounds[field], words.bounds[field + 1])
        character_starts = np.flatnonzero(np.frombuffer(encoded[field], np.uint8) & 0xC0 != 0x80)
        starts, ends = np.searchsorted(character_starts, words.spans[own]).T
        spans[own, 0], spans[own, 1] = offset + sources[starts, 0], offset + sources[ends - 1, 1]
        offset += len(fields[field]) + len(FIELD_GAP) if fields[field] else 0
    return words, spans


def _languages(scanned: list[Words], folded: list[list[str]], analyser: Analyser) -> list[str]:
    if analyser.language is not None:
        return [LANGUAGES[analyser.language]] * len(scanned)
    evidence = [
        detection.weigh_evidence(
            words.tokens, words.bounds[[0, -1]], np.ones(1, bool), analyser.detector.languages_of(own)
        )
        for words, own in zip(scanned, folded, strict=True)
    ]
    main = detection.main_language(evidence) if analyser.main_language is None else analyser.main_language
    return [LANGUAGES[detection.record_languages(found, main)[0]] for found in evidence]


class Located(NamedTuple):
    """One document's words, stop words among them."""

    words: Array  # A hash of each folded word.
    spans: Array  # Each word's start and end, in characters.
    kept: Array  # The positions of the words that are terms.
    terms: Array  # A hash of the stem of each of those,
    fields: Array  # the number of its field,
    is_blank: Array  # and whether it only stands for text that is left out.


def locate_terms(document: Analysed, min_letters: int, blanks: Sequence[tuple[int, int]] = ()) -> Located:
    """A word under `min_letters` is no term, unless it is a number. `blanks` are ranges of characters, in order."""
    is_term = [
        stem is not None and (len(word) >= min_letters or word.isdigit())
        for word, stem in zip(document.words, document.stems, strict=True)
    ]
    kept = np.flatnonzero(np.array(is_term, bool)[document.tokens])
    words, stems = (digest(pa.array(strings, TEXT)) for strings in (document.words, document.stems))
    fields = np.searchsorted(document.bounds, kept, "right") - 1
    is_blank = np.searchsorted(np.ravel(blanks), document.spans[kept, 0], "right") % 2 == 1
    return Located(words[document.tokens], document.spans, kept, stems[document.tokens[kept]], fields, is_blank)
