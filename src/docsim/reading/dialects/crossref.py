"""Crossref works: CSL-JSON with lists for titles, and the DOI for an id."""

from typing import Any

from docsim.reading.dialects.csl import CSL, shared_fields
from docsim.reading.dialects.dialect import Dialect, Example, Row, shape
from docsim.reading.dialects.nested import first, joined

_MARKS = ("member", "prefix", "indexed", "deposited", "is-referenced-by-count")
_DATES = ("published", "published-print", "published-online")
_KEYS = {
    **CSL.keys,
    **shape("subtitle subject article-number member prefix is-referenced-by-count", indexed={}, deposited={}),
    **dict.fromkeys(_DATES, shape("date-parts")),
}


def _recognise(names: set[str], example: Example) -> bool:
    """An answer to `select` has only the keys that were asked for. Its lists still tell it from CSL."""
    if "DOI" not in names:
        return False
    if not names.isdisjoint(_MARKS):
        return True
    return names.isdisjoint(("id", "citation-key")) and (
        not names.isdisjoint(("published-print", "published-online"))
        or any(isinstance(example(name), list) for name in ("title", "container-title"))
    )


def _fields(work: Row) -> dict[str, Any]:
    record = shared_fields(work)
    record["id"] = work.get("DOI")
    record["title"] = joined(": ", first(work, "title"), first(work, "subtitle"))
    record["keywords"] = work.get("subject")
    record["year"] = record["year"] or first([work.get(name) for name in _DATES], "date-parts")
    record["pages"] = work.get("page") or work.get("article-number")
    return record


CROSSREF = Dialect("crossref", _recognise, _KEYS, _fields, CSL.details, is_nested=True)
