"""Finds records by some words, or by their id."""

import re
from functools import reduce

import numpy as np
import pyarrow as pa

from docsim.index.postings import find_lists
from docsim.index.question import new_question
from docsim.index.related import find_related
from docsim.index.sequences import terms_of
from docsim.index.snapshot import Snapshot
from docsim.records import TEXT, Query
from docsim.runtime import Array
from docsim.runtime.keys import pair, second_of

_TITLES_READ = 1000


def search(snapshot: Snapshot, words: str, limit: int) -> list[int]:
    question = new_question(snapshot, Query.of(words))
    found = snapshot.find(pa.array([words.strip()], TEXT)).tolist() + _by_title(snapshot, words, question.tokens, limit)
    if len(found) <= limit:
        found += find_related(snapshot, question, snapshot.settings.for_links(top_links=limit)).documents.tolist()
    return [document for document in dict.fromkeys(found) if document >= 0][:limit]


def _by_title(snapshot: Snapshot, words: str, tokens: Array, limit: int) -> list[int]:
    """The titles that begin with the words come first, and then the shortest."""
    terms, keys = np.unique(terms_of(tokens[tokens != 0])), [np.empty(0, np.int64)]
    for segment, first in zip(snapshot.segments, snapshot.firsts, strict=False):
        has_list, rows = find_lists(segment, "title_postings", terms)
        if len(has_list) == len(terms) > 0:
            items, bounds = segment.lists("title_postings", rows)
            documents = reduce(_common, sorted(np.split(items, bounds[1:-1]), key=len))
            documents = documents[snapshot.is_live(documents + first)]
            starts, stops = segment.spans("titles", documents)
            keys.append(pair(stops - starts, documents + first))
    shortest = np.sort(second_of(np.sort(np.concatenate(keys))[:_TITLES_READ]))
    titles, wanted = map(_letters, snapshot.titles(shortest).to_pylist()), _letters(words)
    ranked = sorted(
        (not title.startswith(wanted), len(title), document)
        for title, document in zip(titles, shortest.tolist(), strict=True)
    )
    return [document for *_, document in ranked[:limit]]


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", " ", text).strip().casefold() + " "


def _common(few: Array, many: Array) -> Array:
    return few[many[np.searchsorted(many[:-1], few)] == few]
