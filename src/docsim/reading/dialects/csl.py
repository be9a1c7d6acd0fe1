"""CSL-JSON, as Zotero and Pandoc write it."""

from collections.abc import Mapping
from typing import Any

from docsim.reading.dialects.dialect import Dialect, Example, Row, shape
from docsim.reading.dialects.nested import every, first, person

_KEYS = shape(
    "id citation-key title abstract keyword issued DOI container-title volume issue page language type",
    author=shape("given family non-dropping-particle literal name"),
)


def _recognise(names: set[str], _: Example) -> bool:
    return {"type", "title"} <= names and not names.isdisjoint(("issued", "container-title", "citation-key"))


def _fields(item: Row) -> dict[str, Any]:
    return {
        **shared_fields(item),
        "key": item.get("citation-key") or item.get("id"),
        "title": first(item, "title"),
        "keywords": [word for words in every(item, "keyword") for word in str(words).split(",")],
        "pages": item.get("page"),
    }


def shared_fields(item: Row) -> dict[str, Any]:
    """Those that Crossref gives in the same way."""
    issued = item.get("issued")
    return {
        "abstract": item.get("abstract"),
        "authors": list(map(person, every(item, "author"))),
        "year": first(issued, "date-parts") or first(issued, "raw") or first(issued, "literal")
        if isinstance(issued, Mapping)
        else issued,
        "doi": item.get("DOI"),
        "journal": first(item, "container-title"),
        "volume": item.get("volume"),
        "issue": item.get("issue"),
        "language": item.get("language"),
        "type": item.get("type"),
    }


def _details(item: Row) -> dict[str, Any]:
    groups = (name for name in every(item, "author") if isinstance(name, Mapping) and not first(name, "family"))
    return {
        "group_authors": [group for name in groups if (group := first(name, "literal") or first(name, "name"))],
        "pmid": first(item, "PMID"),
        "issn": first(item, "ISSN"),
        "isbn": first(item, "ISBN"),
        "url": first(item, "URL"),
        "notes": first(item, "note"),
        "publisher": first(item, "publisher"),
    }


CSL = Dialect("csl", _recognise, _KEYS, _fields, _details, is_nested=True)
