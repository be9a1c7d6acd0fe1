"""How well a document's title and authors fit a query. docs/search.md gives these rules.

The arrays have a column for each document, and where they have rows, one for each word of the query.
"""

from typing import NamedTuple

import numpy as np

from docsim.index.search import matching
from docsim.runtime import Array

# A word that a document has only completed or corrected, or only as an initial, keeps this share of its weight.
_LOOSE, _INITIAL = map(np.float32, [0.8, 0.4])
_PHRASE, _FULL_NAME, _FIRST_AUTHOR, _WHOLE_TITLE = map(np.float32, [2, 3, 1, 8])  # Added to the weights.
_LEAST_SHARE, _LEAST_COVERED = 0.35, 0.6  # Of the query's weight and of the title's words, for a near match.
_LEAST_PHRASES = 3  # Of a title that begins as the query does, and lacks one of its words.


class Asked(NamedTuple):
    words: list[str]
    weights: Array
    is_minor: Array  # An initial, or a word that stands between names.
    is_corrected: bool
    has_unknown: bool  # Whether a word is in no title and no name, as it was typed.


def judge(asked: Asked, marks: Array, title_sizes: Array) -> tuple[Array, Array, Array]:
    """Each document's rank key, whether it has all the words, and whether it comes near enough to that."""
    words = asked.words
    has, is_followed, is_placed = marks != 0, _having(marks, matching.FOLLOWED), _having(marks, matching.IN_PLACE)
    # A word that the title has too is taken for the title's: a committee's name often repeats its subject.
    of_names = marks * ~_having(marks, matching.IN_TITLE)
    is_name, is_initial = _having(of_names, matching.IN_NAME), _initials(words, of_names)
    has_name, has_first_author = is_name.any(axis=0), (is_name & is_placed).any(axis=0)
    if len(words) > 1 and len(words[-1]) == 1:
        has[-1] |= is_followed[-2]
        is_placed[-1] |= is_followed[-2]
    is_short = np.array([len(word) <= 2 for word in words])[:, None]
    is_lacking = ~(has | (asked.is_minor[:, None] & has_name) | (is_short & is_initial))
    has_all = ~is_lacking.any(axis=0)

    weight = np.zeros(marks.shape[1], np.float32)
    for row, own in enumerate(asked.weights):
        loose = np.maximum(_LOOSE * has[row], _INITIAL * is_initial[row])
        weight += own * np.maximum(_having(marks[row], matching.AS_TYPED), loose)
    phrases, ends = _count(is_followed), _having(marks, matching.ENDS_TITLE).any(axis=0)
    covered = np.minimum((phrases + ends) / np.maximum(title_sizes, 1).astype(np.float32), 1)
    score = weight + _PHRASE * phrases + _WHOLE_TITLE * covered**2 + _FIRST_AUTHOR * has_first_author
    score += _FULL_NAME * _count(is_initial & (is_name | is_short))

    missed, found, has_share = (
        _count(is_lacking & ~is_initial),
        _count(has),
        weight >= _LEAST_SHARE * asked.weights.sum(),
    )
    # A query for a topic also has titles that lack one word. Related records serve that better.
    seems_known = has_name | asked.has_unknown | (is_placed[0] & (phrases >= _LEAST_PHRASES))
    is_near = (missed == 0) | ((missed == 1) & ((covered == 1) | ((found > 1) & has_share & seems_known)))
    is_near |= (covered >= _LEAST_COVERED) & (found > 1) & (has_share | (has_name & (found > 2)))
    begins = is_placed.all(axis=0) & (phrases >= len(words) - 1)
    keys = (has_all.astype(np.int64) + begins) << 48 | (score * 1024).astype(np.int64) << 8 | (255 - title_sizes)
    return keys, has_all & (not asked.is_corrected), is_near


def _initials(words: list[str], marks: Array) -> Array:
    """Where a word begins as the rest of the name does that has the word beside it, or the one past an initial."""
    is_initial, names_before = np.zeros(marks.shape, bool), _having(marks, matching.NAMES_BEFORE)
    is_initial[1:] = _having(marks[:-1], matching.NAMES_AFTER)
    is_initial[:-1] |= names_before[1:]
    for row in range(1, len(words) - 1):
        if len(words[row]) == 1:
            is_initial[row - 1] |= names_before[row + 1]
    return is_initial


def _having(marks: Array, mark: int) -> Array:
    return marks & mark != 0


def _count(are_so: Array) -> Array:
    return are_so.sum(axis=0, dtype=np.uint8)
