"""The plain text export of the Cochrane Library."""

import re
from typing import Any

from docsim.reading.formats.tagged import Syntax, Tags, tagged_format

_LINE = re.compile(r"(Record(?= #\d+ of \d)|(?:[A-Z]{2}|DOI)(?=:)):?(.*)")
_SYNTAX = Syntax(_LINE, "Record", None, content=frozenset(["TI", "AU", "AB"]))
_SINGLE = {
    "key": "ID",
    "title": "TI",
    "journal": "SO",
    "year": "YR",
    "volume": "VL",
    "issue": "NO",
    "pages": "PG",
    "doi": "DOI",
    "language": "LA",
    "type": "PT",
    "issn": "SN",
    "url": "US",
    "publisher": "PB",
}


def _adapt(tags: Tags) -> dict[str, Any]:
    return {
        **{field: tags.first(tag) for field, tag in _SINGLE.items()},
        "abstract": "\n".join(tags.all("AB")),
        "keywords": "; ".join(tags.all("KY", "KW")),
        "authors": tags.all("AU"),
        "pmid": tags.find(r"^(?:PUBMED )?(\d+)", "PM"),
    }


COCHRANE = tagged_format("cochrane", "", _SYNTAX, _adapt, r"Record #\d+ of \d+\s*\n[A-Z]{2}:\s", 30)
