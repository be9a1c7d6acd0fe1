"""EndNote XML."""

import re

from docsim.reading.format import Format, Source
from docsim.reading.formats.xml_records.elements import Element, Row, find_all, first
from docsim.reading.formats.xml_records.parser import xml_reader
from docsim.reading.formats.xml_records.recognition import begins_with

_PATHS = {
    "key": "rec-number",
    "title": "titles/title",
    "abstract": "abstract",
    "year": "dates/year",
    "date": "dates/pub-dates/date",
    "doi": "electronic-resource-num",
    "journal": "periodical/full-title",
    "secondary title": "titles/secondary-title",
    "volume": "volume",
    "issue": "number",
    "pages": "pages",
    "language": "language",
    "publisher": "publisher",
    "notes": "notes",
}


def _adapt(record: Element, _: Source) -> Row:
    def texts(path: str) -> list[str]:
        """With their line ends, which part the paragraphs of an abstract."""
        return ["".join(element.itertext()).replace("\r", "\n").strip() for element in find_all(record, path)]

    authors = texts("contributors/authors/author")
    number = first(record, "isbn")  # One field serves for both.
    return {
        **{field: "\n".join(texts(path)) for field, path in _PATHS.items()},
        "keywords": texts("keywords/keyword"),
        "authors": authors,
        "group_authors": [name for name in authors if name.endswith(",") or ",," in name],
        "type": "; ".join(find_all(record, "ref-type/@name") + texts("work-type")),
        "issn" if re.search(r"(?<![\d-])\d{4}-?\d{3}[\dXx](?![\d-])", number or "") else "isbn": number,
        "url": first(record, "urls/related-urls/url", "urls/web-urls/url"),
        "pmid": _pmid(record),
    }


def _pmid(record: Element) -> str | None:
    """Each database puts a number of its own in this field."""
    number = first(record, "accession-num") or ""
    origin = find_all(record, "(remote-database-name | remote-database-provider | urls)//text()")
    return number if number.isdigit() and re.search(r"(?i)pubmed|medline|\bnlm\b", " ".join(origin)) else None


ENDNOTE = Format("endnote", ".xml", xml_reader(["record"], _adapt), recognise=begins_with("xml records"))
