"""Which words of a passage or a section are the same in both texts. Only those are ever coloured."""

from bisect import bisect
from collections.abc import Mapping, Sequence
from functools import cache, cached_property
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from docsim.overlap.leaving_out import Cleaner, LeftOut
from docsim.overlap.passages import Passage
from docsim.overlap.sections import Section
from docsim.records import Query
from docsim.runtime import Array
from docsim.settings import TextSettings
from docsim.text.analysed import Located, analyse, locate_terms
from docsim.text.analyser import Analyser

Span = tuple[int, int]
_SIDES = "", "other_"


class End(NamedTuple):
    """Where a match lies in one of its two texts."""

    span: Span
    passages: list[Span]
    same: list[Span]  # The runs of words that the other end has too.


class Match(NamedTuple):
    """A section with the passages in it, or a passage that is in none."""

    kind: str | None  # The section's.
    ends: tuple[End, End]


class Wording:
    """A text's words as they were compared: without disguises, and without those that do not count."""

    def __init__(self, text: str, left_out: Sequence[LeftOut] = ()) -> None:
        self._text, self._left_out = text, left_out

    @cached_property
    def _located(self) -> Located:
        plain = Cleaner(_analyser()).clean(Query.of(self._text)).query.text
        return locate_terms(analyse([[plain]], _analyser(), True)[0], 2)

    @cached_property
    def _counted(self) -> tuple[Array, Array, Array]:
        """The words' positions, starts and ends."""
        counts = np.ones(len(self._text), bool)
        for one in self._left_out:
            counts[one["start"] : one["end"]] = False
        positions = np.flatnonzero(counts[self._located.spans[:, 0]])
        starts, ends = self._located.spans[positions].T.copy()
        return positions, starts, ends

    def within(self, span: Span) -> tuple[Array, list[int]]:
        """The positions of the words in a span, and their hashes."""
        positions, starts, ends = self._counted
        some = positions[np.searchsorted(ends, span[0], "right") : np.searchsorted(starts, span[1])]
        return some, self._located.words[some].tolist()

    def has_term(self, positions: Array) -> bool:
        first, stop = np.searchsorted(self._located.kept, (positions[0], positions[-1] + 1))
        return bool(first < stop)

    def span_of(self, positions: Array) -> Span:
        return int(self._located.spans[positions[0], 0]), int(self._located.spans[positions[-1], 1])


def stock_in_source(stock: Sequence[Span], matches: Sequence[Match], one: Wording, other: Wording) -> list[LeftOut]:
    """Where a source repeats the text's stock phrases within a match. Unmarked, they would look like words that differ.

    `one` leaves nothing out.
    """
    found = set()
    for own, others in (match.ends for match in matches):
        places, words = other.within(others.span)
        hashes = np.array(words, np.uint64)
        for span in stock[max(bisect(stock, own.span[:1]) - 1, 0) : bisect(stock, own.span[1:])]:
            phrase = one.within((max(span[0], own.span[0]), min(span[1], own.span[1])))[1]
            for first in np.flatnonzero(hashes == np.uint64(phrase[0])) if phrase else ():
                if words[first : first + len(phrase)] == phrase:
                    found.add(other.span_of(places[first : first + len(phrase)]))
    return [LeftOut(start=start, end=end, reason="stock") for start, end in sorted(found)]


def find_matches(passages: Sequence[Passage], sections: Sequence[Section], one: Wording, other: Wording) -> list[Match]:
    """In the order of the first text."""
    spans = np.array([_spans(passage) for passage in passages], np.int64).reshape(-1, 2, 2)
    is_alone, matches = np.ones(len(passages), bool), []
    for section in sections:
        bounds = np.array(_spans(section))
        is_inside = is_alone & ((spans[..., 0] < bounds[:, 1]) & (spans[..., 1] > bounds[:, 0])).all(axis=1)
        is_alone &= ~is_inside
        matches.append(_match(section, list(compress(passages, is_inside)), one, other))
    matches += [_match(None, [passage], one, other) for passage in compress(passages, is_alone)]
    return sorted(matches, key=lambda match: match.ends[0].span)


def _match(section: Section | None, passages: list[Passage], one: Wording, other: Wording) -> Match:
    cores, whole = list(map(_spans, passages)), [_spans(section)] if section else []
    same = [run for core in cores for run in _same_runs(core, one, other, False)]
    same += [run for spans in whole for run in _same_runs(spans, one, other, True)]

    def end(side: int) -> End:
        starts, ends = zip(*(spans[side] for spans in cores + whole), strict=True)
        return End((min(starts), max(ends)), [core[side] for core in cores], [run[side] for run in same])

    return Match(section["kind"] if section else None, (end(0), end(1)))


def _same_runs(spans: Sequence[Span], one: Wording, other: Wording, needs_term: bool) -> list[tuple[Span, Span]]:
    """Outside a passage a run needs a term, since any two sentences have a "the" in common."""
    (places, words), (other_places, other_words) = one.within(spans[0]), other.within(spans[1])
    blocks = Levenshtein.opcodes(words, other_words, score_hint=32).as_matching_blocks()
    runs = ((places[block.a :][: block.size], other_places[block.b :][: block.size]) for block in blocks if block.size)
    return [(one.span_of(own), other.span_of(others)) for own, others in runs if not needs_term or one.has_term(own)]


def _spans(found: Mapping[str, Any]) -> list[Span]:
    return [(found[f"{side}start"], found[f"{side}end"]) for side in _SIDES]


@cache
def _analyser() -> Analyser:
    return Analyser(TextSettings())
