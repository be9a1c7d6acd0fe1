"""A related list in which the copies of one record are one entry."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from rapidfuzz.distance import Indel

from docsim.citations.citation import Citation, cite
from docsim.citations.evidence import compare
from docsim.citations.judge import Finding, judge
from docsim.citations.people import Teams
from docsim.citations.titles import Titles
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


def folded(searcher: Searcher, best: Callable[[int], list[Row]], size: int, own: Row) -> Folded:
    """`best` gives so many links of the record `own`. It is asked for more until they make `size` entries."""
    count = size
    while True:
        rows, itself = best(count), Entry({}, own)
        records = searcher.records(row["other_id"] for row in rows)
        entries = _fold([itself, *map(Entry, rows, records)], size + 1)[1:]
        is_done = len(entries) == size or len(rows) < count
        if is_done or count >= MOST_ROWS:
            return Folded(entries, itself.copies, not is_done)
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
    """They have one text, or are one work. A doubt may fold, as it may not in `dedupe`, since no record is lost."""
    if one.words == other.words and len(one.words) >= _TELLING_WORDS:
        return True
    titles = [entry.citation.titles[0].letters for entry in (one, other) if entry.citation.titles]
    is_alike = len(titles) == 2 and Indel.normalized_similarity(titles[0], titles[1]) >= _ALIKE_TITLES
    if not (is_alike or one.words == other.words or one.citation.doi == other.citation.doi != ""):
        return False
    evidence = compare(one.citation, other.citation)
    judgement = judge(one.citation, other.citation, evidence=evidence)
    if judgement.finding is Finding.SAME or (one.words == other.words and not judgement.has_conflict):
        return True
    # Databases name one venue in many ways.
    different = {name for name, agrees in evidence.fields.items() if agrees is False}
    has_one_place = judgement.finding is Finding.DOUBTFUL and bool(evidence.fields["year"]) and different <= {"journal"}
    return has_one_place and evidence.titles.kind is Titles.SAME and evidence.teams is Teams.SAME
