"""Finds the rows that duplicate or contain a *test row*: one of the table that is given as `against`."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from docsim.errors import InputError, counted
from docsim.records import TEXT
from docsim.runtime import Array, Ragged, Run, helper, how_many, kernel, signed
from docsim.sifting.outcome import NEAR_MISS, Outcome, Verdicts, outcome_of
from docsim.sifting.scoring import (
    ONE,
    SHORT,
    TINY,
    Scratch,
    common_head,
    have_same_marks,
    pair_score,
    row_of,
    run_hash,
    tile,
)
from docsim.sifting.sketches import leaders
from docsim.sifting.tokens import WORD, Tokens, tokenise

_SEED = 6  # Tokens. A test row of fewer words, such as "Yes, of course", is in many rows by chance.
_SEEDS_PER_ROW = 32
_COMMON = 16  # A seed that more test rows have is used only for those that have no rarer one.
_BYTES_PER_BYTE = 16
_SCHEMA = pa.schema({"id": TEXT, "text": TEXT})


class _Seeds(NamedTuple):
    hashes: Array  # Ascending.
    tests: Array
    places: Array  # In the test row, or -1 for the hash of all of it.
    starts: Array  # For each value of the hashes' high bits, the first seed with it.
    shift: np.uint64


class TestRows(NamedTuple):
    table: pa.RecordBatch
    tokens: Tokens
    seeds: _Seeds


def index_tests(batches: Iterable[pa.RecordBatch], run: Run) -> TestRows:
    """From batches with an `id` and a `text`. All are held in memory."""
    table = pa.concat_batches([pa.RecordBatch.from_pylist([], _SCHEMA), *batches])
    run.memory.require(_BYTES_PER_BYTE * table.nbytes, "the rows of `against`")
    tokens = tokenise(table["text"])
    sizes = np.diff(tokens.bounds)
    if not sizes.any():
        raise InputError("`against` has no row with text, so nothing could be found. Check `text_column`.")
    tests = np.flatnonzero((leaders(tokens.hashes) == np.arange(len(sizes))) & (sizes > 0))
    is_long = tokens.weights >= _SEED * WORD
    if count := how_many(~is_long & (sizes > 0)):
        run.warn(f"In `against`, {counted(count, 'row')} of under {_SEED} words can be found only as a whole row.")
    return TestRows(table, tokens, _seeds(tokens, tests, tests[is_long[tests]]))


def _seeds(tokens: Tokens, tests: Array, long: Array) -> _Seeds:
    runs = np.diff(tokens.bounds)[long] - _SEED + 1
    counts = np.minimum(runs, _SEEDS_PER_ROW)
    lists = Ragged.of(np.empty(counts.sum(), np.uint64), counts)
    owners, hashes = lists.owners, lists.values
    places = (np.arange(len(owners)) - lists.bounds[owners]) * runs[owners] // counts[owners]
    _hash_seeds(tokens.values, tokens.bounds[long][owners] + places, hashes)
    first = leaders(hashes)
    sharing = np.bincount(first)[first]
    is_used = (sharing <= _COMMON) & (tokens.weights[long][owners] >= TINY)  # A tiny one is whole or not there.
    is_used[np.lexsort((sharing, owners))[lists.bounds[:-1]]] = True

    hashes = np.append(tokens.hashes[tests], hashes[is_used])
    order, bits = np.argsort(hashes, kind="stable"), len(hashes).bit_length() + 2
    starts = Ragged.group((hashes >> np.uint64(64 - bits)).astype(np.int64), 1 << bits).bounds.astype(np.int32)
    columns = hashes, np.append(tests, long[owners[is_used]]), np.append(np.full(len(tests), -1), places[is_used])
    return _Seeds._make([*(column[order] for column in columns), starts, np.uint64(64 - bits)])


def find_tests(rows: pa.RecordBatch, tests: TestRows, min_score: int) -> Outcome:
    """For a batch with an `id` and a `text`, whose rows are numbered from 0."""
    tokens, count = tokenise(rows["text"]), rows.num_rows
    found = Verdicts(np.arange(count), np.zeros(count, np.int64), np.zeros(count, np.int64), np.zeros(count, bool))
    tried = np.full((tests.table.num_rows, 2), -1, np.int32)
    _find(tokens, tests.tokens, tests.seeds, min_score, tried, Scratch.fitting(tests.tokens), found)
    near = Verdicts._make(column[found.scores >= min_score - NEAR_MISS] for column in found)
    outcome = outcome_of(near, min_score, *((one["id"], one["text"]) for one in (rows, tests.table)))
    return outcome._replace(families=[], without_text=how_many(np.diff(tokens.bounds) == 0))


@kernel
def _hash_seeds(tokens: Array, places: Array, hashes: Array) -> None:
    for seed, place in enumerate(places):
        hashes[seed] = run_hash(tokens, place, _SEED)


@helper
def _held_share(test: Array, weight: int, own: Array, start: int, scratch: Scratch) -> int:
    """The share of a test row that is found about where it would begin. What a short one lacks counts twice."""
    slack = len(test) // 2
    window = own[max(start - slack, 0) : start + len(test) + slack]
    count, first, last = tile(test, window, scratch)
    if weight < SHORT and not have_same_marks(test, window[first:last], scratch.marks):
        return 0
    return min((count - (len(test) - count) * (weight < SHORT)) * ONE // len(test), ONE - 1)


@helper
def _judge(
    own: Array, weight: int, test: Array, test_weight: int, start: int, least: int, is_new: bool, scratch: Scratch
) -> tuple[int, bool]:
    """A row's score against a test row that would begin at `start`, and whether it is that of a part of the row."""
    if start >= 0 and len(own) > len(test) and common_head(test, own[start:]) == len(test):
        return ONE, True
    if not is_new:
        return 0, False
    score = pair_score(test, own, min(weight, test_weight), least - NEAR_MISS, scratch)
    share = _held_share(test, test_weight, own, start, scratch) if score < least and test_weight >= TINY else 0
    return max(score, share), share > score


@kernel
def _find(
    rows: Tokens, tests: Tokens, seeds: _Seeds, min_score: int, tried: Array, scratch: Scratch, found: Verdicts
) -> None:
    """`tried` has, for each test row, the last row that it was compared with, and where."""
    for row in range(len(rows.weights)):
        own = row_of(rows, row)
        for at in range(-1, max(len(own) - _SEED + 1, 0)):
            hashed = rows.hashes[row] if at < 0 else run_hash(own, at, _SEED)
            high = signed(hashed >> seeds.shift)
            for seed in range(seeds.starts[high], seeds.starts[high + 1]):
                if seeds.hashes[seed] != hashed or found.scores[row] >= min_score:
                    continue
                number, start = seeds.tests[seed], at - seeds.places[seed]
                test, weight = row_of(tests, number), tests.weights[number]
                is_new = tried[number, 0] != row or abs(start - tried[number, 1]) > len(test) // 4
                if is_new:
                    tried[number, 0], tried[number, 1] = row, start
                score, is_part = _judge(own, rows.weights[row], test, weight, start, min_score, is_new, scratch)
                if score > found.scores[row]:
                    found.others[row], found.scores[row], found.is_part[row] = number, score, is_part
