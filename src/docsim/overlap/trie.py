"""Counts every run of terms that repeats, up to a given length.

A run can repeat only if its prefix does, so the runs form a tree. The places of one first term are split by their
second term, those by their third, and so on. Terms are compared, not hashes, so the counts are exact.

Most groups have a place or two. So each step is one loop over all the places of a task, with no branch to mispredict.
"""

from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from docsim.errors import UsageError
from docsim.overlap.places import CARRIED_TERMS, COLUMNS, FOLLOWING, LABEL, OFFSET, Places
from docsim.overlap.texts import Texts
from docsim.runtime import (
    Array,
    Run,
    Spillable,
    bounds_of,
    helper,
    how_many,
    kernel,
    per_thread,
    ranges,
    signed,
    unsigned,
)
from docsim.runtime.intrinsics import prefetch
from docsim.runtime.keys import first_of, pair, second_of

# The columns of a node: the run less its last term (or -1), that term, the run's length, its occurrences, and the
# documents, distinct texts and target documents that have it. Other files' kernels have these compiled in.
# Every term that occurs has a node, in which the last four are zero.
PARENT, TERM, LENGTH, COUNT, DOCUMENTS, TEXTS, TARGETS = range(7)
FIELD_END = -2
_PLACES_PER_TASK = 1 << 16
_MOST_GROWTH, _TASKS_PER_THREAD = 4, 32  # Each task makes a part, which costs later steps some calls of NumPy.
_FILLED_PER_TASK = 1 << 21  # Most of the time goes to fetching new pages.
_BYTES_PER_PLACE = 64  # Of a task: its scratch space and its nodes.
_ROW_BYTES = 4 * COLUMNS + 4  # Of a pass: a sorted place, and its deepest node.
_FEWEST_PASSES = 4  # Up to here, another pass over the texts costs no more than the fresh pages that it saves.
_MOST_PASSES = 72
_BLOCK = 1024  # The rows of rare first terms are taken so many at a time, which stay in cache.
_LOOK_AHEAD = 24
_ROOM_SHARE = 0.8  # Of what is spare, for a pass's places. The rest is for what the C library holds on to.


class Trie(NamedTuple):
    """The nodes are numbered through the parts in order."""

    parts: list[Spillable]  # Rows of nodes. A parent comes before its children, and is given by its row in their part.
    deepest: Spillable  # For each place in a text: the node of the longest run that begins there, or FIELD_END.
    having: list[Spillable]  # For each part: the texts of each listed run that several texts have, end to end.

    @property
    def size(self) -> int:
        return sum(map(len, self.parts))

    def by_node(self, compute: Callable[[Array, int], Array], dtype: Any, run: Run, *width: int) -> Array:
        """Join what `compute` gives for each part and the number of its first node."""
        starts = bounds_of(list(map(len, self.parts))).tolist()
        values = np.empty((starts[-1], *width), dtype)

        def fill(number: int) -> None:
            values[starts[number] : starts[number + 1]] = compute(self.parts[number].load(), starts[number])

        list(run.workers.map(fill, range(len(self.parts))))
        return values


class _Labelled(NamedTuple):
    """The texts by label. Those with copies come first, and then those without a target.

    All the others count as one target, so that the first of them stands for the rest in a table that stays in cache.
    """

    terms: Array
    texts: Array
    starts: Array
    weights: Array  # The pair of its copies and targets, up to that first plain text.
    with_copies: int


class _Scratch(NamedTuple):
    """A *member* is a place whose run still repeats. A *kind* is a distinct run with one more term."""

    members: Array  # Each is the pair of a node and a row. Those of a node are adjacent, in the order of their rows.
    moved: Array
    labels: Array  # Per member: its text,
    following: Array  # its next term,
    kinds: Array  # and the kind that this makes.
    examples: Array  # Per kind: one of its members,
    sizes: Array  # and the pair of its members with copies and all its members; then of its node and its next member.
    latest: Array  # Per term: the last kind that it ends. All -1 between uses.
    having: Array


def build_trie(texts: Texts, term_count: int, depth: int, min_count: int, run: Run, listed: int = 0) -> Trie:
    """A node for each run of up to `depth` terms that occurs at least `min_count` times, which is 1 or 2.

    Runs of `listed` terms get lists of their texts.
    """
    with run.stage("places"):
        run.memory.require(56 * len(texts.spans) + 8 * term_count * run.workers.threads, "counting phrases")
        labelled, labels = _label(texts)
        places = Places(texts, labels, term_count, run.workers)
        bounds = places.bounds
        growth = np.clip(bounds[-1] // (_PLACES_PER_TASK * _TASKS_PER_THREAD * run.workers.threads), 1, _MOST_GROWTH)
        firsts = np.arange(1, bounds[-1], growth * _PLACES_PER_TASK)
        cuts = np.unique([1, *np.searchsorted(bounds, firsts), term_count + 1])
        at_once = _places_at_once(texts, term_count, bounds[cuts], run)
    deepest = np.empty(len(texts.terms), np.int32)
    list(run.workers.map(lambda span: deepest[slice(*span)].fill(FIELD_END), ranges(len(deepest), _FILLED_PER_TASK)))
    rows, reached = np.empty((at_once, COLUMNS), np.uint32), np.empty(at_once, np.int32)
    latest = per_thread(lambda: np.full(term_count + 1, -1, np.int32))

    def count(rows: Array, reached: Array, first: int, span: tuple[int, int]) -> tuple[Spillable, Spillable]:
        own = bounds[span[0] : span[1] + 1] - first
        some, size = slice(own[0], own[-1]), int(own[-1] - own[0])
        scratch, nodes = _scratch(size, latest()), np.empty((size * depth + 1, TARGETS + 1), np.int32)
        limits = depth, min_count, listed
        made, written = _count_runs(labelled, rows[some], span[0], own - own[0], limits, scratch, nodes, reached[some])
        return run.memory.hold(nodes[:made].copy()), run.memory.hold(scratch.having[:written].copy())

    parts: list[Spillable] = []
    having: list[Spillable] = []
    with run.stage("count phrases", len(cuts) - 1) as stage:
        while (done := len(parts)) < len(cuts) - 1:  # A pass takes as many first terms as there is room for.
            first = bounds[cuts[done]]
            some = cuts[done : np.searchsorted(bounds[cuts], first + at_once, "right")].tolist()
            places.sort(some[0], some[-1], rows)
            for part, lists in run.workers.map(partial(count, rows, reached, first), pairwise(some)):
                parts.append(part)
                having.append(lists)
                stage.done += 1
            starts = bounds_of(list(map(len, parts)))
            if starts[-1] >= 2**31:
                raise UsageError("This collection has over two billion repeated phrases. Use Spark, or split it.")
            places.unsort(some[0], some[-1], reached, starts[done:-1].astype(np.int32).repeat(np.diff(some)), deepest)
    del rows, reached  # What is in use decides whether `deepest` spills.
    return Trie(parts, run.memory.hold(deepest), having)


def _label(texts: Texts) -> tuple[_Labelled, Array]:
    """Also returns each text's label."""
    classes = np.select([texts.copies > 1, texts.targets == 0], [np.uint8(0), np.uint8(1)], np.uint8(2))
    order, labels = np.argsort(classes, kind="stable").astype(np.int32), np.empty(len(classes), np.uint32)
    labels[order] = np.arange(len(order))
    weighty = order[: how_many(classes < 2)]
    weights = np.append(pair(texts.copies[weighty], texts.targets[weighty]), pair(1, 1))
    return _Labelled(texts.terms, order, texts.spans[order, 0], weights, how_many(classes == 0)), labels


def _places_at_once(texts: Texts, term_count: int, task_bounds: Array, run: Run) -> int:
    total, largest = int(task_bounds[-1]), int(np.diff(task_bounds).max(initial=0))
    fixed = texts.terms.nbytes + run.workers.threads * (_BYTES_PER_PLACE * largest + 12 * term_count)
    fewest, most = max(largest, total // _MOST_PASSES), min(total // _FEWEST_PASSES + largest, total)
    least = fixed + _ROW_BYTES * fewest
    room = run.memory.room(least, fixed + _ROW_BYTES * most + 8 * total, "counting phrases")
    return min(fewest + int(_ROOM_SHARE * (room - least)) // _ROW_BYTES, most)


def _scratch(count: int, latest: Array) -> _Scratch:
    members, moved, sizes = np.empty((3, count), np.int64)
    labels, following, kinds, examples = np.empty((4, count), np.uint32)
    return _Scratch(members, moved, labels, following, kinds, examples, sizes, latest, np.empty(count + 1, np.int32))


@kernel
def inherit(nodes: Array, length: int, values: Array) -> None:
    """Give each node of a longer run the value of its first `length` terms, in place."""
    for node in range(len(nodes)):
        if nodes[node, LENGTH] > length:
            values[node] = values[nodes[node, PARENT]]


@helper
def _plant(low: int, bounds: Array, members: Array, nodes: Array, made: int, reached: Array) -> int:
    """Make a node for each first term, with all its rows as members."""
    for first in range(len(bounds) - 1):
        for column in range(LENGTH + 1, TARGETS + 1):
            nodes[made, column] = 0
        nodes[made, PARENT], nodes[made, TERM], nodes[made, LENGTH] = -1, low + first - 1, 1
        for row in range(unsigned(bounds[first]), unsigned(bounds[first + 1])):
            members[row - unsigned(bounds[0])], reached[row] = pair(made, signed(row)), made
        made += bounds[first + 1] > bounds[first]
    return made


@helper
def _read_rows(labelled: _Labelled, rows: Array, length: int, members: Array, scratch: _Scratch) -> None:
    """Each member's label, and the term that follows its run of this length."""
    column, last = unsigned(FOLLOWING + length - 1 if length <= CARRIED_TERMS else OFFSET), len(members) - 1
    for at in range(len(members)):
        prefetch(rows, second_of(members[unsigned(min(at + _LOOK_AHEAD, last))]) * COLUMNS + 2)
        row = second_of(members[at])
        scratch.labels[at], scratch.following[at] = rows[row, LABEL], rows[row, column]
    if length > CARRIED_TERMS:
        for at in range(len(members)):
            scratch.sizes[at] = labelled.starts[scratch.labels[at]] + scratch.following[at] + length
        for at in range(len(members)):
            prefetch(labelled.terms, scratch.sizes[unsigned(min(at + _LOOK_AHEAD, last))])
            scratch.following[at] = labelled.terms[unsigned(scratch.sizes[at])]


@helper
def _find_kinds(with_copies: int, members: Array, scratch: _Scratch) -> int:
    """Number and count them. Returns how many there are."""
    count = siblings = 0  # The kinds from `siblings` on have the present parent.
    parent = -1
    for at in range(len(members)):
        siblings += (count - siblings) * (first_of(members[at]) != parent)
        parent, term = first_of(members[at]), scratch.following[at]
        kind = signed(scratch.latest[term])
        is_new = (kind - siblings) >> 63  # All bits set, or none.
        scratch.kinds[at] = scratch.latest[term] = kind + ((count - kind) & is_new)
        count -= is_new
    for kind in range(count):
        scratch.sizes[kind] = 0
    for at in range(len(members)):
        scratch.sizes[scratch.kinds[at]] += pair(scratch.labels[at] < with_copies, 1)
        scratch.examples[scratch.kinds[at]] = at
    return count


@helper
def _branch(
    kinds: int, length: int, min_count: int, members: Array, moved: Array, scratch: _Scratch, nodes: Array, made: int
) -> tuple[int, int]:
    """Make nodes of the kinds that repeat, and move their members to the front. Returns both their ends."""
    kept, dropped = 0, len(members)
    for kind in range(kinds):
        term, size = scratch.following[scratch.examples[kind]], second_of(scratch.sizes[kind])
        scratch.latest[term] = -1
        repeats = ((min_count - 1 - scratch.sizes[kind]) & -signed(term)) >> 63  # All bits set, or none.
        node = unsigned(made)
        nodes[node, PARENT], nodes[node, TERM] = first_of(members[scratch.examples[kind]]), term - 1
        nodes[node, LENGTH] = length
        dropped -= size & ~repeats
        scratch.sizes[kind] = pair(made, (kept & repeats) | (dropped & ~repeats))
        kept, made = kept + (size & repeats), made - repeats
    for at in range(len(members)):
        to = scratch.sizes[scratch.kinds[at]]
        scratch.sizes[scratch.kinds[at]] = to + 1
        scratch.following[at], members[at] = second_of(to), pair(first_of(to), second_of(members[at]))
    for at in range(len(members)):
        moved[scratch.following[at]] = members[at]
    return made, kept


@helper
def _tally(labels: Array, weights: Array, members: Array, nodes: Array, reached: Array) -> None:
    count = weight = texts = 0
    previous_node = previous_label = -1
    for at in range(len(members)):
        node, row = first_of(members[at]), second_of(members[at])
        label = signed(labels[at])
        own = weights[unsigned(min(label, len(weights) - 1))]
        goes_on = (node - previous_node - 1) >> 63  # All bits set, or none.
        is_new = -(((label ^ previous_label) | ~goes_on) != 0)
        count = (count & goes_on) + first_of(own)
        weight, texts = (weight & goes_on) + (own & is_new), (texts & goes_on) - is_new
        nodes[unsigned(node), COUNT], nodes[unsigned(node), DOCUMENTS] = min(count, 2**31 - 1), first_of(weight)
        nodes[unsigned(node), TEXTS], nodes[unsigned(node), TARGETS] = texts, second_of(weight)
        reached[row], previous_node, previous_label = node, node, label


@helper
def _list_texts(labels: Array, texts: Array, members: Array, nodes: Array, having: Array, written: int) -> int:
    previous = -1
    for at in range(len(members)):
        node, label = first_of(members[at]), labels[at]
        having[unsigned(written)] = texts[label]
        written += (pair(node, label) != previous) & (nodes[unsigned(node), TEXTS] > 1)
        previous = pair(node, label)
    return written


@kernel
def _count_runs(
    labelled: _Labelled,
    rows: Array,
    low: int,
    bounds: Array,
    limits: tuple[int, int, int],
    scratch: _Scratch,
    nodes: Array,
    reached: Array,
) -> tuple[int, int]:
    """Make the nodes under the first terms from `low` on, whose rows `bounds` marks off, and note each row's deepest.

    Returns the number of nodes, and of the texts that are listed.
    """
    depth, min_count, listed = limits
    made = written = first = 0
    for last in range(1, len(bounds)):
        if bounds[last] - bounds[first] < _BLOCK and last < len(bounds) - 1:
            continue
        members, moved = scratch.members[: bounds[last] - bounds[first]], scratch.moved
        made, first = _plant(low + first, bounds[first : last + 1], members, nodes, made, reached), last
        for length in range(1, depth + 1):
            _read_rows(labelled, rows, length, members, scratch)
            if length > 1:
                _tally(scratch.labels, labelled.weights, members, nodes, reached)
            if length == listed:
                written = _list_texts(scratch.labels, labelled.texts, members, nodes, scratch.having, written)
            if length == depth or len(members) == 0:
                break
            kinds = _find_kinds(labelled.with_copies, members, scratch)
            made, kept = _branch(kinds, length + 1, min_count, members, moved, scratch, nodes, made)
            members, moved = moved[:kept], members
    return made, written
