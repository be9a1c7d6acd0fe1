"""Finds the documents that have some of a query's words, and how each of them has each word."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from docsim.index.search.table import DETAIL_BITS, FIRST_AUTHOR, HINT_BITS, LATER, NAME, NO_HINT, TABLE, hint_of
from docsim.index.snapshot import Snapshot
from docsim.index.store.data_file import DataFile
from docsim.records import TEXT
from docsim.runtime import Array, Ragged, helper, kernel, signed, text_buffers
from docsim.runtime.keys import distinct

# The marks of one word of a query in one document.
IN_TITLE, IN_NAME = 1, 2
AS_TYPED = 4  # And not only completed or corrected.
IN_PLACE = 8  # As far from the start of the title as from that of the query; or in the first author's name.
FOLLOWED = 16  # In the title, by a word that begins as the query's next does.
ENDS_TITLE = 32
NAMES_BEFORE, NAMES_AFTER = 64, 128  # The query's word before, or after, begins as the rest of that name does.

_TITLE, _NAMES = slice(FIRST_AUTHOR), slice(FIRST_AUTHOR, None)  # Of the places.
_FILTER_SIZE = 1 << 16


class Spelling(NamedTuple):
    """What may stand for one word of a query."""

    word: int  # Its position in the query.
    text: str
    is_typed: bool = True
    is_prefix: bool = False


class Lists(NamedTuple):
    """The posting lists of one segment that a query's spellings lead to."""

    table: DataFile
    words: Array  # The position in the query that each is for.
    are_typed: Array
    starts: Array
    stops: Array

    def sizes(self, count: int) -> Array:
        """The number of postings for each of the query's words."""
        return np.bincount(self.words, self.stops - self.starts, count)


def find_lists(snapshot: Snapshot, spellings: list[Spelling]) -> list[Lists]:
    # No string lies between a word and that with a zero after it, and none that it begins lies past the last character.
    ends = [one.text + ("\U0010ffff" if one.is_prefix else "\0") for one in spellings]
    asked = Ragged(*text_buffers(pa.array([one.text for one in spellings] + ends, TEXT)))
    words = np.array([one.word for one in spellings], np.int64)
    are_typed = np.array([one.is_typed for one in spellings], bool)
    found = []
    for table in map(TABLE.of, snapshot.segments):
        firsts, lasts = places = np.empty((2, len(spellings)), np.int64)
        _find_places(table.whole_lists("search_words"), asked, places.ravel())
        owners = np.arange(len(spellings)).repeat(sizes := lasts - firsts)
        rows = np.arange(len(owners)) + (lasts - sizes.cumsum())[owners]
        found.append(Lists(table, words[owners], are_typed[owners], *table.spans("search_postings", rows)))
    return found


def mark_words(snapshot: Snapshot, found: list[Lists], words: list[str], leads: Array) -> tuple[Array, Array, Array]:
    """The live documents that have a word which `leads`, the words in their titles, and their marks, a row a word."""
    meanings, parts = _meanings(words), []
    for lists, first in zip(found, snapshot.firsts.tolist(), strict=False):
        postings = lists.table.checked("search_postings", lists.starts, lists.stops)
        own = leads[lists.words]
        documents = distinct(Ragged.gather(postings, lists.starts[own], lists.stops[own]).values >> DETAIL_BITS)
        documents = documents.astype(np.int64)
        documents = documents[snapshot.is_live(documents + first)]
        marks, may_have = np.zeros((len(words), len(documents)), np.uint8), np.zeros(_FILTER_SIZE, bool)
        may_have[documents % _FILTER_SIZE] = True
        _mark(postings, lists[1:], meanings, documents, may_have, marks)
        parts.append((documents + first, lists.table.whole("title_sizes")[documents], marks))
    documents, title_sizes, marks = (np.concatenate(arrays, axis=-1) for arrays in zip(*parts, strict=True))
    return documents, title_sizes, marks


def _meanings(words: list[str]) -> Array:
    """For each word, the marks that each value of a posting's place and hint gives."""
    meanings = np.full((len(words), NAME + 1, 1 << HINT_BITS), IN_TITLE, np.uint8)
    meanings[:, _TITLE, NO_HINT] |= ENDS_TITLE
    meanings[:, FIRST_AUTHOR], meanings[:, NAME] = IN_NAME | IN_PLACE, IN_NAME
    for position, own in enumerate(meanings):
        own[min(position, LATER)] |= IN_PLACE
        if position + 1 < len(words):
            own[_TITLE, hint_of(words[position + 1])] |= FOLLOWED
            own[_NAMES, hint_of(words[position + 1])] |= NAMES_AFTER
        if position:
            own[_NAMES, hint_of(words[position - 1])] |= NAMES_BEFORE
        if position > 1 and len(words[position - 1]) == 1:  # Past a middle initial.
            own[_NAMES, hint_of(words[position - 2])] |= NAMES_BEFORE
    return meanings.reshape(len(words), -1)


@kernel
def _find_places(stored: Ragged, asked: Ragged, places: Array) -> None:
    """For each string that is asked, how many of the stored ones, which ascend, come before it."""
    for row in range(len(places)):
        start, size = asked.bounds[row], asked.bounds[row + 1] - asked.bounds[row]
        low, high = 0, len(stored.bounds) - 1
        while low < high:
            middle = (low + high) >> 1
            at, own_size, same = stored.bounds[middle], stored.bounds[middle + 1] - stored.bounds[middle], 0
            while same < min(size, own_size) and stored.values[at + same] == asked.values[start + same]:
                same += 1
            if same < size and (same == own_size or stored.values[at + same] < asked.values[start + same]):
                low = middle + 1
            else:
                high = middle
        places[row] = low


@helper
def _advance(values: Array, at: int, stop: int, wanted: int) -> int:
    """The first position from `at` on with at least `wanted`, in time that grows with the log of the distance."""
    high, step = at, 1
    while high < stop and values[high] < wanted:
        at, high, step = high + 1, high + step, 2 * step
    high = min(high, stop)
    while at < high:
        middle = (at + high) >> 1
        at, high = (middle + 1, high) if values[middle] < wanted else (at, middle)
    return at


@kernel
def _mark(
    postings: Array, lists: tuple[Array, ...], meanings: Array, documents: Array, may_have: Array, marks: Array
) -> None:
    """Intersect each list with the ascending `documents`. The cost is near that of the shorter of the two."""
    words, are_typed, starts, stops = lists
    for one in range(len(words)):
        word, at, stop, column = words[one], starts[one], stops[one], 0
        is_short = stop - at < 16 * len(documents)
        while at < stop and column < len(documents):
            document = signed(postings[at]) >> DETAIL_BITS
            if is_short and not may_have[document & (_FILTER_SIZE - 1)]:
                at += 1
            elif documents[column] < document:
                column = _advance(documents, column, len(documents), document)
            elif documents[column] > document:
                at = _advance(postings, at, stop, documents[column] << DETAIL_BITS)
            else:
                marks[word, column] |= meanings[word, np.uint8(postings[at])] | AS_TYPED * are_typed[one]
                at += 1
