"""PubMed's MEDLINE format, also saved as .nbib, and ERIC's variety of it, which has no PMID."""

import re
from typing import Any

from docsim.reading.formats.tagged import Syntax, Tags, tagged_format

_ERIC = "OWN - ERIC"
_SYNTAX = Syntax(re.compile(r"(?=.{4}-)([A-Z]{2,4}) *-(.*)"), "PMID", None, other_start=_ERIC)


def _adapt(tags: Tags) -> dict[str, Any]:
    pmid, is_book = tags.first("PMID"), "BTI" in tags.values
    book_type = ["Book Chapter" if "TI" in tags.values else "Book"] if is_book else []
    return {
        "key": pmid or tags.first("OID"),
        "title": tags.first("TI", "BTI", "TT"),
        "abstract": "\n".join(tags.all("AB") or tags.all("OAB")),
        "keywords": tags.all("OT", "MH"),
        "authors": tags.in_order("FAU" if tags.first("FAU") else "AU", "CN"),
        "group_authors": tags.all("CN"),
        "year": tags.first("DP"),
        "doi": tags.find(r"(.*)\[doi\]$", "AID", "LID") or tags.find(r"doi\.org/(10\..*)", "AID", "LID"),
        "journal": tags.first("JT", "TA") or (tags.first("BTI") if "TI" in tags.values else None),
        "volume": tags.first("VI"),
        "issue": tags.first("IP"),
        "pages": tags.first("PG"),
        "language": tags.first("LA"),
        "type": "; ".join(book_type + tags.all("PT")),
        "pmid": pmid,
        "issn": tags.all("IS", "ISSN"),
        "isbn": tags.all("ISBN"),
        "url": [link for link in tags.all("LID", "AID") if link.startswith("http")],
        "notes": tags.all("GN") + [f"PMCID: {id}" for id in tags.all("PMC")],
        "publisher": tags.first("PB"),
    }


MEDLINE = tagged_format("medline", ".nbib .medline", _SYNTAX, _adapt, rf"(?:PMID- *\d+|{_ERIC})\s*\n[A-Z ]{{4}}-", 5)
