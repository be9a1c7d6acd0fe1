"""Counts every run of terms that repeats, up to a given length.

A run can repeat only if its prefix does, so the runs form a tree. The places of one first term are split by their
second term, those by their third, and so on. Terms are compared, not hashes, so the counts are exact.
"""

from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from docsim.errors import UsageError
from docsim.overlap.texts import Texts
from docsim.runtime import Array, Run, Spillable, bounds_of, helper, kernel, per_thread, signed, unsigned
from docsim.runtime.intrinsics import prefetch
from docsim.runtime.keys import first_of, pair, second_of

# The columns of a node: the run less its last term (or -1), that term, the run's length, its occurrences, and the
# documents, distinct texts and target documents that have it. Other files' kernels have these compiled in.
PARENT, TERM, LENGTH, COUNT, DOCUMENTS, TEXTS, TARGETS = range(7)
FIELD_END = -2
_PLACES_PER_TASK = 1 << 16
_BYTES_PER_PLACE = 96  # Of a task: its scratch space and its nodes.
_MOST_PASSES = 24
_ROOM_SHARE = 0.8  # Of what is spare, for a pass's places. The rest is for what the C library holds on to.
_TEXT, _COPIES, _TARGETS, _NEXT = range(4)
_COPIED_TERMS = 5  # Few runs that repeat are longer.
_LOOK_AHEAD = 16


class Trie(NamedTuple):
    """The nodes are numbered through the parts in order."""

    parts: list[Spillable]  # Rows of nodes. A parent comes before its children, and is given by its row in their part.
    deepest: (
        Spillable  # For each place in `Texts.terms`: the node of the longest run that begins there, -1, or FIELD_END.
    )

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


class _Scratch(NamedTuple):
    """A task's places, each with a row of what counting reads, so that the texts are visited once."""

    places: Array
    rows: Array  # The place's text, that text's copies and targets, and the terms that follow.
    reached: Array  # Per row: its deepest node.
    order: Array  # Pairs of (row, next term). Within a group they stay in the order of the texts.
    moved: Array
    following: Array  # The distinct next terms of a group.
    stack: Array  # Rows of (start, stop, parent): the groups still to count.
    sizes: Array  # Per term; all zero between uses.


def build_trie(texts: Texts, term_count: int, depth: int, min_count: int, run: Run) -> Trie:
    """A node for each run of up to `depth` terms that occurs at least `min_count` times."""
    with run.stage("places"):
        sizes = np.zeros(term_count + 1, np.int64)
        _count_places(texts, sizes)
        bounds = bounds_of(sizes)
        cuts = np.unique([1, *np.searchsorted(bounds, np.arange(1, bounds[-1], _PLACES_PER_TASK)), term_count + 1])
        largest = int(np.diff(bounds[cuts]).max(initial=0))
        fixed = texts.terms.nbytes + 16 * len(texts.spans)
        fixed += run.workers.threads * (_BYTES_PER_PLACE * largest + 8 * term_count)
        least, most = fixed + 8 * max(largest, bounds[-1] // _MOST_PASSES), fixed + 16 * bounds[-1]
        room = run.memory.room(least, most, "counting phrases")
        at_once = (least - fixed + int(_ROOM_SHARE * (room - least))) // 8
    deepest = np.full(len(texts.terms), -1, np.int32)
    about = np.column_stack([texts.spans[:, 0], pair(texts.copies, texts.targets)])
    counters = per_thread(lambda: np.zeros(term_count + 1, np.int64))

    def count(places: Array, first: int, span: tuple[int, int]) -> Spillable:
        own = bounds[span[0] : span[1] + 1]
        scratch = _scratch(int(own[-1] - own[0]), counters())
        _visit(texts.terms, about, places[own[0] - first : own[-1] - first], scratch)
        nodes = np.empty((len(scratch.places) * depth + 1, 7), np.int32)
        made = _count_runs(texts.terms, span[0], own - own[0], depth, min_count, scratch, nodes)
        _note_deepest(scratch, deepest)
        return run.memory.hold(nodes[:made].copy())

    parts: list[Spillable] = []
    with run.stage("count phrases", len(cuts) - 1) as stage:
        while len(parts) < len(cuts) - 1:  # A pass sorts the places of as many first terms as there is room for.
            low, first = cuts[len(parts)], bounds[cuts[len(parts)]]
            some = cuts[len(parts) : np.searchsorted(bounds[cuts], first + at_once, "right")]
            places = np.empty(bounds[some[-1]] - first, np.int64)
            _sort_places(texts, low, bounds[low : some[-1]] - first, places)
            for part in run.workers.map(partial(count, places, first), pairwise(some.tolist())):
                parts.append(part)
                stage.done += 1
            del places
    with run.stage("places"):
        starts = bounds_of(list(map(len, parts)))
        if starts[-1] >= 2**31:
            raise UsageError("This collection has over two billion repeated phrases. Use Spark, or split it.")
        _renumber(texts.terms, np.repeat(np.append(0, starts[:-1]), np.diff([0, *cuts])), deepest)
    return Trie(parts, run.memory.hold(deepest))


def _scratch(count: int, sizes: Array) -> _Scratch:
    return _Scratch(
        places=np.empty(count, np.int64),
        rows=np.empty((count, _NEXT + _COPIED_TERMS), np.uint32),
        reached=np.empty(count, np.int32),
        order=np.empty((count, 2), np.uint32),
        moved=np.empty((count, 2), np.uint32),
        following=np.empty(count + 1, np.uint32),
        stack=np.empty((count + 1, 3), np.int64),
        sizes=sizes,
    )


@kernel
def inherit(nodes: Array, length: int, values: Array) -> None:
    """Give each node of a longer run the value of its first `length` terms, in place."""
    for node in range(len(nodes)):
        if nodes[node, LENGTH] > length:
            values[node] = values[nodes[node, PARENT]]


@kernel
def _count_places(texts: Texts, sizes: Array) -> None:
    for text in range(len(texts.spans)):
        for term in texts.terms[texts.spans[text, 0] : texts.spans[text, 1]]:
            sizes[term] += term != 0


@kernel
def _sort_places(texts: Texts, low: int, ends: Array, places: Array) -> None:
    """Only the places of the terms from `low` on that `ends` has room for."""
    for text in range(len(texts.spans)):
        for offset, term in enumerate(texts.terms[texts.spans[text, 0] : texts.spans[text, 1]]):
            if unsigned(term - low) < len(ends):
                places[ends[term - low]] = pair(text, offset)
                ends[term - low] += 1


@kernel
def _renumber(terms: Array, first_node: Array, deepest: Array) -> None:
    for place in range(len(terms)):
        if deepest[place] >= 0:
            deepest[place] += first_node[terms[place]]
        elif terms[place] == 0:
            deepest[place] = FIELD_END


@kernel
def _visit(terms: Array, about: Array, places: Array, scratch: _Scratch) -> None:
    """Fill the rows. `about` has each text's first place, and the pair of its copies and targets."""
    last = len(places) - 1
    for at in range(len(places)):
        prefetch(about, 2 * first_of(places[min(at + _LOOK_AHEAD, last)]))
        text = first_of(places[at])
        scratch.places[at] = about[text, 0] + second_of(places[at])
        scratch.rows[at, _TEXT] = text
        scratch.rows[at, _COPIES], scratch.rows[at, _TARGETS] = first_of(about[text, 1]), second_of(about[text, 1])
    for at in range(len(places)):
        prefetch(terms, scratch.places[min(at + _LOOK_AHEAD, last)] + 1)
        prefetch(terms, scratch.places[min(at + _LOOK_AHEAD, last)] + _COPIED_TERMS)
        for step in range(_COPIED_TERMS):
            scratch.rows[at, _NEXT + step] = terms[unsigned(min(scratch.places[at] + step + 1, len(terms) - 1))]


@kernel
def _note_deepest(scratch: _Scratch, deepest: Array) -> None:
    for at in range(len(scratch.places)):
        prefetch(deepest, scratch.places[min(at + _LOOK_AHEAD, len(scratch.places) - 1)])
        deepest[unsigned(scratch.places[at])] = scratch.reached[at]


@helper
def _tally(start: int, stop: int, scratch: _Scratch, nodes: Array, node: int) -> None:
    count = documents = distinct = targets = 0
    previous = -1
    for at in range(unsigned(start), unsigned(stop)):
        row = scratch.order[at, 0]
        text, copies = signed(scratch.rows[row, _TEXT]), signed(scratch.rows[row, _COPIES])
        is_new, previous = text != previous, text
        count += copies
        documents += copies * is_new
        targets += signed(scratch.rows[row, _TARGETS]) * is_new
        distinct += is_new
    nodes[node, COUNT], nodes[node, DOCUMENTS] = min(count, 2**31 - 1), documents
    nodes[node, TEXTS], nodes[node, TARGETS] = distinct, targets


@helper
def _split(terms: Array, start: int, stop: int, length: int, node: int, scratch: _Scratch, waiting: int) -> int:
    """Order a group by the term after its run, and put each part on the stack. Returns the stack's new height."""
    order, sizes, kinds = scratch.order, scratch.sizes, 0
    for at in range(unsigned(start), unsigned(stop)):
        row = order[at, 0]
        term = scratch.rows[row, _NEXT + length - 1] if length <= _COPIED_TERMS else terms[scratch.places[row] + length]
        order[at, 1] = scratch.following[unsigned(kinds)] = term
        kinds += sizes[term] == 0
        sizes[term] += 1
    end = start
    for kind in range(unsigned(kinds)):
        term = scratch.following[kind]
        scratch.stack[waiting, 0], scratch.stack[waiting, 1], scratch.stack[waiting, 2] = end, end + sizes[term], node
        sizes[term], end = end, end + sizes[term]
        waiting += 1
    if kinds > 1:
        for at in range(unsigned(start), unsigned(stop)):
            to = unsigned(sizes[order[at, 1]])
            scratch.moved[to, 0], scratch.moved[to, 1] = order[at, 0], order[at, 1]
            sizes[order[at, 1]] += 1
        for at in range(unsigned(start), unsigned(stop)):
            order[at, 0], order[at, 1] = scratch.moved[at, 0], scratch.moved[at, 1]
    for kind in range(unsigned(kinds)):
        sizes[scratch.following[kind]] = 0
    return waiting


@kernel
def _count_runs(
    terms: Array, low: int, bounds: Array, depth: int, min_count: int, scratch: _Scratch, nodes: Array
) -> int:
    """Make the nodes under the first terms from `low` on, whose rows `bounds` marks off. Returns how many there are."""
    made = 0
    for first in range(len(bounds) - 1):
        for row in range(bounds[first], bounds[first + 1]):
            scratch.order[row, 0], scratch.order[row, 1] = row, low + first
        scratch.stack[0, 0], scratch.stack[0, 1], scratch.stack[0, 2] = bounds[first], bounds[first + 1], -1
        waiting = min(bounds[first + 1] - bounds[first], 1)
        while waiting:
            waiting -= 1
            start, stop, reached = scratch.stack[waiting, 0], scratch.stack[waiting, 1], scratch.stack[waiting, 2]
            length, term = 1 if reached < 0 else nodes[reached, LENGTH] + 1, scratch.order[start, 1]
            if term:
                _tally(start, stop, scratch, nodes, made)
            if term and nodes[made, COUNT] >= min_count:
                nodes[made, PARENT], nodes[made, TERM], nodes[made, LENGTH] = reached, term - 1, length
                reached, made = made, made + 1
                if length < depth:
                    waiting = _split(terms, start, stop, length, reached, scratch, waiting)
                    continue
            for at in range(unsigned(start), unsigned(stop)):
                scratch.reached[scratch.order[at, 0]] = reached
    return made
