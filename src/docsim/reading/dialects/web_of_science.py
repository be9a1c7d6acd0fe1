"""The two-letter fields of Web of Science, in its plain and its tab-separated export. `ID` holds keywords there."""

from collections.abc import Mapping
from typing import Any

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
KEYS = frozenset(["PT", *_FIELDS.values()])


def is_dialect(names: set[str]) -> bool:
    return {"PT", "TI"} <= names


def adapt(row: Mapping[str, Any]) -> dict[str, Any]:
    return {field: row.get(tag) for field, tag in _FIELDS.items()}
