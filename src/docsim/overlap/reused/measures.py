"""Measures pairs of documents, a bounded number of words at a time. Both engines end in this."""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from docsim.overlap.reused.alignment import Stretches, align
from docsim.overlap.reused.words import BLANK, MARK, STOCK, Wording, characters, words_of
from docsim.records import required
from docsim.runtime import Array, Ragged, Run, Spillable, bounds_of, shares
from docsim.runtime.keys import distinct

COLUMNS = pa.schema(
    [
        *required(id=pa.string(), other_id=pa.string(), words=pa.int64(), longest=pa.int64()),
        *required(covered=pa.float64(), other_covered=pa.float64()),
    ]
)
_TERMS_AT_ONCE = 1 << 16
_WORDS_AT_ONCE = 1 << 17
_FETCHED_AT_ONCE = 64  # Times _TERMS_AT_ONCE: a fetch may have to read all the spilled fields.
_BYTES_PER_TERM = 300  # While its document is split into words,
_BYTES_PER_WORD = 150  # and while that is aligned.


class Pairs(NamedTuple):
    ends: Array  # Two columns of documents.
    are_copies: Array

    def take(self, rows: Array | slice) -> "Pairs":
        return Pairs(self.ends[rows], self.are_copies[rows])


class Measures(NamedTuple):
    words: Array
    longest: Array
    covered: Array  # Two columns.

    def take(self, rows: Array | slice) -> "Measures":
        return Measures(*(column[rows] for column in self))

    def columns(self) -> list[Array]:
        return [self.words, self.longest, *self.covered.T.copy()]


class Spans(NamedTuple):
    """Passages, or stretches of them, in characters."""

    pairs: Array
    passages: Array
    own: Array  # Two columns: the start and the end.
    others: Array
    words: Array

    def joined(self) -> "Spans":
        """From stretches to their passages, ordered by pair and start."""
        firsts = np.flatnonzero(np.diff(self.passages, prepend=-1))
        bounds = np.append(firsts, len(self.pairs))
        order = np.lexsort((self.own[firsts, 0], self.pairs[firsts]))
        firsts, lasts = firsts[order], bounds[1:][order] - 1
        own, others = (np.column_stack([side[firsts, 0], side[lasts, 1]]) for side in (self.own, self.others))
        words = Ragged(self.words, bounds).sums(self.words)[order]
        return Spans(self.pairs[firsts], self.passages[firsts], own, others, words)


class WordStore:
    """The words of some documents, which are numbered from 0. They may be on disk."""

    def __init__(
        self, terms: Array, fetch: Callable[[Array], pa.Table], marks: Callable[[Array], Ragged], how: Wording, run: Run
    ) -> None:
        """Each document has about so many `terms`. For some, `fetch` gives id and text fields, and `marks` those."""

        def split(item: tuple[Array, pa.Table]) -> tuple[Spillable, Array]:
            words = words_of(item[1], marks(item[0]).values, how)
            kinds = words.values[:, MARK]
            sizes = [words.sizes, words.sums(kinds != BLANK), words.sums((kinds != BLANK) & (kinds != STOCK))]
            return run.memory.hold(words.values), np.column_stack(sizes)

        def with_records() -> Iterator[tuple[Array, pa.Table]]:
            for first in range(0, len(pieces), _FETCHED_AT_ONCE):
                some = pieces[first : first + _FETCHED_AT_ONCE]
                records = fetch(np.concatenate(some))
                yield from ((piece, records.slice(piece[0] - some[0][0], len(piece))) for piece in some)

        pieces, self._run = cut_into(terms, _TERMS_AT_ONCE), run
        with run.stage("words"):
            largest = sorted(int(terms[piece].sum()) for piece in pieces)[-run.workers.threads :]
            run.memory.require(_BYTES_PER_TERM * sum(largest), "the words of the paired documents")
            made = list(run.workers.map(split, with_records()))
        self._parts = [part for part, _ in made]
        self._firsts = bounds_of(list(map(len, pieces)))
        sizes = np.concatenate([np.empty((0, 3), np.int64), *(sizes for _, sizes in made)])
        self.sizes, self._all_words, self.own_words = sizes.T  # All rows, less blanks, and less stock text too.
        self._bounds = bounds_of(self.sizes)

    def take(self, documents: Array) -> Ragged:
        """`documents` ascend."""
        parts = []
        for part, some in Ragged.group(
            np.searchsorted(self._firsts, documents, "right") - 1, values=documents
        ).filled():
            first = self._bounds[self._firsts[part]]
            parts.append(self._parts[part].gather(self._bounds[some] - first, self._bounds[some + 1] - first))
        return Ragged.concatenate(parts)

    def stock_text(self, document: int) -> Array:
        """The start and the end of each stretch of it, in characters."""
        words = self.take(np.array([document])).values
        edges = np.flatnonzero(np.diff(words[:, MARK] == STOCK, prepend=False, append=False))
        return characters(words, edges[::2], edges[1::2] - 1)

    def measure(self, pairs: Pairs) -> Measures:
        """A pair without a passage has no words."""
        words, longest = np.zeros((2, len(pairs.ends)), np.int64)
        for passages in map(Spans.joined, self.stretches(pairs)):
            np.add.at(words, passages.pairs, passages.words)
            np.maximum.at(longest, passages.pairs, passages.words)
        wholes = np.where(pairs.are_copies[:, None], self._all_words[pairs.ends], self.own_words[pairs.ends])
        return Measures(words, longest, shares(words[:, None], wholes).clip(max=1))

    def stretches(self, pairs: Pairs) -> Iterator[Spans]:
        """Yield those of some pairs at a time, with the pairs in no order."""
        sizes, run = self.sizes[pairs.ends], self._run
        # A book is loaded once for many short texts.
        longer = pairs.ends[np.arange(len(sizes)), sizes.argmax(axis=1)]
        order = np.argsort(longer, kind="stable")
        costs = sizes.min(axis=1)[order] + sizes.max(axis=1)[order] * (np.diff(longer[order], prepend=-1) > 0)
        pieces = [order[piece] for piece in cut_into(costs, max(_WORDS_AT_ONCE, int(sizes.max(initial=0))))]
        loaded = sorted(int(self.sizes[distinct(pairs.ends[rows].ravel())].sum()) for rows in pieces)
        run.memory.require(_BYTES_PER_WORD * sum(loaded[-run.workers.threads :]), "the passages")

        def find(rows: Array) -> Spans:
            documents, ends = np.unique(pairs.ends[rows], return_inverse=True)
            words = self.take(documents)
            return _in_characters(align(words, ends.reshape(-1, 2), pairs.are_copies[rows]), rows, words.values)

        return run.stream("passages", find, pieces)


def cut_into(sizes: Array, size: int) -> list[Array]:
    """The positions of `sizes`, in pieces that add up to about `size`."""
    cuts = np.flatnonzero(np.diff(bounds_of(sizes)[:-1] // size, prepend=-1)).tolist()
    return [np.arange(start, stop) for start, stop in pairwise([*cuts, len(sizes)])]


def _in_characters(found: Stretches, rows: Array, words: Array) -> Spans:
    own, others = (characters(words, firsts, firsts + found.lengths - 1) for firsts in found.firsts.T)
    return Spans(rows[found.pairs], found.passages, own, others, found.lengths)
