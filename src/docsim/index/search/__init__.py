"""Finds a known record by its id, its DOI, or words of its title and authors; and then records on the same topic."""

import re
from collections.abc import Iterator
from functools import lru_cache

import pyarrow as pa

from docsim.index.question import new_question
from docsim.index.related import find_related
from docsim.index.search.exact import with_dois, with_words
from docsim.index.search.id_forms import id_forms
from docsim.index.search.ranking import by_words
from docsim.index.search.table import DOI
from docsim.index.search.words import words_of
from docsim.index.snapshot import Snapshot
from docsim.records import TEXT, Query
from docsim.settings import IndexSettings, LinkSettings

_MOST_WORDS = 64  # Of a longer text, the first say which record it is. All of them count for its topic.
_FIRST_RELATED, _GROWTH = 32, 4  # The first list fills a page.
_HYPHENS = str.maketrans(dict.fromkeys("‐‑‒–—−", "-") | dict.fromkeys("\u00ad\u200b"))
_WITH_DOI = re.compile(rf"(?i)(?<!\S)(?:doi:?\s+)?(?=\S*?{DOI})(\S+)")


def search(snapshot: Snapshot, text: str, limit: int) -> list[int]:
    """The first `limit` documents of one fixed order, so that a longer list begins with a shorter one."""
    found: dict[int, None] = {}
    for documents in _in_turn(snapshot, text.encode(errors="replace").decode(), limit):
        found |= dict.fromkeys(documents)
        if len(found) >= limit:
            break
    return list(found)[:limit]


def _in_turn(snapshot: Snapshot, text: str, limit: int) -> Iterator[list[int]]:
    ids = pa.array([text.strip(), *id_forms(text.strip())], TEXT)
    yield [document for document in snapshot.find(ids).tolist() if document >= 0]
    if written := [one.translate(_HYPHENS) for one in _WITH_DOI.findall(text)]:
        # A DOI may end in a bracket, and so may the sentence round it.
        yield from with_dois(snapshot, written + [re.sub(r"\W+$", "", one) for one in written])
        text = _WITH_DOI.sub(" ", text)
    if words := words_of(text):
        yield with_words(snapshot, words)
        if not _is_one_stop_word(snapshot, words):
            yield by_words(snapshot, words[:_MOST_WORDS], max(limit, 1))
        yield from _related(snapshot, text)


def _is_one_stop_word(snapshot: Snapshot, words: list[str]) -> bool:
    """That finds only a title that is the word alone."""
    text = snapshot.manifest["text"]
    language = text["main_language"] if text["language"] == "auto" else text["language"]
    return len(words) == 1 and words[0] in snapshot.analyser.stop_words(language or "none")


def _related(snapshot: Snapshot, text: str) -> Iterator[list[int]]:
    """Ever longer lists. Their lengths are fixed, since a longer one has more candidates and may begin otherwise."""
    question, size = new_question(snapshot, Query.of(text)), _FIRST_RELATED
    while True:
        yield (documents := find_related(snapshot, question, _settings(snapshot.settings, size)).documents.tolist())
        if len(documents) < size:
            return
        size *= _GROWTH


@lru_cache(16)
def _settings(built: IndexSettings, size: int) -> LinkSettings:
    return built.for_links(top_links=size)
