"""Each document's candidates in a batch. Copies are joined as one group, in as many blocks as memory asks for."""

from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from docsim.corpus.catalogue import Catalogue
from docsim.linking.copies import Groups, group_copies
from docsim.linking.graph import NeighbourGraph
from docsim.linking.rank import Ranking
from docsim.linking.split_join import join_of
from docsim.linking.vectors import Vectors
from docsim.linking.weighting import SpillableVectors
from docsim.runtime import Array, Ragged, Run, Spillable, helper, how_many, kernel, unsigned
from docsim.runtime.intrinsics import prefetch
from docsim.runtime.keys import number_of, rank_key, value_of

_FIRST_JOIN = "join"
_FEW_QUERIES = 1 / 8  # Of the groups.
_GROUPING_BYTES = 64  # For each document.


class Candidates(NamedTuple):
    groups: Groups
    firsts: list[int]
    blocks: list[Spillable]  # The join's result: each has a row of the best groups for each group from its first on.

    def of(self, documents: Array, size: int) -> NeighbourGraph:
        """Each document's `size` best other documents."""
        has_group, sizes = self.groups.of_document[documents] >= 0, np.zeros(len(documents), np.int64)
        some = documents[has_group]
        keys = Ragged(np.empty(len(some) * size, np.int64), np.zeros(len(some) + 1, np.int64))
        if len(some):
            _expand(some, self.groups, *self._rows(self.groups.of_document[some]), size, keys)
        sizes[has_group] = keys.sizes
        return NeighbourGraph(documents, Ragged.of(keys.values[: keys.bounds[-1]], sizes))

    def _rows(self, groups: Array) -> tuple[Array, Array]:
        """An array that holds these groups' rows, and the position of each in it."""
        if len(self.blocks) == 1 and not self.blocks[0].bytes_to_load:
            return self.blocks[0].load(), groups.astype(np.int64) - self.firsts[0]
        wanted, positions = np.unique(groups, return_inverse=True)
        parts = zip(self.blocks, self.firsts, np.split(wanted, np.searchsorted(wanted, self.firsts[1:])), strict=True)
        rows = [block.gather(part - first, part - first + 1).values for block, first, part in parts]
        return np.concatenate(rows), positions


def find_candidates(
    catalogue: Catalogue,
    cut: SpillableVectors,
    term_count: int,
    ranking: Ranking,
    run: Run,
    step: str = _FIRST_JOIN,
    traits: Ragged | None = None,
) -> Candidates:
    """A further join of one run has a `step` of its own. No candidate has one of its query's `traits`."""
    with run.stage("copies"):
        run.memory.require(cut.entries.nbytes + _GROUPING_BYTES * len(catalogue), "the vectors")
        vectors = Vectors(cut.spans, cut.entries.load_on(run.workers))
        groups = group_copies(vectors, catalogue.is_target, traits)
    has_query, has_target = np.zeros(len(groups.firsts), bool), groups.targets.sizes > 0
    is_query = catalogue.is_query | (ranking.has_context and step == _FIRST_JOIN)  # A target has a context too.
    has_query[groups.of_document[is_query & (groups.of_document >= 0)]] = True
    size = min(ranking.candidates, how_many(has_target)) + 1  # One more, for the document itself.
    if step != _FIRST_JOIN and how_many(has_query) < _FEW_QUERIES * len(has_query):
        groups, has_query, has_target = _queries_last(groups, has_query, has_target)

    @cache
    def join() -> Any:
        own = traits and traits.take(groups.firsts)
        return join_of(vectors.take(groups.firsts), has_target, np.ones(term_count, bool), size, run, own)

    def join_block(first: int) -> Spillable:
        is_query = has_query[first:][: join().block_size(int(queries[-1]) + 1 - first)]
        return run.memory.hold(join().best(first, is_query, np.full(len(is_query), ranking.floor)))

    found, queries, done = Candidates(groups, [], []), np.flatnonzero(has_query), 0
    while done < len(queries):
        found.firsts.append(first := int(queries[done]))
        found.blocks.append(run.steps.once(f"{step} from {first}", partial(join_block, first)))
        done = int(np.searchsorted(queries, first + len(found.blocks[-1])))
    return found


def _queries_last(groups: Groups, has_query: Array, has_target: Array) -> tuple[Groups, Array, Array]:
    """Each group with a query asks as a new group after all others: a block has a row for every group in its range."""
    asking, count = np.flatnonzero(has_query), len(has_query)
    numbers = np.append(np.arange(count, dtype=np.int32), np.int32(-1))
    numbers[asking] = count + np.arange(len(asking))
    moved = groups._replace(
        of_document=numbers[groups.of_document], firsts=np.append(groups.firsts, groups.firsts[asking])
    )
    return moved, np.arange(count + len(asking)) >= count, np.append(has_target, np.zeros(len(asking), bool))


@helper
def _insert(keys: Array, count: int, key: int) -> int:
    """Put `key` in its place in the descending `keys[:count]`, if there is one for it. Returns the new count."""
    at = count
    while at > 0 and keys[at - 1] < key:
        if at < len(keys):
            keys[at] = keys[at - 1]
        at -= 1
    if at < len(keys):
        keys[at] = key
    return min(count + 1, len(keys))


@helper
def _insert_members(keys: Array, count: int, score: int, targets: Ragged, group: int, document: int) -> int:
    """Enter a group's targets, other than `document`, until one does not fit."""
    for at in range(targets.bounds[group], targets.bounds[group + 1]):
        key = rank_key(score, targets.values[at])
        if count == len(keys) and key < keys[count - 1]:
            break
        if targets.values[at] != document:
            count = _insert(keys, count, key)
    return count


@kernel
def _expand(documents: Array, groups: Groups, best: Array, rows: Array, size: int, found: Ragged) -> None:
    for row, document in enumerate(documents):
        for place in range(0, best.shape[1], 8):
            prefetch(best, rows[min(row + 2, len(rows) - 1)] * best.shape[1] + place)
        keys, count = found.values[found.bounds[row] : found.bounds[row] + size], 0
        for place in range(best.shape[1] - 1, -1, -1):
            key = best[unsigned(rows[row]), unsigned(place)]
            if number_of(key) < 0:
                break
            only = groups.only_targets[unsigned(number_of(key))]
            if only < 0:
                count = _insert_members(keys, count, value_of(key), groups.targets, number_of(key), document)
            elif only != document:
                count = _insert(keys, count, rank_key(value_of(key), only))
        found.bounds[row + 1] = found.bounds[row] + count
