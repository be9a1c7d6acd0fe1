"""PubMed's MEDLINE format, also saved as .nbib."""

import re
from typing import Any

from docsim.reading.formats.tagged import Syntax, Tags, tagged_format

_SYNTAX = Syntax(re.compile(r"(?=.{4}-)([A-Z]{2,4}) *-(.*)"), "PMID", None)


def _adapt(tags: Tags) -> dict[str, Any]:
    return {
        "key": tags.first("PMID"),
        "title": tags.first("TI", "BTI", "TT"),
        "abstract": "\n".join(tags.all("AB") or tags.all("OAB")),
        "keywords": tags.all("OT", "MH"),
        "authors": tags.all("FAU") or tags.all("AU") or tags.all("CN"),
        "year": tags.first("DP"),
        "doi": next((id.removesuffix("[doi]") for id in tags.all("AID", "LID") if id.endswith("[doi]")), None),
        "journal": tags.first("JT", "TA"),
        "volume": tags.first("VI"),
        "issue": tags.first("IP"),
        "pages": tags.first("PG"),
        "language": tags.first("LA"),
        "type": "; ".join(tags.all("PT")),
    }


MEDLINE = tagged_format("medline", ".nbib .medline", _SYNTAX, _adapt, r"(?:.*\n){0,5}?PMID- *\d+\s*\n[A-Z ]{4}-")
