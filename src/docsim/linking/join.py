"""The exact top-k join: each query vector's best targets by cosine, without scoring every pair that shares a term.

Each pair that can beat its query's threshold is offered once, with its true score. So the result does not depend on
the order of the work.
"""

import numpy as np

from docsim.linking.postings import BY_REST, post
from docsim.linking.shortlists import Shortlists, room_for
from docsim.linking.term_join import Scratch, Sides, join_postings
from docsim.linking.thresholds import find_heads, start_lists
from docsim.linking.vectors import Vectors
from docsim.runtime import Array, Ragged, Run, per_thread, ranges
from docsim.runtime.keys import KEY_BYTES
from docsim.runtime.spill import SpillableLists

_VECTORS_PER_TASK = 1 << 14
_POSTINGS_PER_TASK = 16_384
_TERM_BYTES = 48  # A list's bounds, what counts and fills it, and its head's row.
_KEYS_PER_QUERY = 4  # Beside its list: its number, its floor and its marks.
_FEWEST_IN_BLOCK = 4096
_MOST_BLOCKS = 32  # Each block walks all the targets, so more would be too slow.
_LARGEST_BLOCK = 1 << 23  # So that a killed run loses no more.
_NO_TRAITS = Ragged(np.empty(0, np.int64), np.empty(0, np.int64))


class Join:
    """The targets' posting lists, which any number of blocks of queries are joined with.

    `is_posted` says for each term whether pairs are looked for under it. With all terms, the result is complete.
    No vector finds one with which it shares any of its `traits`.
    """

    def __init__(
        self, vectors: Vectors, is_target: Array, is_posted: Array, size: int, run: Run, traits: Ragged | None = None
    ) -> None:
        self._vectors, self._is_target, self._is_posted = vectors, is_target, is_posted
        self._size, self._run, self._traits = size, run, traits or _NO_TRAITS
        self._longest = int((vectors.spans[:, 1] - vectors.spans[:, 0]).max(initial=0))
        self._targets = np.flatnonzero(is_target)
        postings = KEY_BYTES * int(np.diff(vectors.spans).sum(where=is_target[:, None]))
        with run.stage("postings"):
            run.memory.require(1.25 * postings + _TERM_BYTES * len(is_posted), "the posting lists")
            lists = post(vectors, self._targets, is_posted, BY_REST, run.workers)
            self._heads = find_heads(
                vectors, self._targets, lists.sizes, size, 2 * size if traits else size, run.workers
            )
            self._postings = SpillableLists(run.memory.hold(lists.values), lists.bounds)

    def block_size(self, count: int) -> int:
        """How many consecutive vectors, of `count`, there is room to join at once. Blocks come out about equal."""
        each = KEY_BYTES * (room_for(self._size) + _KEYS_PER_QUERY + self._longest * (not self._is_target.all()))
        fixed = self._postings.values.nbytes + _TERM_BYTES * len(self._is_posted)
        least = min(count, max(_FEWEST_IN_BLOCK, len(self._is_target) // _MOST_BLOCKS))
        fitting = (self._run.memory.room(fixed + each * least, fixed + each * count, "the join") - fixed) // each
        return -(-count // -(-count // max(min(fitting, _LARGEST_BLOCK), 1)))

    def best(self, first: int, is_query: Array, floors: Array) -> Array:
        """For each vector from `first` on that `is_query`: the keys of its best targets, ascending.

        They score no less than its value in `floors`. The rows of the other vectors are empty.
        """
        vectors, run, queries = self._vectors, self._run, np.flatnonzero(is_query) + first
        lists = Shortlists.above(floors, self._size)
        # A block of targets finds its postings among theirs, where it passes over those of the other blocks.
        are_targets = np.array_equal(queries, np.flatnonzero(self._is_target[first:][: len(is_query)]) + first)
        are_targets &= 2 * _MOST_BLOCKS * len(queries) >= len(self._targets)
        per_task = _POSTINGS_PER_TASK * (len(self._targets) // max(len(queries), 1) if are_targets else 1)
        scratch = per_thread(lambda: Scratch.of(len(self._is_posted), self._longest, per_task))

        def start(span: tuple[int, int]) -> None:
            start_lists(vectors, queries[slice(*span)], self._is_target, self._heads, self._traits, lists, first)

        def join(span: tuple[int, int]) -> None:
            last_term = int(np.searchsorted(sides.queries.bounds, span[1])) - 1
            join_postings(sides, (*span, last_term), lists, scratch())

        run.each("join on one term", start, ranges(len(queries), _VECTORS_PER_TASK))
        with run.stage("postings"):
            targets = self._postings.load_on(run.workers)
            asking = targets if are_targets else post(vectors, queries, self._is_posted, BY_REST, run.workers)
            sides = Sides(vectors, asking, targets, self._traits, first)
        # The rarest terms come last, and go first: they raise the thresholds that let the long lists be cut short.
        run.each("join on more terms", join, ranges(len(asking.values), per_task)[::-1])
        with run.stage("candidates"):
            return lists.finish(run)
