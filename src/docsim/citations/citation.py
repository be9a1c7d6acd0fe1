"""A record's title and metadata, reduced to what survives the trip through different databases."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from docsim.citations.places import Journal, Pages, read_journal, read_number, read_pages, read_volume
from docsim.citations.titles import Title, read_titles
from docsim.reading.references.item_types import item_type
from docsim.reading.references.reference import Identifiers
from docsim.records import EXTRA_FIELDS, METADATA_FIELDS

CITED_FIELDS = ("title", *METADATA_FIELDS[:-1], *EXTRA_FIELDS)

_MEETING = re.compile(
    r"suppl|abstract|conference|congress|meeting|proceedings|symposium|\bconf\b|cpaper", re.IGNORECASE
)
# By RIS type. Databases file one paper as an article, a conference paper or a chapter, but seldom as one of the others.
_PUBLISHED = {"JOUR": "an article", "CONF": "a conference paper", "CHAP": "a chapter", "RPRT": "a report"}
_PUBLISHED |= dict.fromkeys(["BOOK", "EDBOOK"], "a book")
_APART = {"DATA": "a data set", "COMP": "software", "THES": "a thesis", "PAT": "a patent", "SLIDE": "a presentation"}
_APART |= dict.fromkeys(["VIDEO", "MPCT", "SOUND"], "a recording") | {"FIGURE": "a figure", "GRANT": "a grant"}
_APART |= {"UNPB": "a preprint", "BLOG": "a blog post"}
WHOLES = {"a book", "a report"}  # An article often has the title of the one that it sums up.
KINDS_APART = frozenset(_APART.values())
# arXiv, bioRxiv and medRxiv, SSRN, Research Square and Preprints.org; then Dryad and Harvard's Dataverse.
_KIND_BY_DOI = {r"10\.(?:48550/|1101/\d|2139/|21203/|20944/)": _APART["UNPB"], r"10\.(?:5061|7910)/": _APART["DATA"]}
_PREPRINT_SERVER = re.compile(r"(?i)\w*ar?xiv\b|\w+rxiv\b|ssrn\b|research square|corr$")


class Citation(NamedTuple):
    """Whatever is missing is empty, or zero."""

    titles: tuple[Title, ...]  # Its title, and then any translation.
    is_translated: bool
    authors: tuple[str, ...]  # As written. Few are ever compared, so they are parsed then.
    year: int
    doi: str
    journal: Journal
    volume: str
    issue: str
    pages: Pages
    kind: str
    is_meeting: bool  # It shows signs of a conference or a supplement.
    abstract: str
    identifiers: Identifiers
    source: str  # The file or database that it came from.


def cite(record: Mapping[str, Any], identifiers: Identifiers | None = None, source: str = "") -> Citation:
    titles, is_translated = read_titles(record["title"] or "")
    pages, doi = read_pages(record["pages"] or ""), record["doi"] or ""
    venue = " ".join(record[field] or "" for field in ("volume", "issue", "pages", "type"))
    by_doi = next((kind for pattern, kind in _KIND_BY_DOI.items() if doi and re.match(pattern, doi)), "")
    return Citation(
        titles=titles,
        is_translated=is_translated,
        authors=tuple(record["authors"] or ()),
        year=record["year"] or 0,
        doi=doi if doi.startswith("10.") else "",  # A short DOI is an alias.
        journal=read_journal(record["journal"] or ""),
        volume=read_volume(record["volume"] or ""),
        issue=read_number(record["issue"] or ""),
        pages=pages,
        kind=by_doi or _kind(record["type"] or "", record["journal"] or ""),
        is_meeting=bool(_MEETING.search(venue)) or pages.prefix in ("a", "s", "p"),
        abstract=record.get("abstract") or "",
        identifiers=identifiers or Identifiers(),
        source=source,
    )


@lru_cache(maxsize=1 << 14)
def _kind(written: str, journal: str) -> str:
    if _PREPRINT_SERVER.match(journal):
        return _APART["UNPB"]
    if re.search(r"(?i)erratum|corrigendum|correction|retraction", written):
        return "a notice"
    return (_PUBLISHED | _APART).get(item_type(written, has_journal=False)[0].ris, "") if written else ""
