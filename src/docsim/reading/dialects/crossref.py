"""Crossref works: CSL-JSON with lists for titles, and the DOI for an id."""

from collections.abc import Mapping
from typing import Any

from docsim.reading.dialects import csl
from docsim.reading.dialects.nested import every, first

_MARKS = frozenset(["member", "prefix", "indexed", "deposited", "is-referenced-by-count"])
KEYS = csl.KEYS | _MARKS | {"subtitle", "subject", "published", "article-number"}


def is_dialect(names: set[str]) -> bool:
    return "DOI" in names and not names.isdisjoint(_MARKS)


def adapt(work: Mapping[str, Any]) -> dict[str, Any]:
    record = csl.adapt(work)
    return {
        **record,
        "id": work.get("DOI"),
        "title": ": ".join(map(str, every(work, "title")[:1] + every(work, "subtitle")[:1])),
        "keywords": work.get("subject"),
        "year": record["year"] or first(work, "published", "date-parts"),
        "pages": work.get("page") or work.get("article-number"),
    }
