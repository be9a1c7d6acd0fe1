"""A text cut into what is shown of it. It is cut here, by characters, so no offset reaches a browser."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from docsim.html.alignment import End, Span
from docsim.overlap.leaving_out import Disguise, LeftOut
from docsim.runtime import Array

CONTEXT = 90  # Characters on each side of an excerpt.


class Marked(NamedTuple):
    """One end of a match, as it is shown."""

    number: int  # From 1: that of its source, or its own. It gives the colour.
    kind: str | None
    end: End


class Piece(NamedTuple):
    text: str
    is_same: bool
    disguise: str | None


class Stretch(NamedTuple):
    """Text that belongs to one match, or is left out for one reason, or neither."""

    pieces: list[Piece]
    marked: Marked | None
    left_out: str | None
    opens: list[Marked]  # The matches that begin here.


class Excerpt(NamedTuple):
    before: str
    stretches: list[Stretch]
    after: str
    marked: Marked


class Marker:
    """Marks one text. What is left out wins over any match, a passage over a section, and then the earlier match."""

    def __init__(
        self, text: str, left_out: Sequence[LeftOut] = (), disguised: Sequence[Disguise] = (), title: Sequence[str] = ()
    ) -> None:
        """`title` has what is shown for each of the text's first characters, as `by_character` gives it."""
        self.text, self._title = text, title
        self._reasons, self._disguises = [one["reason"] for one in left_out], [one["kind"] for one in disguised]
        self._left_out, self._disguised = (
            _owners((0, len(text)), [((one["start"], one["end"]), row) for row, one in enumerate(some)])
            for some in (left_out, disguised)
        )

    def whole(self, marks: Sequence[Marked], name_hidden: bool = False) -> list[Stretch]:
        """With `name_hidden`, a match that lies wholly under others still opens, so that a link can lead to it."""
        return list(self._stretches((0, len(self.text)), marks, name_hidden))

    def excerpt(self, marked: Marked, context: int = CONTEXT) -> Excerpt:
        start, end = marked.end.span
        before, after = self._shown(max(start - context, 0), start), self._shown(end, end + context)
        return Excerpt(
            "… " + before.split(" ", 1)[-1] if start > context else before,
            list(self._stretches((start, end), [marked], False)),
            after.rsplit(" ", 1)[0] + "\u00a0…" if end + context < len(self.text) else after,
            marked,
        )

    def _shown(self, start: int, end: int) -> str:
        return "".join(self._title[start:end]) + self.text[max(start, len(self._title)) : end]

    def _stretches(self, window: Span, marks: Sequence[Marked], name_hidden: bool) -> Iterator[Stretch]:
        shown = slice(*window)
        text, left_out, disguised = self.text[shown], self._left_out[shown], self._disguised[shown]
        passages = [(span, row) for row, marked in enumerate(marks) for span in marked.end.passages]
        owners = _owners(window, passages + [(marked.end.span, row) for row, marked in enumerate(marks)])
        owners[left_out >= 0] = -1
        is_same, opens = np.zeros(len(text), bool), defaultdict(list)
        for row, marked in enumerate(marks):
            for span in marked.end.same:
                is_same[_inside(window, span)] |= owners[_inside(window, span)] == row
            own = _inside(window, marked.end.span)
            if (is_shown := owners[own] == row).any() or name_hidden:
                opens[own.start + int(is_shown.argmax())].append(marked)
        for start, stop in pairwise(sorted({*_edges(owners, left_out), *opens})):
            edges = (start + edge for edge in _edges(is_same[start:stop], disguised[start:stop]))
            pieces = [
                Piece(
                    self._shown(window[0] + a, window[0] + b),
                    bool(is_same[a]),
                    self._disguises[disguised[a]] if disguised[a] >= 0 else None,
                )
                for a, b in pairwise(edges)
            ]
            reason = self._reasons[left_out[start]] if left_out[start] >= 0 else None
            yield Stretch(pieces, marks[owners[start]] if owners[start] >= 0 else None, reason, opens.get(start, []))


def _inside(window: Span, span: Span) -> slice:
    return slice(max(span[0] - window[0], 0), span[1] - window[0])


def _owners(window: Span, spans: Sequence[tuple[Span, int]]) -> Array:
    """For each character, the number of the first span that holds it, or -1."""
    owners = np.full(window[1] - window[0], -1, np.int32)
    for span, number in reversed(spans):
        owners[_inside(window, span)] = number
    return owners


def _edges(one: Array, other: Array) -> list[int]:
    """Both ends, and each place where either array changes."""
    changes = np.flatnonzero((one[1:] != one[:-1]) | (other[1:] != other[:-1])) + 1
    return [0, *changes.tolist(), len(one)] if len(one) else []
