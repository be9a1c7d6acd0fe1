"""RefWorks' tags as the header of a table."""

import re
from typing import Any

from docsim.reading.dialects.dialect import Dialect, Example, Row, shape
from docsim.reading.dialects.nested import first

FIELD_TAGS = {
    "key": "ID",
    "title": "T1",
    "volume": "VO",
    "issue": "IS",
    "first_page": "SP",
    "last_page": "OP",
    "doi": "DO",
    "language": "LA",
    "type": "RT",
}
DETAIL_TAGS = {"pmid": "PMID", "issn": "SN", "publisher": "PB"}


def split_names(line: str) -> list[str]:
    """RefWorks leaves out the space after the comma."""
    return [re.sub(r",(?=\w)", ", ", name.strip()) for name in line.split(";")]


def _recognise(names: set[str], _: Example) -> bool:
    """Beside a title, these are the names of something else, such as measurements."""
    return {"RT", "A1", "T1"} <= names and "title" not in map(str.lower, names)


def _fields(row: Row) -> dict[str, Any]:
    authors = row.get("A1")
    return {
        **{field: row.get(tag) for field, tag in FIELD_TAGS.items()},
        "authors": split_names(authors) if isinstance(authors, str) else authors,
        "abstract": row.get("AB"),
        "keywords": row.get("K1"),
        "year": first([row.get("YR"), row.get("FD")]),
        "journal": first([row.get("JF"), row.get("T2"), row.get("JO")]),
    }


def _details(row: Row) -> dict[str, Any]:
    details = {field: row.get(tag) for field, tag in DETAIL_TAGS.items()}
    return {**details, "url": [row.get("UL"), row.get("LK")], "notes": row.get("NO")}


_KEYS = shape(" ".join([*FIELD_TAGS.values(), "A1 AB K1 YR FD JF T2 JO"]))
REFWORKS = Dialect("refworks", _recognise, _KEYS, _fields, _details, is_open=True, in_cells=True)
