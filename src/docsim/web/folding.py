"""A ranked list in which the copies of one record are one entry."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from rapidfuzz.distance import Indel

from docsim.citations.citation import Citation, cite
from docsim.citations.judge import Finding, judge
from docsim.html.typesetting import as_plain
from docsim.index.searcher import Searcher
from docsim.records import EXTRA_FIELDS
from docsim.web.answers import Row

MOST_ROWS = 5120  # That are read to fill one list.
_GROWTH = 4
_ALIKE_TITLES = 0.6  # Only spares the judge the pairs that it would refuse.
_TELLING_WORDS = 20  # Two works may have a shorter text in common, as two editorials do.


@dataclass
class Entry:
    row: Row
    record: Row
    copies: list["Entry"] = field(default_factory=list)

    @cached_property
    def words(self) -> tuple[str, ...]:
        fields = as_plain(self.record["title"]), self.record["abstract"], self.record["text"]
        return tuple(" ".join(filter(None, fields)).casefold().split())

    @cached_property
    def citation(self) -> Citation:
        return cite(dict.fromkeys(EXTRA_FIELDS) | self.record, source=self.record["id"])


class Folded(NamedTuple):
    entries: list[Entry]
    own_copies: list[Entry]  # Those of the record that the list is for.
    is_cut: bool  # MOST_ROWS did not fill it.


def folded(
    searcher: Searcher, best: Callable[[int], list[Row]], id_column: str, size: int, own: Row | None = None
) -> Folded:
    """`best` gives so many rows. It is asked for more until they make `size` entries, or there are no more."""
    count = size
    while True:
        rows, itself = best(count), [Entry({}, own)] if own else []
        records = searcher.records(row[id_column] for row in rows)
        entries = _fold([*itself, *map(Entry, rows, records)], size + len(itself))[len(itself) :]
        is_done = len(entries) == size or len(rows) < count
        if is_done or count >= MOST_ROWS:
            return Folded(entries, itself[0].copies if itself else [], not is_done)
        count = min(count * _GROWTH, MOST_ROWS)


def _fold(ranked: Sequence[Entry], size: int) -> list[Entry]:
    """Each is compared with the first of an entry only, so a chain of small differences does not fold."""
    entries: list[Entry] = []
    for one in ranked:
        if first := next((entry for entry in entries if are_copies(entry, one)), None):
            first.copies.append(one)
        elif len(entries) < size:
            entries.append(one)
    return entries


def are_copies(one: Entry, other: Entry) -> bool:
    """They have one text, or `dedupe` would take them for one work."""
    if one.words == other.words:
        return len(one.words) >= _TELLING_WORDS or not judge(one.citation, other.citation).has_conflict
    titles = [entry.citation.titles[0].letters for entry in (one, other) if entry.citation.titles]
    has_one_doi = one.citation.doi == other.citation.doi != ""
    if not has_one_doi and (len(titles) < 2 or Indel.normalized_similarity(titles[0], titles[1]) < _ALIKE_TITLES):
        return False
    return judge(one.citation, other.citation).finding is Finding.SAME
