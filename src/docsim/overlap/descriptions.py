"""A text's *description*: its best important phrases."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from docsim.overlap.phrase_index import PhraseIndex
from docsim.overlap.small_sets import clear, keys_for, slot_of, table_for
from docsim.overlap.trie import COUNT, DOCUMENTS, LENGTH, PARENT
from docsim.runtime import Array, Ragged, Run, helper, how_many, kernel, ranges, signed, unsigned
from docsim.runtime.hashing import mix
from docsim.runtime.intrinsics import prefetch
from docsim.runtime.keys import pair

_TEXTS_PER_TASK = 2048
_MANY_PLACES = 1 << 20
_BYTES_PER_SLOT = 18  # Of _Scratch.
_PARENT, _COUNT, _DF = range(3)
_TABULATED = 1024
_LOOK_AHEAD = 24
_BEST = 2**63 - 1


class _Ranking(NamedTuple):
    window: int
    top_phrases: int
    by_count: bool
    documents: int
    nodes: Array
    hashes: Array
    factors: Array  # As `_factors` gives them.


class _Scratch(NamedTuple):
    """One text's distinct phrases. Each has a slot in `table`, which also indexes `tf`."""

    table: Array
    tf: Array
    slots: Array
    keys: Array  # Beside each of `slots`. The larger is the better.
    left: Array  # The keys among which a cut is still sought.


class _Described(NamedTuple):
    sizes: Array
    sums: Array  # Per text: how often the phrases of its description occur in the collection.
    nodes: Array
    tf: Array


def phrase_weight(tf: Array, df: Array, documents: int) -> Array:
    """Our reading of equation 4 in Niyigena et al. (2016)."""
    return (0.1 + np.log(tf)) * np.log(0.1 + documents / df)


@lru_cache(4)
def _factors(documents: int) -> Array:
    """The two factors of the weight, for small tf and df. NumPy's logarithm could differ from a kernel's."""
    counts = [1, *range(1, _TABULATED)]
    return np.array([[0.1 + math.log(tf) for tf in counts], [math.log(0.1 + documents / df) for df in counts]])


class Describer:
    """What ranking needs of each node. `counts` and `df` may be overwritten with those of a larger collection."""

    def __init__(self, index: PhraseIndex, run: Run) -> None:
        def ranked(nodes: Array, first: int) -> Array:
            rows = np.empty((len(nodes), 3), np.int32)
            rows[:, _PARENT] = np.where(nodes[:, LENGTH] > 2, nodes[:, PARENT] + first, -1)
            rows[:, _COUNT], rows[:, _DF] = nodes[:, COUNT] * index.is_important(nodes), nodes[:, DOCUMENTS]
            return rows

        self._index, self._run, trie = index, run, index.trie
        with run.stage("descriptions"):
            run.memory.require(20 * trie.size, "the phrases")
            self._nodes = trie.by_node(ranked, np.int32, run, 3)
            self.hashes = trie.by_node(lambda nodes, _: index.hashes(nodes), np.uint64, run)
        self.counts, self.df = self._nodes[:, _COUNT], self._nodes[:, _DF]  # The count is 0 unless it is important.

    def describe(self, texts: Array) -> Ragged:
        """The descriptions of these texts, as nodes in ascending order."""

        def describe_some(span: tuple[int, int]) -> tuple[Array, Array]:
            sizes, _, nodes, _ = self.unordered(texts[span[0] : span[1]])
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
            sums[order[slice(*span)]] = self.unordered(order[slice(*span)]).sums

        self._run.memory.require(self._scratch_bytes(order), "the descriptions")
        self._run.each("descriptions", add_up, ranges(len(order), _TEXTS_PER_TASK))
        return sums[texts.of_document]

    def unordered(self, texts: Array) -> _Described:
        """The nodes of each description, each with its count in its text."""
        index, settings, most = self._index, self._index.settings, self._most(texts)
        rules = settings.window, settings.top_phrases, settings.rank_by == "count", index.documents
        ranking = _Ranking(*rules, self._nodes, self.hashes, _factors(index.documents))
        table = table_for(distinct := self._distinct(int(most.max(initial=0))))
        slots, keys = np.empty(distinct + 1, np.uint32), np.empty((2, distinct + 1), np.int64)
        nodes, tf = np.empty((2, np.minimum(most, settings.top_phrases).sum()), np.int32)
        described = _Described(np.empty(len(texts), np.int32), np.empty(len(texts), np.int64), nodes, tf)
        deepest = index.trie.deepest.gather(*index.texts.spans[texts].T)
        written = _describe(deepest, ranking, _Scratch(table, np.empty_like(table), slots, *keys), described)
        return described._replace(nodes=nodes[:written], tf=tf[:written])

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
def _collect(queue: Array, count: int, nodes: Array, table: Array, scratch: _Scratch) -> int:
    """Enter the phrases at the first `count` nodes of the queue, which their parents replace. Returns how many differ.

    A round at a time, so that many nodes are on their way from memory. The queue goes on with the next text's.
    """
    found, last = 0, len(queue) - 1
    while count:
        parents = 0
        for at in range(count):
            prefetch(nodes, queue[unsigned(min(at + _LOOK_AHEAD, last))] * 3 + _COUNT)
            node = queue[at]
            if node < 0:
                continue
            queue[unsigned(parents)] = parent = nodes[unsigned(node), _PARENT]
            parents += parent >= 0
            prefetch(nodes, parent * 3 + _COUNT)
            slot, is_important = unsigned(slot_of(table, node)), nodes[unsigned(node), _COUNT] > 0
            is_new = table[slot] < 0
            scratch.tf[slot], scratch.slots[unsigned(found)] = scratch.tf[slot] * (not is_new) + 1, slot
            table[slot] = node | (is_important - 1)
            found += is_new & is_important
        count = parents
    return found


@helper
def _key(node: int, tf: int, ranking: _Ranking) -> int:
    """Weights are positive, so their bits are in the same order as they are."""
    if ranking.by_count:
        return signed(ranking.nodes[node, _COUNT])
    df = ranking.nodes[unsigned(node), _DF]
    own = ranking.factors[0, unsigned(tf)] if tf < _TABULATED else 0.1 + math.log(tf)
    rarity = ranking.factors[1, unsigned(df)] if df < _TABULATED else math.log(0.1 + ranking.documents / df)
    return np.float64(own * rarity).view(np.int64)  # type: ignore[return-value]


@helper
def _cut(keys: Array, wanted: int, left: Array) -> int:
    """The lowest of the `wanted` highest keys, by a quickselect whose loops have no branches."""
    while True:
        pivot, above, below = keys[mix(unsigned(len(keys))) % unsigned(len(keys))], 0, 0
        for at in range(len(keys)):
            above, below = above + (keys[at] > pivot), below + (keys[at] < pivot)
        if above < wanted <= len(keys) - below:
            return pivot
        flip, kept = -(above < wanted), 0  # Flipping all bits reverses the order.
        for at in range(len(keys)):
            left[unsigned(kept)] = key = keys[at]
            kept += key ^ flip > pivot ^ flip
        keys, wanted = left[:kept], wanted - ((len(keys) - below) & flip)


@helper
def _keep_best(found: int, ranking: _Ranking, scratch: _Scratch) -> None:
    """Leave the best slots at the front. Of the phrases that tie at the cut, those with the lowest hashes stay."""
    slots, keys = scratch.slots, scratch.keys
    for at in range(found):
        keys[at] = _key(scratch.table[slots[at]], scratch.tf[slots[at]], ranking)
    for _ in range(2):
        cut, kept = _cut(keys[:found], ranking.top_phrases, scratch.left), 0
        for at in range(found):
            key = keys[at]
            slots[unsigned(kept)], keys[unsigned(kept)] = slots[at], key
            kept += key >= cut
        found = kept
        if found == ranking.top_phrases:
            break
        for at in range(found):
            keys[at] = signed(ranking.hashes[scratch.table[slots[at]]]) ^ _BEST if keys[at] == cut else _BEST


@kernel
def _describe(deepest: Ragged, ranking: _Ranking, scratch: _Scratch, described: _Described) -> int:
    """This uses up `deepest`."""
    written = 0
    for row in range(len(described.sizes)):
        places = deepest.bounds[row + 1] - deepest.bounds[row]
        table = scratch.table[: clear(scratch.table, min(places * (ranking.window - 1), keys_for(scratch.table)))]
        found = _collect(deepest.values[deepest.bounds[row] :], places, ranking.nodes, table, scratch)
        if found > ranking.top_phrases:
            _keep_best(found, ranking, scratch)
        size, total = min(found, ranking.top_phrases), 0
        for slot in scratch.slots[:size]:
            described.nodes[unsigned(written)], described.tf[unsigned(written)] = table[slot], scratch.tf[slot]
            written, total = written + 1, total + ranking.nodes[unsigned(table[slot]), _COUNT]
        described.sizes[row], described.sums[row] = size, total
    return written
