"""A reading list as plain text: one id, DOI, title or reference a line."""

import re
from typing import Any

from docsim.index.recommend.wrapping import unwrapped
from docsim.index.search.id_forms import id_forms
from docsim.index.search.table import DOI
from docsim.text.citation_lines import entry_strength, prose_signs

_BULLET = re.compile(r"^(?:[-+*•–]|\[\d{1,4}\]|\d{1,4}[.)])\s+(?:\[[ xX]\]\s+)?")
_SENTENCE_END = re.compile(r"[^\W\d_]{3}[.?!] +\w")
_SET_APART = r"""["“”\[\]|\t]|\*+|(?<!\w)_+|_+(?!\w)|\s(?:-+|[–—])\s|\s(?=\()"""
_PART_END = rf"""(?:(?<=[.?!,)])|(?<=[\d)]:))["”']?\s+["“']?|{_SET_APART}"""
_LINK = re.compile(r"\]\((?:[^()\s]|\([^()\s]*\))*\)")
_FILE_NAME = re.compile(r"(?i)(?<!\s)(?: \(\d\))?\.(?:pdf|docx?|epub|djvu)$")
_YEAR = r"(?P<year>(?:19|20)\d\d)[a-z]?"
_TITLED = [  # Lines that say which part is the title.
    re.compile(r"(?:\[|\*+|_+)(?P<title>[^\[\]*_]*[^\[\]*_:])(?:\]|\*+|_+)(?:$| [-–—(])"),
    re.compile(rf"(?P<author>[^\d]{{2,60}}?)(?: et al\.?| (?:and|&) \D{{2,40}})? - {_YEAR} - (?P<title>.+)"),
    re.compile(rf"(?P<title>.+) [(\[]{_YEAR}[)\]]\.?$"),
]
_BETWEEN_NAMES = re.compile(r"[,;]?\s+|[,;](?=10\.|https?:|\d{4})")
_NAME = re.compile(r"\S*\d{4}\S+|\S+-\d+")
_HEADING = re.compile(r"#+ |%|// |(?i:references|bibliography|works cited|reading list):?$")
_CITES = re.compile(r"\b(?:19|20)\d\d[a-z]?\b|\bet al\b|\b[A-Z]{1,2}[.,] ")  # A year, or an author.
_VENUE = re.compile(r"(?i)(?:in:? )?(?:proceedings|findings|transactions|journal) of")
_LONGEST_ENTRY, _LONGEST_TITLE = 500, 250  # Characters.
_MOSTLY = 0.8
_OPENING_LINES, _TITLE_LINES, _TITLE_PARTS, _TITLE_WORDS = 20, 5, 5, 4


def entries_of(text: str) -> list[str]:
    return unwrapped(_lines_of(text))


def _lines_of(text: str) -> list[str]:
    return [line.replace("\ufeff", "").strip() for line in text.splitlines()]


def names_in(line: str) -> list[str]:
    """The ids or DOIs of a line that has several, and nothing else. Otherwise the line."""
    names = _BETWEEN_NAMES.split(line.strip(",; "))
    return names if names[1:] and all(map(_NAME.fullmatch, names)) else [line]


def is_list(text: str) -> bool:
    """As against prose, which has long paragraphs, or lines that are broken in the middle of sentences."""
    lines = [name for line in entries_of(text) for name in names_in(line)]
    if 2 * sum(len(line) for line in lines if len(line) > _LONGEST_ENTRY and not entry_strength(line)) > sum(
        map(len, lines)
    ):
        return False
    go_on = sum(line[0].islower() and " " in line and not line.startswith(("http", "doi", "arXiv")) for line in lines)
    return 3 * go_on < len(lines) or 5 * sum(bool(_SENTENCE_END.search(line)) for line in lines) < len(lines)


def is_bibliography(text: str, may_have_titles: bool) -> bool:
    """For a laid-out document. A paper has many short lines too, so nearly all must be references, or titles."""

    def is_entry(line: str) -> bool:
        is_sentence = prose_signs(line) and (line.endswith(".") or _SENTENCE_END.search(line))
        return bool(entry_strength(line)) or (may_have_titles and len(line) <= _LONGEST_TITLE and not is_sentence)

    return is_list(text) and sum(map(len, filter(is_entry, lines := entries_of(text)))) > _MOSTLY * sum(map(len, lines))


def bare(line: str) -> str:
    """Without a list's bullet or number, and the quotes and separators that a spreadsheet leaves."""
    return _BULLET.sub("", line).rstrip(",;\t ").strip('"“”<>')


def doi_part(line: str) -> str:
    """The word that holds a DOI, since a date such as 10/2020 may come first. Otherwise the line."""
    return next((word for word in re.split(r"\s|[,;](?=[^\W\d]|[\",;])", line) if re.search(DOI, word)), line)


def wording(line: str, doi: str | None) -> str:
    """Without its addresses, and without what makes it the name of a file."""
    parts = re.split(r"( +|\t)", _LINK.sub("]", line))
    text = "".join(part for part in parts if "://" not in part and not (doi and doi in part.lower())).strip()
    name, is_file = _FILE_NAME.subn("", text)
    return re.sub(rf"^(\D+)_{_YEAR}_", r"\1 - \2 - ", name).replace("_", " ") if is_file else text


def cited_in(wording: str) -> dict[str, Any]:
    """The fields that a line's form gives away: `**Title** - note`, `Lee et al. - 2005 - Title` or `Title (2005)`."""
    found = next((match.groupdict() for form in _TITLED if (match := form.match(wording[:_LONGEST_ENTRY]))), {})
    author, year = found.get("author"), found.get("year")
    return {"title": found.get("title"), "authors": author and [author], "year": year and int(year)}


def words_of(line: str, doi: str | None) -> str:
    """What a line says of a subject, which an address, a number or a heading does not."""
    words = wording(line, doi).split()
    # One word that the index does not know as an id or a title is far more often an id than a subject.
    is_name = len(words) <= (3 if doi or id_forms(line) else 1) and line.isascii()
    return "" if is_name or _HEADING.match(line) else " ".join(words)


def titles_in_reference(line: str) -> list[str]:
    """The stretches of a line that may be its title, the likeliest first. A comma ends one only in a reference."""
    parts = re.split(_PART_END if _CITES.search(line) else _SET_APART, line[: 3 * _LONGEST_ENTRY])
    return _stretches([part for part in parts if part.strip()], _TITLE_PARTS)


def titles_at_opening(text: str) -> list[str]:
    """The same for the first lines of a paper."""
    return _stretches(list(filter(None, _lines_of(text[:3000])))[:_OPENING_LINES], _TITLE_LINES)


def _stretches(parts: list[str], most: int) -> list[str]:
    """An index may have a record for the volume that a paper is in."""
    joined = (" ".join(parts[start : start + size]) for start in range(len(parts)) for size in range(most, 0, -1))
    telling = (one for one in dict.fromkeys(joined) if len(one.split()) >= _TITLE_WORDS and len(one) < _LONGEST_ENTRY)
    return [one for one in telling if not _VENUE.match(one)]
