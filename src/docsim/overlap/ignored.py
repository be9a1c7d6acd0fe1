"""Finds the text of ignored files in a document, however it is wrapped, punctuated or lightly edited."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from docsim.records import TEXT
from docsim.runtime import Array, as_mask, digest
from docsim.runtime.hashing import GOLDEN
from docsim.text.folding import fold, fold_spellings
from docsim.text.markup import plain_text_with_sources, strip_markup
from docsim.text.words import UNSPACED_PATTERN, split_words

_SEED = 3  # Words in a row, from which a match grows.
_MOST_EDITED = 3  # Words in a row that may differ within a match.
_ENOUGH = 8  # Matched words. Fewer may be a common phrase,
_ENOUGH_OF_A_LINE, _SHARE_OF_A_LINE = 5, 0.7  # unless they are most of an ignored line or sentence.
_MOST_PLACES = 16  # At which a match may begin with one seed. One that is under way goes on at any.
_MOST_PIECES = 4  # Over which a short line may have been wrapped.
_BROKEN_WORD = re.compile(r"(?<=[^\W\d_])[-‐\u00ad][ \t]*\r?\n[ \t]*(?=[^\W\d_])")
_PIECE_END = re.compile(r"[\n\r\t\f|。？！：]|[.?!:][\"'”’)*_]*\s")
# Not one that only wraps a sentence, and leaves its last word or two on a line of their own.
_LINE_END = re.compile(r"(?<![^\n]{39}[a-z,])(?<![^\n]{39}[a-z,]\r)[\n\r\f]|\n(?![a-z]|[^\W\d]+(?: \w+)?\.)")
_NUMBERING = re.compile(r"\d+|[a-z]|[ivx]{1,4}")
_UNSPACED = re.compile(UNSPACED_PATTERN)


class _Words(NamedTuple):
    folded: list[str]
    spans: list[list[int]]
    pieces: list[int]  # The first word of each line, sentence or label, and then the number of words.
    lines: set[int]  # The same for lines alone.


@dataclass
class _Match:
    start: int  # In the document's words,
    end: int
    other_start: int  # and in the ignored ones.
    other_end: int
    matched: int


class Ignored:
    def __init__(self, texts: Sequence[str]) -> None:
        self._words: list[str] = []
        self._pieces = [0]
        self._short: set[str] = set()  # The letters of each piece, and each line, that is too short to grow a match.
        openings = []
        for own in map(_split, texts):
            self._pieces += [len(self._words) + piece for piece in own.pieces[1:]]
            self._words += own.folded
            for first, last in {*pairwise(own.pieces), *pairwise(sorted(own.lines))}:
                words = _unnumbered(own.folded[first:last])
                if 0 < len(words) < 2 * _ENOUGH and (len(words) >= _SEED or first in own.lines):
                    self._short.add("".join(words))
                    openings.append(words[:_SEED])
        self._places: dict[tuple[str, ...], list[int]] = {}
        for place, seed in enumerate(_seeds(self._words)):
            self._places.setdefault(seed, []).append(place)
        self._seed_keys = _keys(list(self._places), _SEED)
        self._opening_keys = {size: _keys([one for one in openings if len(one) == size], size) for size in (1, 2, 3)}

    def find(self, text: str) -> list[tuple[int, int]]:
        """In characters, and in order."""
        own = _split(text)
        spans: list[tuple[int, int]] = []
        done = -1
        for first, last in sorted([*self._long_matches(own), *self._short_matches(own)]):
            start = spans.pop()[0] if first <= done else own.spans[first][0]
            done = max(done, last)
            spans.append((start, own.spans[done - 1][1]))
        return spans

    def may_be_in(self, texts: pa.Array) -> Array:
        """False only for texts in which `find` finds nothing."""
        words = split_words(strip_markup(texts))
        hashes = digest(fold_spellings(words.spellings))[words.tokens]

        def hits(keys: pa.Array, size: int) -> Array:
            found = as_mask(pc.is_in(pa.array(_run_keys(hashes, size)), keys)) if len(keys) else np.zeros(0, bool)
            return np.diff(np.searchsorted(np.flatnonzero(found), words.bounds))

        suspect = (hits(self._seed_keys, _SEED) > 1) | (hits(self._opening_keys[_SEED], _SEED) > 0)
        # One or two words count only where they begin a line.
        has_lines = as_mask(pc.match_substring_regex(texts, r"[\n\r\f]|^.{0,80}(?:[.?!:|\t。？！：]\B|$)"))
        suspect |= has_lines & (hits(self._opening_keys[1], 1) + hits(self._opening_keys[2], 2) > 0)
        return suspect | as_mask(pc.match_substring_regex(texts, "[-‐\u00ad][ \t]*\r?\n"))

    def _long_matches(self, own: _Words) -> Iterator[tuple[int, int]]:
        for match in self._grow(own.folded):
            # Two characters of an unspaced script are about one word, and each begins a token.
            matched = match.matched / (2 if _UNSPACED.match(own.folded[match.start]) else 1)
            first, last = _around(self._pieces, match.other_start, match.other_end)
            if matched >= _ENOUGH or (
                matched >= _ENOUGH_OF_A_LINE and match.matched >= _SHARE_OF_A_LINE * (last - first)
            ):
                # Words that were edited at either end of a sentence go with it.
                start, end = _around(own.pieces, match.start, match.end)
                before = match.start - start, match.other_start - first
                after = end - match.end, last - match.other_end
                yield (start if _is_edit(*before) else match.start), (end if _is_edit(*after) else match.end)

    def _grow(self, words: list[str]) -> Iterator[_Match]:
        """Chains of seeds that are in the same order on both sides, and close together."""
        growing: list[_Match] = []
        for at, seed in enumerate(_seeds(words)):
            if not (places := self._places.get(seed)):
                continue
            yield from (match for match in growing if at - match.end > _MOST_EDITED + _SEED - 1)
            growing = [match for match in growing if at - match.end <= _MOST_EDITED + _SEED - 1]
            reached: dict[int, _Match] = {}
            for match in growing:
                if (place := self._next_place(match, words, at, places)) is not None:
                    between = set(words[match.end : at]) & set(self._words[match.other_end : place])
                    match.matched += min(_SEED, at + _SEED - match.end) + len(between)
                    match.end, match.other_end = at + _SEED, place + _SEED
                    reached.setdefault(place, match)
            # Of those that have met, the oldest goes on.
            growing = [one for one in growing if one.end < at + _SEED or reached[one.other_end - _SEED] is one]
            new = (
                [place for place in places[:_MOST_PLACES] if place not in reached]
                if len(growing) < _MOST_PLACES
                else []
            )
            growing += [_Match(at, at + _SEED, place, place + _SEED, _SEED) for place in new]
        yield from growing

    def _next_place(self, match: _Match, words: list[str], at: int, places: list[int]) -> int | None:
        expected = match.other_end + at - match.end
        low = bisect_left(places, max(expected - _MOST_EDITED, match.other_end - _SEED + 1))
        near = places[low : bisect_right(places, expected + _MOST_EDITED)]
        if (place := min(near, key=lambda place: abs(place - expected), default=None)) is None:
            return None
        theirs = self._words[match.other_end : place]
        return place if sum(word not in theirs for word in words[match.end : at]) <= _MOST_EDITED else None

    def _short_matches(self, own: _Words) -> Iterator[tuple[int, int]]:
        """Headings, labels and questions, where they stand alone as they do in the ignored text."""
        for number, first in enumerate(own.pieces):
            for last in own.pieces[number + 1 : number + 1 + _MOST_PIECES]:
                if last - first > 3 * _ENOUGH:
                    break
                words = _unnumbered(own.folded[first:last])
                if "".join(words) in self._short and (len(words) >= _SEED or first in own.lines):
                    yield first, last


def _split(text: str) -> _Words:
    plain, sources = plain_text_with_sources(_BROKEN_WORD.sub(lambda gap: "\u2060" * len(gap[0]), text))
    encoded = plain.encode(errors="replace")
    words = split_words(pa.array([encoded], TEXT), with_spans=True)
    starts, ends = np.searchsorted(np.flatnonzero(np.frombuffer(encoded, np.uint8) & 0xC0 != 0x80), words.spans).T
    distinct = list(map(fold, words.spellings.to_pylist()))

    def firsts(pattern: re.Pattern[str]) -> set[int]:
        after = np.searchsorted(starts, [found.end() for found in pattern.finditer(plain)])
        return {0, len(starts), *after.tolist()}

    spans = np.column_stack([sources[starts, 0], sources[ends - 1, 1]]).tolist()
    folded = [distinct[token] for token in words.tokens.tolist()]
    return _Words(folded, spans, sorted(firsts(_PIECE_END)), firsts(_LINE_END))


def _seeds(words: list[str]) -> Iterator[tuple[str, ...]]:
    return zip(*(words[shift:] for shift in range(_SEED)), strict=False)


def _unnumbered(words: list[str]) -> list[str]:
    """A template's numbers are often made by the word processor, and then are in no text but the PDF's."""
    return words[next((at for at, word in enumerate(words) if not _NUMBERING.fullmatch(word)), len(words)) :]


def _around(pieces: list[int], start: int, end: int) -> tuple[int, int]:
    return pieces[bisect_right(pieces, start) - 1], pieces[bisect_left(pieces, end)]


def _is_edit(words: int, ignored_words: int) -> bool:
    return 0 < ignored_words <= _MOST_EDITED + 1 and words <= min(ignored_words + 1, _MOST_EDITED)


def _run_keys(hashes: Array, size: int) -> Array:
    """A key for each run of so many words."""
    keys = hashes[: max(len(hashes) - size + 1, 0)]
    for shift in range(1, size):
        keys = keys * GOLDEN + hashes[shift : shift + len(keys)]
    return keys


def _keys(runs: Sequence[Sequence[str]], size: int) -> pa.Array:
    hashes = digest(pa.array([word for run in runs for word in run], TEXT))
    return pa.array(np.unique(_run_keys(hashes, size)[::size]))
