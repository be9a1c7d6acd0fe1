"""Each query's candidates over partitions: those of the join, and its copies."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from docsim.linking.copies import Groups, group_copies, group_hashes
from docsim.linking.graph import NeighbourGraph
from docsim.linking.rank import Ranking
from docsim.linking.rank.steps import Ends
from docsim.linking.vectors import Vectors
from docsim.runtime import Array, Ragged, kernel, ranges, unsigned
from docsim.runtime.keys import rank_key
from docsim.spark.flow import Flow, Here, Step
from docsim.spark.join import Members, join_by_term
from docsim.spark.messages import Letters, Mail, take
from docsim.spark.ranking import Partition

_QUERIES_AT_ONCE = 1 << 12


class Joining(NamedTuple):
    """One partition's part in a join."""

    partition: Partition
    asking: Array  # The documents that the join finds candidates for.
    leaders: Array  # For each, the document that stands for it and its copies in the join.
    members: Members
    hashes: Array  # Of the whole vectors,
    copies: Groups | None  # and the groups that they make.


class Copies(NamedTuple):
    groups: Array  # In the partition that asks.
    hashes: Array | None
    targets: Ragged


def joining(
    own: Partition,
    cut: Vectors,
    hashes: Array | None,
    sides: tuple[Array, Array],
    ranking: Ranking,
    traits: Ragged | None = None,
) -> Joining:
    """`sides` says which documents are queries, and which targets. Without `hashes`, no copies are looked for."""
    groups = group_copies(cut, sides[1], traits)
    has_terms = groups.of_document >= 0
    asking = np.flatnonzero(has_terms & sides[0]).astype(np.int32)
    leaders = groups.firsts[groups.of_document[asking]]
    is_query, is_target = np.zeros((2, len(has_terms)), bool)
    is_query[leaders] = is_target[groups.targets.heads(ranking.candidates + 1).values] = True
    sent = np.flatnonzero(is_query | is_target).astype(np.int32)
    floors = np.full(len(sent), ranking.floor, np.int32)
    members = Members(sent + own.first, is_query[sent], is_target[sent], floors, cut.copy(sent), take(traits, sent))
    if hashes is None:
        return Joining(own, asking, leaders + own.first, members, np.empty(0, np.uint64), None)
    return Joining(own, asking, leaders + own.first, members, hashes, group_hashes(hashes, has_terms, sides[1]))


def lightened(_: Here, own: Joining) -> Joining:
    """Without its whole vectors. A task reads all of a kept value, and the join's several steps need only the rest."""
    return own._replace(partition=own.partition._replace(ends=Ends(None, None), sieve=None, roots=None))


def join(
    flow: Flow, joined: Step, firsts: Array, ranking: Ranking, postings: int, partitions: int | None, has_copies: bool
) -> list[Step]:
    """From each partition's `lightened` Joining, the mail that `candidates_of` takes."""
    offers = join_by_term(flow, joined, firsts, ranking.candidates + 1, postings, partitions)
    return [offers, _find_copies(flow, joined, ranking.top_links + 1)] if has_copies else [offers]


def candidates_of(
    ranking: Ranking, firsts: Array, own: Joining, offers: Mail[NeighbourGraph], *copy_mail: Mail[Copies]
) -> Iterator[NeighbourGraph]:
    """Of those that are asking, some at a time."""
    leaders = own.members.documents[own.members.is_query]
    best = _merged(leaders, offers, ranking.candidates + 1)
    copies = [take(told.targets, np.argsort(told.groups)) for told in map(Mail.all, copy_mail)]
    for start, stop in ranges(len(own.asking), _QUERIES_AT_ONCE * math.isqrt(len(firsts))):
        queries = own.asking[start:stop]
        rows = np.searchsorted(leaders, own.leaders[start:stop])
        graph = NeighbourGraph.of_table(queries + own.partition.first, best[rows])
        graph = graph.where(graph.others != graph.documents[graph.keys.owners])
        graph = graph._replace(keys=graph.keys.heads(ranking.candidates))
        yield graph.with_copies(copies[0], own.copies.of_document[queries], ranking.top_links) if own.copies else graph


def _merged(queries: Array, offers: Mail[NeighbourGraph], size: int) -> Array:
    """As `merge_best`, and quicker, since the join's rows ascend and it gives a pair one score."""
    best, merged = np.full((len(queries), size), rank_key(0, -1)), np.empty(size, np.int64)
    for graph in offers:
        _merge_rows(best, np.searchsorted(queries, graph.documents), graph.keys, merged)
    return best


@kernel
def _merge_rows(best: Array, rows: Array, offers: Ragged, merged: Array) -> None:
    for at in range(len(rows)):
        own, first = best[rows[at]], offers.bounds[at]
        old, new = len(own) - 1, offers.bounds[at + 1] - 1
        for place in range(len(own) - 1, -1, -1):
            kept, offered = own[unsigned(old)], offers.values[unsigned(max(new, first))] * (new >= first)
            merged[unsigned(place)] = max(kept, offered)
            old, new = old - (kept >= offered), new - (offered >= kept)
        for place in range(len(own)):
            own[place] = merged[place]


def _find_copies(flow: Flow, joined: Step, count: int) -> Step:
    """Mail of Copies: for each whole vector, the first `count` targets that have it in any partition."""

    def tell(here: Here, own: Joining) -> Letters[Copies]:
        assert own.copies
        hashes, (targets, bounds) = own.hashes[own.copies.firsts], own.copies.targets.heads(count)
        return here.by_hash(
            Copies(np.arange(len(hashes)), hashes, Ragged(targets + own.partition.first, bounds)), hashes
        )

    def answer(here: Here, mail: Mail[Copies]) -> Letters[Copies]:
        senders, (groups, hashes, targets) = mail.senders(), mail.all()
        alike = np.unique(np.asarray(hashes), return_inverse=True)[1]
        firsts = Ragged.group(alike[targets.owners], len(alike), targets.values).heads(count)
        return here.scatter(Copies(groups, None, firsts.take(alike)), senders)

    return flow.exchange(answer, flow.exchange(tell, joined))
