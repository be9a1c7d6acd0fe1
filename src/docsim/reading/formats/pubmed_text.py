"""PubMed's exports for people to read: "Abstract (text)" and "Summary (text)". Neither has tags."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

from docsim.reading.format import Format, Head, Source, Stream, batched
from docsim.reading.limits import MAX_RECORD_BYTES, TOO_LARGE
from docsim.reading.lines import text_lines
from docsim.reading.references.names import ends_in_initials
from docsim.reading.references.quoting import is_bibliography, may_quote
from docsim.reading.references.source_line import PUBMED, parse_source

_NUMBER = re.compile(r"(\d+)[.:]\s")
_PMID = re.compile(r"\bPMID: (\d+)")
_IDENTIFIERS = re.compile(r"(?:(?:DOI|PMCID): \S+ )*PMID: \d+")  # The paragraph that ends an abstract.
_DOI = re.compile(r"(?i)\bdoi: ?(10\.\S+)")
_LANGUAGE = re.compile(r"\[Article in ([\w ]+)")
_BOOK = re.compile(r"(?:In: (?P<journal>.{1,300}?)\. )?[^.:]{1,80}: (?P<publisher>[^;]{1,200}); (?P<year>\d{4})")
_NOT_ABSTRACT = re.compile(
    r"""Author\ information:|Collaborators?:|©|Copyright\b|\(c\)\ \d|Published\ by|This\ article\ is\ protected
    |(?:Comments?|Erratum|Update|Retraction|Retracted|Republished|Corrected|Expression\ of\ [cC]oncern|Reprint|Dataset
    |Summary\ for\ patients|Original\ report)(?:\ and\ republished|\ use\ reported|\ described)?
    \ (?:in|on|for|of|from):?\ (?:doi:|[^.]{1,100}\.\ \d{4})""",
    re.VERBOSE,
)
# A journal's abbreviation has no full stop, so the title ends at the last one before the journal and the year.
_SUMMARY_SOURCE = re.compile(r"(?<=[.?!] )[^.?!]{1,150}\. (?:1[6-9]|20)\d\d(?: [A-Z][\w -]{0,20})?[;:.(]")
_CUT = "the record that begins here has no PMID to end it; it may be cut off"
_LONGEST_SOURCE = 600


def _paragraphs(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    """Each with its first line's number, and on one line. PubMed breaks lines after hyphens too."""
    for is_text, group in groupby(enumerate(lines, 1), lambda line: bool(line[1].strip())):
        if is_text:
            numbers, texts = zip(*group, strict=True)
            yield numbers[0], " ".join(re.sub(r"(?<=\w-)\n", "", "".join(texts)).lstrip("\ufeff").split())


def _records(lines: Iterable[str]) -> Iterator[tuple[int, list[str]]]:
    """Each record's line and paragraphs. A numbered paragraph of an abstract begins none."""
    line, last_number, size, is_ended = 1, 0, 0, True
    record: list[str] = []
    for place, paragraph in _paragraphs(lines):
        number = _NUMBER.match(paragraph)
        is_next = number is not None and int(number[1][:9]) == last_number + 1
        source = PUBMED.match(paragraph[:_LONGEST_SOURCE])
        is_cited = source is not None and "." not in source["journal"][number.end() if number else 0 :]
        if not record or is_next + is_cited + is_ended > 1 or (is_ended and _is_summary(paragraph)):
            if record:
                yield line, record
            line, record, size, is_ended = place, [], 0, _is_summary(paragraph)
            if number:
                last_number, paragraph = int(number[1][:9]), paragraph[number.end() :]
        is_ended = is_ended or bool(_IDENTIFIERS.match(paragraph))
        if size <= MAX_RECORD_BYTES:
            record.append(paragraph)
            size += len(paragraph)
    if record:
        yield line, record


def _is_summary(paragraph: str) -> bool:
    return bool(_NUMBER.match(paragraph) and _PMID.search(paragraph))


def _entries(stream: Stream, source: Source) -> Iterator[tuple[int, dict[str, Any] | None]]:
    for line, paragraphs in _records(text_lines(stream, source)):
        end = next((at for at, paragraph in enumerate(paragraphs) if _IDENTIFIERS.match(paragraph)), 0)
        if sum(map(len, paragraphs)) > MAX_RECORD_BYTES:
            source.bad(line, TOO_LARGE)
            yield line, None
        elif end > 1:
            yield line, _abstract(paragraphs[:end], paragraphs[end])
        elif not end and _PMID.search(paragraphs[0]):
            if len(paragraphs) > 1:
                source.bad(line, "the text below this record is no summary; it may be cut off")
            yield line, _summary(paragraphs[0])
        else:
            source.bad(line, _CUT)
            yield line, None


def _abstract(paragraphs: list[str], identifiers: str) -> dict[str, Any]:
    """An article has its source, title and authors in that order. A book has its source last."""
    language = next(filter(None, map(_LANGUAGE.match, paragraphs)), None)
    rest = [text for text in paragraphs if not _LANGUAGE.match(text) and text != "RETRACTED ARTICLE"] or [""]
    book = next(filter(None, map(_BOOK.match, rest[1:5])), None)
    if book and not PUBMED.match(rest[0][:_LONGEST_SOURCE]):
        rest.remove(book.string)
        cited = {**book.groupdict(), "type": "Book Chapter" if book["journal"] else "Book"}
    else:
        cited = parse_source(rest.pop(0))
    title, *rest = rest or [""]
    has_authors = bool(rest) and (_names_people(rest[0]) or (len(rest[0]) < 200 and ". " not in rest[0]))
    return {
        **cited,
        **_identifiers(f"{identifiers} {paragraphs[0]}"),
        **_authors(rest.pop(0) if has_authors else ""),
        "title": title,
        "abstract": "\n".join(text for text in rest if not _NOT_ABSTRACT.match(text)),
        "language": language and language[1],
    }


def _summary(text: str) -> dict[str, Any]:
    """Authors. Title. Source. Identifiers."""
    own = re.split(r" (?:Erratum|Update|Retraction|Comment) (?:in|of|for|on): ", text)[0]
    source = _SUMMARY_SOURCE.search(own)
    book = None if source else _BOOK.search(own[:2000])
    found = source or book
    front = own[: found.start()] if found else re.split(r"(?:PubMed )?PMID: ", own)[0]
    authors, _, title = front.strip().partition(". ")
    if not title or not (
        _names_people(authors) or re.search(r"(?:Group|Consortium|Committee|Collaborators)$", authors)
    ):
        authors, title = "", front.strip()
    cited = parse_source(own[source.start() :]) if source else book.groupdict() if book else {}
    return {**cited, **_identifiers(text, own), **_authors(authors), "title": title}


def _identifiers(text: str, with_doi: str | None = None) -> dict[str, Any]:
    pmid, doi = _PMID.findall(text)[-1], _DOI.search(with_doi or text)
    return {"key": pmid, "pmid": pmid, "doi": doi and doi[1], "notes": re.findall(r"PMCID: PMC\d+", text)}


def _names(text: str) -> list[list[str]]:
    """Semicolons set groups apart, and commas part people. Numbers in brackets refer to addresses."""
    text = re.sub(r"\((?:\d+|#)\)|, (?:et al|editors?)\b|\[No authors listed\]", "", text).rstrip(".")
    return [part.strip().split(", ") for part in text.split(";") if part.strip()]


def _names_people(text: str) -> bool:
    return any(2 * sum(map(ends_in_initials, names)) > len(names) for names in _names(text))


def _authors(text: str) -> dict[str, list[str]]:
    authors, groups = [], []
    for names in _names(text):
        if any(map(ends_in_initials, names)):
            authors += names
        else:
            groups.append(", ".join(names))
            authors.append(groups[-1])
    return {"authors": authors, "group_authors": groups}


def _recognise(head: Head) -> bool:
    if "PMID:" not in head.text or (head.named.layout == "cells" and not _NUMBER.match(head.text)):
        return False
    records = [paragraphs for _, paragraphs in _records(head.text.splitlines(keepends=True))]
    first = records[0]
    if _PMID.search(first[0]):
        opens = bool(_NUMBER.match(head.text) and (_SUMMARY_SOURCE.search(first[0]) or _BOOK.search(first[0][:2000])))
    else:
        is_cited = PUBMED.match(first[0][:_LONGEST_SOURCE]) or any(map(_BOOK.match, first[1:5]))
        is_listed = _NUMBER.match(head.text) or len(records) > 1
        opens = bool(is_cited and is_listed and any(map(_IDENTIFIERS.match, first)))
    if not opens or not may_quote(head):
        return opens
    return is_bibliography(head, len(records), (text for record in records for text in _after_end(record)), opens=True)


def _after_end(paragraphs: list[str]) -> list[str]:
    """What follows a record, less the statement of interests that PubMed puts there."""
    end = next((at for at, paragraph in enumerate(paragraphs, 1) if _PMID.search(paragraph)), len(paragraphs))
    rest = paragraphs[end:]
    return [] if rest and rest[0].startswith("Conflict of interest") else rest


PUBMED_TEXT = Format("pubmed-text", "", batched(_entries), recognise=_recognise)
