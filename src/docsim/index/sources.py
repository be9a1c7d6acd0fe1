"""The indexed documents that a new one shares text with."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from docsim.index.sequences import as_hashes
from docsim.index.snapshot import Snapshot
from docsim.index.windows import related_to_windows
from docsim.overlap.alignment import Aligner
from docsim.overlap.fingerprints import fingerprints, own_places
from docsim.overlap.phrase_index import KNOWN_RUN, MIN_LETTERS, SHARED_RUN
from docsim.overlap.repeats import RunTable, within_runs
from docsim.overlap.sections import FEWEST_TERMS, Stretch, find_stretches
from docsim.runtime import Array, Ragged, bounds_of, how_many
from docsim.runtime.keys import first_of, pair, second_of
from docsim.text.analysed import Analysed, locate_terms

_TOKENS_PER_READ = 1 << 21
_MOST_ALIGNED = 200  # Of the texts that short runs lead to, those with the most.


class Sequence:
    """A document's stem hashes with a zero after each field, and which of them are not stock text."""

    def __init__(self, document: Analysed, stock: Array, blanks: list[tuple[int, int]]) -> None:
        self.located = locate_terms(document, MIN_LETTERS, blanks)
        self.places = np.arange(len(self.located.terms)) + self.located.fields  # Of each located term.
        self.hashes = np.zeros(len(self.places) + len(document.bounds) - 1, np.uint64)
        self.hashes[self.places] = self.located.terms
        self.own = own_places(self.hashes, stock)
        self.own[self.places[self.located.is_blank]] = 0
        self.own_terms = int(np.count_nonzero(self.own))


class Checked(Sequence):
    """The document that is checked."""

    def __init__(self, document: Analysed, stock: Array, blanks: list[tuple[int, int]]) -> None:
        super().__init__(document, stock, blanks)
        self.short_runs, self.long_runs = RunTable(self.hashes, SHARED_RUN), RunTable(self.hashes, KNOWN_RUN)
        self.document, self.is_own = document, self.own[self.places] > 0
        self.aligner = Aligner(self.located.terms, self.is_own)

    def terms_within(self, stretches: list[Stretch]) -> Array:
        """For each located term: whether it lies in one of these, and is not stock text."""
        is_inside = np.zeros(len(self.places), bool)
        for stretch in stretches:
            is_inside[stretch.first : stretch.last + 1] = True
        return is_inside & self.is_own

    def words_within(self, is_marked: Array) -> Array:
        """For each word: whether it lies in a stretch of two or more terms at marked places."""
        kept, is_marked = self.located.kept, is_marked[self.places]
        edges = np.zeros(len(self.located.words) + 1, np.int64)
        joined = np.flatnonzero(is_marked[:-1] & is_marked[1:])
        edges[kept[joined]] += 1
        edges[kept[joined + 1] + 1] -= 1
        return np.cumsum(edges[:-1]) > 0

    def counts_in(self, runs: RunTable, length: int) -> Array:
        """By name, and for -1: whether a run has a term that is not stock text."""
        ends = bounds_of(np.append(self.own, np.zeros(length - 1, np.uint8)))
        counts = np.zeros(len(self.own) + 1, bool)
        counts[runs.names[ends[length:] > ends[:-length]]] = True
        counts[-1] = False
        return counts


class Candidate(NamedTuple):
    """A text in the index."""

    documents: Array  # Those that have it and may be named.
    has_long_run: bool
    is_needed: bool  # It has a long run or a section that no better candidate has.


def find_sources(snapshot: Snapshot, checked: Checked, excluded: Array) -> tuple[list[Candidate], Array]:
    """The texts that share a long run, many short ones or a section, best first; and the places in long runs."""
    prints, _ = fingerprints(checked.hashes, np.array([[0, len(checked.hashes)]]), snapshot.stock, window=1)
    related = related_to_windows(snapshot, checked.document, checked.located.kept[checked.is_own])
    texts, members = _named_texts(
        snapshot,
        np.union1d(snapshot.look_up("fingerprints", np.unique(prints))[1], np.array(list(related), np.int64)),
        excluded,
    )
    short_counts = checked.counts_in(checked.short_runs, SHARED_RUN)
    long_counts = checked.counts_in(checked.long_runs, KNOWN_RUN)
    short_runs, terms = np.zeros((2, len(texts)), np.int64)
    long_runs = [np.empty(0, np.int64)]  # Pairs of a text's position and a run's name.
    for first, (hashes, own_bounds) in _read(snapshot, texts):
        short = checked.short_runs.find(hashes)
        long = checked.long_runs.find(hashes, short >= 0)
        some = slice(first, first + len(own_bounds) - 1)
        short_runs[some] = np.diff(np.searchsorted(np.flatnonzero(short_counts[short]), own_bounds))
        terms[some] = np.diff(own_bounds)
        places = np.flatnonzero(long_counts[long])
        long_runs.append(pair(np.searchsorted(own_bounds, places, "right") - 1 + first, long[places]))
    owners, names = first_of(keys := np.concatenate(long_runs)), second_of(keys)

    order = np.argsort(-short_runs, kind="stable")
    best_rank = np.full(len(checked.hashes), len(texts))
    np.minimum.at(best_rank, names, np.argsort(order)[owners])
    has_long, is_needed = np.zeros((2, len(texts)), bool)
    has_long[owners] = is_needed[order[best_rank[names]]] = True
    may_be_copy = 2 * SHARED_RUN * short_runs >= np.minimum(checked.own_terms, np.maximum(terms // 2, 40))
    is_source = has_long | (may_be_copy & (short_runs > 0))

    known = within_runs(checked.long_runs.starts_of(names), KNOWN_RUN)
    own, is_explained = np.flatnonzero(checked.is_own), known[checked.places]
    tried: dict[int, Array | None] = {
        row: _within(own, related[text]) for row, text in enumerate(texts.tolist()) if text in related
    }
    tried |= dict.fromkeys(order[:_MOST_ALIGNED][short_runs[order[:_MOST_ALIGNED]] > 0].tolist())
    strength = SHARED_RUN * short_runs.astype(float)
    for row, evidence, is_inside in _with_sections(snapshot, checked, texts, tried):
        is_source[row], strength[row] = True, strength[row] + evidence
        is_needed[row] |= how_many(is_inside & ~is_explained) >= FEWEST_TERMS
        is_explained |= is_inside
    order = np.argsort(-strength, kind="stable")
    candidates = [
        Candidate(members.values[slice(*members.bounds[row : row + 2])], has_long[row], is_needed[row])
        for row in order[is_source[order]].tolist()
    ]
    return candidates, known


def _within(values: Array, spans: list[tuple[int, int]]) -> Array:
    """Those in these ranges, whose starts and stops ascend, each once."""
    return np.concatenate([values[max(start, end) : stop] for (_, end), (start, stop) in pairwise([(0, 0), *spans])])


def _with_sections(
    snapshot: Snapshot, checked: Checked, texts: Array, tried: dict[int, Array | None]
) -> Iterator[tuple[int, float, Array]]:
    """The rows of `texts` that have sections, best first, with their evidence and the terms in them.

    `tried` has the rows to align, each with the terms to align it with, or None for all.
    """
    found, rows = [], np.array(sorted(tried), np.int64)
    for first, (hashes, bounds) in _read(snapshot, texts[rows]):
        for row, (start, stop) in zip(rows[first:].tolist(), pairwise(bounds.tolist()), strict=False):
            terms = hashes[start:stop]
            if stretches := find_stretches(checked.aligner.chains(terms[terms != 0], within=tried[row])):
                found.append((-sum(stretch.evidence for stretch in stretches), row, stretches))
    return ((row, -lack, checked.terms_within(stretches)) for lack, row, stretches in sorted(found))


def _named_texts(snapshot: Snapshot, firsts: Array, excluded: Array) -> tuple[Array, Ragged]:
    """The texts that have a document that is neither removed nor excluded, and those documents."""
    copies = snapshot.copies(firsts := np.setdiff1d(firsts, snapshot.copies(firsts).values))
    members = Ragged.of(np.insert(copies.values, copies.bounds[:-1], firsts), copies.sizes + 1)
    members = members.where(snapshot.is_live(members.values) & ~np.isin(members.values, excluded))
    return firsts[has_any := members.sizes > 0], Ragged.of(members.values, members.sizes[has_any])


def _read(snapshot: Snapshot, texts: Array) -> Iterator[tuple[int, Ragged]]:
    """Yield the position of a first text, and from it on, the sequences of some."""
    first, count = 0, 256
    while first < len(texts):
        tokens = snapshot.sequences(texts[first : first + count])
        yield first, as_hashes(tokens, snapshot.lexicon)
        first, count = first + count, max(1, min(4 * count, count * _TOKENS_PER_READ // len(tokens.values)))
