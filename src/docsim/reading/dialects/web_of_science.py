"""The two-letter fields of Web of Science, in its plain and its tab-separated export. `ID` holds keywords there."""

from typing import Any

from docsim.reading.dialects.dialect import Dialect, Row, shape
from docsim.reading.dialects.nested import every, first

_FIELDS = {
    "key": "UT",
    "title": "TI",
    "abstract": "AB",
    "keywords": "DE",
    "keywords plus": "ID",
    "authors": "AF",
    "author": "AU",
    "year": "PY",
    "date": "EA",
    "doi": "DI",
    "journal": "SO",
    "volume": "VL",
    "issue": "IS",
    "first_page": "BP",
    "last_page": "EP",
    "article number": "AR",
    "language": "LA",
    "type": "DT",
}
_DETAILS = {"pmid": ["PM"], "issn": ["SN", "EI"], "isbn": ["BN"], "publisher": ["PU"]}


def _fields(row: Row) -> dict[str, Any]:
    return {field: row.get(tag) for field, tag in _FIELDS.items()}


def _details(row: Row) -> dict[str, Any]:
    details = {field: first([row.get(tag) for tag in tags]) for field, tags in _DETAILS.items()}
    # The plain text export has a group a line, which only its reader can see.
    return {**details, "group_authors": row.get("group_authors") or every([row.get("CA"), row.get("GP")])}


_KEYS = shape(" ".join(["PT", *_FIELDS.values()]))
WEB_OF_SCIENCE = Dialect(
    "web_of_science", lambda names, _: {"PT", "TI"} <= names, _KEYS, _fields, _details, in_cells=True
)
