"""The best of the documents whose title, authors and year have a query's words."""

import numpy as np

from docsim.index.search.matching import Spelling, find_lists, mark_words
from docsim.index.search.scoring import Asked, judge
from docsim.index.search.typos import corrections
from docsim.index.snapshot import Snapshot
from docsim.runtime import Array

_MOST_NEAR = 5
_BETWEEN_NAMES = frozenset(["and", "et", "al", "by"])
# Documents are looked for under the rarest word; under the next, in case that one is wrong; and under further ones.
_POSTINGS_OF_TWO, _POSTINGS_OF_ALL = 50_000, 4_000


def by_words(snapshot: Snapshot, words: list[str], limit: int) -> list[int]:
    """Best first, in an order that does not depend on `limit`."""
    spellings = [Spelling(position, word) for position, word in enumerate(words)]
    if len(words[-1]) > 1 or not words[-1].isascii():  # One letter begins too many words. The hints stand in for it.
        spellings.append(Spelling(len(words) - 1, words[-1], is_typed=False, is_prefix=True))
    found = find_lists(snapshot, spellings)
    sizes = np.sum([lists.sizes(len(words)) for lists in found], axis=0)
    unknown = {at: words[at] for at in np.flatnonzero(sizes == 0).tolist()}
    if others := corrections(snapshot, unknown):
        found = find_lists(snapshot, spellings + others)
        sizes = np.sum([lists.sizes(len(words)) for lists in found], axis=0)
    is_minor = np.array([len(word) == 1 or word in _BETWEEN_NAMES for word in words])
    documents, title_sizes, marks = mark_words(snapshot, found, words, _leads(sizes, is_minor))
    weights = np.log1p(snapshot.firsts[-1] / np.maximum(sizes, 1)).astype(np.float32)
    scores, is_full, is_near = judge(Asked(words, weights, is_minor, bool(others), bool(unknown)), marks, title_sizes)
    near = _best(scores, np.flatnonzero(is_near & ~is_full), _MOST_NEAR)
    return documents[_best(scores, np.sort(np.append(np.flatnonzero(is_full), near)), limit)].tolist()


def _leads(sizes: Array, is_minor: Array) -> Array:
    """The words under which documents are looked for. One that has all the words has the first of these."""
    order = np.lexsort((sizes, is_minor))
    order = order[sizes[order] > 0]
    is_taken = sizes[order].cumsum() <= _POSTINGS_OF_ALL
    is_taken[1:2] = sizes[order[1:2]] <= _POSTINGS_OF_TWO
    is_taken[:1] = True
    leads = np.zeros(len(sizes), bool)
    leads[order[is_taken]] = True
    return leads


def _best(scores: Array, rows: Array, count: int) -> Array:
    """Of these ascending rows. The earlier wins a tie."""
    if len(rows) > count:
        rows = rows[scores[rows] >= np.partition(scores[rows], -count)[-count]]
    return rows[np.argsort(-scores[rows], kind="stable")[:count]]
