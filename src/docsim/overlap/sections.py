"""Sections: stretches of one text that were taken from the other, however they were reworded."""

import re
from functools import reduce
from typing import Literal, NamedTuple

import numpy as np
from typing_extensions import TypedDict

from docsim.overlap.alignment import Chains
from docsim.overlap.phrase_index import SHARED_RUN
from docsim.overlap.tiling import Tile, tile
from docsim.runtime import Array
from docsim.text.analysed import Located

FEWEST_TERMS = 12
_EVIDENCE = 22
_GAP, _OTHER_GAP = 20, 40  # Terms between the chains of one section.
_CLOSE, _OWN_TERMS = 3, 8  # The evidence for each term of a close copy, and the terms that part two of those.
_GROUPS_SKIPPED = 2  # Stray chains that may lie in such a gap.
# A summary is loose chains that follow each other, from a stretch some times as long.
_LOOSE, _SUMMARY_GAP, _SHORTENING, _LONGEST_SUMMARISED = 3, 30, 3, 800
_TERMS_TO_SENTENCE_END = 6
_COPIED_SHARE, _EDITED_SHARE = 0.9, 0.5
_SENTENCE_END = re.compile(r"[.!?…؟।][^\w\s]{0,3}(?=\s|\Z)|[。！？]|(?=\n\s*\n|\s{20})")


class Section(TypedDict):
    start: int
    end: int
    other_start: int
    other_end: int
    kind: Literal["copied", "edited", "reworded"]


class Stretch(NamedTuple):
    """A section in terms. Both ends are included."""

    first: int
    last: int
    other_first: int
    other_last: int
    evidence: float

    @property
    def size(self) -> int:
        return self.last - self.first + 1

    def joined(self, later: "Stretch") -> "Stretch":
        others = min(self.other_first, later.other_first), max(self.other_last, later.other_last)
        return Stretch(self.first, later.last, *others, self.evidence + later.evidence)


class Side(NamedTuple):
    text: str
    located: Located


def hints_from(tiles: list[Tile], count: int) -> Array:
    hints = np.full(count, -1)
    for start, other_start, size in tiles:
        hints[start : start + size] = np.arange(other_start, other_start + size)
    return hints


def find_stretches(chains: Chains) -> list[Stretch]:
    """In order. They overlap only in the other text."""
    if chains.evidence.sum() < _EVIDENCE:
        return []
    near = _join_near(
        [Stretch._make([*bounds, evidence]) for bounds, evidence in zip(*(one.tolist() for one in chains), strict=True)]
    )
    return [one for one in _join_summaries(near) if one.evidence >= _EVIDENCE and one.size >= FEWEST_TERMS]


def sections_of(stretches: list[Stretch], one: Side, other: Side) -> list[Section]:
    """From terms to characters. A copy ends with its last equal word, and any other with a nearby full stop."""
    sections: list[Section] = []
    words, other_words = one.located.words, other.located.words
    for stretch in stretches:
        (first, last), (other_first, other_last) = _sentences(one, *stretch[:2]), _sentences(other, *stretch[2:4])
        tiles = tile(words[first : last + 1], other_words[other_first : other_last + 1], SHARED_RUN)
        matched = int(np.diff(one.located.kept[[stretch.first, stretch.last]])[0]) + 1
        other_matched = int(np.diff(other.located.kept[[stretch.other_first, stretch.other_last]])[0]) + 1
        start, other_start, size = max(tiles, key=lambda run: run[2], default=(0, 0, 0))
        kind: Literal["copied", "edited", "reworded"] = "reworded"
        if size >= _COPIED_SHARE * max(matched, other_matched):
            kind, first, other_first = "copied", first + start, other_first + other_start
            last, other_last = first + size - 1, other_first + size - 1
        elif sum(run[2] for run in tiles) >= _EDITED_SHARE * matched:
            kind = "edited"
        (start, end), (other_start, other_end) = (
            _characters(one, first, last),
            _characters(other, other_first, other_last),
        )
        if sections and sections[-1]["end"] > start:  # They meet within a sentence.
            start = sections[-1]["end"] = max(int(one.located.spans[one.located.kept[stretch.first], 0]), start)
        sections.append(Section(start=start, end=end, other_start=other_start, other_end=other_end, kind=kind))
    return sections


def _join_near(chains: list[Stretch]) -> list[Stretch]:
    groups: list[Stretch] = []
    for chain in chains:
        for at in range(len(groups) - 1, max(len(groups) - 2 - _GROUPS_SKIPPED, -1), -1):
            group = groups[at]
            other_gap = max(chain.other_first - group.other_last, group.other_first - chain.other_last)
            is_near = chain.first - group.last <= _GAP and other_gap <= _OTHER_GAP
            if is_near and not _stand_apart(group, chain):
                chain = group.joined(chain)
                del groups[at:]
            if chain.first == group.first or group.evidence >= _EVIDENCE:
                break
        groups.append(chain)
    return groups


def _stand_apart(group: Stretch, chain: Stretch) -> bool:
    """Two close copies, between which the text has words of its own, or two uses of one stretch."""
    added = (chain.first - group.last) - (chain.other_first - group.other_last)
    shared = min(group.other_last, chain.other_last) - max(group.other_first, chain.other_first)
    are_close = all(one.evidence >= _CLOSE * one.size for one in (group, chain))
    is_repeat = 4 * shared > 3 * min(group.size, chain.size) and min(group.size, chain.size) >= FEWEST_TERMS
    return min(group.evidence, chain.evidence) >= _EVIDENCE and added > _OWN_TERMS and (are_close or is_repeat)


def _join_summaries(groups: list[Stretch]) -> list[Stretch]:
    def is_loose(group: Stretch) -> bool:
        return group.evidence < max(_EVIDENCE, _LOOSE * group.size)

    series: list[list[Stretch]] = []
    for group in groups:
        if not (
            series
            and is_loose(group)
            and is_loose(series[-1][-1])
            and group.first - series[-1][-1].last <= _SUMMARY_GAP
        ):
            series.append([])
        series[-1].append(group)
    found = []
    for some in series:
        whole = reduce(Stretch.joined, some)
        is_summary = _SHORTENING * whole.size <= whole.other_last - whole.other_first <= _LONGEST_SUMMARISED
        found += [whole] if is_summary else some
    return found


def _sentences(side: Side, first_term: int, last_term: int) -> tuple[int, int]:
    """The first and the last word: those of the sentences, where only a few terms lie between."""
    text, (_, spans, kept, *_) = side
    edges = []
    for term, step in ((first_term, -1), (last_term, 1)):
        word, beyond = int(kept[term]), term + step * (_TERMS_TO_SENTENCE_END + 1)
        edges.append(word)
        for at in range(word, kept[beyond] if 0 <= beyond < len(kept) else -1 if step < 0 else len(spans), step):
            before = at + min(step, 0)  # The gap that lies beyond this word follows that one.
            if not 0 <= before < len(spans) - 1 or _SENTENCE_END.search(
                text, spans[before, 1], spans[before + 1, 0] + 1
            ):
                edges[-1] = at
                break
    return edges[0], edges[1]


def _characters(side: Side, first: int, last: int) -> tuple[int, int]:
    start, end = int(side.located.spans[first, 0]), int(side.located.spans[last, 1])
    stop = _SENTENCE_END.match(side.text, end)
    return start, stop.end() if stop else end
