"""The rules that decide whether two records are one work. They prefer a doubt to a lost study."""

from enum import IntEnum
from typing import NamedTuple

from docsim.citations.citation import Citation
from docsim.citations.evidence import Titles, compare_fields, compare_titles, title_conflict

_TELLING_WORDS = 4  # A shorter title, such as "Editorial" or "Book review", is borne by many works.
_TELLING_LETTERS = 12  # The same, for scripts without spaces.


class Finding(IntEnum):
    DIFFERENT = 0
    DOUBTFUL = 1
    SAME = 2


class Judgement(NamedTuple):
    finding: Finding
    reason: str
    has_conflict: bool


def judge(one: Citation, other: Citation, same_text: bool = False) -> Judgement:
    """`same_text` says that the records have nearly all of a text in common, and one longer than a title."""
    titles, fields = compare_titles(one, other), compare_fields(one, other)
    agreeing = [name for name, agrees in fields.items() if agrees]
    differing = [name for name, agrees in fields.items() if agrees is False]
    marked = title_conflict(one, other) if titles is not Titles.DIFFERENT or one.notice != other.notice else None
    finding = _finding(one, other, titles, set(agreeing), set(differing), same_text)
    if marked:
        is_one_place = "pages" in agreeing and not differing
        finding = min(finding, Finding.DOUBTFUL if is_one_place else Finding.DIFFERENT)
    parts = [marked or titles.value]
    parts += [f"{verb} {', '.join(names)}" for verb, names in (("same", agreeing), ("different", differing)) if names]
    if finding is Finding.DOUBTFUL and not differing and not marked and titles is Titles.SAME:
        parts.append("too little else to be sure")
    return Judgement(finding, "; ".join(parts), bool(differing or marked))


def _finding(
    one: Citation, other: Citation, titles: Titles, same: set[str], different: set[str], same_text: bool
) -> Finding:
    in_one_place = "pages" in same and bool(same & {"volume", "journal", "DOI"} or {"authors", "year"} <= same)
    if "DOI" in different:
        return _doubtful_if(titles is Titles.SAME and in_one_place and different <= {"DOI", "journal"})
    if titles is Titles.DIFFERENT or (titles is Titles.MISSING and not same_text):
        # A translated title; but the chapters of a book, or the abstracts of a meeting, can share as much.
        is_alike = same_text or ("authors" in same and in_one_place) or (titles is Titles.MISSING and "DOI" in same)
        return _doubtful_if(is_alike and different <= {"journal", "issue"})
    if not (same_text or (_is_telling(one.title) and _is_telling(other.title))):
        finding = _by_place_alone(same, different, in_one_place)
        return finding if titles is Titles.SAME else _doubtful_if(finding is Finding.SAME)

    is_located = in_one_place or "DOI" in same
    if is_located:
        different = different - {"issue"}  # Databases disagree on it too often.
    if titles in (Titles.SHORTENED, Titles.CLOSE):
        # Two abstracts of one team can share a page, a DOI and most of a title.
        is_sure = same_text or (titles is Titles.SHORTENED and not (one.is_meeting or other.is_meeting))
        if is_sure and is_located and "authors" in same and different <= {"journal"}:
            return Finding.SAME
        return _doubtful_if(len(different) <= is_located and bool(same - {"year"}))
    if is_located:
        is_sure = not different or (len(different) == 1 and ("authors" in same or {"DOI", "pages"} <= same))
        return Finding.SAME if is_sure else Finding.DOUBTFUL
    if different:
        return _doubtful_if(len(different) == 1 and "authors" in same)
    if one.is_meeting != other.is_meeting and not same & {"volume", "journal"}:
        return Finding.DOUBTFUL
    if abs(one.year - other.year) == 1 and not (one.volume or other.volume):  # A report or tutorial of every year.
        return Finding.DOUBTFUL
    is_sure = same_text or ("authors" in same and bool(same & {"year", "journal", "volume"}))
    return Finding.SAME if is_sure else Finding.DOUBTFUL


def _doubtful_if(condition: bool) -> Finding:
    return Finding.DOUBTFUL if condition else Finding.DIFFERENT


def _is_telling(title: str) -> bool:
    return title.count(" ") + 1 >= _TELLING_WORDS or sum(letter > "\u0e00" for letter in title) >= _TELLING_LETTERS


def _by_place_alone(same: set[str], different: set[str], in_one_place: bool) -> Finding:
    """For a title that tells nothing."""
    if different:
        return _doubtful_if(in_one_place and different <= {"journal", "issue"} and "authors" in same)
    if {"DOI", "authors"} <= same or (in_one_place and same & {"authors", "DOI", "issue"}):
        return Finding.SAME
    return _doubtful_if(bool(same & {"authors", "DOI", "pages"}))
