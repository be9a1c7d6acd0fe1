"""A text's *description*: its best important phrases."""

import math
from typing import NamedTuple

import numpy as np

from docsim.overlap.phrase_index import PhraseIndex
from docsim.overlap.small_sets import clear, keys_for, slot_of, table_for
from docsim.overlap.trie import COUNT, DOCUMENTS, LENGTH, PARENT
from docsim.runtime import Array, Ragged, Run, helper, how_many, kernel, ranges
from docsim.runtime.intrinsics import prefetch
from docsim.runtime.keys import pair

_TEXTS_PER_TASK = 2048
_MANY_PLACES = 1 << 20
_BYTES_PER_SLOT = 18  # Of _Scratch.
_PARENT, _COUNT, _DF = range(3)


class _Ranking(NamedTuple):
    window: int
    top_phrases: int
    by_count: bool
    documents: int
    nodes: Array
    hashes: Array


class _Scratch(NamedTuple):
    """One text's distinct phrases. Each has a slot in `table`, which also indexes `tf` and `values`."""

    table: Array
    tf: Array
    values: Array
    slots: Array


def phrase_weight(tf: Array, df: Array, documents: int) -> Array:
    """Our reading of equation 4 in Niyigena et al. (2016)."""
    return (0.1 + np.log(tf)) * np.log(0.1 + documents / df)


class Describer:
    """What ranking needs of each node. `counts` and `df` may be overwritten with those of a larger collection."""

    def __init__(self, index: PhraseIndex, run: Run) -> None:
        def ranked(nodes: Array, first: int) -> Array:
            parents = np.where(nodes[:, LENGTH] > 2, nodes[:, PARENT] + first, -1)
            return np.column_stack([parents, nodes[:, COUNT] * index.is_important(nodes), nodes[:, DOCUMENTS]])

        self._index, self._run, trie = index, run, index.trie
        with run.stage("descriptions"):
            run.memory.require(20 * trie.size, "the phrases")
            self._nodes = trie.by_node(ranked, np.int32, run, 3)
            self.hashes = trie.by_node(lambda nodes, _: index.hashes(nodes), np.uint64, run)
        self.counts, self.df = self._nodes[:, _COUNT], self._nodes[:, _DF]  # The count is 0 unless it is important.

    def describe(self, texts: Array) -> Ragged:
        """The descriptions of these texts, as nodes in ascending order."""

        def describe_some(span: tuple[int, int]) -> tuple[Array, Array]:
            sizes, nodes, _ = self.unordered(texts[span[0] : span[1]])
            keys = pair(np.arange(len(sizes)).repeat(sizes), nodes)
            keys.sort()
            return sizes, keys.astype(np.int32)

        most = int(self._most(texts).clip(max=self._index.settings.top_phrases).sum())
        self._run.memory.require(3 * most + self._scratch_bytes(texts), "the descriptions")
        sizes, nodes, written = [np.empty(0, np.int32)], np.empty(most, np.int32), 0
        for some_sizes, some in self._run.stream("descriptions", describe_some, ranges(len(texts), _TEXTS_PER_TASK)):
            nodes[written : written + len(some)] = some
            sizes.append(some_sizes)
            written += len(some)
        return Ragged.of(nodes[:written], np.concatenate(sizes))

    def count_sums(self) -> Array:
        """For each document: how often the phrases of its description occur in the collection."""
        texts = self._index.texts
        order, sums = np.argsort(texts.spans[:, 0]), np.zeros(len(texts.spans) + 1, np.int64)

        def add_up(span: tuple[int, int]) -> None:
            sizes, nodes, _ = self.unordered(order[slice(*span)])
            sums[order[slice(*span)]] = Ragged.of(nodes, sizes).sums(self.counts[nodes])

        self._run.memory.require(self._scratch_bytes(order), "the descriptions")
        self._run.each("descriptions", add_up, ranges(len(order), _TEXTS_PER_TASK))
        return sums[texts.of_document]

    def unordered(self, texts: Array) -> tuple[Array, Array, Array]:
        """The size of each description, and their nodes, each with its count in its text."""
        index, settings, most = self._index, self._index.settings, self._most(texts)
        by_count = settings.rank_by == "count"
        ranking = _Ranking(settings.window, settings.top_phrases, by_count, index.documents, self._nodes, self.hashes)
        table = table_for(self._distinct(int(most.max(initial=0))))
        scratch = _Scratch(table, np.empty_like(table), np.empty(len(table)), np.empty_like(table))
        sizes = np.empty(len(texts), np.int32)
        nodes, tf = np.empty((2, np.minimum(most, settings.top_phrases).sum()), np.int32)
        deepest, bounds = index.trie.deepest.gather(*index.texts.spans[texts].T)
        written = _describe(deepest, bounds, ranking, scratch, sizes, nodes, tf)
        return sizes, nodes[:written], tf[:written]

    def _most(self, texts: Array) -> Array:
        return np.diff(self._index.texts.spans[texts]).ravel() * (self._index.settings.window - 1)

    def _distinct(self, most: int) -> int:
        """A very long text has far more places for a phrase than the collection has phrases."""
        return min(most, how_many(self.counts)) if most > _MANY_PLACES else most

    def _scratch_bytes(self, texts: Array) -> int:
        """What the tasks with the longest texts take, should they run at once."""
        longest = np.maximum.reduceat(self._most(texts), np.arange(0, len(texts), _TEXTS_PER_TASK))
        at_once = np.sort(longest)[-self._run.workers.threads :].tolist()
        return sum(_BYTES_PER_SLOT << (2 * self._distinct(most)).bit_length() for most in at_once)


def count_shared(descriptions: Ragged, ones: Array, others: Array) -> tuple[Array, Array]:
    """For pairs of descriptions: the phrases that they share, and the phrases in their union."""
    shared = np.empty(len(ones), np.int64)
    _count_shared(descriptions, ones.astype(np.int64), others.astype(np.int64), shared)
    sizes = descriptions.sizes
    return shared, sizes[ones] + sizes[others] - shared


@helper
def overlap(descriptions: Ragged, one: int, other: int) -> int:
    at, other_at, shared = descriptions.bounds[one], descriptions.bounds[other], 0
    while at < descriptions.bounds[one + 1] and other_at < descriptions.bounds[other + 1]:
        node, other_node = descriptions.values[at], descriptions.values[other_at]
        shared += node == other_node
        at += node <= other_node
        other_at += other_node <= node
    return shared


@kernel
def _count_shared(descriptions: Ragged, ones: Array, others: Array, shared: Array) -> None:
    for row in range(len(ones)):
        shared[row] = overlap(descriptions, ones[row], others[row])


@helper
def _collect(deepest: Array, ranking: _Ranking, table: Array, scratch: _Scratch) -> int:
    nodes = ranking.nodes
    for node in deepest:
        prefetch(nodes, node * nodes.shape[1])
    found = 0
    for node in deepest:
        while node >= 0:
            if nodes[node, _COUNT]:
                slot = slot_of(table, node)
                if table[slot] < 0:
                    table[slot], scratch.tf[slot], scratch.slots[found] = node, 0, slot
                    prefetch(ranking.hashes, node)
                    found += 1
                scratch.tf[slot] += 1
            node = nodes[node, _PARENT]
    return found


@helper
def _is_worse(slot: int, other: int, hashes: Array, scratch: _Scratch) -> bool:
    if scratch.values[slot] != scratch.values[other]:
        return scratch.values[slot] < scratch.values[other]
    return hashes[scratch.table[slot]] > hashes[scratch.table[other]]


@helper
def _drop_worst(count: int, wanted: int, hashes: Array, scratch: _Scratch) -> None:
    """Leave the `wanted` best of `scratch.slots[:count]` at the front, by a heap with the worst of them on top."""
    heap = scratch.slots
    for step in range(-(wanted // 2), count - wanted):
        at, slot = (-1 - step, heap[-1 - step]) if step < 0 else (0, heap[wanted + step])
        if step >= 0 and _is_worse(slot, heap[0], hashes, scratch):
            continue
        while 2 * at + 1 < wanted:
            child = 2 * at + 1
            if child + 1 < wanted and _is_worse(heap[child + 1], heap[child], hashes, scratch):
                child += 1
            if not _is_worse(heap[child], slot, hashes, scratch):
                break
            heap[at], at = heap[child], child
        heap[at] = slot


@kernel
def _describe(
    places: Array, bounds: Array, ranking: _Ranking, scratch: _Scratch, sizes: Array, nodes: Array, tf: Array
) -> int:
    written = 0
    for row in range(len(sizes)):
        deepest = places[bounds[row] : bounds[row + 1]]
        table = scratch.table[: clear(scratch.table, min(len(deepest) * (ranking.window - 1), keys_for(scratch.table)))]
        found = _collect(deepest, ranking, table, scratch)
        if found > ranking.top_phrases:
            for slot in scratch.slots[:found]:
                node = ranking.nodes[table[slot]]
                weight = (0.1 + math.log(scratch.tf[slot])) * math.log(0.1 + ranking.documents / node[_DF])
                scratch.values[slot] = node[_COUNT] if ranking.by_count else weight
            _drop_worst(found, ranking.top_phrases, ranking.hashes, scratch)
        sizes[row] = min(found, ranking.top_phrases)
        for slot in scratch.slots[: sizes[row]]:
            nodes[written], tf[written] = table[slot], scratch.tf[slot]
            written += 1
    return written
