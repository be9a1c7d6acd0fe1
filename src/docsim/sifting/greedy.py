"""Takes the rows in turn, and holds each against the rows that were kept so far. A removed row is never a reason."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from docsim.runtime import Array, Ragged, Run, bounds_of, helper, kernel, signed
from docsim.runtime.keys import distinct
from docsim.sifting.components import Components
from docsim.sifting.outcome import NEAR_MISS, Verdicts
from docsim.sifting.scoring import Scratch, pair_score, row_of
from docsim.sifting.sketches import BANDS, WHOLE, band_keys, leaders
from docsim.sifting.store import RowStore
from docsim.sifting.tokens import Tokens, tokenise

# These two make the time linear, however many rows share a template.
_LISTED = 8  # The kept rows that a key lists: its first.
_TRIED = 12  # The listed rows that a row is compared with: those under the most keys.
_CHUNK_BYTES = 4 << 20


class _Group(NamedTuple):
    """Whole components. Its rows are named by their places in the order of their turns."""

    rows: Array
    keys: Array  # For each place and band, the number of its key, or -1 if no other row has it.
    lists: Array  # For each key, places and then -1.
    others: Array
    scores: Array
    is_crowded: Array


class _Texts(NamedTuple):
    own: Tokens
    first: int  # The place of the first of `own`.
    earlier: Tokens
    places: Array  # Of `earlier`, ascending.


def sift(store: RowStore, min_score: int, keep: str, run: Run) -> Verdicts:
    found = [Verdicts.none()]
    with run.stage("candidates", BANDS) as stage:
        components, rows = Components(len(store.sizes)), np.arange(len(store.sizes))
        for first in run.workers.map(lambda band: leaders(band_keys(store.sketches, band)), range(BANDS)):
            components.join(led := np.flatnonzero(first != rows), first[led])
            stage.done += 1
        roots = components.roots()
        rows = np.flatnonzero((np.bincount(roots)[roots] > 1) & (store.sizes > 0))
    with run.stage("verify", len(rows)) as stage:
        chunks = _chunks(store, rows, roots[rows], keep, run)
        for group, start, stop, tokens in run.workers.map(lambda one: (*one, _tokens(store, *one)), chunks):
            _sift_chunk(store, group, start, stop, tokens, start, min_score)
            stage.done += stop - start
            if stop == len(group.rows):
                run.counts["crowded"] += int(group.is_crowded.sum())
                near = np.flatnonzero(group.scores >= min_score - NEAR_MISS)
                ends = group.rows[near], group.rows[group.others[near]]
                found.append(Verdicts(*ends, group.scores[near], np.zeros(len(near), bool)))
    return Verdicts.joined(found)


def _tokens(store: RowStore, group: _Group, start: int, stop: int) -> Tokens:
    return tokenise(store.texts.take(group.rows[start:stop]))


def _chunks(store: RowStore, rows: Array, roots: Array, keep: str, run: Run) -> Iterator[tuple[_Group, int, int]]:
    members = Ragged(rows[np.argsort(roots, kind="stable")], bounds_of(np.unique(roots, return_counts=True)[1]))
    for first, last in _cuts(members.sums(store.sizes[members.values])):
        own = np.sort(members.values[members.bounds[first] : members.bounds[last]])
        if keep == "longest":
            own = own[np.argsort(-store.characters[own], kind="stable")]
        group = _new_group(store, own, run)
        yield from ((group, start, stop) for start, stop in _cuts(store.sizes[own]))


def _cuts(sizes: Array) -> Iterator[tuple[int, int]]:
    bounds = bounds_of(sizes)
    return pairwise(np.unique([*np.searchsorted(bounds, np.arange(0, bounds[-1], _CHUNK_BYTES)), len(sizes)]).tolist())


def _new_group(store: RowStore, rows: Array, run: Run) -> _Group:
    purpose = "the rows that have text in common"
    run.memory.require(len(rows) * 10 * BANDS, purpose)
    sketches, keys, count = store.sketches.take(rows, axis=1), np.empty((BANDS, len(rows)), np.int32), 0
    for band in range(BANDS):
        count = _number_shared(leaders(band_keys(sketches, band)), count, keys[band])
    del sketches
    run.memory.require(4 * _LISTED * count, purpose)
    results = np.zeros(len(rows), np.int64), np.zeros(len(rows), np.int64), np.zeros(len(rows), bool)
    return _Group(rows, keys, np.full((count, _LISTED), -1, np.int32), *results)


def _sift_chunk(store: RowStore, group: _Group, start: int, stop: int, own: Tokens, first: int, min_score: int) -> None:
    """In halves, if the earlier rows that it needs are too much to hold."""
    places = np.empty(0, np.int32)
    if first:
        keys = distinct(group.keys[:, start:stop].ravel())
        places = distinct(group.lists[keys[keys >= 0]].ravel())
        places = places[(places >= 0) & (places < first)]
    if stop - start > 1 and store.sizes[group.rows[places]].sum() > 4 * _CHUNK_BYTES:
        for half in pairwise([start, (start + stop) // 2, stop]):
            _sift_chunk(store, group, *half, own, first, min_score)
        return
    texts = _Texts(own, first, tokenise(store.texts.take(group.rows[places])), places)
    ballot = np.empty((2, BANDS * _LISTED), np.int64)
    _sift(group, start, stop, texts, min_score, ballot, Scratch.fitting(own, texts.earlier))


@kernel
def _number_shared(leaders: Array, count: int, numbers: Array) -> int:
    numbers[:] = -1
    for place, leader in enumerate(leaders):
        if leader != place:
            if numbers[leader] < 0:
                numbers[leader], count = count, count + 1
            numbers[place] = numbers[leader]
    return count


@helper
def _vote(group: _Group, place: int, candidates: Array, votes: Array) -> tuple[int, int]:
    """List the kept rows under a row's keys. Returns their number, and that of the keys whose lists are full."""
    count = full = 0
    for band in range(BANDS):
        key = group.keys[band, place]
        if key < 0:
            continue
        is_full = group.lists[key, _LISTED - 1] >= 0
        full += is_full
        for other in group.lists[key]:
            if other < 0:
                break
            at = 0
            while at < count and candidates[at] != other:
                at += 1
            if at == count:
                candidates[at], votes[at], count = other, 0, count + 1
            votes[at] += BANDS * BANDS if band == WHOLE else 1 if is_full else _LISTED  # A common key says little.
    return count, full


@helper
def _find_text(texts: _Texts, place: int) -> tuple[Tokens, int]:
    if place >= texts.first:
        return texts.own, place - texts.first
    low, high = 0, len(texts.places) - 1
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if texts.places[middle] < place else (low, middle)
    return texts.earlier, low


@kernel
def _sift(group: _Group, start: int, stop: int, texts: _Texts, min_score: int, ballot: Array, scratch: Scratch) -> None:
    candidates, votes = ballot[0], ballot[1]
    for place in range(start, stop):
        own, weight = row_of(texts.own, place - texts.first), texts.own.weights[place - texts.first]
        count, full = _vote(group, place, candidates, votes)
        for _ in range(min(count, _TRIED)):
            best = 0
            for at in range(count):
                best = at if votes[at] > votes[best] else best
            tokens, row = _find_text(texts, candidates[best])
            other, other_weight = row_of(tokens, row), tokens.weights[row]
            score, votes[best] = pair_score(other, own, min(weight, other_weight), min_score - NEAR_MISS, scratch), 0
            if score > group.scores[place]:
                group.others[place], group.scores[place] = candidates[best], score
            if score >= min_score:
                break
        if group.scores[place] < min_score:
            group.is_crowded[place] = 2 * full > BANDS
            for band in range(BANDS):
                key, at = group.keys[band, place], signed(0)
                if key >= 0 and group.lists[key, _LISTED - 1] < 0:
                    while group.lists[key, at] >= 0:
                        at += 1
                    group.lists[key, at] = place
