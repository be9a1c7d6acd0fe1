"""Dublin Core, plain or qualified. Any element may repeat, and only a value's form tells what it is."""

import re
from collections.abc import Iterable

from docsim.reading.format import Format
from docsim.reading.formats.xml_records.elements import Element, Row, distinct, first, texts
from docsim.reading.formats.xml_records.parser import xml_reader
from docsim.reading.formats.xml_records.recognition import begins_with

# arXiv's comments, and DSpace's log of who deposited what.
_NOTE = re.compile(r"Comment: |(?:Submitted|Approved for entry into archive) by .* on \d{4}-|Made available in DSpace")
_DOI = r"(?i)(?:^|\bdoi\W{0,3}|doi\.org/)(10\.\d{4,}[\d.]*/\S+)"
_ISSN = r"(?i)^(?:.*issn\W*)?(\d{4}-\d{3}[\dX])$"
_ISBN = r"(?i)^(?:.*isbn\W*|(?=97[89]|\d+-\d+-\d+-))((?:\d[ -]?){9}(?:(?:\d[ -]?){3})?[\dX])$"
_NO_NAME = r"(?i)^(?:\w+://|(?:doi|urn|info|oai|reponame|instname|instacron|e?issn|isbn)\b|10\.\d+/|[\dX -]+$)"


def adapt(record: Element) -> Row:
    descriptions = distinct(texts(record, "description"))
    identifiers, sources = texts(record, "identifier"), texts(record, "source")
    # OpenAIRE's guidelines put a record's other identifiers here. Any other relation is to another work.
    own = identifiers + texts(record, "relation[contains(., '/altIdentifier/')]")
    url = _found(r"^(https?://\S+)$", identifiers)
    # arXiv gives the journal as an identifier. What others give there is a whole citation, or a shelf mark.
    is_arxiv = "arxiv.org/abs/" in (url or "")
    citations = texts(record, "isPartOf") + sources + identifiers * is_arxiv
    return {
        "title": first(record, "title"),
        "abstract": "\n".join(distinct(texts(record, "abstract")) or [d for d in descriptions if not _NOTE.match(d)]),
        "keywords": distinct(word.strip() for subject in texts(record, "subject") for word in subject.split(";")),
        "authors": texts(record, "creator") or texts(record, "contributor"),
        "year": first(record, "issued") or _year(texts(record, "date | created")),
        "doi": _found(_DOI, own),
        **_journal(next((one for one in citations if not re.match(_NO_NAME, one)), "")),
        "language": first(record, "language"),
        "type": "; ".join(distinct(kind.removeprefix("info:eu-repo/semantics/") for kind in texts(record, "type"))),
        "publisher": first(record, "publisher"),
        "url": url,
        "issn": _found(_ISSN, own + sources),
        "isbn": _found(_ISBN, own + sources),
        "pmid": _found(r"(?i)\bpmid\W*(\d+)$", own),
        "notes": "\n".join(one.removeprefix("Comment: ") for one in descriptions if one.startswith("Comment: ")),
    }


def _found(pattern: str, values: Iterable[str]) -> str | None:
    return next((match[1] for value in values if (match := re.search(pattern, value))), None)


def _year(dates: list[str]) -> str | None:
    """The earliest. A date with a time of day is that of the deposit, unless there is no other."""
    years = [
        (":" in date, year[0])
        for date in dates
        if "embargo" not in date and (year := re.search(r"(?<!\d)(?:1[5-9]|20)\d\d", date))
    ]
    return min(years)[1] if years else None


def _journal(citation: str) -> Row:
    """Open Journal Systems writes `Name; Vol. 5 No. 2 (2020); 10-20`."""
    name, _, rest = citation.partition("; ")
    return {
        "journal": name,
        "volume": _found(r"(?i)\b(?:vol(?:ume)?|v|bd)\b\.? ?(\d+)", [rest]),
        "issue": _found(r"(?i)\b(?:no|n|nr|núm|issue)\b\.? ?(\d+)", [rest]),
        "pages": _found(r"; (\w?\d+(?: ?[-–] ?\w?\d+)?)$", [rest]),
    }


DUBLIN_CORE = Format(
    "dublin-core",
    ".xml",
    xml_reader(["dc", "qualifieddc"], lambda record, _: adapt(record)),
    recognise=begins_with("dc|qualifieddc"),
)
