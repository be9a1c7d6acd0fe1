"""Compares two citations field by field. A field that either lacks gives None: missing never matches missing."""

import re
from enum import Enum

from rapidfuzz.distance import Indel

from docsim.citations.citation import Citation

_SAME_LETTERS = 0.95
_CLOSE_LETTERS = 0.85
_SHORTEST_PART = 20  # Letters that a title needs, to count as another one without its subtitle.


class Titles(Enum):
    SAME = "the same title"
    SHORTENED = "the same title but for a subtitle"
    CLOSE = "nearly the same title"
    DIFFERENT = "different titles"
    MISSING = "no title to compare"


def compare_titles(one: Citation, other: Citation) -> Titles:
    shorter, longer = sorted((one.title.replace(" ", ""), other.title.replace(" ", "")), key=len)
    if not shorter:
        return Titles.MISSING
    likeness = Indel.normalized_similarity(shorter, longer)
    if likeness >= _SAME_LETTERS and not _has_other_word(one.title, other.title):
        return Titles.SAME
    if longer.startswith(shorter) and len(shorter) in max(one, other, key=lambda citation: len(citation.title)).breaks:
        return Titles.SHORTENED if one.part == other.part else Titles.CLOSE
    is_inside = shorter in longer if len(shorter) >= _SHORTEST_PART else longer.startswith(shorter)
    return Titles.CLOSE if likeness >= _CLOSE_LETTERS or is_inside else Titles.DIFFERENT


def _has_other_word(title: str, other: str) -> bool:
    """Whether the titles differ by a word, as `in men` and `in women` do, rather than by spelling or spacing."""
    for own, theirs in ((title, other), (other, title)):
        letters, words = theirs.replace(" ", ""), theirs.split()
        if letters == own.replace(" ", ""):
            return False
        for word in set(own.split()) - set(words) - {"a", "an", "the", "s"}:
            is_respelled = len(word) > 4 and any(
                word[:2] == candidate[:2] and Indel.distance(word, candidate) <= 2 for candidate in words
            )
            if not is_respelled:
                return True
    return False


def title_conflict(one: Citation, other: Citation) -> str | None:
    """What marks two like titles as those of different works."""
    if one.title.replace(" ", "") == other.title.replace(" ", "") or not (one.title and other.title):
        return None
    if one.notice != other.notice:
        return f"one is a {one.notice or other.notice}"
    numbers, other_numbers = (set(re.findall(r"\d+", citation.title)) for citation in (one, other))
    if (one.part and other.part and one.part != other.part) or (numbers - other_numbers and other_numbers - numbers):
        return "the titles have different numbers"
    return None


def compare_fields(one: Citation, other: Citation) -> dict[str, bool | None]:
    """Whether each field agrees."""
    return {
        "authors": _authors(one, other),
        # A paper is often online in the year before its issue.
        "year": None if abs(one.year - other.year) == 1 else _equal(one.year, other.year),
        "DOI": _equal(one.doi, other.doi),
        "journal": _journals(one.journal, other.journal),
        "volume": _volumes(one, other),
        "issue": _equal(one.issue, other.issue),
        "pages": _pages(one, other),
    }


def _equal(one: object, other: object) -> bool | None:
    return one == other if one and other else None


def _volumes(one: Citation, other: Citation) -> bool | None:
    """A volume that is the other's issue, or the year, was put in the wrong field."""
    is_misfiled = one.volume in (other.issue, str(one.year)) or other.volume in (one.issue, str(other.year))
    return None if is_misfiled and one.volume != other.volume else _equal(one.volume, other.volume)


def _authors(one: Citation, other: Citation) -> bool | None:
    if not (one.authors and other.authors):
        return None
    if one.first_author & other.first_author:
        return True
    if any(Indel.normalized_similarity(a, b) >= 0.8 for a in one.first_author for b in other.first_author):
        return True
    shared = len(one.authors & other.authors)
    return shared * 2 >= min(len(one.authors), len(other.authors)) or (None if shared else False)


def _journals(one: tuple[str, ...], other: tuple[str, ...]) -> bool | None:
    """They agree when one abbreviates the other, or its beginning: `J Clin Invest`, `JCI`."""
    if not (one and other):
        return None
    shorter, longer = sorted((one, other), key=lambda words: (len(words), len("".join(words)), words))
    if "".join(shorter) in ("".join(longer), "".join(word[0] for word in longer)):
        return True
    rest = iter(longer)
    if all(any(_abbreviates(word, full) or _abbreviates(full, word) for full in rest) for word in shorter):
        # A word or two more make a sister journal, as in `Lancet Oncology`. Many more are a subtitle.
        return len(longer) - len(shorter) not in (1, 2) or len(shorter) > 3
    # Databases word the long names of conferences in their own ways.
    return None if len(set(shorter) & set(longer)) >= max(4, 0.7 * len(set(shorter))) else False


def _abbreviates(short: str, full: str) -> bool:
    letters = iter(full)
    return short[0] == full[0] and all(letter in letters for letter in short)


def _pages(one: Citation, other: Citation) -> bool | None:
    if not (one.first_page and other.first_page):
        return None
    if one.page_prefix != other.page_prefix and (
        one.is_meeting != other.is_meeting or (one.page_prefix and other.page_prefix)
    ):
        return False if {one.page_prefix, other.page_prefix} & {"a", "p", "s"} else None
    if one.first_page == other.first_page:
        # Journals that number their articles begin each at page 1.
        return True if one.first_page > 1 or one.last_page == other.last_page != 0 else None
    ends_alike = max(one.first_page, one.last_page) == max(other.first_page, other.last_page)
    return None if ends_alike or 1 in (one.first_page, other.first_page) else False
