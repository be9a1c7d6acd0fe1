"""Ovid's text exports, in which `<1>` begins a record: with two-letter tags, and with the fields' names spelled out."""

import re
from typing import Any

from docsim.reading.formats.tagged import Syntax, Tags, tagged_format
from docsim.reading.references.source_line import parse_source

_NUMBER = r"<(?=\d+\.? ?>\s*$)"
_TAGGED = Syntax(re.compile(rf"({_NUMBER}|[A-Z][A-Z0-9]{{1,3}}(?= +- | +-$))(?: +-)?(.*)"), "<", None)
# A name stands alone on its line, with its value indented below.
_LINK = "Link to the "
_NAME = r"[A-Z][\w /()&'-]{1,50}?(?=\s*$)"
_LABELLED = Syntax(re.compile(rf"({_NUMBER}|{_LINK}|{_NAME})(.*)"), "<", None, content=frozenset(["Title", "Abstract"]))


def _adapt(tags: Tags) -> dict[str, Any]:
    accession = tags.first("UI", "AN", "Unique Identifier", "Accession Number")
    is_medline = tags.find("(MEDLINE|NLM)", "DB", "ST", "RO", "Database", "Status", "Record Owner")
    groups = tags.items("CA", "Corporate Author")
    people = tags.items("FA", "Authors Full Name") or tags.items("AU", "Authors", "Author")
    single = {
        "year": tags.first("YR", "Year of Publication"),
        "volume": tags.first("VI", "VO", "Volume"),
        "issue": tags.first("IP", "Issue/Part"),
        "pages": tags.first("PG", "Pages", "Page"),
    }
    keywords = tags.items(
        "KW", "KF", "ID", "MH", "SH", "Keyword Heading", "Keyword", "Key Concepts", "MeSH Subject Headings"
    )
    return {
        **parse_source(tags.first("SO", "Source")),
        **{field: value for field, value in single.items() if value},
        "key": accession,
        "title": re.sub(r"\s*\[References\]\.?$", "", tags.first("TI", "Title") or ""),
        "abstract": "\n".join(tags.all("AB", "Abstract")),
        "keywords": keywords + tags.items("Subject Headings"),
        "authors": [name for line in people + groups for name in re.split(r"; |(?<=\S)  +", line)],
        "group_authors": groups,
        "doi": tags.find(r"(10\.\d+/\S+)", "DO", "DI", "DOI", "Digital Object Identifier"),
        "language": tags.first("LG", "Language"),
        "type": "; ".join(tags.items("PT", "Publication Type")),
        "pmid": tags.find(r"^(\d+)", "PM", "PMID") or (accession if is_medline else None),
        "issn": tags.all("IS", "ISSN", "ISSN Print", "ISSN Electronic"),
        "isbn": tags.all("IB", "ISBN"),
        "url": tags.find(r"(https?://\S+)", "UR", "URL", "XL", _LINK),
        "notes": tags.all("NT", "Notes"),
        "publisher": tags.first("PB", "Publisher"),
    }


OVID = tagged_format("ovid", ".ovd", _TAGGED, _adapt, r"<\d+\.? ?>\s*\n[A-Z]{2} +- ", 30)
OVID_LABELLED = tagged_format("ovid-labelled", "", _LABELLED, _adapt, rf"<\d+\.? ?>\s*\n{_NAME} *\n+[ \t]+\S", 30)
