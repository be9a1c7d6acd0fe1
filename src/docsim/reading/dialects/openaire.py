"""Research products of the OpenAIRE Graph, under the present names and those of older dumps."""

import re
from collections.abc import Mapping
from typing import Any

from docsim.reading.dialects.dialect import Dialect, Example, Row, shape
from docsim.reading.dialects.nested import every, first, joined
from docsim.reading.dialects.repeats import as_one_text

_AUTHOR = shape("fullName fullname")
_IDENTIFIERS = ("pids", "pid", "alternateIdentifiers", "alternateIdentifier")
_INSTANCE = dict.fromkeys(["type", *_IDENTIFIERS])
_KEYS = shape(
    """id mainTitle maintitle subTitle subtitle descriptions description publicationDate publicationdate language type
    pids pid alternateIdentifiers alternateIdentifier""",
    subjects=shape("subject"),
    authors=_AUTHOR,
    author=_AUTHOR,
    container=shape("name vol iss sp ep"),
    instances=_INSTANCE,
    instance=_INSTANCE,
)
# Fields of science and development goals are a few hundred labels, each of which millions of products share.
_LABEL_SCHEMES = ("FOS", "SDG", "fos", "sdg")
_GOAL = re.compile(r"SDG \d+ - ")  # As repositories send a goal, among their keywords.


def _recognise(names: set[str], _: Example) -> bool:
    return not names.isdisjoint(("mainTitle", "maintitle"))


def _either(product: Row, name: str, older_name: str) -> Any:
    value, older = product.get(name), product.get(older_name)
    return value if older is None else [value, older]


def _fields(product: Row) -> dict[str, Any]:
    container, language = product.get("container"), first(product, "language", "code")
    instances = every(_either(product, "instances", "instance"))
    titles = _either(product, "mainTitle", "maintitle"), _either(product, "subTitle", "subtitle")
    return {
        "id": product.get("id"),
        "title": joined(": ", *map(first, titles)),
        "abstract": as_one_text(every(_either(product, "descriptions", "description"))),
        "keywords": list(map(_keyword, every(product, "subjects"))),
        "authors": [
            first(name, "fullName") or first(name, "fullname") for name in every(_either(product, "authors", "author"))
        ],
        "year": first(_either(product, "publicationDate", "publicationdate")),
        "doi": _identifier("doi", product, instances),
        "journal": first(container, "name"),
        "volume": first(container, "vol"),
        "issue": first(container, "iss"),
        "first_page": first(container, "sp"),
        "last_page": first(container, "ep"),
        "language": None if language == "und" else language,
        "type": _kind(instances) or product.get("type"),
    }


def _keyword(entry: Any) -> Any:
    if type(entry) is not dict and not isinstance(entry, Mapping):
        return entry
    subject = entry.get("subject")
    if first(subject, "scheme") in _LABEL_SCHEMES:
        return None
    word = first(subject, "value")
    return None if type(word) is str and _GOAL.match(word) else word


def _identifier(scheme: str, product: Row, instances: list[Any]) -> Any:
    """The product's own. One that only a repository vouches for is listed with that repository's instance."""
    for holder in (product, *instances):
        for name in _IDENTIFIERS:
            for entry in every(holder, name):
                if first(entry, "scheme") == scheme and (found := first(entry, "value")):
                    return found
    return None


def _kind(instances: list[Any]) -> Any:
    """Such as "Doctoral thesis", if the instances agree. The product's own type says only "publication"."""
    kinds = [first(instance, "type") for instance in instances]
    return kinds[0] if kinds and kinds.count(kinds[0]) == len(kinds) else None


def _details(product: Row) -> dict[str, Any]:
    instances = every(_either(product, "instances", "instance"))
    return {
        "pmid": _identifier("pmid", product, instances),
        "issn": first(product, "container", "issnPrinted") or first(product, "container", "issnOnline"),
        "url": first(instances, "urls") or first(instances, "url"),
        "publisher": first(product, "publisher"),
    }


OPENAIRE = Dialect("openaire", _recognise, _KEYS, _fields, _details, is_nested=True, in_cells=True)
