"""Whether two records are one work to a reader: copies, or versions such as a preprint and its article.

`dedupe` keeps versions apart, since a review must count both. Someone who has read one has no need of the other.
"""

import re
from collections.abc import Mapping
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
from rapidfuzz.fuzz import partial_ratio

from docsim.citations.citation import Citation, cite
from docsim.citations.evidence import Evidence, compare
from docsim.citations.people import Teams
from docsim.citations.titles import Titles
from docsim.index.snapshot import Snapshot
from docsim.index.sources import Sequence
from docsim.linking.rank.steps import Ends
from docsim.linking.vectors import term_of
from docsim.overlap.fingerprints import run_hashes
from docsim.overlap.phrase_index import SHARED_RUN
from docsim.records import Query, as_queries
from docsim.runtime import Array
from docsim.settings import DuplicateSettings
from docsim.text.analysed import analyse

_COPIED = DuplicateSettings.min_score  # The share of the shorter text that a copy has.
_FEWEST_TERMS = 15  # A shorter text may be part of another by chance, or as a quotation.
_TELLING_LETTERS = 20  # A shorter title, such as "Editorial", names many works.
_PART = re.compile(r"(?:\b[Pp]art |\s)(I{1,3}|IV|VI{0,3}|(?<=art )\d)(?:[:.]|$|\s[-–—])")
_NEAR_NAME = 80  # Per cent.
UNLIKE = (Titles.DIFFERENT, Titles.MISSING)


class Work:
    """A record or an item. What a comparison needs of it is made once, when it is first needed."""

    def __init__(
        self, snapshot: Snapshot, query: Query, fields: Mapping[str, Any], ends: Ends, document: int | None = None
    ) -> None:
        self._snapshot, self.query, self.fields, self.ends = snapshot, query, fields, ends
        self.document = document
        self.has_body = bool(query.fields[1] or query.fields[3])

    @cached_property
    def citation(self) -> Citation:
        return cite(self.fields)

    @cached_property
    def names(self) -> list[str]:
        """Its DOI and its titles."""
        return list(filter(None, [self.citation.doi, *(title.letters for title in self.citation.titles)]))

    @cached_property
    def terms(self) -> Array:
        assert self.ends.vectors
        return term_of(self.ends.vectors.entries[slice(*self.ends.vectors.spans[0])])

    @cached_property
    def body(self) -> tuple[Array, Array]:
        """For each place: the run that begins there, and whether it is not stock text. A title may be only cited."""
        [document] = analyse([self.query.fields[1::2]], self._snapshot.analyser, True)
        sequence = Sequence(document, self._snapshot.stock, [])
        return run_hashes(sequence.hashes), sequence.own > 0


def stored_works(snapshot: Snapshot, documents: Array, ends: Ends) -> list[Work]:
    """For documents in any order, each with its row of `ends`."""
    ascending, rows = np.unique(documents, return_inverse=True)
    records = snapshot.records(ascending).take(rows)
    both = enumerate(zip(as_queries(records), records.to_pylist(), strict=True))
    return [
        Work(snapshot, query, fields, ends.take(np.array([row])), int(documents[row])) for row, (query, fields) in both
    ]


def is_one_work(one: Work, other: Work) -> bool:
    # A quick look, which spares most pairs the comparison of their authors, places and abstracts.
    may_be = any(partial_ratio(*names, score_cutoff=_NEAR_NAME) for names in product(one.names, other.names))
    if may_be and is_cited_alike(compare(one.citation, other.citation), one, other):
        return True
    return is_copy(one, other) and not _are_parts(one, other)


def _are_parts(one: Work, other: Work) -> bool:
    """Parts I and II of a study often have much the same abstract."""
    parts = [_PART.findall(work.query.fields[0]) for work in (one, other)]
    return all(parts) and parts[0] != parts[1]


def is_cited_alike(evidence: Evidence, one: Work, other: Work) -> bool:
    """One DOI, or one title with nothing that contradicts it. Shared authors outweigh another DOI or year."""
    titles, fields = evidence.titles, evidence.fields
    if fields["DOI"] and titles.kind is not Titles.DIFFERENT:  # The abstracts of a meeting may share a DOI.
        return True
    if titles.conflict or evidence.teams is Teams.DIFFERENT or titles.kind in UNLIKE:
        return False
    is_vouched = evidence.teams is not Teams.MISSING or bool(fields["abstract"])
    if not is_telling(one):
        return titles.kind is Titles.SAME and is_vouched and not is_contradicted(evidence)
    if titles.kind is Titles.SAME:
        return is_vouched or not is_contradicted(evidence)
    if fields["abstract"]:
        return True
    # A team's papers often have titles that are much alike, but then also abstracts of their own.
    is_sibling = (titles.is_pointed and titles.kind is not Titles.SHORTENED) or (one.has_body and other.has_body)
    return evidence.teams in (Teams.SAME, Teams.LED) and not is_sibling and not is_contradicted(evidence)


def is_contradicted(evidence: Evidence) -> bool:
    differs = any(evidence.fields[name] is False for name in ("DOI", "year", "abstract"))
    return differs or evidence.teams is Teams.DIFFERENT


def is_telling(one: Work) -> bool:
    return any(len(title.letters.encode()) >= _TELLING_LETTERS for title in one.citation.titles)


def is_copy(one: Work, other: Work) -> bool:
    """Most of one's text is in the other, as an abstract is in its paper."""
    shared, sizes = len(np.intersect1d(one.terms, other.terms, assume_unique=True)), (len(one.terms), len(other.terms))
    if not shared or shared < _COPIED * min(sizes) or not (one.has_body or other.has_body):
        return False
    if one.query.text.casefold().split() == other.query.text.casefold().split():
        return True
    (runs, is_own), (other_runs, _) = sorted((one.body, other.body), key=lambda body: len(body[0]))
    is_shared = np.convolve(np.isin(runs, other_runs) & (runs != 0), np.ones(SHARED_RUN))[: len(runs)] > 0
    return bool(is_own.sum() >= _FEWEST_TERMS and (is_shared & is_own).sum() >= _COPIED * is_own.sum())
