"""EBSCOhost's "generic bibliographic management format"."""

import re
from typing import Any

from docsim.reading.formats.tagged import Syntax, Tags, tagged_format
from docsim.reading.references.source_line import parse_source

_LINE = re.compile(r"([A-Z][A-Z0-9](?=-\s|-$)|Record(?=: \d+\s*$))[-:](.*)")
_SYNTAX = Syntax(_LINE, "TI", None, frozenset(["Record"]))


def _adapt(tags: Tags) -> dict[str, Any]:
    journal = tags.first("JN")
    single = {"journal": journal, "year": tags.first("YR"), "volume": tags.first("VI"), "issue": tags.first("IP")}
    return {
        **parse_source(f"{journal}. {tags.first('PD')}" if journal and tags.first("PD") else None),
        **parse_source(tags.first("SO")),
        **{field: value for field, value in single.items() if value},
        "key": tags.first("AN"),
        "title": tags.first("TI"),
        "abstract": "\n".join(tags.all("AB")),
        "keywords": "; ".join(tags.items("KW", "KP", "SU", "DE")),
        "authors": [name for line in tags.items("AU") for name in line.split(";")],
        "first_page": tags.first("SP"),
        "doi": tags.find(r"(10\.\d+/\S+)", "DO", "DI"),
        "language": tags.first("LA"),
        "type": "; ".join(tags.all("DT", "PT")),
        "pmid": tags.find(r"^(?:NLM)?(\d+)", "PM"),
        "issn": tags.all("IS", "SN"),
        "isbn": tags.all("IB"),
        "url": tags.all("UR"),
        "publisher": tags.first("PB"),
    }


EBSCO = tagged_format("ebsco", "", _SYNTAX, _adapt, r"TI- .*\n(?:.*\n){0,3}?[A-Z]{2}- ", 30)
