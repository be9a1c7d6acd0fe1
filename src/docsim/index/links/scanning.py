"""Holds some documents against the stored posting lists: for their own pools, and for the pools that they enter."""

from typing import NamedTuple

import numpy as np

from docsim.index import sequences
from docsim.index.links.layers import Rows
from docsim.index.links.weighing import stored_terms, terms_in_order
from docsim.index.postings import find_lists
from docsim.index.snapshot import Snapshot
from docsim.linking.graph import NeighbourGraph
from docsim.linking.rank import Ranking
from docsim.linking.vectors import insert_best, term_of, weight_of
from docsim.linking.weighting import weigh
from docsim.runtime import Array, Ragged, Run, kernel, ranges, unsigned
from docsim.runtime.keys import distinct, first_of, number_of, pair, rank_key, second_of, value_of
from docsim.runtime.workers import per_thread

_CLOSED, _REMOVED = 2**31 - 2, 2**31 - 1  # Floors that nothing beats.
# Weights lose their low bits, so that a sum fits 32. The pools are scored exactly later.
_WEIGHT_SHIFT, _SUM_SHIFT = 15, 10
_QUERIES_PER_TASK = 64
# For each document of the index, about what it takes to compute its links anew.
_MOST_POSTINGS, _MOST_OFFERS = 10_000, 16
_LEAST_ROOM = 1 << 20


class TooMuchWorkError(Exception):
    """Computing all links anew is quicker."""


class _Lists(NamedTuple):
    """The posting lists of some queries' terms in one segment."""

    bounds: Array  # Of each query's lists.
    starts: Array
    stops: Array
    weights: Array


def pool_size(ranking: Ranking) -> int:
    """A fifth more than the candidates: some will be removed, and others trade places as the weights drift."""
    return ranking.candidates + -(-ranking.candidates // 5)


def scores_to_beat(keys: Ragged, size: int) -> Array:
    """For lists that are best first: the last score of each that has `size` keys, and 0 for the others."""
    scores, is_full = np.zeros(keys.rows, np.int32), keys.sizes == size
    scores[is_full] = value_of(keys.values[keys.bounds[1:][is_full] - 1])
    return scores


def as_pools(found: NeighbourGraph, size: int) -> Rows:
    """From rows that are best first. A pool that is not full takes any newcomer."""
    floors = scores_to_beat(found.keys, size)
    return Rows(found.documents, found.keys._replace(values=found.others.astype(np.int32)), floors)


def scan(snapshot: Snapshot, documents: Array, floors: Array | None, ranking: Ranking, run: Run) -> tuple[Rows, Array]:
    """The pools of these ascending documents; and their offers to the others, unless there are no `floors`."""
    count, size, numbers = int(snapshot.firsts[-1]), pool_size(ranking), terms_in_order(snapshot)
    terms = stored_terms(snapshot, documents, np.arange(len(documents), dtype=np.int32), run)
    hashes = [sequences.set_hashes(batch.load(), numbers) for batch in terms.batches]
    cut = weigh(terms, len(documents), snapshot.settings.for_links(refine=False), run, numbers).cut
    vectors = cut.copy(np.arange(len(documents)))
    lists = [_lists_in(snapshot, number, vectors) for number in range(len(snapshot.segments))]
    if sum(int((own.stops - own.starts).sum()) for _, own in lists) > _MOST_POSTINGS * count:
        raise TooMuchWorkError
    limits = np.full(count, _CLOSED, np.int32) if floors is None else floors.copy()
    limits[documents], limits[snapshot.removed] = _CLOSED, _REMOVED
    best = np.full((len(documents), size), rank_key(0, -1))
    room = per_thread(lambda: (np.zeros(count, np.int32), np.empty(max(2 * count, _LEAST_ROOM), np.int64)))

    def scan_some(span: tuple[int, int]) -> Array:
        (sums, offers), (start, stop), used = room(), span, 0
        for first, (entries, own) in zip(snapshot.firsts.tolist(), lists, strict=False):
            some = own._replace(bounds=own.bounds[start : stop + 1])
            used = _scan(documents[start:stop], some, entries, first, limits, sums, best[start:stop], offers, used)
        if used > len(offers):
            raise TooMuchWorkError
        return offers[:used].copy()

    offers, total = [], 0
    for part in run.stream("candidates", scan_some, ranges(len(documents), _QUERIES_PER_TASK)):
        offers.append(part)
        if (total := total + len(part)) > max(_MOST_OFFERS * count, _LEAST_ROOM):
            raise TooMuchWorkError
    pools = as_pools(NeighbourGraph.of_table(documents, best), size)
    has_part = vectors.sizes > 0
    own, alike = _alike(snapshot, np.concatenate([np.empty(0, np.uint64), *hashes])[has_part], ranking.top_links + 1)
    own = documents[has_part][own]
    is_open, is_other = limits[alike] < _CLOSED, own != alike
    offers.append(pair(alike[is_open], own[is_open]))
    members = distinct(np.append(pair(documents[pools.lists.owners], pools.lists.values), pair(own, alike)[is_other]))
    bounds = np.append(members.searchsorted(pair(documents, 0)), len(members))
    return pools._replace(lists=Ragged(second_of(members).astype(np.int32), bounds)), distinct(np.concatenate(offers))


def _lists_in(snapshot: Snapshot, number: int, vectors: Ragged) -> tuple[Array, _Lists]:
    segment = snapshot.segments[number]
    rows, has_list = find_lists(segment, term_of(vectors.values), np.arange(len(vectors.values)))
    starts, stops = segment.spans("postings", rows)
    weights = weight_of(vectors.values[has_list]) >> _WEIGHT_SHIFT
    return segment.checked("postings", starts, stops), _Lists(
        has_list.searchsorted(vectors.bounds), starts, stops, weights
    )


def _alike(snapshot: Snapshot, hashes: Array, most: int) -> tuple[Array, Array]:
    """Pairs of a position in `hashes` and one of the first documents with that set of terms.

    A copy is a candidate even where more documents than a pool holds have its cut vector.
    """
    kinds, kind_of = np.unique(hashes, return_inverse=True)
    asked, documents = snapshot.look_up("term_sets", kinds)
    is_live = snapshot.is_live(documents)
    found = Ragged.group(asked[is_live], len(kinds), documents[is_live].astype(np.int64)).heads(most).take(kind_of)
    return found.owners, found.values


@kernel
def _scan(
    queries: Array,
    lists: _Lists,
    entries: Array,
    first: int,
    floors: Array,
    sums: Array,
    best: Array,
    offers: Array,
    used: int,
) -> int:
    """One segment. Each row of `best` ascends. Returns how many offers there now are, even if not all had room."""
    for row, query in enumerate(queries):
        own = best[row]
        for term in range(lists.bounds[row], lists.bounds[row + 1]):
            weight = lists.weights[term]
            for at in range(unsigned(lists.starts[term]), unsigned(lists.stops[term])):
                sums[unsigned(first_of(entries[at]))] += weight * (second_of(entries[at]) >> _WEIGHT_SHIFT)
        needed = max(value_of(own[0]), 1)
        for term in range(lists.bounds[row], lists.bounds[row + 1]):
            for at in range(unsigned(lists.starts[term]), unsigned(lists.stops[term])):
                local = unsigned(first_of(entries[at]))
                score, sums[local] = sums[local] >> _SUM_SHIFT, 0
                floor = floors[unsigned(first) + local]
                if (score > floor) | (score >= needed):
                    key = rank_key(score, first + first_of(entries[at]))
                    if score > floor:
                        offers[min(used, len(offers) - 1)] = pair(number_of(key), query)
                        used += 1
                    if key > own[0] and score >= needed and floor != _REMOVED and number_of(key) != query:
                        insert_best(own, 0, len(own), key, own[0])
                        needed = max(value_of(own[0]), 1)
    return used
