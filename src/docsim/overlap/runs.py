"""Marks the collection's shared runs of one length, three terms unless it is given, and its stock text."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from docsim.errors import counted
from docsim.overlap.phrase_index import SHARED_RUN, PhraseIndex
from docsim.overlap.trie import FIELD_END, LENGTH, TEXTS, inherit
from docsim.runtime import Array, Ragged, Run, bounds_of, kernel, unsigned
from docsim.runtime.intrinsics import prefetch

_PLACES_PER_TASK = 1 << 20
_LOOK_AHEAD = 32


class Runs(NamedTuple):
    numbers: Array  # Per place: the run that begins there, if another text has it too; else -1.
    texts: Array  # Per run: the texts that have it.
    counts: Array  # Per place: 1 for a term, and 0 for stock text or the end of a field.
    own_terms: Array  # Per text: its terms that are not stock text.
    all_terms: Array
    stock_df: int  # A run in this many texts is stock text.


def stock_limit(stock_df: int) -> int:
    """The setting as a bound. Zero turns it off, and text that only one record has is never stock."""
    return max(stock_df, 2) if stock_df else 2**62


def mark_runs(index: PhraseIndex, stock_df: int, run: Run, length: int = SHARED_RUN) -> Runs:
    def are_shared(nodes: Array) -> Array:
        return (nodes[:, LENGTH] == length) & (nodes[:, TEXTS] > 1)

    texts, trie = index.texts, index.trie
    with run.stage("stock text"):
        run.memory.require(5 * len(trie.deepest) + 8 * trie.size + 16 * len(texts.spans), "the shared runs")
        sizes = list(run.workers.map(lambda part: (nodes := part.load())[are_shared(nodes), TEXTS], trie.parts))
        starts, firsts = (bounds_of(list(map(len, parts))).tolist() for parts in (trie.parts, sizes))
        first_run = dict(zip(starts, firsts, strict=True))

        def number(nodes: Array, first: int) -> Array:
            is_shared = are_shared(nodes)
            inherit(nodes, length, numbers := np.where(is_shared, np.cumsum(is_shared) + first_run[first] - 1, -1))
            return numbers

        number_of = trie.by_node(number, np.int32, run)
    runs = _unmarked(len(trie.deepest), texts.spans, np.concatenate([np.empty(0, np.int32), *sizes]), stock_df)
    for_each_stretch(index, "stock text", partial(_mark, texts.spans, number_of, length, runs), run)
    run.counts["mostly_stock"] = int(texts.copies[2 * runs.own_terms < runs.all_terms].sum())
    warn_of_stock(stock_df, run)
    return runs


def lists_of_runs(index: PhraseIndex, runs: Runs, run: Run) -> Ragged:
    """The texts that have each of the runs that the index has listed."""
    with run.stage("lists"):
        run.memory.require(4 * int(runs.texts.sum()) + 8 * len(runs.texts), "the lists of shared runs")
        lists = Ragged.of(np.empty(runs.texts.sum(), np.int32), runs.texts)
        for part, start in zip(index.trie.having, bounds_of(list(map(len, index.trie.having))), strict=False):
            lists.values[start : start + len(part)] = part.load()
    return lists


def mark_places(
    sequence: Array, spans: Array, numbers: Array, texts: Array, stock_df: int, length: int = SHARED_RUN
) -> Runs:
    """As `mark_runs`, where the run at each place of a sequence is known by its number, or -1."""
    runs = _unmarked(len(numbers), spans, texts, stock_df)
    numbers[sequence == 0] = FIELD_END
    _mark(spans, np.arange(len(texts), dtype=np.int32), length, runs, np.arange(len(spans)), numbers, 0)
    return runs


def warn_of_stock(stock_df: int, run: Run) -> None:
    if (mostly := run.counts["mostly_stock"]) >= stock_df > 0:
        run.warn(
            f"{counted(mostly, 'record')} are mostly stock text, which is found in {stock_df:,} or more records and "
            "does not count. If they are near-copies that should, raise `stock_df`."
        )


def for_each_stretch(index: PhraseIndex, name: str, task: Callable[[Array, Array, int], None], run: Run) -> None:
    """Call `task` with some texts that lie together, their stretch of `Trie.deepest`, and its first place."""
    spans = index.texts.spans
    order = np.argsort(spans[:, 0])
    cuts = np.flatnonzero(np.diff(spans[order, 0] // _PLACES_PER_TASK)) + 1

    def load(texts: Array) -> None:
        first, last = int(spans[texts[0], 0]), int(spans[texts[-1], 1])
        task(texts, index.trie.deepest.load(first, last), first)

    run.each(name, load, np.split(order, cuts) if len(order) else [])


def _unmarked(places: int, spans: Array, texts: Array, stock_df: int) -> Runs:
    own, every = np.zeros((2, len(spans)), np.int64)
    return Runs(np.empty(places, np.int32), texts, np.empty(places, np.uint8), own, every, stock_limit(stock_df))


@kernel
def _mark(spans: Array, number_of: Array, length: int, runs: Runs, texts: Array, deepest: Array, first: int) -> None:
    for text in texts:
        start, stop = spans[text, 0], spans[text, 1]
        nodes, numbers, counts = deepest[start - first :], runs.numbers[start:stop], runs.counts[start:stop]
        for at in range(len(numbers)):
            prefetch(number_of, nodes[unsigned(min(at + _LOOK_AHEAD, len(nodes) - 1))])
            numbers[at] = number_of[unsigned(nodes[at])] if nodes[at] >= 0 else -1
            prefetch(runs.texts, numbers[at])
        stock_left = own_terms = all_terms = 0
        for at in range(len(numbers)):
            # Whether a run is shared cannot be predicted, so a place without one reads the first run's size.
            size = runs.texts[unsigned(max(numbers[at], 0))] & ~(numbers[at] >> 31) if len(runs.texts) else 0
            stock_left = length if size >= runs.stock_df else stock_left - 1
            counts[at] = is_own = (nodes[at] != FIELD_END) & (stock_left <= 0)
            own_terms, all_terms = own_terms + is_own, all_terms + (nodes[at] != FIELD_END)
        runs.own_terms[text], runs.all_terms[text] = own_terms, all_terms
