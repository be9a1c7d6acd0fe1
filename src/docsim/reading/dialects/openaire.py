"""Research products of the OpenAIRE Graph, under the present names and those of older dumps."""

from collections.abc import Mapping
from typing import Any

from docsim.reading.dialects.nested import every, first

KEYS = frozenset(
    """id mainTitle maintitle subTitle subtitle descriptions description subjects authors author publicationDate
    publicationdate pids pid container language type""".split()
)


def is_dialect(names: set[str]) -> bool:
    return not names.isdisjoint(("mainTitle", "maintitle"))


def adapt(product: Mapping[str, Any]) -> dict[str, Any]:
    def either(*names: str) -> list[Any]:
        return every([product.get(name) for name in names])

    container = product.get("container")
    return {
        "id": product.get("id"),
        "title": ": ".join(map(str, either("mainTitle", "maintitle")[:1] + either("subTitle", "subtitle")[:1])),
        "abstract": either("descriptions", "description"),
        "keywords": [
            first(entry, "subject", "value") if isinstance(entry, Mapping) else entry for entry in either("subjects")
        ],
        "authors": [first(name, "fullName") or first(name, "fullname") for name in either("authors", "author")],
        "year": first(either("publicationDate", "publicationdate")),
        "doi": first([pid for pid in either("pids", "pid") if first(pid, "scheme") == "doi"], "value"),
        "journal": first(container, "name"),
        "volume": first(container, "vol"),
        "issue": first(container, "iss"),
        "first_page": first(container, "sp"),
        "last_page": first(container, "ep"),
        "language": first(product, "language", "code"),
        "type": product.get("type"),
    }
