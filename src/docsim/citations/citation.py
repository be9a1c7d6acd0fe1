"""A record's title and metadata, reduced to what survives the trip through different databases."""

import re
from collections.abc import Mapping
from functools import lru_cache
from itertools import accumulate
from typing import Any, NamedTuple

from docsim.records import EXTRA_FIELDS, METADATA_FIELDS
from docsim.text.folding import fold
from docsim.text.markup import plain_text

CITED_FIELDS = ("title", *METADATA_FIELDS[:-1], *EXTRA_FIELDS)

_WORD = re.compile(r"(?:[^\W_]|[\u0900-\u0dff\u0e31-\u0e4e])+")
_SPELLED_OUT = str.maketrans(
    {"α": "alpha", "β": "beta", "γ": "gamma", "δ": "delta", "κ": "kappa", "&": " and ", "+": " plus "}
)
# What a database adds after a title: [Review] [45 refs], [French], [Erratum appears in ...].
_ADDED_NOTES = re.compile(r"(?<=\S)(?:[\s.]*\[[^\[\]]*\])+[\s.]*$")
_OWN_NOTE = re.compile(
    r"\[(?:erratum|corrigendum|correction|retraction|comment(?:ary)?|(?:\S+ )?reply|part \w+|(?:study )?protocol)\]",
    re.I,
)
_SUBTITLE = re.compile(r"[:?.(\[]|\s[-–—]|[–—]|--")
_NOTICES = {
    "correction": r"^(?:\w+ )?(?:erratum|errata|corrigend|addendum)|^(?:author |publisher )?correction(?! of| for)"
    r"|\b(?:erratum|corrigendum|correction)$|\bvol \d+ pg \w+ \d{4}$",
    "retraction": r"^retraction\b|^notice of retraction|^expression of concern|\bretraction(?: of vol .*)?$",
    "reply": r"^(?:\w+ )?(?:s )?(?:reply|rejoinder)\b|^(?:\w+ )?response to (?:letter|comment)"
    r"|\b(?:reply|response|rejoinder)$",
    "comment": r"^(?:\w+ )?comment(?:s|ary)? (?:on|to)\b|^re |^letter\b|\b(?:comment(?:s|ary)?|discussion)$",
}
_NOTICE = re.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _NOTICES.items()))
_NUMERALS = {
    word: str(number)
    for words in ("i ii iii iv v vi vii viii ix x", "one two three four five six seven eight nine ten")
    for number, word in enumerate(words.split(), 1)
}
_PART = re.compile(r"\b(?:part|pt|teil|partie|parte) (\d+|[a-f])\b")
_NOT_NAMES = frozenset(
    "and et al van von der den de del da la le jr anonymous anon unknown the no authors listed".split()
)
_NOT_JOURNAL = frozenset("the of and for in on de la des du fur und der".split())
_MEETING = re.compile(
    r"suppl|abstract|conference|congress|meeting|proceedings|symposium|\bconf\b|cpaper", re.IGNORECASE
)
_PAGE = re.compile(r"([a-z]*)[ .]?0*(\d+)")


class Citation(NamedTuple):
    """Whatever is missing is empty, or zero."""

    title: str  # Folded words, with numerals as digits.
    breaks: frozenset[int]  # The numbers of letters after which a subtitle may begin.
    notice: str  # The kind of notice about another work that the title marks this as.
    part: str
    first_author: frozenset[str]  # The words of the name, less initials.
    authors: frozenset[str]
    year: int
    doi: str
    journal: tuple[str, ...]
    volume: str
    issue: str
    page_prefix: str
    first_page: int
    last_page: int
    is_meeting: bool  # It shows signs of a conference or a supplement.


def cite(record: Mapping[str, Any]) -> Citation:
    written = _ADDED_NOTES.sub(
        lambda notes: "".join(_OWN_NOTE.findall(notes[0])), plain_text((record["title"] or "")[:2000])
    )
    parts = [[_NUMERALS.get(word, word) for word in _words(part)] for part in _SUBTITLE.split(written)]
    title = " ".join(word for words in parts for word in words)
    notice, part = _NOTICE.search(title), _PART.search(title)
    names = [name for name in map(_name_words, record["authors"] or ()) if name]
    prefix, first_page, last_page = _pages(record["pages"] or "")
    venue = " ".join(record[field] or "" for field in ("volume", "issue", "pages", "type"))
    return Citation(
        title=title,
        breaks=frozenset(accumulate(len("".join(words)) for words in parts)),
        notice=(notice and notice.lastgroup) or "",
        part=part[1] if part else "",
        first_author=names[0] if names else frozenset(),
        authors=frozenset().union(*names),
        year=record["year"] or 0,
        doi=record["doi"] if (record["doi"] or "").startswith("10.") else "",  # A short DOI is an alias.
        journal=_journal_words(record["journal"] or ""),
        volume=_volume(record["volume"] or ""),
        issue=_number(record["issue"]),
        page_prefix=prefix,
        first_page=first_page,
        last_page=last_page,
        is_meeting=bool(_MEETING.search(venue)) or prefix in ("a", "s", "p"),
    )


def _words(text: str) -> list[str]:
    return _WORD.findall(fold(text).translate(_SPELLED_OUT))


def _name_words(name: str) -> frozenset[str]:
    """Initials are dropped, also when they are written together as in `Griffin DK`."""
    spelled = re.sub(r"(?<=[a-z] )[A-Z]{2,3}\b", "", name)
    return frozenset(word for word in _words(spelled) if len(word) > 1 and word not in _NOT_NAMES)


@lru_cache(maxsize=1 << 16)
def _journal_words(name: str) -> tuple[str, ...]:
    name = (
        re.sub(r"\([^()]*\)|\[[^\[\]]*\]", " ", re.split(r" : |\. Conference", plain_text(name[:300]))[0]).strip()
        or name
    )
    return tuple(word for word in _words(name) if word not in _NOT_JOURNAL)


def _volume(text: str) -> str:
    """What stands where a volume should is often the rest of `31 (Suppl 1)`, or a date."""
    is_fragment = text.count(")") > text.count("(") or re.match(r"(?i)suppl|\d{4}-[a-z]", text)
    return "" if is_fragment else _number(text)


def _number(text: str | None) -> str:
    found = re.search(r"[1-9]\d*", text or "")
    return found[0] if found else ""


def _pages(text: str) -> tuple[str, int, int]:
    """The letters before the first page, that page, and the last. `1535-41` ends at 1541."""
    if re.search(r"\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)|^\D+-|^10\.", text.lower()):
        return "", 0, 0  # A range that a spreadsheet took for a date, one without its start, or a DOI.
    pages = _PAGE.findall(text[:40].lower())
    if not pages:
        return "", 0, 0
    first, last = pages[0][1], pages[1][1] if len(pages) > 1 else ""
    return pages[0][0], int(first), int(first[: max(len(first) - len(last), 0)] + last) if last else 0
