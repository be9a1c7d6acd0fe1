"""RIS."""

import re
from collections.abc import Iterator
from typing import Any

from docsim.reading.formats.tagged import Syntax, Tags, read_tagged
from docsim.reading.rows import Rows, Source
from docsim.reading.streams import Stream

# The standard has two spaces before the hyphen. With one, `T2 - weighted` could be a line of an abstract.
_SYNTAX = Syntax(re.compile(r"[ \t]*([A-Z][A-Z0-9])(?: {2,3}|\t)-(.*)"), "TY", "ER")
_LOOSE_SYNTAX = Syntax(re.compile(r"[ \t]*([A-Z][A-Z0-9])[ \t]+-(.*)"), "TY", "ER")


def read_ris(stream: Stream, source: Source) -> Iterator[Rows]:
    is_loose = re.search(rb"T\0?Y\0? \0?-", stream.head)
    return read_tagged(stream, source, _LOOSE_SYNTAX if is_loose else _SYNTAX, _adapt)


def _adapt(tags: Tags) -> dict[str, Any]:
    return {
        "key": tags.first("ID"),
        "title": tags.first("TI", "T1", "CT") or (tags.first("BT") if tags.first("TY") == "BOOK" else None),
        "abstract": "\n".join(tags.all("AB") or tags.all("N2")),
        "keywords": [word for line in tags.items("KW") for word in line.split(";")],
        "authors": tags.items("AU") or tags.items("A1"),
        "year": tags.first("PY", "Y1", "DA"),
        "doi": tags.first("DO", "DI") or next((link for link in tags.all("L3", "M3") if "10." in link), None),
        "journal": tags.first("JF", "T2", "JO", "JA", "J2", "J1", "BT"),
        "volume": tags.first("VL"),
        "issue": tags.first("IS"),
        "first_page": tags.first("SP", "C7"),
        "last_page": tags.first("EP"),
        "language": tags.first("LA"),
        "type": "; ".join(tags.all("TY", "M3")),
    }
