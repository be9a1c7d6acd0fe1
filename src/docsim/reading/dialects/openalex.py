"""OpenAlex works."""

from typing import Any

from docsim.reading.dialects.dialect import Dialect, Example, Row, shape
from docsim.reading.dialects.inverted_index import abstract_of, parse_index
from docsim.reading.dialects.nested import every, first

_KEYS = shape(
    "id doi title display_name abstract abstract_inverted_index keywords publication_year biblio language type",
    authorships=shape("raw_author_name", author=shape("display_name")),
    primary_location=shape(source=shape("display_name")),
)


def _recognise(names: set[str], _: Example) -> bool:
    return "abstract_inverted_index" in names or {"authorships", "display_name"} <= names


def _fields(work: Row) -> dict[str, Any]:
    biblio, keywords = work.get("biblio"), work.get("keywords")
    return {
        "id": work.get("id"),
        "title": work.get("title") or work.get("display_name"),
        "abstract": abstract_of(work.get("abstract_inverted_index")) or work.get("abstract"),
        "keywords": [first(one, "display_name") or one for one in keywords] if type(keywords) is list else keywords,
        "authors": [
            first(entry, "author", "display_name") or first(entry, "raw_author_name")
            for entry in every(work, "authorships")
        ],
        "year": work.get("publication_year"),
        "doi": work.get("doi"),
        "journal": first(work, "primary_location", "source", "display_name"),
        "volume": first(biblio, "volume"),
        "issue": first(biblio, "issue"),
        "first_page": first(biblio, "first_page"),
        "last_page": first(biblio, "last_page"),
        "language": work.get("language"),
        "type": work.get("type"),
    }


def _details(work: Row) -> dict[str, Any]:
    source = first(work, "primary_location", "source")
    return {
        "pmid": str(first(work, "ids", "pmid") or "").rstrip("/").rpartition("/")[2] or None,  # It is given as a link.
        "issn": first(source, "issn_l") or first(source, "issn"),
        "url": first(work, "primary_location", "landing_page_url"),
        "publisher": first(source, "host_organization_name"),
    }


OPENALEX = Dialect(
    "openalex",
    _recognise,
    _KEYS,
    _fields,
    _details,
    parsers={"abstract_inverted_index": parse_index},
    is_nested=True,
    in_cells=True,
)
