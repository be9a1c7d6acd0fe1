"""Where a work was published: its journal, volume, issue and pages, and whether two records agree on each."""

import re
from functools import lru_cache
from typing import NamedTuple

from docsim.citations.words import abbreviates, one_spelling, words_of
from docsim.text.markup import plain_text

Journal = tuple[str, ...]
_NOT_JOURNAL = frozenset("the of and for in on de la des du fur und der".split())
_PAGE = re.compile(r"([a-z]*)[ .]?0*(\d+)")


class Pages(NamedTuple):
    prefix: str = ""  # The letters before the first page.
    first: int = 0
    last: int = 0


@lru_cache(maxsize=1 << 16)
def read_journal(name: str) -> Journal:
    main = re.split(r" : | = |\. Conference", plain_text(name[:300]))[0]
    name = re.sub(r"\([^()]*\)|\[[^\[\]]*\]", " ", main).strip() or name
    return tuple(word for word in words_of(name) if word not in _NOT_JOURNAL)


def read_volume(text: str) -> str:
    """What stands where a volume should is often the rest of `31 (Suppl 1)`, or a date."""
    is_fragment = text.count(")") > text.count("(") or re.match(r"(?i)suppl|\d{4}-[a-z]", text)
    return "" if is_fragment else read_number(text)


def read_number(text: str) -> str:
    found = re.search(r"[1-9]\d*", text)
    return found[0] if found else ""


def read_pages(text: str) -> Pages:
    """`1535-41` ends at 1541."""
    if re.search(
        r"\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)|^\D+-|^10\.|^\d+ ?p(?:p|ages)?\b", text.lower()
    ):
        return Pages()  # A range that a spreadsheet took for a date, one without its start, a DOI, or a length.
    pages = _PAGE.findall(text[:40].lower())
    if not pages:
        return Pages()
    first, last = pages[0][1], pages[1][1] if len(pages) > 1 else ""
    prefix = "" if re.match(r"(?i)pp|p[. ]|pages?|art", text) else pages[0][0]
    return Pages(prefix, int(first), int(first[: max(len(first) - len(last), 0)] + last) if last else 0)


@lru_cache(maxsize=1 << 16)
def compare_journals(one: Journal, other: Journal) -> bool | None:
    """They agree when one abbreviates the other, or its beginning: `J Clin Invest`, `JCI`."""
    if not (one and other):
        return None
    shorter, longer = sorted((one, other), key=lambda words: (len(words), len("".join(words)), words))
    if "".join(shorter) in ("".join(longer), "".join(word[0] for word in longer)):
        return True
    rest = iter(longer)
    if all(any(_are_one_word(word, full) for full in rest) for word in shorter):
        # A word or two more make a sister journal, as in `Lancet Oncology`. Many more are a subtitle.
        return len(longer) - len(shorter) not in (1, 2) or len(shorter) > 3
    # Databases word the long names of conferences in their own ways.
    return None if len(set(shorter) & set(longer)) >= max(4, 0.7 * len(set(shorter))) else False


def _are_one_word(one: str, other: str) -> bool:
    return abbreviates(one, other) or abbreviates(other, one) or one_spelling(one) == one_spelling(other)


def compare_pages(one: Pages, other: Pages, is_one_from_meeting: bool) -> bool | None:
    if not (one.first and other.first):
        return None
    if one.prefix != other.prefix and (is_one_from_meeting or (one.prefix and other.prefix)):
        return False if {one.prefix, other.prefix} & {"a", "p", "s"} else None
    if one.prefix != other.prefix and one.first != other.first and max((one, other)).first > 999:
        return None  # An article's number online, and its pages in print.
    if one.first == other.first:
        # Journals that number their articles begin each at page 1.
        return True if one.first > 1 or one.last == other.last != 0 else None
    ends_alike = max(one.first, one.last) == max(other.first, other.last)
    return None if ends_alike or 1 in (one.first, other.first) else False
