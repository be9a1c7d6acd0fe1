"""The join, divided by term: a vector goes to its terms' partitions, and each sends back the best that it found."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from docsim.linking.join import Join, merge_offers
from docsim.linking.postings import build_postings
from docsim.linking.vectors import LAST, LOW_HALF, Vectors
from docsim.runtime.arrays import bounds_of
from docsim.runtime.jit import Array
from docsim.runtime.ragged import gather
from docsim.runtime.run import Run
from docsim.runtime.workers import ranges
from docsim.spark.documents import home_of
from docsim.spark.flow import Flow, Here, Mail, Step, by_partition

_TASK_VECTORS = "spark.docsim.taskVectors"
_DEFAULT_TASK_VECTORS = 1_500_000
_VECTORS_AT_ONCE = 1 << 16


class Members(NamedTuple):
    """Cut vectors for the join, in the order of their documents. Of many copies, only those that can matter."""

    documents: Array
    is_query: Array
    is_target: Array
    bounds: Array
    entries: Array

    @property
    def vectors(self) -> Vectors:
        return Vectors(np.column_stack([self.bounds[:-1], self.bounds[1:]]), self.entries)

    def take(self, rows: Array) -> "Members":
        entries, bounds = gather(self.entries, self.bounds[rows], self.bounds[rows + 1])
        return Members(self.documents[rows], self.is_query[rows], self.is_target[rows], bounds, entries)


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


def join_by_term(
    flow: Flow, members: Step, firsts: Array, size: int, floor: int, postings: int, partitions: int | None
) -> Step:
    """Mail for `merge_best`: offers for each query's `size` best targets that score `floor` or more."""
    count, task_vectors = len(firsts) - 1, int(flow.context.getConf().get(_TASK_VECTORS, str(_DEFAULT_TASK_VECTORS)))

    def tell_heads(_: Here, own: Members) -> Mail:
        terms, vectors = _renumbered(own)
        bounds, keys = build_postings(vectors, np.flatnonzero(own.is_target), np.ones(len(terms), bool), by_rest=False)
        lengths = np.bincount(vectors.entries >> 32, minlength=len(terms))
        for home, rows in by_partition(terms % count):
            heads, head_bounds = gather(keys, bounds[rows], np.minimum(bounds[rows + 1], bounds[rows] + size))
            yield home, (terms[rows], lengths[rows], np.diff(head_bounds), (heads >> 32).astype(np.int32))

    def find_cutoffs(here: Here, mail: list[tuple[int, tuple[Array, ...]]]) -> list[tuple[int, Any]]:
        """Each term's weight at place `size` of its whole list, or 0."""
        terms, lengths, sizes, weights = (_joined(told[at] for _, told in mail) for at in range(4))
        keys = np.append(np.sort(terms.repeat(sizes) << 32 | LAST - weights), -1)
        distinct, positions = np.unique(terms, return_inverse=True)
        last = keys[np.minimum(np.searchsorted(keys[:-1], distinct << 32) + size - 1, len(keys) - 1)]
        cutoffs = np.where(last >> 32 == distinct, LAST - (last & LOW_HALF), 0).astype(np.int32)
        lengths = np.bincount(positions, lengths, len(distinct))
        here.report = distinct[lengths > task_vectors], lengths[lengths > task_vectors]
        return [(source, (told[0], cutoffs[np.searchsorted(distinct, told[0])])) for source, told in mail]

    cutoffs = flow.keep("thresholds", find_cutoffs, flow.send(tell_heads, members))
    long_terms, lengths = (_joined(report[at] for report in flow.reports(cutoffs)) for at in range(2))
    tasks = partitions or (count if firsts[-1] <= task_vectors else max(count, math.ceil(postings / task_vectors)))
    order = np.argsort(long_terms)
    plan = _Plan(tasks, long_terms[order], np.ceil(2 * lengths[order] / task_vectors).astype(np.int64))
    flow.run.details.update(join_tasks=int(plan.firsts[-1]), split_terms=len(long_terms))

    def deal(_: Here, own: Members, mail: list[tuple[int, tuple[Array, Array]]]) -> Mail:
        terms, weights = (_joined(answer[at] for _, answer in mail) for at in range(2))
        cutoff_of = np.zeros(terms.max(initial=0) + 1, np.int32)
        cutoff_of[terms] = weights
        for start, stop in ranges(len(own.documents), _VECTORS_AT_ONCE * math.isqrt(tasks)):
            some = own.take(np.arange(start, stop))
            # `size` targets reach this on one term alone, so no task need offer less.
            products = np.maximum.reduceat(cutoff_of[some.entries >> 32] * (some.entries & LOW_HALF), some.bounds[:-1])
            floors = np.maximum((products + (1 << 39)) >> 40, floor)
            for task, rows, chosen in _routes(some, plan):
                yield task, (chosen, floors[rows].astype(np.int32))

    def join(here: Here, mail: list[tuple[int, tuple[Members, Array]]]) -> Mail:
        if not mail:
            return
        parts, floors = [part for _, (part, _) in mail], _joined(floors for _, (_, floors) in mail)
        sizes = _joined(np.diff(part.bounds) for part in parts)
        documents, is_query, is_target, entries = (np.concatenate([part[at] for part in parts]) for at in (0, 1, 2, 4))
        mail.clear()
        del parts
        terms, vectors = _renumbered(Members(documents, is_query, is_target, bounds_of(sizes), entries))
        del entries
        joining = Join(vectors, is_target, plan.posted(here.number, terms), size, Run(1))
        for first, stop in ranges(len(documents), task_vectors // 2):
            best = joining.best(first, is_query[first:stop], floors[first:stop])
            for start, end in ranges(stop - first, _VECTORS_AT_ONCE):
                rows = np.flatnonzero(is_query[first + start : first + end]) + start
                yield from _offers(documents[first + rows], best[rows], documents, firsts)

    dealt = flow.send(deal, members, flow.send(lambda _, answers: answers, cutoffs), to=int(plan.firsts[-1]))
    return flow.send(join, dealt, to=count)


def merge_best(queries: Array, mail: list[tuple[int, tuple[Array, Array, Array]]], size: int) -> Array:
    """A row of keys for each of these ascending documents, ascending. This uses up the mail."""
    best = np.full((len(queries), size), LOW_HALF, np.int64)
    while mail:
        documents, counts, keys = mail.pop()[1]
        merge_offers(best, np.searchsorted(queries, documents).repeat(counts), keys)
    return best


def _joined(parts: Iterator[Array]) -> Array:
    return np.concatenate([np.empty(0, np.int64), *parts])


def _renumbered(members: Members) -> tuple[Array, Vectors]:
    """The terms that occur, and the vectors with each term's position among those. The order of terms stays."""
    terms = members.entries >> 32
    occurs = np.zeros(terms.max(initial=0) + 1, bool)
    occurs[terms] = True
    terms -= (np.cumsum(occurs, dtype=np.int32) - 1)[terms]
    terms <<= 32
    return np.flatnonzero(occurs), members.vectors._replace(entries=np.subtract(members.entries, terms, out=terms))


def _routes(members: Members, plan: _Plan) -> Iterator[tuple[int, Array, Members]]:
    """Each task with the members that it needs. In a square, queries go along a row and targets down a column."""
    terms, owners = members.entries >> 32, np.arange(len(members.documents)).repeat(np.diff(members.bounds))
    is_long = np.isin(terms, plan.long_terms)
    short_owners = owners[~is_long]
    for task, places in by_partition(terms[~is_long] % plan.shared_tasks):
        rows = short_owners[places]
        rows = rows[np.diff(rows, prepend=-1) > 0]
        yield task, rows, members.take(rows)
    long_owners = owners[is_long]
    for square, places in by_partition(np.searchsorted(plan.long_terms, terms[is_long])):
        having, side = long_owners[places], int(plan.sides[square])
        lines = members.documents[having] % side
        for cell in range(side * side):
            is_query = members.is_query[having] & (lines == cell // side)
            is_target = members.is_target[having] & (lines == cell % side)
            chosen = is_query | is_target
            some = members.take(having[chosen])._replace(is_query=is_query[chosen], is_target=is_target[chosen])
            yield int(plan.firsts[square]) + cell, having[chosen], some


def _offers(queries: Array, best: Array, documents: Array, firsts: Array) -> Mail:
    for home, rows in by_partition(home_of(firsts, queries)):
        keys = best[rows[0] : rows[-1] + 1]
        is_used = keys & LOW_HALF != LOW_HALF
        keys, counts = keys[is_used], is_used.sum(axis=1, dtype=np.int32)
        keys = keys >> 32 << 32 | LAST - documents[LAST - (keys & LOW_HALF)]
        yield home, (queries[rows][counts > 0], counts[counts > 0], keys)
