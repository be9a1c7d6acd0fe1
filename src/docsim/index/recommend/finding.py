"""Finds the items of a list among an index's records: by id, by DOI, by title, or as a copy of the text."""

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, islice
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from docsim.citations.evidence import compare
from docsim.index.candidates import best_matches
from docsim.index.question import new_question
from docsim.index.recommend import lines
from docsim.index.recommend.items import Item
from docsim.index.recommend.space import Space, is_usable, joined, vectors_of
from docsim.index.recommend.works import (
    UNLIKE,
    Work,
    is_cited_alike,
    is_contradicted,
    is_copy,
    is_one_work,
    stored_works,
)
from docsim.index.search.exact import with_dois, with_titles
from docsim.index.search.ranking import by_words
from docsim.index.search.words import words_of
from docsim.index.snapshot import Snapshot
from docsim.linking.rank.steps import Ends
from docsim.linking.vectors import term_of, weight_of
from docsim.records import TEXT, Query
from docsim.runtime import Array
from docsim.runtime.keys import pair

_NEAREST = 5  # Records that are tried as the copy of a text.
_LONGEST_NAME = 120  # Characters of a title in a file's name, so few enough words for a search.
_SHORTEST_CUT = 35  # Letters, of the 50 characters that older versions of Zotero keep.


class Found(NamedTuple):
    """A list's distinct works."""

    works: list[Work]  # The index's record where it has one. Each has something to go by.
    ends: Ends  # A row for each of those.
    documents: Array  # All records that were found for an item.
    items: int
    in_index: int
    of_no_use: list[str]


def find_items(space: Space, items: Sequence[Item], unit_of: Callable[[Query], Array | None]) -> Found:
    snapshot = space.snapshot
    snapshot.find_all(item.ids[0] for item in items if item.is_required)
    leads = [
        _Leads(*some)
        for some in zip(
            _each(snapshot, _with_ids, (item.ids for item in items)),
            with_dois(snapshot, [item.fields["doi"] for item in items]),
            with_titles(snapshot, [item.fields["title"] for item in items]),
            _each(snapshot, with_titles, map(_possible_titles, items)),
            strict=True,
        )
    ]
    own = [_as_work(space, item, None) for item in items]
    records = _records(space, chain.from_iterable(chain.from_iterable(leads)))
    found = [_by_name(*some, records) for some in zip(items, own, leads, strict=True)]

    nearest = {
        row: _beginning_alike(snapshot, items[row]) or _nearest(snapshot, own[row])
        for row in range(len(items))
        if not found[row] and (own[row].has_body or items[row].is_line)
    }
    records |= _records(space, chain.from_iterable(nearest.values()))
    for row, documents in nearest.items():
        found[row] = [one for one in documents if _is_record(items[row], own[row], records[one])]
    found = [some or _by_title_within(items[row], own[row], leads[row], records) for row, some in enumerate(found)]

    works: dict[object, Work] = {}
    of_no_use = []
    for item, work, documents in zip(items, own, found, strict=True):
        if documents and is_usable((record := records[documents[0]]).ends)[0]:
            works.setdefault(documents[0], record)
            continue
        work = _as_work(space, item, unit_of(item.query)) if space.has_meaning else work
        if snapshot.find(pa.array([work.query.id.encode(errors="replace")], TEXT))[0] >= 0:
            work.query = work.query._replace(id=f"{work.query.id} (on the list)")  # That id is another record's.
        if is_usable(work.ends)[0]:
            works.setdefault((work.query.fields, work.query.vector), work)
        else:
            of_no_use.append(item.query.id)
    ordered = sorted(
        works.values(), key=lambda work: (work.query.fields, work.query.id)
    )  # The list's order is no input.
    ends = joined([space.stored(np.empty(0, np.int64)), *(work.ends for work in ordered)])
    return Found(
        ordered, ends, np.unique(np.array(list(chain(*found)), np.int64)), len(items), sum(map(bool, found)), of_no_use
    )


class _Leads(NamedTuple):
    """The records that an item may be."""

    by_id: list[int]
    by_doi: list[int]
    by_title: list[int]
    by_title_within: list[int]


def _records(space: Space, wanted: Iterable[int]) -> dict[int, Work]:
    documents = np.array(sorted(set(wanted)), np.int64)
    return dict(zip(documents.tolist(), stored_works(space.snapshot, documents, space.stored(documents)), strict=True))


def _as_work(space: Space, item: Item, unit: Array | None) -> Work:
    return Work(space.snapshot, item.query, item.fields, space.new(new_question(space.snapshot, item.query, unit)))


def _by_name(item: Item, own: Work, leads: _Leads, records: dict[int, Work]) -> list[int]:
    """The records that are the item by its id, its DOI or its title, the surest first."""
    if item.is_required or (item.is_line and leads.by_id):
        return leads.by_id
    evidence = {one: compare(own.citation, records[one].citation) for one in chain(*leads[:3])}

    def is_borne_out(document: int) -> bool:
        """A row's number, or a key, may be the id of an unrelated record."""
        its, record = evidence[document], records[document]
        if its.titles.kind not in UNLIKE and not its.titles.conflict:
            return True
        if own.query.text:
            return is_one_work(own, record)
        return its.fields["DOI"] or not (is_contradicted(its) or (item.fields["doi"] and record.query.id.isdigit()))

    found = list(filter(is_borne_out, leads.by_id))
    found += [one for one in leads.by_doi if not leads.by_doi[1:] or is_cited_alike(evidence[one], own, records[one])]
    if not found and item.is_line and leads.by_doi:  # What stands beside a DOI may be a reference or a note.
        first, *others = leads.by_doi
        is_one = all(is_one_work(records[first], records[one]) for one in others)
        found = [one for one in leads.by_doi if is_one or one in leads.by_title_within]
    by_title = (one for one in leads.by_title if is_cited_alike(evidence[one], own, records[one]))
    found = found or sorted(by_title, key=lambda one: -len(records[one].terms))
    if not found and leads.by_title:  # A short title will do, if the index has only one such work.
        first, *others = fitting = [one for one in leads.by_title if not is_contradicted(evidence[one])] or [-1]
        if first >= 0 and all(is_one_work(records[first], records[one]) for one in others):
            return fitting
    return found


def _is_file_name(item: Item) -> bool:
    """No other line tells its author."""
    return item.is_line and bool(item.fields["authors"])


def _beginning_alike(snapshot: Snapshot, item: Item) -> list[int]:
    words = words_of(item.fields["title"][:_LONGEST_NAME]) if _is_file_name(item) else []
    return by_words(snapshot, words, _NEAREST) if words else []


def _is_record(item: Item, own: Work, record: Work) -> bool:
    """A reference manager cuts a long title short in the name of a file."""
    if _is_file_name(item) and own.citation.year == record.citation.year:
        start, title = (re.sub(r"[\W_]", "", one.fields["title"] or "").casefold() for one in (own, record))
        if len(start) >= _SHORTEST_CUT and title.startswith(start):
            return True
    return is_one_work(own, record)


def _by_title_within(item: Item, own: Work, leads: _Leads, records: dict[int, Work]) -> list[int]:
    """Under a paper's title stands its abstract, so a record's own must have most of its words there."""

    def fits(record: Work) -> bool:
        return item.is_line or 2 * np.isin(record.terms, own.terms).sum() >= len(record.terms) or is_copy(own, record)

    return [one for one in leads.by_title_within if fits(records[one])][:1]


def _possible_titles(item: Item) -> list[str]:
    if item.is_line:
        return lines.titles_in_reference(item.wording)
    return [] if item.fields["title"] else lines.titles_at_opening(item.query.text)


def _nearest(snapshot: Snapshot, work: Work) -> list[int]:

    terms, weights = term_of(entries := vectors_of(work.ends).values), weight_of(entries)
    return best_matches(snapshot, None, pair(np.arange(len(terms)), weights), terms, _NEAREST).tolist()


def _with_ids(snapshot: Snapshot, ids: Sequence[str]) -> list[list[int]]:
    documents = snapshot.find(pa.array([id.encode(errors="replace") for id in ids], TEXT))
    return [[document] * (document >= 0) for document in documents.tolist()]


def _each(
    snapshot: Snapshot, look_up: Callable[[Snapshot, list[str]], list[list[int]]], keys: Iterable[Sequence[str]]
) -> list[list[int]]:
    """For each item, the documents that its keys lead to, in their order. All are looked up at once."""
    answers = iter(look_up(snapshot, list(chain.from_iterable(keys := list(keys)))))
    return [list(dict.fromkeys(chain.from_iterable(islice(answers, len(some))))) for some in keys]
