"""OpenAlex works."""

from collections.abc import Mapping
from typing import Any

import orjson

from docsim.reading.dialects.nested import every, first

KEYS = frozenset(
    """id doi title display_name abstract abstract_inverted_index keywords authorships publication_year
    primary_location biblio language type""".split()
)


def is_dialect(names: set[str]) -> bool:
    return "abstract_inverted_index" in names or {"authorships", "display_name"} <= names


def adapt(work: Mapping[str, Any]) -> dict[str, Any]:
    biblio = work.get("biblio")
    return {
        "id": work.get("id"),
        "title": work.get("title") or work.get("display_name"),
        "abstract": _abstract(work.get("abstract_inverted_index")) or work.get("abstract"),
        "keywords": work.get("keywords"),
        "authors": [
            first(entry, "author", "display_name") or first(entry, "raw_author_name")
            for entry in every(work, "authorships")
        ],
        "year": work.get("publication_year"),
        "journal": first(work, "primary_location", "source", "display_name"),
        **{name: first(biblio, name) for name in ("volume", "issue", "first_page", "last_page")},
        **{name: work.get(name) for name in ("doi", "language", "type")},
    }


def _abstract(index: Any) -> str | None:
    """The text of an inverted index: an object in JSON, and in Parquet a string of JSON or a map."""
    if not index or isinstance(index, float):
        return None
    try:
        index = dict((orjson.loads(index) or {}) if isinstance(index, str) else index)
        if isinstance(index.get("InvertedIndex"), dict):  # The form of the oldest snapshots.
            index = index["InvertedIndex"]
        words = {position: word for word, positions in index.items() if positions for position in positions}
        return " ".join([words[position] for position in sorted(words)])
    except (ValueError, TypeError):
        raise ValueError("abstract_inverted_index does not map words to lists of positions") from None
