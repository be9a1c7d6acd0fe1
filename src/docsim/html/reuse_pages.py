"""The page of each document in the report of `reuse`. One text is held at a time, and only so much of it is kept."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from docsim.html.alignment import End
from docsim.html.marking import Marked, Marker, Stretch
from docsim.html.typesetting import by_character
from docsim.html.views import Notes, notes_on
from docsim.overlap.leaving_out import LeftOut
from docsim.overlap.reused.measures import Spans
from docsim.overlap.reused.pipeline import Reuse
from docsim.overlap.reused.repeats import Repeats
from docsim.runtime import Array, bounds_of

# In characters: of all passages; of all whole texts, and the most of one.
_PASSAGE_BUDGET = 1_500_000
_TEXT_BUDGET, _LONGEST_TEXT = 3_000_000, 40_000
_CONTEXT = 200
_MOST_BESIDE = 3
_MOST_USES = 3  # That are marked, of one passage.


class Partner(NamedTuple):
    pair: int
    side: int  # Of the page's own document, in that pair.
    document: int


class Passage(NamedTuple):
    """As much of one as is shown."""

    ends: tuple[End, End]
    words: int


class Beside(NamedTuple):
    number: int  # Of the partner on this page, from 1.
    passage: int  # Its position among those of the pair.
    partner: Partner
    words: int
    uses: int  # In the page's own document.


class Row(NamedTuple):
    stretches: list[Stretch]
    beside: Sequence[Beside] = ()
    more_partners: int = 0
    omitted: int = 0  # Characters that are not shown, after these.


class Page(NamedTuple):
    document: int
    partners: list[Partner]
    rows: list[Row]
    notes: Notes
    cut_passages: int  # Those that are not shown whole.


class Pages:
    """For these documents and the first `count` pairs. `excerpts` has the passages, by pair, side and position."""

    def __init__(self, found: Reuse, count: int, documents: Sequence[int]) -> None:
        self._found, self._passages, self._cut = found, defaultdict[int, list[Passage]](list), Counter[int]()
        allowances = _allowances(found, count)
        for stretches in found.store.stretches(found.pairs.take(slice(count))):
            self._choose(stretches, allowances)
        partners = defaultdict(list)
        for pair, (one, other) in enumerate(found.documents[found.pairs.ends[:count]].tolist()):
            partners[one].append(Partner(pair, 0, other))
            partners[other].append(Partner(pair, 1, one))

        self.excerpts: dict[tuple[int, int, int], list[Stretch]] = {}
        pages, longest = dict.fromkeys(documents), min(_TEXT_BUDGET // max(len(documents), 1), _LONGEST_TEXT)
        for document in {**pages, **partners}:
            text = self._text(document, partners[document])
            for pair, side, _ in partners[document]:
                for number, passage in enumerate(self._passages[pair]):
                    end = passage.ends[side]
                    self.excerpts[pair, side, number] = text.show(*end.span, [Marked(0, None, end)])
            if document in pages:
                rows = list(self._rows(text, partners[document], len(text.text) <= longest))
                cut = sum(self._cut[partner.pair] for partner in partners[document])
                pages[document] = Page(
                    document, partners[document], rows, notes_on(text.text, text.left_out, text.disguised), cut
                )
        self.pages = list(pages.values())

    def _choose(self, stretches: Spans, allowances: Array) -> None:
        """Each pair's longest passages, until its allowance is used up."""
        passages, sides = stretches.joined(), (stretches.own, stretches.others)
        for row in np.argsort(-passages.words, kind="stable").tolist():
            pair, spans = int(passages.pairs[row]), (passages.own[row].tolist(), passages.others[row].tolist())
            room, size = int(allowances[pair]), max(end - start for start, end in spans)
            allowances[pair] -= size
            self._cut[pair] += size > room
            if room >= min(size, _CONTEXT):
                own = slice(*np.searchsorted(stretches.passages, passages.passages[row] + np.arange(2)))
                one, other = (
                    _end(start, min(end, start + room), same[own])
                    for (start, end), same in zip(spans, sides, strict=True)
                )
                self._passages[pair].append(Passage((one, other), int(passages.words[row])))

    def _text(self, document: int, partners: list[Partner]) -> "_Text":
        found = self._found
        query = found.query(document)
        _, left_out, disguised = found.cleaner.clean(query)
        if partners and not found.pairs.are_copies[[partner.pair for partner in partners]].any():
            stock = found.store.stock_text(found.pairs.ends[partners[0].pair, partners[0].side]).tolist()
            left_out = left_out + [LeftOut(start=start, end=end, reason="stock") for start, end in stock]
        return _Text(query.text, left_out, disguised, by_character(query.fields[0]))

    def _marks(self, partners: list[Partner]) -> Iterator[tuple[Marked, Beside]]:
        if not partners:
            return
        found = self._found
        repeats = Repeats(found.store.take(found.pairs.ends[[partners[0].pair], partners[0].side]).values)
        for number, one in enumerate(partners, 1):
            passages = self._passages[one.pair]
            ends = [passage.ends[one.side] for passage in passages]
            # What looks like a second use may be a passage of its own that is not shown.
            shifts = [[]] * len(ends) if self._cut[one.pair] else repeats.find([end.span for end in ends])
            for place, (passage, end, again) in enumerate(zip(passages, ends, shifts, strict=True)):
                beside = Beside(number, place, one, passage.words, 1 + len(again))
                yield Marked(number, None, end), beside
                for shift in again[: _MOST_USES - 1]:
                    (span,), same = (repeats.moved(end.span, shift, parts) for parts in ([end.span], end.same))
                    yield Marked(number, None, End(span, [], same)), beside

    def _rows(self, text: "_Text", partners: list[Partner], is_whole: bool) -> Iterator[Row]:
        """Passages that overlap are one row, in which the partner with more words gives the colour."""
        marks = sorted(self._marks(partners), key=lambda mark: mark[0].end.span)
        reached = np.maximum.accumulate([0, *(marked.end.span[1] for marked, _ in marks)]).tolist()
        firsts = [row for row, (marked, _) in enumerate(marks) if marked.end.span[0] >= reached[row]]
        for first, last in pairwise([*firsts, len(marks)]):
            start = marks[first][0].end.span[0]
            yield from text.between(reached[first], start, is_whole)
            own, beside = zip(*sorted(marks[first:last], key=lambda mark: mark[0].number), strict=True)
            numbers = list(dict.fromkeys(one.number for one in beside))
            shown = [one for one in beside if one.number in numbers[:_MOST_BESIDE]]
            yield Row(text.show(start, text.closed(reached[last]), own), shown, len(numbers[_MOST_BESIDE:]))
        yield from text.between(reached[-1], len(text.text), is_whole)


class _Text(NamedTuple):
    text: str
    left_out: list[Any]
    disguised: list[Any]
    title: list[str]

    def show(self, start: int, end: int, marks: Sequence[Marked] = ()) -> list[Stretch]:
        """A Marker takes memory by the length of its text, so it gets this part alone."""

        def moved(spans: Sequence[tuple[int, int]]) -> list[tuple[int, int]]:
            return [(first - start, last - start) for first, last in spans]

        left_out, disguised = (
            [
                one | {"start": one["start"] - start, "end": one["end"] - start}
                for one in some
                if one["end"] > start and one["start"] < end
            ]
            for some in (self.left_out, self.disguised)
        )
        ends = (End(moved([one.end.span])[0], [], moved(one.end.same)) for one in marks)
        own = [one._replace(end=end) for one, end in zip(marks, ends, strict=True)]
        return Marker(self.text[start:end], left_out, disguised, self.title[start:end]).whole(own)

    def closed(self, end: int) -> int:
        """With the mark that closes a passage, which would else stand on a line of its own."""
        return end + self.text.startswith(tuple(".,;:!?。"), end)

    def between(self, start: int, end: int, is_whole: bool) -> Iterator[Row]:
        """Text in no passage."""
        start = start and self.closed(start)
        while start < end and self.text[start].isspace():
            start += 1
        while start < end and self.text[end - 1].isspace():
            end -= 1
        if not is_whole and end - start > 3 * _CONTEXT:
            cut = max(self.text.rfind(" ", start, start + _CONTEXT), start + _CONTEXT // 2)
            start, before = self.text.find(" ", end - _CONTEXT, end) + 1 or end - _CONTEXT, self.show(start, cut)
            yield Row(before, omitted=start - cut)
        if start < end:
            yield Row(self.show(start, end))


def _allowances(found: Reuse, count: int) -> Array:
    """The characters that each pair may show: all that it has, up to the one limit at which all fit the budget."""
    needs = np.zeros(count, np.int64)
    for passages in map(Spans.joined, found.store.stretches(found.pairs.take(slice(count)))):
        np.add.at(needs, passages.pairs, np.maximum(np.diff(passages.own), np.diff(passages.others)).ravel())
    ascending = np.sort(needs)
    limits = (_PASSAGE_BUDGET - bounds_of(ascending)[:-1]) // np.arange(count, 0, -1)
    return np.minimum(needs, limits.max(initial=0))


def _end(start: int, end: int, same: Array) -> End:
    return End((start, end), [], [(first, last) for first, last in same[same[:, 0] < end].tolist()])
