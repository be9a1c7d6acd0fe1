"""CSL-JSON, as Zotero and Pandoc write it."""

from collections.abc import Mapping
from typing import Any

from docsim.reading.dialects.nested import every, first, person

KEYS = frozenset(
    "id citation-key title abstract keyword author issued DOI container-title volume issue page language type".split()
)


def is_dialect(names: set[str]) -> bool:
    return {"type", "title"} <= names and not names.isdisjoint(("issued", "container-title", "citation-key"))


def adapt(item: Mapping[str, Any]) -> dict[str, Any]:
    issued = item.get("issued")
    return {
        "key": item.get("citation-key") or item.get("id"),
        "title": first(item, "title"),
        "keywords": [word for words in every(item, "keyword") for word in str(words).split(",")],
        "authors": list(map(person, every(item, "author"))),
        "year": first(issued, "date-parts") or first(issued, "raw") or first(issued, "literal")
        if isinstance(issued, Mapping)
        else issued,
        "doi": item.get("DOI"),
        "journal": first(item, "container-title"),
        "pages": item.get("page"),
        **{name: item.get(name) for name in ("abstract", "volume", "issue", "language", "type")},
    }
