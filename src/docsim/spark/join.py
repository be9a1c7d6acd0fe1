"""The join, divided by term: a vector goes to its terms' partitions, and each sends back the best that it found."""

import math
from typing import NamedTuple, Protocol

import numpy as np

from docsim.linking.graph import NeighbourGraph
from docsim.linking.postings import BY_WEIGHT, post
from docsim.linking.split_join import join_of
from docsim.linking.vectors import Vectors, term_of, to_score, weight_of
from docsim.runtime import Array, Ragged, Run, bounds_of, kernel, ranges, unsigned
from docsim.runtime.keys import number_of, pair, rank_key, second_of, value_of
from docsim.spark.documents import home_of
from docsim.spark.flow import Flow, Here, Step
from docsim.spark.messages import Letters, Mail, take

_TASK_VECTORS = "spark.docsim.taskVectors"
_DEFAULT_TASK_VECTORS = 1_500_000
_VECTORS_AT_ONCE = 1 << 16
_OFFERS_AT_ONCE = 1 << 12  # Queries. Their lists then stay in the cache.
_KEYS_AT_ONCE = 1 << 26


class Members(NamedTuple):
    """Cut vectors for the join, in the order of their documents. Of many copies, only those that can matter."""

    documents: Array
    is_query: Array
    is_target: Array
    floors: Array  # No lower score can be among a query's best.
    vectors: Ragged
    traits: Ragged | None = None  # Two members that have one in common are no pair.


class _WithMembers(Protocol):
    @property
    def members(self) -> Members: ...


class _Heads(NamedTuple):
    terms: Array
    lengths: Array  # Of their lists in the sender's partition,
    weights: Ragged  # and the heaviest weights in those.


class _Cutoffs(NamedTuple):
    terms: Array
    weights: Array  # As many targets as a query wants have at least this weight for the term.


class _Plan(NamedTuple):
    """Which task looks under which terms. A term with too long a list gets a square of tasks to itself."""

    shared_tasks: int
    long_terms: Array  # Ascending.
    sides: Array  # Of each one's square.

    @property
    def firsts(self) -> Array:
        return self.shared_tasks + bounds_of(self.sides**2)

    def posted(self, task: int, terms: Array) -> Array:
        if task < self.shared_tasks:
            return (terms % self.shared_tasks == task) & ~np.isin(terms, self.long_terms)
        return terms == self.long_terms[np.searchsorted(self.firsts, task, "right") - 1]


def join_by_term(flow: Flow, joined: Step, firsts: Array, size: int, postings: int, partitions: int | None) -> Step:
    """Mail of NeighbourGraphs whose rows ascend, among which are each query's `size` best targets."""
    task_vectors = int(flow.context.getConf().get(_TASK_VECTORS, str(_DEFAULT_TASK_VECTORS)))
    tasks = partitions or max(flow.partitions, math.ceil(postings / task_vectors) * (int(firsts[-1]) > task_vectors))
    cutoffs, plan = _look_at_lists(flow, joined, size, tasks, task_vectors)

    def deal(_: Here, kept: _WithMembers, mail: Mail[_Cutoffs]) -> Letters[Members]:
        own, (terms, weights) = kept.members, mail.all()
        cutoff_of = np.zeros(terms.max(initial=0) + 1, np.int32)
        cutoff_of[terms] = weights
        for start, stop in ranges(len(own.documents), _VECTORS_AT_ONCE * math.isqrt(tasks)):
            entries, bounds = (some := take(own, np.arange(start, stop))).vectors
            # `size` targets reach this on one term alone, so no task need offer less.
            reached = to_score(np.maximum.reduceat(cutoff_of[term_of(entries)] * weight_of(entries), bounds[:-1]))
            reached *= some.traits is None  # Or those targets may all be barred to this query.
            yield from _routes(some._replace(floors=np.maximum(some.floors, reached, dtype=np.int32)), plan)

    def join(here: Here, mail: Mail[Members]) -> Letters[NeighbourGraph]:
        if not mail:
            return
        documents, is_query, is_target, floors, lists, traits = mail.all()
        terms, vectors = _renumbered(lists)
        del lists
        joining = join_of(vectors, is_target, plan.posted(here.number, terms), size, Run(1), traits)
        blocks = len(documents) * size // _KEYS_AT_ONCE + 1  # Each walks all the targets, so they are few.
        for first, stop in ranges(len(documents), len(documents) // blocks + 1):
            if not is_query[first:stop].any():
                continue
            best = joining.best(first, is_query[first:stop], floors[first:stop])
            for start, end in ranges(stop - first, _OFFERS_AT_ONCE):
                rows = np.flatnonzero(is_query[first + start : first + end]) + start
                yield from _offers(documents[first + rows], best[rows], documents, firsts)

    return flow.exchange(join, flow.exchange(deal, joined, cutoffs, to=int(plan.firsts[-1])))


def _look_at_lists(flow: Flow, joined: Step, size: int, tasks: int, task_vectors: int) -> tuple[Step, _Plan]:
    """Mail with the _Cutoffs of each partition's terms, and a plan for the lists that are too long for one task."""

    def tell(here: Here, kept: _WithMembers) -> Letters[_Heads]:
        terms, vectors = _renumbered((own := kept.members).vectors)
        heads = post(vectors, np.flatnonzero(own.is_target), np.ones(len(terms), bool), BY_WEIGHT).heads(size)
        lengths = np.bincount(term_of(vectors.entries), minlength=len(terms))
        weights = heads._replace(values=value_of(heads.values).astype(np.int32))
        return here.scatter(_Heads(terms, lengths, weights), terms % here.partitions)

    def cut_off(here: Here, mail: Mail[_Heads]) -> Letters[_Cutoffs]:
        senders, told = mail.senders(), mail.all()
        terms, positions = np.unique(told.terms, return_inverse=True)
        owners = positions[told.weights.owners]
        ascending = np.append(0, second_of(np.sort(pair(owners, told.weights.values)))).astype(np.int32)
        sizes = np.bincount(owners, minlength=len(terms))
        weights = ascending[np.where(sizes >= size, np.cumsum(sizes) - size + 1, 0)]
        lengths = np.bincount(positions, told.lengths, len(terms))
        here.report = terms[lengths > task_vectors], lengths[lengths > task_vectors]
        return list(here.scatter(_Cutoffs(told.terms, weights[positions]), senders))

    letters = flow.keep("thresholds", cut_off, flow.exchange(tell, joined))
    long_terms, lengths = map(np.concatenate, zip(*flow.reports(letters), strict=True))
    order = np.argsort(long_terms)
    plan = _Plan(tasks, long_terms[order], np.ceil(2 * lengths[order] / task_vectors).astype(np.int64))
    flow.run.details.update(join_tasks=int(plan.firsts[-1]), split_terms=len(long_terms))
    return flow.exchange(lambda _, kept: kept, letters), plan


def _renumbered(vectors: Ragged) -> tuple[Array, Vectors]:
    """The terms that occur, and the vectors with each term's position among those. The order of terms stays."""
    terms = term_of(vectors.values).astype(np.int32)
    occurs = np.zeros(terms.max(initial=0) + 1, bool)
    occurs[terms] = True
    entries = pair((np.cumsum(occurs, dtype=np.int32) - 1)[terms], vectors.values.astype(np.uint32))
    return np.flatnonzero(occurs), Vectors(vectors.spans, entries)


def _routes(members: Members, plan: _Plan) -> Letters[Members]:
    """Each task with the members that it needs. In a square, queries go along a row and targets down a column."""
    terms, owners = term_of(members.vectors.values), members.vectors.owners
    is_long = np.isin(terms, plan.long_terms)
    for task, rows in Ragged.group(np.where(is_long, -1, terms % plan.shared_tasks), values=owners).filled():
        yield task, take(members, rows[np.diff(rows, prepend=-1) > 0])
    for square, having in Ragged.group(
        np.searchsorted(plan.long_terms, terms[is_long]), values=owners[is_long]
    ).filled():
        some, side = take(members, having), int(plan.sides[square])
        lines = some.documents % side
        for cell in range(side * side):
            is_query, is_target = some.is_query & (lines == cell // side), some.is_target & (lines == cell % side)
            chosen = take(some._replace(is_query=is_query, is_target=is_target), np.flatnonzero(is_query | is_target))
            yield int(plan.firsts[square]) + cell, chosen


def _offers(queries: Array, best: Array, documents: Array, firsts: Array) -> Letters[NeighbourGraph]:
    for home, rows in Ragged.group(home_of(firsts, queries)).filled():
        table = best[rows[0] : rows[-1] + 1]
        keys = Ragged(np.empty(table.size, np.int64), np.zeros(len(table) + 1, np.int64))
        _list_used(table, documents, keys)
        sizes = keys.sizes
        yield (
            home,
            NeighbourGraph(queries[rows][sizes > 0], Ragged.of(keys.values[: keys.bounds[-1]], sizes[sizes > 0])),
        )


@kernel
def _list_used(table: Array, documents: Array, keys: Ragged) -> None:
    """Each row's keys in its order, less the unused places, with a document's number for each member's."""
    written = 0
    for row in range(len(table)):
        for key in table[row]:
            keys.values[unsigned(written)] = rank_key(value_of(key), documents[unsigned(max(number_of(key), 0))])
            written += number_of(key) >= 0
        keys.bounds[row + 1] = written
