"""Tells each record's language from the stop words that it uses."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from docsim.records import TEXT
from docsim.runtime import Array, kernel
from docsim.text.languages import LANGUAGES

_WORDS_LOOKED_AT = 256
# A language is told by at least this many distinct stop words, and one for every so many words looked at.
_MIN_STOP_WORDS = 3
_WORDS_PER_STOP_WORD = 32


class Evidence(NamedTuple):
    """What a batch of records shows. A set of languages is a bit mask over LANGUAGES."""

    told: Array  # Per record: the languages that fit best, or none when it is too short to tell.
    leads: Array  # Per language: the records in which no other has more stop words.
    hits: Array  # Per language: its distinct stop words, added up over the records.
    looked_at: Array  # One number: the words looked at.


class Detector:
    """Knows, for each stop word, the languages that have it."""

    def __init__(self, stop_words: Callable[[str], frozenset[str]]) -> None:
        self._masks: dict[str, int] = {}
        for number, language in enumerate(LANGUAGES):
            for word in stop_words(language):
                if len(word) > 1 or word > "\u03ff":  # A lone Latin or Greek letter is as often a symbol or an initial.
                    self._masks[word] = self._masks.get(word, 0) | 1 << number

    def languages_of(self, words: pa.Array | list[str]) -> Array:
        """For each folded word, the languages in which it is a stop word. A list is quicker for a few."""
        if isinstance(words, list):
            return np.array([self._masks.get(word, 0) for word in words], np.int64)
        positions = pc.index_in(words, pa.array(list(self._masks), TEXT)).fill_null(len(self._masks))
        return np.array([*self._masks.values(), 0], np.int64)[positions.to_numpy()]


def weigh_evidence(tokens: Array, bounds: Array, counted: Array, masks: Array) -> Evidence:
    """Look at the records `tokens[bounds[i]:bounds[i + 1]]` for which `counted[i]` holds."""
    totals = (np.zeros(size, np.int64) for size in (len(counted), len(LANGUAGES), len(LANGUAGES), 1))
    evidence = Evidence(*totals)
    scratch = np.full(len(masks), -1, np.int32), np.empty(_WORDS_LOOKED_AT, np.int64), np.zeros(64, np.int64)
    _weigh(tokens, bounds, counted, masks, scratch, evidence)
    return evidence


def summed(evidence: list[Evidence]) -> Evidence:
    """The totals alone, which are all that `main_language` needs."""
    totals = [
        sum((part[at] for part in evidence), np.zeros(size, np.int64))
        for at, size in enumerate((len(LANGUAGES), len(LANGUAGES), 1), 1)
    ]
    return Evidence(np.empty(0, np.int64), *totals)


def main_language(evidence: list[Evidence]) -> int:
    """The language that leads in the most records. English when all records together are too short to tell."""
    if not evidence:
        return 0
    main = int(np.argmax(sum(part.leads for part in evidence)))
    hits = sum(part.hits[main] for part in evidence)
    looked_at = sum(part.looked_at[0] for part in evidence)
    return main if hits >= max(_MIN_STOP_WORDS, looked_at / _WORDS_PER_STOP_WORD) else 0


def record_languages(evidence: Evidence, main: int) -> Array:
    """Each record's language: the main one, unless others fit the record better."""
    told = evidence.told
    first = np.bitwise_count((told & -told) - 1)
    return np.where((told == 0) | (told >> main & 1 == 1), main, first).astype(np.uint8)


@kernel
def _weigh(
    tokens: Array, bounds: Array, counted: Array, masks: Array, scratch: tuple[Array, ...], evidence: Evidence
) -> None:
    last_seen, found, votes = scratch
    for record in range(len(counted)):
        if not counted[record]:
            continue
        start, count = bounds[record], 0
        stop = min(bounds[record + 1], start + _WORDS_LOOKED_AT)
        for at in range(start, stop):
            word = tokens[at]
            found[count] = masks[word]
            count += (masks[word] != 0) & (last_seen[word] != record)
            last_seen[word] = record
        votes[:] = 0
        for word in range(count):
            for language in range(64):
                votes[language] += found[word] >> language & 1
        most = best = 0
        for count in votes:
            most = max(most, count)
        for language in range(len(evidence.hits)):
            evidence.hits[language] += votes[language]
            if most and votes[language] == most:
                evidence.leads[language] += 1
                best |= 1 << language
        evidence.looked_at[0] += stop - start
        if most >= _MIN_STOP_WORDS and most * _WORDS_PER_STOP_WORD >= stop - start:
            evidence.told[record] = best
