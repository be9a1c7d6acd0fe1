"""Compares two citations field by field. A field that either lacks gives None: missing never matches missing."""

import re
from functools import lru_cache
from typing import NamedTuple

from docsim.citations.citation import KINDS_APART, Citation
from docsim.citations.people import Teams, compare_teams
from docsim.citations.places import compare_journals, compare_pages
from docsim.citations.titles import Likeness, compare_titles
from docsim.citations.words import ascii_words, words_of

Fields = dict[str, bool | None]  # Whether each agrees.
_SAME_WORDS, _OTHER_WORDS = 0.85, 0.3  # Shares of the shorter abstract's words that the longer has.
_SHORTEST_ABSTRACT, _TELLING_ABSTRACT = 5, 15  # In different words of four letters or more.
_ENGLISH = re.compile(r"\b(?:the|and|of|with|we|were|was|for|to)\b", re.IGNORECASE)
_COMMON = frozenset("that this with were from have been which their these there than also between".split())


class Evidence(NamedTuple):
    titles: Likeness
    teams: Teams
    fields: Fields


def compare(one: Citation, other: Citation) -> Evidence:
    own, others = one.identifiers, other.identifiers
    # An article's number may be given as its issue.
    is_numbered = any(
        not a.pages.first and len(a.issue) > 3 and a.issue == str(b.pages.first)
        for a, b in ((one, other), (other, one))
    )
    fields = {
        # A paper is often online in the year before its issue.
        "year": None if abs(one.year - other.year) == 1 else _equal(one.year, other.year),
        "DOI": _dois(one.doi, other.doi),
        "PMID": _equal(own.pmid, others.pmid),
        "ISBN": bool(own.isbns & others.isbns) if own.isbns and others.isbns else None,
        "edition": _equal(own.edition, others.edition),
        "chapter": _equal(own.chapter, others.chapter),
        "type": False if _equal(one.kind, other.kind) is False else None,
        "journal": compare_journals(one.journal, other.journal),
        "volume": _volumes(one, other),
        "issue": None if is_numbered else _equal(one.issue, other.issue),
        "pages": is_numbered or compare_pages(one.pages, other.pages, one.is_meeting != other.is_meeting),
        "abstract": _abstracts(one.abstract, other.abstract),
    }
    return Evidence(compare_titles(one.titles, other.titles), compare_teams(one.authors, other.authors), fields)


def kind_apart(one: Citation, other: Citation) -> str | None:
    """The kind of the one that is a data set, a thesis or the like, if the other is not."""
    return min(KINDS_APART & {one.kind, other.kind}, default=None) if one.kind != other.kind else None


def _equal(one: object, other: object) -> bool | None:
    return one == other if one and other else None


def _dois(one: str, other: str) -> bool | None:
    """One that was cut short, or has a tail, tells nothing. A Cochrane review's `.pub2` is another version."""
    if not (one and other) or one == other:
        return _equal(one, other)
    shorter, longer = sorted((re.sub(r"[^\w.]|_", "-", doi).replace("--", "-") for doi in (one, other)), key=len)
    tail = longer.removeprefix(shorter)
    return True if not tail else None if tail != longer and re.match(r"[.-](?!pub\d)[a-z]{3}", tail) else False


def _volumes(one: Citation, other: Citation) -> bool | None:
    """A volume that is the other's issue, or the year, was put in the wrong field."""
    is_misfiled = one.volume in (other.issue, str(one.year)) or other.volume in (one.issue, str(other.year))
    return None if is_misfiled and one.volume != other.volume else _equal(one.volume, other.volume)


def _abstracts(one: str, other: str) -> bool | None:
    """One may be cut short, or be in another language."""
    if not (one and other):
        return None
    fewer, more = sorted(map(_vocabulary, (one, other)), key=len)
    if len(fewer) < _SHORTEST_ABSTRACT:
        return None
    share = len(fewer & more) / len(fewer)
    if share >= _SAME_WORDS:
        return len(fewer) >= _TELLING_ABSTRACT or None
    return False if share < _OTHER_WORDS and _is_english(one) == _is_english(other) else None


@lru_cache(maxsize=256)
def _vocabulary(abstract: str) -> frozenset[str]:
    start = abstract[:1500]
    is_latin = len(start.encode(errors="replace")) < 1.2 * len(start)
    return frozenset([word for word in {*(ascii_words if is_latin else words_of)(start)} if len(word) > 3]) - _COMMON


def _is_english(text: str) -> bool:
    return len(_ENGLISH.findall(text[:600])) * 25 > text.count(" ", 0, 600)
