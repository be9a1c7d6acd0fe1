"""Zenodo's records and depositions in its older form, and the records of InvenioRDM, on which it now runs."""

from typing import Any

from docsim.reading.dialects.dialect import Dialect, Example, Row, shape
from docsim.reading.dialects.nested import every, first, having, joined

_KEYS = shape("id doi title metadata pids custom_fields")
_BARE = {"id", "doi", "metadata", "pids", "custom_fields", "links", "files", "created", "updated"}


def _recognise(names: set[str], example: Example) -> bool:
    """Other collections have a `metadata` object too, but their text stands beside it."""
    if "metadata" not in names:
        return False
    if not names.isdisjoint(("conceptrecid", "conceptdoi", "recid")) or {"pids", "parent"} <= names:
        return True
    return names <= _BARE and first(example("metadata"), "title") is not None


def _fields(record: Row) -> dict[str, Any]:
    about = record.get("metadata")
    kind = first(about, "resource_type")
    return {
        "id": record.get("id"),
        "title": first(about, "title") or first(record, "title"),
        "abstract": first(about, "description"),
        "keywords": every(about, "keywords") + every(about, "subjects", "subject") + every(about, "subjects", "term"),
        "authors": [_name(first(creator, "person_or_org") or creator) for creator in every(about, "creators")],
        "year": first(about, "publication_date"),
        "doi": first([record, about], "doi") or first(record, "pids", "doi", "identifier"),
        "journal": _part(record, "journal", "title"),
        **{name: _part(record, "journal", name) for name in ("volume", "issue", "pages")},
        "language": first(about, "language") or first(about, "languages", "id"),
        "type": first(kind, "subtype")
        or first(kind, "type")
        or str(first(kind, "id") or "").removeprefix("publication-")
        or first(about, "publication_type")
        or first(about, "upload_type"),
    }


def _name(creator: Any) -> Any:
    return first(creator, "name") or joined(", ", first(creator, "family_name"), first(creator, "given_name"))


def _part(record: Row, group: str, key: str) -> Any:
    """As a record, as InvenioRDM and as a deposition have it."""
    return (
        first(record, "metadata", group, key)
        or first(record, "custom_fields", f"{group}:{group}", key)
        or first(record, "metadata", f"{group}_{key}")
    )


def _details(record: Row) -> dict[str, Any]:
    about = record.get("metadata")
    groups = having(every(about, "creators", "person_or_org"), "type", "organizational")
    others = [every(about, name) for name in ("identifiers", "alternate_identifiers")]
    return {
        "group_authors": list(map(_name, groups)),
        "pmid": first(having(others, "scheme", "pmid"), "identifier"),
        "issn": _part(record, "journal", "issn"),
        "isbn": _part(record, "imprint", "isbn"),
        "url": first(record, "links", "self_html") or first(record, "links", "html"),
        "notes": first(about, "notes"),
        "publisher": first(about, "publisher") or _part(record, "imprint", "publisher"),
    }


ZENODO = Dialect("zenodo", _recognise, _KEYS, _fields, _details, is_open=True, is_nested=True)
