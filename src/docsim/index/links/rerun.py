"""Computes all of an index's links, as `links` would, and holds them against those that were stored."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from docsim.corpus.catalogue import Catalogue
from docsim.corpus.fields import FieldStore
from docsim.index import embeddings
from docsim.index.links.changes import differ
from docsim.index.links.layers import Gone, Links, Rows, write_links, write_pools
from docsim.index.links.scanning import as_pools, pool_size
from docsim.index.links.weighing import ById, stored_terms
from docsim.index.snapshot import Snapshot
from docsim.index.store.commit import Commit
from docsim.index.store.manifest import FileEntry
from docsim.linking.candidates import find_candidates
from docsim.linking.collection import Collection, pieces_of, supply_for, weigh_collection
from docsim.linking.graph import NeighbourGraph
from docsim.linking.rank import Ranking
from docsim.linking.supply import Supply, Task
from docsim.runtime import Array, Ragged, Run, bounds_of, ranges

_IDS_AT_ONCE = 1 << 16


class History(NamedTuple):
    """The links of an earlier commit, and how its documents stand to the present ones."""

    links: Links
    now: Array  # For each earlier document, its number, or -1.
    then: Array  # For each document, its earlier number, or one that has no links.
    gone: Gone


def history(before: Snapshot | None, after: Snapshot, is_renumbered: bool) -> History:
    """A record that was replaced is another document, unless the index `is_renumbered`: then the id decides."""
    count, earlier = int(after.firsts[-1]), int(before.firsts[-1]) if before else 0
    links, now, gone = Links(before.links if before else [], earlier + 1), np.full(earlier, -1), []
    for start, stop in ranges(earlier, _IDS_AT_ONCE):
        assert before
        own = np.arange(start, stop)
        own = own[before.is_live(own)]
        now[own] = after.find(before.ids(own)) if is_renumbered else np.where(after.is_live(own), own, -1)
        gone.append(Gone.at(after.manifest["generation"], before.ids(own[now[own] < 0])))
    then = np.full(count, earlier)
    then[now[now >= 0]] = np.flatnonzero(now >= 0)
    return History(links, now, then, Gone.concatenate([links.gone(), *gone]).latest())


def rerun(
    commit: Commit, snapshot: Snapshot, past: History, exactly: bool, ranking: Ranking, run: Run
) -> tuple[FileEntry, list[FileEntry]]:
    """A layer that has all links, and one with the pools if the similarity has those. `exactly` is as for `differ`."""
    live = np.arange(snapshot.firsts[-1])
    order = ById.of(snapshot, live := live[snapshot.is_live(live)])
    collection, pools = _collection(snapshot, live, order, ranking, run), []
    if ranking.has_context:
        supply, takes_part = supply_for(collection, ranking, run)
    else:
        size = pool_size(ranking)
        found = find_candidates(collection.catalogue, collection.cut, collection.term_count, ranking.widened(size), run)
        supply, takes_part = supply_for(collection, ranking, run, found)
        rows = run.stream(
            "pools", lambda own: as_pools(order.as_stored(found.of(own, size)), size), pieces_of(takes_part, ranking)
        )
        pools.append(write_pools(commit, rows, np.empty(0, np.int64)))

    def compared(ranked: Task) -> Rows:
        documents, keys = order.as_stored(ranked())
        old = NeighbourGraph(documents, past.links.of(then := past.then[documents]))
        old_keys = old.with_links(past.now[old.others], old.scores).keys
        is_new = differ(old_keys, keys, exactly)
        new, same = np.flatnonzero(is_new), np.flatnonzero(~is_new)
        keys = (
            Ragged.merge([(new, keys.take(new)), (same, old_keys.take(same))], len(documents), np.int64)
            if len(same)
            else keys
        )
        return Rows(documents, keys, np.where(is_new, snapshot.manifest["generation"], past.links.generations[then]))

    return write_links(commit, _each_piece(compared, supply, takes_part), past.gone), pools


def _collection(snapshot: Snapshot, live: Array, order: ById, ranking: Ranking, run: Run) -> Collection:
    everyone, rows = np.ones(len(live), bool), np.arange(len(live))
    catalogue, fields = Catalogue(order.ids, everyone, everyone, rows, []), FieldStore([], bounds_of([]), rows)
    vectors = embeddings.read(snapshot, live).take(live.searchsorted(order.documents)) if ranking.has_meaning else None
    terms = stored_terms(snapshot, live, order.rows[live], run)
    return weigh_collection(catalogue, fields, terms, vectors, ranking.settings, run)


def _each_piece(use: Callable[[Task], Rows], supply: Supply, takes_part: Array) -> Iterator[Rows]:
    """The documents that take no part come last, with empty lists."""
    pieces, rest = pieces_of(takes_part, supply.ranking), np.flatnonzero(~takes_part)
    with supply.run.stage("links", len(pieces)) as stage:
        for rows in supply.run.workers.map(use, supply.tasks(pieces)):
            stage.done += 1
            yield rows
    yield use(lambda: NeighbourGraph(rest, Ragged.of(np.empty(0, np.int64), 0 * rest)))
