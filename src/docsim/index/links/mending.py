"""Brings up to date only the lists that a small change concerns. This is for the similarity of terms."""

import numpy as np

from docsim.index.links.changes import differ
from docsim.index.links.layers import Gone, Links, Pools, Rows, offers_to, write_links, write_pools
from docsim.index.links.scanning import scan, scores_to_beat
from docsim.index.links.surroundings import Surroundings
from docsim.index.snapshot import Snapshot
from docsim.index.store.commit import Commit
from docsim.index.store.data_file import DataFile
from docsim.index.store.manifest import FileEntry
from docsim.linking.graph import NeighbourGraph
from docsim.linking.rank import Ranking
from docsim.runtime import Array, Run, ranges
from docsim.runtime.keys import distinct, first_of

_ROWS_AT_ONCE = 1 << 13
_CHANGES_PER_REVIEW = 3  # Candidates that are no links push others out or let them in, so a list is ranked again.


def mend(commit: Commit, before: Snapshot, after: Snapshot, ranking: Ranking, run: Run) -> tuple[FileEntry, FileEntry]:
    """The layers of links and of pools for this change. Raises TooMuchWorkError before anything is written."""
    count, generation = int(after.firsts[-1]), after.manifest["generation"]
    links, pools = Links(before.links, count), Pools(before.pools, count)
    added, removed = np.arange(before.firsts[-1], count), np.setdiff1d(after.removed, before.removed)
    orphans = distinct(np.append(links.leading_to(removed), _depleted(before, after, pools, pools.leading_to(removed))))
    orphans = orphans[after.is_live(orphans)]

    new_pools, offers = scan(after, added, pools.floors, ranking, run)
    offered = distinct(first_of(offers))
    thin = _thin(after, pools, distinct(np.append(orphans, offered[pools.floors[offered] == 0])), ranking)
    pool_layer = write_pools(commit, [new_pools, scan(after, thin, None, ranking, run)[0]], offers)
    pools = Pools([*before.pools, DataFile(after.folder, pool_layer)], count)

    due = distinct(np.concatenate([added, orphans, thin]))
    near = Surroundings(after, pools, distinct(np.append(due, offered)), ranking, run)
    due = np.append(due, _moved(near, links, np.setdiff1d(offered, due), offers, run))

    def changed(graph: NeighbourGraph) -> Rows:
        rows = np.flatnonzero(differ(links.of(graph.documents), graph.keys, exactly=False))
        return Rows(graph.documents[rows], graph.keys.take(rows), np.full(len(rows), generation))

    rows = near.rank("links", due, near.candidates, changed)
    return write_links(commit, rows, Gone.at(generation, after.ids(removed))), pool_layer


def _depleted(before: Snapshot, after: Snapshot, pools: Pools, documents: Array) -> Array:
    """Those that have lost enough candidates for others to count."""
    found = [documents[:0]]
    for start, stop in ranges(len(documents), _ROWS_AT_ONCE):
        own = pools.of(some := documents[start:stop])
        earlier, now = (own.sums(~snapshot.is_live(own.values)) // _CHANGES_PER_REVIEW for snapshot in (before, after))
        found.append(some[now > earlier])
    return np.concatenate(found)


def _thin(snapshot: Snapshot, pools: Pools, documents: Array, ranking: Ranking) -> Array:
    """Those whose pools hold too few candidates, and so must be found again."""
    sizes = [documents[:0]]
    for start, stop in ranges(len(documents), _ROWS_AT_ONCE):
        own = pools.of(documents[start:stop])
        sizes.append(own.sums(snapshot.is_live(own.values)))
    return documents[np.concatenate(sizes) < ranking.candidates]


def _moved(near: Surroundings, links: Links, offered: Array, offers: Array, run: Run) -> Array:
    """Those that have an offer which beats their last link, or have had enough others."""

    def moved(graph: NeighbourGraph) -> Array:
        last = scores_to_beat(links.of(graph.documents), near.ranking.top_links)
        has_better = graph.keys.sums(graph.scores >= last[graph.keys.owners]) > 0
        size = near.pool_sizes[graph.documents]
        earlier = size - offers_to(graph.documents, offers).sizes
        return graph.documents[has_better | (size // _CHANGES_PER_REVIEW > earlier // _CHANGES_PER_REVIEW)]

    def candidates(rows: Array) -> NeighbourGraph:
        return near.graph(rows, offers_to(near.documents(rows), offers))

    return np.concatenate([offered[:0], *near.rank("offers", offered, candidates, moved)])
