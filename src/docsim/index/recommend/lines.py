"""A reading list as plain text: one id, DOI, title or reference a line."""

import re

_BULLET = re.compile(r"^(?:[-*•–]|\[\d{1,4}\]|\d{1,4}[.)])\s+(?:\[[ xX]\]\s+)?")
_SENTENCE_END = re.compile(r"[^\W\d_]{3}[.?!] +\w")
_PART_END = re.compile(r"""(?<=[.?!,])["”']?\s+["“']?|["“”]""")
_ARXIV = re.compile(r"(?i)(?:^|arxiv(?:\.org/(?:abs|pdf)/|[:.] ?))(\d{4}\.\d{4,5}|[a-z-]+/\d{7})(v\d+)?(?!\d)")
_PUBMED = re.compile(r"(?i)(?:pmid:? ?|pubmed\.ncbi\.nlm\.nih\.gov/)(\d+)")
_BETWEEN_NAMES = re.compile(r"[,;]?\s+|[,;](?=10\.|https?:|\d{4})")
_NAME = re.compile(r"\S*\d{4}\S+|\S+-\d+")
_HEADING = re.compile(r"#+ |%|// ")
_CITES = re.compile(r"\b(?:19|20)\d\d[a-z]?\b|\bet al\b|\b[A-Z]{1,2}[.,] ")  # A year, or an author.
_VENUE = re.compile(r"(?i)(?:in:? )?(?:proceedings|findings|transactions|journal) of")
_LONGEST_ENTRY = 500  # Characters.
_OPENING_LINES, _TITLE_LINES, _TITLE_PARTS, _TITLE_WORDS = 20, 5, 4, 4


def entries_of(text: str) -> list[str]:
    return [line for line in (line.strip("\ufeff \t\xa0") for line in text.splitlines()) if line]


def names_in(line: str) -> list[str]:
    """The ids or DOIs of a line that has several, and nothing else. Otherwise the line."""
    names = _BETWEEN_NAMES.split(line.strip(",; "))
    return names if names[1:] and all(map(_NAME.fullmatch, names)) else [line]


def is_list(text: str) -> bool:
    """As against prose, which has long paragraphs, or lines that are broken in the middle of sentences."""
    lines = [name for line in entries_of(text) for name in names_in(line)]
    if 2 * sum(len(line) for line in lines if len(line) > _LONGEST_ENTRY) > sum(map(len, lines)):
        return False
    go_on = sum(line[0].islower() and " " in line and not line.startswith(("http", "doi", "arXiv")) for line in lines)
    return 3 * go_on < len(lines) or 5 * sum(bool(_SENTENCE_END.search(line)) for line in lines) < len(lines)


def bare(line: str) -> str:
    """Without a list's bullet or number, and the quotes and separators that a spreadsheet leaves."""
    return _BULLET.sub("", line).rstrip(",;\t ").strip('"“”<>')


def id_forms(written: str) -> list[str]:
    """The ids that an index may have for this address or number of arXiv or PubMed."""
    if found := _ARXIV.search(written):
        numbers = dict.fromkeys([found[1] + (found[2] or ""), found[1]])
        return [prefix + number for number in numbers for prefix in ("", "arxiv:", "arXiv:", "oai:arXiv.org:")]
    return [prefix + found[1] for prefix in ("", "pmid:", "PMID:")] if (found := _PUBMED.search(written)) else []


def words_of(line: str, doi: str | None) -> str:
    """What a line says of a subject, which an address, a number or a heading does not."""
    words = [word for word in line.split() if "://" not in word and not (doi and doi in word.lower())]
    # One word that the index does not know as an id or a title is far more often an id than a subject.
    is_name = len(words) <= (3 if doi or id_forms(line) else 1) and line.isascii()
    return "" if is_name or _HEADING.match(line) else " ".join(words)


def titles_in_reference(line: str) -> list[str]:
    """The stretches of a formatted reference that may be its title, the likeliest first."""
    return _stretches(_PART_END.split(line[:_LONGEST_ENTRY]), _TITLE_PARTS) if _CITES.search(line) else []


def titles_at_opening(text: str) -> list[str]:
    """The same for the first lines of a paper."""
    return _stretches(entries_of(text[:3000])[:_OPENING_LINES], _TITLE_LINES)


def _stretches(parts: list[str], most: int) -> list[str]:
    """An index may have a record for the volume that a paper is in."""
    joined = (" ".join(parts[start : start + size]) for start in range(len(parts)) for size in range(most, 0, -1))
    telling = (one for one in dict.fromkeys(joined) if len(one.split()) >= _TITLE_WORDS and len(one) < _LONGEST_ENTRY)
    return [one for one in telling if not _VENUE.match(one)]
