"""Ranks the documents whose title, authors and year have a query's words. docs/search.md gives the rules."""

import numpy as np

from docsim.index.search import matching
from docsim.index.search.matching import Spelling, find_lists, mark_words
from docsim.index.search.typos import corrections
from docsim.index.snapshot import Snapshot
from docsim.runtime import Array

_MOST_NEAR = 5
_BETWEEN_NAMES = frozenset(["and", "et", "al", "by"])
# Documents are looked for under the rarest word; under the next, in case that one is wrong; and under further ones.
_POSTINGS_OF_TWO, _POSTINGS_OF_ALL = 50_000, 4_000
# A word that a document has only completed or corrected, or only as an initial, keeps this share of its weight.
_LOOSE, _INITIAL = 0.8, 0.4
_PHRASE, _FULL_NAME, _WHOLE_TITLE = 2.0, 3.0, 8.0  # Added to the weights.
_LEAST_SHARE, _LEAST_COVERED = 0.35, 0.6  # Of the query's weight and of the title's words, for a near match.


def by_words(snapshot: Snapshot, words: list[str], limit: int) -> list[int]:
    """Best first, in an order that does not depend on `limit`."""
    spellings = [Spelling(position, word) for position, word in enumerate(words)]
    if len(words[-1]) > 1 or not words[-1].isascii():  # One letter begins too many words. The hints stand in for it.
        spellings.append(Spelling(len(words) - 1, words[-1], is_typed=False, is_prefix=True))
    found = find_lists(snapshot, spellings)
    sizes = np.sum([lists.sizes(len(words)) for lists in found], axis=0)
    is_unknown = sizes == 0
    if others := corrections(snapshot, {at: words[at] for at in np.flatnonzero(is_unknown).tolist()}):
        found = find_lists(snapshot, spellings + others)
        sizes = np.sum([lists.sizes(len(words)) for lists in found], axis=0)
    is_minor = np.array([len(word) == 1 or word in _BETWEEN_NAMES for word in words])
    documents, title_sizes, marks = mark_words(snapshot, found, words, _leads(sizes, is_minor))
    weights = np.log1p(snapshot.firsts[-1] / np.maximum(sizes, 1)).astype(np.float32)
    scores, is_full, is_near = _judge(words, weights, is_minor, is_unknown, marks, title_sizes)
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


def _judge(
    words: list[str], weights: Array, is_minor: Array, is_unknown: Array, marks: Array, title_sizes: Array
) -> tuple[Array, Array, Array]:
    """Each document's score, whether it has all the words, and whether it comes near enough to that."""

    def having(mark: int) -> Array:
        return marks & mark != 0

    def count(are_so: Array) -> Array:
        return are_so.sum(axis=0, dtype=np.uint8)

    has, is_followed, is_placed = marks != 0, having(matching.FOLLOWED), having(matching.IN_PLACE)
    if len(words) > 1 and len(words[-1]) == 1:
        has[-1] |= is_followed[-2]
        is_placed[-1] |= is_followed[-2]
    has_name, is_initial = having(matching.IN_NAME).any(axis=0), np.zeros_like(has)
    is_initial[1:] = having(matching.NAMES_AFTER)[:-1]
    is_initial[:-1] |= having(matching.NAMES_BEFORE)[1:]
    for at in range(1, len(words) - 1):
        if len(words[at]) == 1:
            is_initial[at - 1] |= marks[at + 1] & matching.NAMES_BEFORE != 0
    is_short = np.array([len(word) <= 2 for word in words])[:, None]
    is_excused = (is_minor[:, None] & has_name) | (is_short & is_initial)
    missed, found = count(~(has | is_excused | is_initial)), count(has)
    is_full = (has & ~is_unknown[:, None] | is_excused).all(axis=0)

    weight = np.zeros(marks.shape[1], np.float32)
    for own, is_typed, is_there, is_named in zip(weights, having(matching.AS_TYPED), has, is_initial, strict=True):
        weight += own * np.maximum(np.maximum(is_typed, np.float32(_LOOSE) * is_there), np.float32(_INITIAL) * is_named)
    ends, phrases = having(matching.ENDS_TITLE).any(axis=0), count(is_followed)
    covered = np.minimum((phrases + ends) / np.maximum(title_sizes, 1).astype(np.float32), 1)
    begins = is_placed.all(axis=0) & (phrases >= len(words) - 1)
    has_share = weight >= _LEAST_SHARE * weights.sum()
    is_near = (missed == 0) | (missed == 1) & ((covered == 1) | (found > 1) & has_share)
    is_near |= (covered >= _LEAST_COVERED) & (found > 1) & (has_share | has_name & (found > 2))

    score = weight + np.float32(_PHRASE) * phrases + np.float32(_FULL_NAME) * count(is_initial)
    score += _WHOLE_TITLE * covered**2
    tier = (missed == 0).astype(np.int64) + begins
    return tier << 48 | (score * 1024).astype(np.int64) << 8 | (255 - title_sizes), is_full, is_near


def _best(scores: Array, rows: Array, count: int) -> Array:
    """Of these ascending rows. The earlier wins a tie."""
    if len(rows) > count:
        rows = rows[scores[rows] >= np.partition(scores[rows], -count)[-count]]
    return rows[np.argsort(-scores[rows], kind="stable")[:count]]
