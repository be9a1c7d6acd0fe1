"""DataCite's JSON: the attributes of a DOI, bare or as the REST API and the public data file wrap them."""

from collections.abc import Mapping
from typing import Any

from docsim.reading.dialects.dialect import Dialect, Example, Row, shape
from docsim.reading.dialects.nested import every, first, having, joined
from docsim.reading.dialects.repeats import as_one_text

_ATTRIBUTES = shape(
    "id doi titles descriptions subjects publicationYear dates container relatedItems language types",
    creators=shape("name nameType givenName familyName"),
)
_KEYS = {**_ATTRIBUTES, "attributes": _ATTRIBUTES}
_WRAPPER = {"id", "type", "attributes", "relationships"}


def _recognise(names: set[str], example: Example) -> bool:
    if "titles" in names:
        return {"creators", "publicationYear"} <= names or first(example("titles"), "title") is not None
    if "attributes" not in names:
        return False
    wrapped = example("attributes")
    return "titles" in wrapped if isinstance(wrapped, Mapping) else wrapped is None and names <= _WRAPPER


def _attributes(row: Row) -> Row:
    return wrapped if isinstance(wrapped := row.get("attributes"), Mapping) else row


def _fields(row: Row) -> dict[str, Any]:
    work = _attributes(row)
    container, parent = work.get("container"), _published_in(work)
    is_data = first(container, "type") == "DataRepository"
    return {
        "id": first(work, "doi") or first(row, "id"),
        "title": _title(every(work, "titles")),
        "abstract": as_one_text(_abstracts(every(work, "descriptions"))),
        "keywords": [word for word in every(work, "subjects", "subject") if not str(word).startswith("FOS: ")],
        "authors": list(map(_name, every(work, "creators"))),
        "year": first(work, "publicationYear") or first(having(work.get("dates"), "dateType", "Issued"), "date"),
        "doi": first(work, "doi") or first(row, "id"),
        "journal": first(parent, "titles", "title") or (None if is_data else first(container, "title")),
        "volume": first([parent, container], "volume"),
        "issue": first([parent, container], "issue"),
        "first_page": first([parent, container], "firstPage"),
        "last_page": first([parent, container], "lastPage"),
        "language": first(work, "language"),
        "type": _kind(work.get("types")),
    }


def _published_in(work: Row) -> Any:
    return first(having(work.get("relatedItems"), "relationType", "IsPublishedIn"))


def _title(titles: list[Any]) -> str:
    """The main title is the one without a type."""
    main = first([title for title in titles if not first(title, "titleType")], "title")
    subtitle = first(having(titles, "titleType", "Subtitle"), "title")
    return joined(": ", main, subtitle) if main else joined("", first(titles, "title"))


def _abstracts(descriptions: list[Any]) -> list[Any]:
    """Where none is marked as the abstract, the others stand in, but for the name of a series."""
    others = [one for one in descriptions if first(one, "descriptionType") != "SeriesInformation"]
    return every(having(others, "descriptionType", "Abstract"), "description") or every(others, "description")


def _name(creator: Any) -> Any:
    family, given = first(creator, "familyName"), first(creator, "givenName")
    name = first(creator, "name")
    if family and given and "," not in str(name) and first(creator, "nameType") != "Organizational":
        return joined(", ", family, given)
    return name or family


def _kind(types: Any) -> Any:
    general = first(types, "resourceTypeGeneral")
    return (first(types, "resourceType") or general) if general in (None, "Text", "Other") else general


def _details(row: Row) -> dict[str, Any]:
    work = _attributes(row)

    def number(kind: str) -> Any:
        related = having(first(_published_in(work), "relatedItemIdentifier"), "relatedItemIdentifierType", kind)
        own = having([work.get("identifiers"), work.get("container")], "identifierType", kind)
        return first(related, "relatedItemIdentifier") or first(own, "identifier")

    return {
        "group_authors": list(map(_name, having(work.get("creators"), "nameType", "Organizational"))),
        **{name: number(name.upper()) for name in ("pmid", "issn", "isbn")},
        "url": first(work, "url"),
        "publisher": first(work, "publisher", "name") or first(work, "publisher"),
    }


DATACITE = Dialect("datacite", _recognise, _KEYS, _fields, _details, is_nested=True)
